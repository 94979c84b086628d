"""--baseline-from: one forecaster's first forecasts become the baselines, whatever the layout."""

from collections.abc import Mapping
from dataclasses import replace
from difflib import get_close_matches

import numpy as np

from markets.domain.history import last_moment_in_time
from markets.domain.later_options import to_plain_forecast
from markets.domain.terms import SKIPPED_BY_BASELINE
from markets.domain.times import to_microseconds
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.options import ReadOptions


def apply_baseline_from(dataset: Dataset, options: ReadOptions, known: Mapping[str, QuestionRow]) -> Dataset:
    if options.baseline_from is None:
        return dataset
    if dataset.tournament and options.is_import:
        raise InputError("--baseline-from: an audit bundle is imported as it is, with its own baselines.")
    name = _match_spelling(options.baseline_from, dataset)
    names = [person.name for person in dataset.forecasters]
    if name not in names:
        _check_was_applied_before(name, dataset)
        return dataset
    firsts = _first_forecasts(dataset, names.index(name))
    differing = _differing_from_stored(dataset, firsts, known, name) if dataset.versions else set()
    firsts = {place: first for place, first in firsts.items() if place not in differing}
    questions = [
        _set_baseline(row, _stored_baseline(known.get(row.terms.key), name) or firsts.get(place), name)
        for place, row in enumerate(dataset.questions)
    ]
    held = _to_hold_back(questions, known) if dataset.versions and options.is_import else set()
    skipped = sum(row.terms.lacks_baseline for row in questions) - len(held)
    taken = len(firsts) + sum(not questions[place].terms.lacks_baseline for place in differing)
    note = f"The first forecasts of '{name}', who is no entrant, are the baselines of {taken:,} question(s)."
    if skipped:
        note += f" They gave none in time on {skipped:,}, which are left out."
    if held:
        rounds = quoted(sorted({questions[place].terms.group for place in held} - {""}))
        note += f" They have no forecast on {len(held):,} new question(s), which are held back until they do."
        note += f" Those are in the round(s) {rounds}." if rounds else ""
    if differing:
        note += (
            f" {len(differing):,} of their forecasts came or changed after the question was stored, and are skipped."
        )
    rest = _remove(replace(dataset, questions=questions), names.index(name), held)
    if rest.tournament:
        # Against other baselines, none of a bundle's boards is the one that was fixed in advance.
        boards = [board | {"after_the_fact": True} for board in rest.tournament["boards"]]
        rest = replace(rest, tournament=rest.tournament | {"boards": boards})
    return replace(rest, notes=[*dataset.notes, note])


def baseline_choices(names: list[str]) -> list[Choice]:
    return [Choice(f"To measure everyone against '{name}'", [Setting("baseline-from", name)]) for name in names]


def baseline_source_of(name: str) -> str:
    return f"The first forecast of {name}."


def _match_spelling(typed: str, dataset: Dataset) -> str:
    alike = [person.name for person in dataset.forecasters if person.name.casefold() == typed.strip().casefold()]
    return alike[0] if len(alike) == 1 else typed


def _check_was_applied_before(name: str, dataset: Dataset) -> None:
    """Refuse an unknown forecaster, unless an earlier import took the baselines from them.

    A later import, of outcomes or of another entrant, may repeat the option.
    """
    sources = {row.terms.baseline_source.casefold() for row in dataset.questions}
    if sources <= {baseline_source_of(name).casefold(), SKIPPED_BY_BASELINE.casefold()}:
        return
    names = [person.name for person in dataset.forecasters]
    alike = [each for each in names if name.casefold() in each.casefold()] or get_close_matches(name, names)
    listed = f" There are {quoted(names)}." if names else ""
    raise InputError(f"--baseline-from: there is no forecaster '{name}'.{listed}", choices=baseline_choices(alike[:5]))


def _first_forecasts(dataset: Dataset, forecaster: int) -> dict[int, tuple[float, ...]]:
    """Return a forecaster's first forecast on each question, by the question's position.

    One that came too late could know the outcome, so it is no baseline.
    """
    log = dataset.log
    rows = np.flatnonzero((log.forecaster == forecaster) & (log.length > 0))
    rows = rows[np.argsort(log.time[rows], kind="stable")]
    places, first_of_each = np.unique(log.question[rows], return_index=True)
    firsts = {}
    for place, row in zip(places.tolist(), rows[first_of_each].tolist(), strict=True):
        question = dataset.questions[place]
        last_moment = last_moment_in_time(question.terms.closes_at, question.known_at)
        if last_moment is None or log.time[row] <= to_microseconds(last_moment):
            firsts[place] = to_plain_forecast(question.terms, log.values_of(row), question.outcome)
    return firsts


def _differing_from_stored(
    dataset: Dataset, firsts: Mapping[int, tuple[float, ...]], known: Mapping[str, QuestionRow], name: str
) -> set[int]:
    """Return the positions of the stored questions on which a hub's baseline is late, or has been replaced.

    Their terms are frozen. The files stay in the hub, so a refusal would stop every later import.
    """
    stored = {place: row.terms for place in firsts if (row := known.get(dataset.questions[place].terms.key))}
    return {
        place
        for place, terms in stored.items()
        if terms.lacks_baseline
        or (terms.baseline_source == baseline_source_of(name) and terms.baseline != firsts[place])
    }


def _to_hold_back(questions: list[QuestionRow], known: Mapping[str, QuestionRow]) -> set[int]:
    """Return the positions of a hub's new questions that have no baseline yet.

    Storing one would freeze it without, for good. Nothing tells a late forecast from one that will never come, and
    no board scores the question in either case, so it waits in the hub's files for a later import.
    """
    return {place for place, row in enumerate(questions) if row.terms.lacks_baseline and row.terms.key not in known}


def _stored_baseline(known: QuestionRow | None, name: str) -> tuple[float, ...]:
    """Return the baseline that an earlier import took from this forecaster, if any.

    This file may have only their update.
    """
    return known.terms.baseline if known and known.terms.baseline_source == baseline_source_of(name) else ()


def _set_baseline(row: QuestionRow, first: tuple[float, ...] | None, name: str) -> QuestionRow:
    source = baseline_source_of(name) if first else SKIPPED_BY_BASELINE
    return replace(row, terms=replace(row.terms, baseline=first or (), baseline_source=source))


def _remove(dataset: Dataset, forecaster: int, questions: set[int]) -> Dataset:
    """Return the dataset without the forecaster and the questions at these positions."""
    kept = [place for place in range(len(dataset.questions)) if place not in questions]
    log = dataset.log.take((dataset.log.forecaster != forecaster) & np.isin(dataset.log.question, kept)).renumbered(
        kept
    )
    rationales = {row: dataset.rationales[old] for row, old in enumerate(log.id.tolist()) if old in dataset.rationales}
    origins = dataset.origins and dataset.origins.with_frame(dataset.origins.frame[log.id])
    log = replace(log, id=np.arange(len(log)), forecaster=log.forecaster - (log.forecaster > forecaster))
    others = dataset.forecasters[:forecaster] + dataset.forecasters[forecaster + 1 :]
    rows = [dataset.questions[place] for place in kept]
    return replace(dataset, questions=rows, forecasters=others, log=log, rationales=rationales, origins=origins)
