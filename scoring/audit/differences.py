"""The differences in what two bundles give to scoring, and the record's entry for each.

The inputs are read off the scoring core's own types, so an input that is added there is compared here too.
"""

from collections.abc import Iterable, Iterator
from dataclasses import fields
from datetime import date, datetime
from typing import Any, NamedTuple

from markets.domain.public_record import Act, Change, is_early
from markets.domain.teams import Membership
from markets.domain.terms import only_names_place
from markets.domain.times import from_microseconds, iso
from markets.files.bundle import models_compete
from scoring.audit.opened_bundle import OpenedBundle
from scoring.core.inputs import core_question
from scoring.core.rules import Rules

QUESTION, FORECASTER, BOARD, TOURNAMENT = "question", "forecaster", "board", "tournament"
# Stands for all the inputs of something that only one of the bundles has.
EXISTS = "exists"
OUTCOME = ("status", "outcome", "known_at", "counts_until")
PLACE_IN_TEAM = ("team", "counts_from", "counts_until")
# The inputs that each act can change. Asking a question sets all of its inputs.
CHANGED_BY = {
    Act.EXTENDED: ("closes_at", "due_at", "counts_until", "extensions"),
    Act.RETAGGED: ("tags",),
    **dict.fromkeys((Act.RESOLVED_EARLY, Act.CORRECTED, Act.ANNULLED, Act.DISPUTED, Act.TAKEN_BACK), OUTCOME),
    **dict.fromkeys((Act.DISQUALIFIED, Act.REINSTATED, Act.MADE_ORGANISER), ("unranked", "counts_until")),
    **dict.fromkeys((Act.REMOVED, Act.READMITTED), ("counts_until",)),
    **dict.fromkeys((Act.JOINED_TEAM, Act.LEFT_TEAM), PLACE_IN_TEAM),
    Act.STANDING_COPIED: ("unranked", *PLACE_IN_TEAM),
    Act.REVISIONS_STATED: ("revisions",),
    Act.FINISHED: ("finished_at",),
}
MICROSECOND_INPUTS = ("opens_at", "closes_at", "due_at", "known_at")
Subject = tuple[str, Any]


class Difference(NamedTuple):
    """One input of scoring that differs between two bundles.

    `subject` is a kind of thing, and its key, id or slug.
    """

    subject: Subject
    name: str
    before: Any
    after: Any


def differences(old: OpenedBundle, new: OpenedBundle) -> Iterator[Difference]:
    """Yield every input that differs, except forecasts and plain resolutions."""
    earlier, later = _scoring_inputs(old), _scoring_inputs(new)
    for subject in {**earlier, **later}:
        before, after = earlier.get(subject), later.get(subject)
        if subject[0] == FORECASTER:
            # A bundle leaves out those who have nothing to show.
            before, after = before or _entrant_inputs(None, None), after or _entrant_inputs(None, None)
        if before is None or after is None:
            yield Difference(subject, EXISTS, before is not None, after is not None)
            continue
        plain = OUTCOME if subject[0] == QUESTION and _was_plainly_resolved(old, new, subject[1]) else ()
        for name in after:
            if before[name] != after[name] and name not in plain:
                yield Difference(subject, name, before[name], after[name])


def unexplained(found: Iterable[Difference], entries: Iterable[Change], asked_in_rounds: set[str]) -> list[Difference]:
    """Return the differences that none of these entries accounts for."""
    explained: set[tuple[Subject, str]] = set()
    asked = {(QUESTION, key) for key in asked_in_rounds}
    for entry in entries:
        subjects: list[Subject] = [(FORECASTER, person) for person in entry.people]
        subjects.append((QUESTION, entry.question) if entry.question else (TOURNAMENT, ""))
        explained |= {(subject, name) for subject in subjects for name in CHANGED_BY.get(entry.act, ())}
        if entry.act == Act.ASKED:
            asked.add((QUESTION, entry.question))
    # A retagging that is about no one question stands for all those that were given the names of their places.
    if ((TOURNAMENT, ""), "tags") in explained:
        found = (each for each in found if not (each.name == "tags" and only_names_place(each.before, each.after)))
    return [each for each in found if each.subject not in asked and (each.subject, each.name) not in explained]


def describe_difference(difference: Difference, old: OpenedBundle, new: OpenedBundle) -> str:
    (kind, key), name = difference.subject, difference.name
    if kind == FORECASTER:
        key = (new.people.get(key) or old.people[key]).name
    subject = "the tournament" if kind == TOURNAMENT else f"the {kind} '{key}'"
    if name == EXISTS and kind == QUESTION and difference.after:
        terms = new.questions[key].terms
        return (
            f"The question '{key}' is new, with weight {terms.weight:g} and the deadline {_as_text(terms.closes_at)}."
        )
    if name == EXISTS:
        return f"The {kind} '{key}' is {'new' if difference.after else 'gone'}."
    before, after = (
        _as_text(from_microseconds(value) if name in MICROSECOND_INPUTS and value is not None else value)
        for value in (difference.before, difference.after)
    )
    return f"For {subject}, {name} was {before}, and is now {after}."


def _scoring_inputs(opened: OpenedBundle) -> dict[Subject, dict[str, Any]]:
    inputs: dict[Subject, dict[str, Any]] = {}
    for key, row in opened.questions.items():
        question = core_question(row.terms, row.outcome, row.known_at, row.extensions)
        inputs[QUESTION, key] = {each.name: getattr(question, each.name) for each in fields(question)}
        inputs[QUESTION, key]["type"] = row.terms.type
    for position, (entrant, person) in enumerate(opened.people.items()):
        inputs[FORECASTER, entrant] = _entrant_inputs(person.unranked, opened.memberships.get(position))
    ids = {person.name: entrant for entrant, person in opened.people.items()}
    for slug, board in opened.boards.items():
        rules = Rules.from_json(board["rules"]).to_json() | {"reference": ids.get(board["rules"]["reference"])}
        inputs[BOARD, slug] = rules | {"is_primary": board["is_primary"]}
    assert opened.dataset.length
    who_competes = {"organisers_compete": opened.settings["organisers_compete"]}
    who_competes["models_compete"] = models_compete(opened.settings)
    inputs[TOURNAMENT, ""] = opened.dataset.length._asdict() | who_competes
    # These grow with each import of a hub, which needs no entry. `continuity` checks that they only grow.
    del inputs[TOURNAMENT, ""]["newest_versions"]
    return inputs


def _entrant_inputs(unranked: str | None, membership: Membership | None) -> dict[str, Any]:
    return {"unranked": unranked} | {name: membership and getattr(membership, name) for name in PLACE_IN_TEAM}


def _was_plainly_resolved(old: OpenedBundle, new: OpenedBundle, key: str) -> bool:
    row = new.questions[key]
    is_first = not old.questions[key].resolutions and len(row.resolutions) == 1
    has_outcome = core_question(row.terms, row.outcome, row.known_at).status == "resolved"
    return is_first and has_outcome and not is_early(row.known_at, row.terms.closes_at)


def _as_text(value: Any) -> str:
    if isinstance(value, datetime):
        return iso(value)
    if isinstance(value, date):
        return value.isoformat()
    return "none" if value is None else repr(value)
