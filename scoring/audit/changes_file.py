"""A bundle's public record: its stored entries, and the rest worked out again from its questions and rounds."""

import json
from collections import Counter
from datetime import datetime
from typing import Any
from zoneinfo import ZoneInfo

from markets.domain.history import LONGEST_WAIT
from markets.domain.public_record import (
    STORED_ACTS,
    Act,
    Change,
    QuestionHistory,
    in_order,
    question_changes,
    round_changes,
)
from markets.domain.times import iso
from markets.files.bundle import CHANGES, Bundle, Mismatch, read_moment, stored_text, well_formed
from scoring.audit.opened_bundle import OpenedBundle
from scoring.audit.rounds import RoundHistory

TIMES = ("stated_at", "ended_at", "opens_at", "closes_at")


def first_forecast_at(opened: OpenedBundle) -> datetime | None:
    """Return when the tournament began.

    Without a public record, only a forecast that the instance timed shows that.
    """
    if not opened.bundle.has_public_record:
        return opened.began_at
    return read_moment(opened.settings["began_at"]) if opened.settings["began_at"] else None


def stored_changes(opened: OpenedBundle) -> list[Change]:
    return [change for change in read_changes(opened.bundle) if change.act in STORED_ACTS]


def derive_changes(opened: OpenedBundle, zone: ZoneInfo) -> list[Change]:
    """Work out the entries about questions, rounds and the finish, as the instance does."""
    rounds, began_at = RoundHistory(opened), first_forecast_at(opened)
    in_rounds = {key for each in rounds.rounds.values() for key in each["questions"]}
    changes = list(round_changes(map(_parse_times, rounds.rules.values()), map(_parse_times, rounds.rounds.values())))
    for key, row in opened.questions.items():
        asked_at, terms = None if key in in_rounds else _asked_at(opened, key), row.terms
        history = QuestionHistory(
            key, asked_at, terms.closes_at, terms.weight, terms.weight_reason, row.amendments, row.resolutions
        )
        changes += question_changes(history, began_at, zone)
    assert opened.dataset.length
    return in_order(changes, opened.dataset.length.finished_at)


def check_changes(opened: OpenedBundle) -> list[str]:
    """Check that the bundle's public record is the one that the rest of the bundle implies."""
    if not opened.bundle.has_public_record:
        return []
    with well_formed(CHANGES):
        listed = read_changes(opened.bundle)
        # The entries' wording is not compared, since another release may have changed it.
        published = Counter(_identity(change) for change in listed if change.act not in STORED_ACTS)
        implied = Counter(map(_identity, derive_changes(opened, ZoneInfo("UTC"))))
        for made_at, act, key in (published - implied) | (implied - published):
            raise Mismatch(
                f"The public record and the bundle disagree on the act {act} at {iso(made_at)}. {key}".strip()
            )
        if opened.began_at and (first_forecast_at(opened) or opened.made_at) > opened.began_at + LONGEST_WAIT:
            raise Mismatch("The tournament has a forecast from before the time at which it says that it began.")
        imported = {person for change in listed if change.act == Act.IMPORTED for person in change.people}
        for person in sorted(opened.count_imports(opened.questions).keys() - imported):
            raise Mismatch(f"'{opened.people[person].name}' has imported forecasts, and the record does not say so.")
    return [f"Entries in the public record of changes: {len(listed):,}."]


@well_formed(CHANGES)
def read_changes(bundle: Bundle) -> list[Change]:
    """Return the whole record that a bundle lists, oldest first."""
    rows = json.loads(bundle.members[CHANGES]) if bundle.has_public_record else []
    changes = [
        Change(
            read_moment(row["made_at"]),
            Act(row["act"]),
            stored_text(row["what"]),
            stored_text(row["reason"]),
            row["question"] or "",
            tuple(row["entrants"]),
        )
        for row in rows
    ]
    listed = {person["id"] for person in bundle.tournament["forecasters"]}
    if not {person for change in changes for person in change.people} <= listed:
        raise Mismatch("The public record names someone who is not in the bundle.")
    return changes


def _identity(change: Change) -> tuple[datetime, Act, str]:
    return change.made_at, change.act, change.question


def _asked_at(opened: OpenedBundle, key: str) -> datetime | None:
    return read_moment(opened.settings["asked"][key]) if opened.bundle.has_public_record else opened.edited_at(key)


def _parse_times(row: dict[str, Any]) -> dict[str, Any]:
    return row | {name: read_moment(row[name]) for name in TIMES if row.get(name)}
