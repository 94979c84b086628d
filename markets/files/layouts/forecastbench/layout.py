from dataclasses import replace

from markets.files.dataset import Dataset
from markets.files.decoding.sources import Source
from markets.files.errors import InputError, quoted
from markets.files.filters import check_conditions_apply
from markets.files.layouts.base import Layout
from markets.files.layouts.forecastbench.rounds import AUTHORS, TAGS, Rounds
from markets.files.layouts.forecastbench.sets import FORECASTS, QUESTIONS, RESOLUTIONS, _read_set
from markets.files.layouts.given import Given
from markets.files.layouts.published import Findings, check_read_as_published
from markets.files.problems import Problems


class ForecastBench(Layout):
    """ForecastBench's sets, which can come in any order, as the forecasts or as the questions."""

    def recognises(self, given: Given) -> bool:
        return not given.options.columns and any(_read_set(file, given.options) for file in _files(given))

    def read(self, given: Given) -> Dataset:
        options = given.options
        check_read_as_published("ForecastBench", options)
        check_conditions_apply([*TAGS, *AUTHORS], options)
        files, unread = _sort_by_kind(given)
        findings = Findings(Problems(options.skip_bad_rows))
        rounds = Rounds(given, findings)
        adders = {QUESTIONS: rounds.add_questions, RESOLUTIONS: rounds.add_resolutions, FORECASTS: rounds.add_forecasts}
        in_order = [file for kind in adders for file in files[kind]]
        for done, file in enumerate(in_order, 1):
            if published := _read_set(file, options):
                adders[published.kind](published)
            options.on_progress(done, len(in_order))
        dataset = rounds.dataset()
        notes = findings.notes_on(dataset, is_any_left=bool(dataset.questions))
        if not dataset.questions:
            raise InputError(
                "No question meets --where." if options.where else "Give the ForecastBench question sets too."
            )
        sets = ", ".join(f"{len(files[kind]):,} {kind.removesuffix('s')} set(s)" for kind in adders)
        report = f"Read as ForecastBench: {sets}." + (f" Did not read {quoted(unread)}." if unread else "")
        return replace(dataset, notes=[report, *notes])


def _files(given: Given) -> list[Source]:
    return [
        file for source in (*given.forecasts, *given.questions) for file in source.files if file not in given.listings
    ]


def _sort_by_kind(given: Given) -> tuple[dict[str, list[Source]], list[str]]:
    """Return the files of each kind of set, and the names of the other files in folders.

    Each set is opened again later, so only one is ever in memory.
    """
    files: dict[str, list[Source]] = {QUESTIONS: [], RESOLUTIONS: [], FORECASTS: []}
    unread = []
    for file in _files(given):
        if published := _read_set(file, given.options):
            files[published.kind].append(file)
        elif file in (*given.forecasts, *given.questions):
            raise InputError(f"{file.name}: the other files are ForecastBench's, and this is none of its three sets.")
        else:
            unread.append(file.name)
    return files, unread
