"""Finds the input's layout, and has it read. An audit bundle is one more layout."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from markets.domain.types import type_of
from markets.files.attributes import apply_listings, find_listings
from markets.files.baseline_from import apply_baseline_from
from markets.files.bundle import MANIFEST, SIGNATURE, TOURNAMENT, Bundle
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.allowance import check_room
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError, Setting
from markets.files.layouts import LAYOUTS
from markets.files.layouts.base import Layout
from markets.files.layouts.given import Given
from markets.files.layouts.mapped import Mapped
from markets.files.mapping import Mapping, earlier_answers, told_columns
from markets.files.options import ReadOptions
from markets.files.proposing import Doubt
from markets.files.readings import ask_with_readings, has_something_to_score
from markets.files.topics import check_topics

Known = dict[str, QuestionRow]
InputFiles = InputFile | Sequence[InputFile] | None


def read_dataset(
    forecasts: InputFiles,
    questions: InputFiles = None,
    options: ReadOptions | None = None,
    known: Known | None = None,
    layouts: Sequence[Layout] = LAYOUTS,
) -> Dataset:
    """Read the input with the first layout that recognises it.

    `known` are the questions already in the tournament that this is for. If the input is in doubt, the error's
    choices are complete readings of it, unless none can be found.
    """
    given = gather_input(forecasts, questions, options, known, layouts)
    return _read_or_ask(given, layouts)


def _read_or_ask(given: Given, layouts: Sequence[Layout]) -> Dataset:
    """Read the input. Answer a doubt as the tournament's earlier import did, or else ask it with complete readings."""
    try:
        return _read(given, layouts)
    except InputError as doubt:
        if doubt.readings or not doubt.choices:
            raise
        earlier = earlier_answers(given.options, given.addresses if given.is_open else None)
        for choice in (each for each in doubt.choices if set(each.settings) <= earlier):
            return _read_or_ask(given.with_options(given.options.adding(choice.settings)), layouts)
        trial = given.with_options(replace(given.options, is_trial=isinstance(doubt, Doubt)))
        raise ask_with_readings(doubt, partial(_try_reading, trial, layouts)) from None


def _read(given: Given, layouts: Sequence[Layout]) -> Dataset:
    layout = next(each for each in layouts if each.recognises(given))
    dataset = apply_listings(layout.read(given), given.listings.values(), given.options)
    if given.options.revisions and (dataset.origin or not dataset.versions):
        raise InputError("--revisions: only a hub's target data has versions to choose among.")
    _check_room_to_score(given.forecasts[0].name, dataset)
    if not isinstance(layout, Mapped):
        # A published format fixes the rest itself.
        columns = {"columns": dict(told)} if (told := told_columns(given.options)) else {}
        dataset = replace(dataset, mapping=Mapping({}, given.options).to_document() | columns)
    return apply_baseline_from(dataset, given.options, given.known)


def _try_reading(given: Given, layouts: Sequence[Layout], settings: Sequence[Setting]) -> Dataset:
    dataset = _read(given.with_options(given.options.adding(settings)), layouts)
    if dataset.board_choices and len({type_of(row.terms).takes_quantiles for row in dataset.questions}) > 1:
        raise InputError("Quantiles and probabilities cannot share a board.", choices=dataset.board_choices)
    # An import may be of open questions.
    if not (has_something_to_score(dataset) or given.options.is_import):
        raise InputError("There is nothing to score.")
    return dataset


def gather_input(
    forecasts: InputFiles,
    questions: InputFiles = None,
    options: ReadOptions | None = None,
    known: Known | None = None,
    layouts: Sequence[Layout] = LAYOUTS,
) -> Given:
    """Gather the files and options for the layouts. Questions given alone are the main input."""
    first, second = ([each] if isinstance(each, InputFile) else list(each or ()) for each in (forecasts, questions))
    zipped_names = [layout.zipped_names for layout in layouts if layout.zipped_names]
    options = options or ReadOptions()
    listings = find_listings(first, options)
    first = [source for source in first if source not in listings]
    return Given(first or second, second if first else [], options, known or {}, zipped_names, listings)


def _check_room_to_score(name: str, dataset: Dataset) -> None:
    widths = np.array([type_of(row.terms).width(row.terms) for row in dataset.questions], dtype=np.int64)
    counts = {"questions": len(widths), "forecasters": len(dataset.forecasters), "forecasts": len(dataset.log)}
    # Even a withdrawal is scored as a row of its question's width.
    check_room(name, **counts, numbers=int(widths[dataset.log.question].sum()))


class AuditBundle(Layout):
    def recognises(self, given: Given) -> bool:
        return any(len({MANIFEST, SIGNATURE, TOURNAMENT} & source.members.keys()) > 1 for source in given.forecasts)

    def read(self, given: Given) -> Dataset:
        source, *others = given.forecasts
        if others or given.questions:
            raise InputError("An audit bundle is read alone: it has its own questions and forecasts.")
        if given.options.where or given.options.outcomes or given.options.columns or given.options.side == "no":
            raise InputError(f"{source.name}: an audit bundle is read whole, and as it is. To slice it, use --tag.")
        return Bundle.of(source).dataset(given.options.now)


# The bundle goes first, since its two CSV files would pass for an ordinary pair, and its signature go unchecked.
ALL_LAYOUTS = (AuditBundle(), *LAYOUTS)


def read_input(
    forecasts: InputFiles,
    questions: InputFiles = None,
    options: ReadOptions | None = None,
    known: Known | None = None,
) -> Dataset:
    """Read an audit bundle or any other files. `score`, `import` and uploads all start here."""
    dataset = read_dataset(forecasts, questions, options, known, ALL_LAYOUTS)
    if options and options.topics:
        check_topics(dataset, options)
    return dataset
