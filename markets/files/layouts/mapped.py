"""Reads a table with the user's own headers: proposes a mapping, applies it, and says how."""

from dataclasses import replace

from markets.files.applying import SOLE_FORECASTER, apply_mapping
from markets.files.attributes import add_attributes, attributes_by_forecaster
from markets.files.dataset import Dataset
from markets.files.errors import InputError, quoted
from markets.files.layouts.base import Arranged, Layout, read_arranged
from markets.files.layouts.given import Given, ZippedNames
from markets.files.mapping import ATTRIBUTE, IGNORE, PERSON, Mapping, best_fit, with_document
from markets.files.proposing import propose
from markets.files.proposing.accounting import unaccounted_columns
from markets.files.proposing.draft import Draft
from markets.files.table import Table
from markets.files.topics import add_topics

# A reading of a longer table is tried on this many rows first, so that a wrong one fails quickly.
TRIAL_ROWS = 2000
MOST_NAMED = 50
# What a tournament's earlier import settles outright. The rest may differ between copies, and only answers a doubt.
LASTING = ("columns", "side", "outcomes", "topics")


class Mapped(Layout):
    zipped_names = ZippedNames(forecasts="forecasts.csv", questions="questions.csv")

    def recognises(self, given: Given) -> bool:
        return True

    def read(self, given: Given) -> Dataset:
        draft = propose(start_draft(given))
        mapping = draft.mapping
        forecasts, questions = by_role = apply_mapping(mapping, given.tables)
        arranged = Arranged(forecasts, questions, _describe(mapping, forecasts))
        if given.options.is_trial and len(forecasts.frame) > TRIAL_ROWS:
            _try_first_rows(given, arranged, mapping)
        dataset = read_arranged(given, arranged, mapping.options, names_roles=True)
        dataset = add_topics(dataset, mapping.options.topics, given.tables, by_role)
        if mapping[ATTRIBUTE] and (people := draft.of("forecaster")):
            for column in draft.of(ATTRIBUTE):
                dataset = add_attributes(dataset, attributes_by_forecaster(people[0].cells, column.cells))
            dataset.notes.append(f"Took the column(s) {quoted(mapping[ATTRIBUTE])} as the forecasters' attributes.")
        if draft.told.options is not given.options:
            dataset.notes.insert(0, "The columns were read as in an earlier import into this tournament.")
        return replace(dataset, mapping=dataset.mapping | _to_save(draft).to_document())


def start_draft(given: Given) -> Draft:
    """Return a draft with what the user has said: in options, in a saved mapping, or in an earlier import."""
    options = given.options
    if not options.saved_columns and (earlier := best_fit(options.remembered, given.addresses)):
        options = with_document(options, {name: earlier[name] for name in LASTING if name in earlier})
    told = Mapping.from_options(options, given.addresses)
    return Draft(given.tables, dict(given.known), told, told)


def _try_first_rows(given: Given, arranged: Arranged, mapping: Mapping) -> None:
    """Refuse a mapping that fails on the first rows for good. A doubt is left to the whole table."""
    first = arranged.forecasts.with_frame(arranged.forecasts.frame.head(TRIAL_ROWS))
    asked = arranged.questions
    asked = asked and asked.with_frame(asked.frame.join(first.frame, "question", "semi"))
    try:
        read_arranged(
            given, replace(arranged, forecasts=first, questions=asked), replace(mapping.options, is_import=True)
        )
    except InputError as refusal:
        if not refusal.choices:
            raise


def _describe(mapping: Mapping, forecasts: Table) -> str:
    if mapping.shape == "a personal journal":
        return f"{mapping.shape}, as the forecaster '{SOLE_FORECASTER}'"
    if mapping.shape.startswith("one column per"):
        return f"{mapping.shape} ({quoted(mapping.forecast_columns, MOST_NAMED)})"
    return mapping.shape


def _to_save(draft: Draft) -> Mapping:
    """Return the mapping, ignoring by name what it leaves unaccounted for, so that only new columns are asked about.

    An empty column is left out, since a later copy may fill it with anything. So is a side that nobody gave.
    """
    empty = {each.address for each in draft.of(PERSON) if not len(each.filled)}
    roles = {role: tuple(each for each in held if each not in empty) for role, held in draft.mapping.roles.items()}
    passed_over = [each for each in draft.free if each.role and len(each.filled)]
    unused = tuple(each.address for each in (*unaccounted_columns(draft), *passed_over))
    headers = {each.header.casefold() for each in draft.columns}
    topics = tuple(each for each in draft.mapping.options.topics if each in headers)
    options = replace(draft.mapping.options, side=draft.told.options.side, topics=topics)
    return Mapping(roles, options).with_roles({IGNORE: unused})
