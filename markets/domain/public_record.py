"""The public record: every act that can move a rank, other than a forecast or a plain resolution.

It also has each change to the attributes of a model that has forecast, since they say what was ranked.

Entries about questions and rounds are worked out from their own histories, so none can be left out, and `verify`
works them out again from a bundle. The other acts leave no history of their own, and are stored as they happen.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from itertools import groupby
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from markets.domain.history import Amended, Resolved, deadline_at, list_extensions
from markets.domain.numbers import amount
from markets.domain.phrases import outcome_in_zone
from markets.domain.revisions import version_in
from markets.domain.rounds import Rule, round_name, rule_phrase
from markets.domain.terms import NON_OUTCOMES
from markets.domain.times import labelled

MOST_NAMED, LEAST_GROUPED = 5, 10
SHORT_QUESTION = timedelta(days=1)
UNITS = (("day", timedelta(days=1)), ("hour", timedelta(hours=1)), ("minute", timedelta(minutes=1)))


class Act(StrEnum):
    ASKED = "asked"
    CLARIFIED = "clarified"
    EXTENDED = "extended"
    RETAGGED = "retagged"
    RESOLVED_EARLY = "resolved_early"
    CORRECTED = "corrected"
    REVISED = "revised"
    REVISIONS_STATED = "revisions_stated"
    ANNULLED = "annulled"
    DISPUTED = "disputed"
    TAKEN_BACK = "taken_back"
    RULE_STATED = "rule_stated"
    RULE_ENDED = "rule_ended"
    ROUND_OPENED = "round_opened"
    DISQUALIFIED = "disqualified"
    REINSTATED = "reinstated"
    REMOVED = "removed"
    READMITTED = "readmitted"
    MADE_ORGANISER = "made_organiser"
    MODEL_ENTERED = "model_entered"
    ATTRIBUTES_CHANGED = "attributes_changed"
    JOINED_TEAM = "joined_team"
    LEFT_TEAM = "left_team"
    STANDING_COPIED = "standing_copied"
    IMPORTED = "imported"
    RENAMED = "renamed"
    FINISHED = "finished"


# Someone who is on no board is not named for these, since readers have no other way to learn that they are a member.
MEMBERSHIP_ACTS = (Act.REMOVED, Act.READMITTED)
ACTS_ON_PEOPLE = (
    *MEMBERSHIP_ACTS,
    *(Act.DISQUALIFIED, Act.REINSTATED, Act.MADE_ORGANISER, Act.MODEL_ENTERED, Act.ATTRIBUTES_CHANGED),
    *(Act.JOINED_TEAM, Act.LEFT_TEAM, Act.STANDING_COPIED, Act.IMPORTED, Act.RENAMED),
)
STORED_ACTS = (*ACTS_ON_PEOPLE, Act.RETAGGED, Act.REVISIONS_STATED)
# The filters on the page of changes. An act that none of them lists is about questions.
SUBJECTS = {
    "people": tuple(act for act in ACTS_ON_PEOPLE if act != Act.IMPORTED),
    "outcomes": (
        *(Act.RESOLVED_EARLY, Act.CORRECTED, Act.REVISED, Act.REVISIONS_STATED),
        *(Act.ANNULLED, Act.DISPUTED, Act.TAKEN_BACK, Act.FINISHED),
    ),
    "imports": (Act.IMPORTED,),
}


class Change(NamedTuple):
    """One entry of the public record.

    `what` names nobody, so that a name can be erased. `question` is a key, and `people` are ids.
    A group of entries has them as its `parts`.
    """

    made_at: datetime
    act: Act
    what: str
    reason: str = ""
    question: str = ""
    people: tuple[int, ...] = ()
    parts: tuple["Change", ...] = ()

    def summary(self, names: Mapping[int, str], titles: Mapping[str, str]) -> str:
        """Say what was done, and to which question or people."""
        if self.question:
            return f"“{titles.get(self.question, self.question)}” {self.what}."
        if self.act not in ACTS_ON_PEOPLE:
            return f"{self.what}."
        named = [names[person] for person in self.people[:MOST_NAMED]] or ["A member who has not forecast"]
        if len(self.people) > MOST_NAMED:
            named.append(f"{len(self.people) - MOST_NAMED:,} more")
        subject = named[0] if len(named) == 1 else f"{', '.join(named[:-1])} and {named[-1]}"
        what = self.what if len(named) == 1 else self.what.replace("was ", "were ", 1)
        return f"{subject} {what}."

    @property
    def subject(self) -> str:
        return next((subject for subject, acts in SUBJECTS.items() if self.act in acts), "questions")

    def describe(self, names: Mapping[int, str], titles: Mapping[str, str], ids: Mapping[str, int]) -> dict[str, Any]:
        """Return the entry as the page, the API and the bundle show it. `ids` are those of the questions."""
        parts = [
            {"question": each.question, "what": each.what, "summary": each.summary(names, titles)}
            for each in self.parts
        ]
        return {
            "made_at": self.made_at,
            "act": self.act.value,
            "summary": self.summary(names, titles),
            "what": self.what,
            "reason": self.reason,
            "question": self.question or None,
            "question_id": ids.get(self.question),
            "entrants": list(self.people),
            **({"revised": parts} if parts else {}),
        }


class QuestionHistory(NamedTuple):
    """Everything from which the entries about one question are worked out.

    `asked_at` is when it was published or, if later, last edited. It is None for a question of a
    round.
    """

    key: str
    asked_at: datetime | None
    closes_at: datetime | None
    weight: float
    weight_reason: str
    amendments: Iterable[Amended]
    resolutions: Iterable[Resolved]


def is_early(known_at: datetime | None, closes_at: datetime | None) -> bool:
    """Tell whether the time of an outcome can void forecasts, or cut its question's weight."""
    return known_at is not None and (closes_at is None or known_at < closes_at)


def question_changes(question: QuestionHistory, began_at: datetime | None, zone: ZoneInfo) -> Iterator[Change]:
    """Yield the entries about one question.

    `began_at` is the time of the tournament's first forecast.
    """
    amendments = list(question.amendments)
    if asked_at := question.asked_at:
        deadline = deadline_at(asked_at, question.closes_at, list_extensions(amendments))
        # A short question can come and go, with the tournament's first forecast, before anyone else has looked.
        is_short = deadline is not None and timedelta(0) < deadline - asked_at < SHORT_QUESTION
        if is_short or (began_at and asked_at > began_at):
            what = f"was asked, with weight {amount(question.weight)} and {_time_to_answer_phrase(asked_at, deadline)}"
            yield Change(asked_at, Act.ASKED, what, question.weight_reason, question.key)
    for amendment in amendments:
        act, what = _describe_amendment(amendment, zone)
        if amendment.title:
            what += f". Its title was “{amendment.earlier_title}”, and became “{amendment.title}”"
        yield Change(amendment.created_at, act, what, amendment.text, question.key)
    for place, resolution in enumerate(question.resolutions):
        if done := _describe_resolution(resolution, question.closes_at, is_first=place == 0, zone=zone):
            act, what = done
            if place == 0 and question.closes_at and resolution.created_at < question.closes_at:
                what += f". That shut it {_duration_phrase(question.closes_at - resolution.created_at)} early"
            yield Change(resolution.created_at, act, what, resolution.evidence, question.key)


def round_changes(rules: Iterable[Mapping[str, Any]], rounds: Iterable[Mapping[str, Any]]) -> Iterator[Change]:
    """Yield the entries about a benchmark's rules and opened rounds, given as in `rounds.json`."""
    for rule in rules:
        terms = rule_phrase(Rule(**rule["terms"])).removesuffix(".")
        yield Change(rule["stated_at"], Act.RULE_STATED, f"Rule {rule['number']} of the rounds was stated: {terms}")
        if rule["ended_at"]:
            yield Change(rule["ended_at"], Act.RULE_ENDED, f"Rule {rule['number']} of the rounds was ended")
    for each in rounds:
        name = round_name(each["number"], each["is_hand_picked"])
        how = "hand-picked" if each["is_hand_picked"] else "drawn by the rule"
        what = f"Round {name} was {how}, with {_time_to_answer_phrase(each['opens_at'], each['closes_at'])}"
        yield Change(each["opens_at"], Act.ROUND_OPENED, what)


def in_order(changes: Iterable[Change], finished_at: datetime | None) -> list[Change]:
    """Sort the entries, oldest first, and add one for the finish."""
    finish = [Change(finished_at, Act.FINISHED, "The tournament was finished")] if finished_at else []
    return sorted([*changes, *finish], key=lambda change: change.made_at)


def since_finish(changes: Sequence[Change]) -> list[Change]:
    """Return the entries that follow the tournament's finish. The changes must be in order."""
    finish = next((place for place, change in enumerate(changes) if change.act == Act.FINISHED), len(changes))
    return list(changes[finish + 1 :])


def group_revisions(changes: Iterable[Change]) -> list[Change]:
    """Make one entry of the corrections that one import took from revised data. The changes must be in order."""
    grouped: list[Change] = []
    for moment, members in groupby(changes, _revision_time):
        if moment is None:
            grouped += members
            continue
        parts = tuple(members)
        first, *later = sorted({str(version_in(each.reason)) for each in parts})
        versions = f"versions of {first} to {later[-1]}" if later else f"version of {first}"
        count = "1 outcome was" if len(parts) == 1 else f"{len(parts):,} outcomes were"
        grouped.append(Change(moment, Act.REVISED, f"{count} revised, by the data's {versions}", parts=parts))
    return grouped


def group_for_reading(changes: Iterable[Change]) -> list[Change]:
    """Return the entries newest first, with one for each import's revisions and each batch of like questions."""
    grouped: list[Change] = []
    for batch, members in groupby(group_revisions(changes), _batch_asked):
        parts = tuple(members)
        if batch is None or len(parts) < LEAST_GROUPED:
            grouped += parts
            continue
        first = parts[0]
        what = f"{len(parts):,} questions {first.what.replace('was ', 'were ', 1)}"
        grouped.append(Change(first.made_at, Act.ASKED, what, first.reason, parts=parts))
    return grouped[::-1]


def _batch_asked(change: Change) -> tuple[datetime, str, str] | None:
    """Return what questions share if they were asked in one hour, with one weight and as long to answer."""
    hour = change.made_at.replace(minute=0, second=0, microsecond=0)
    return (hour, change.what, change.reason) if change.act == Act.ASKED else None


def _revision_time(change: Change) -> datetime | None:
    return change.made_at if change.act == Act.CORRECTED and version_in(change.reason) else None


def _describe_amendment(amendment: Amended, zone: ZoneInfo) -> tuple[Act, str]:
    if amendment.closes_at is None:
        return Act.CLARIFIED, "was clarified"
    deadline = labelled(amendment.closes_at, zone)
    if amendment.earlier_closes_at is None:
        return Act.EXTENDED, f"had no deadline, and was given {deadline}"
    return Act.EXTENDED, f"was extended from {labelled(amendment.earlier_closes_at, zone)} to {deadline}"


def _describe_resolution(
    resolution: Resolved, closes_at: datetime | None, is_first: bool, zone: ZoneInfo
) -> tuple[Act, str] | None:
    """Return the act and wording of a resolution, or None for a plain one.

    A plain resolution is the first, and lets every forecast up to the deadline count.
    """
    outcome, known_at = outcome_in_zone(resolution.outcome, zone), resolution.known_at
    if not outcome:
        return Act.TAKEN_BACK, "had its outcome taken back"
    if outcome in NON_OUTCOMES:
        return Act(outcome), f"was {outcome}"
    if not (known_at and is_early(known_at, closes_at)):
        return None if is_first else (Act.CORRECTED, f"was corrected to {outcome}")
    when = (
        f"{_duration_phrase(closes_at - known_at)} before its deadline"
        if closes_at
        else f"at {labelled(known_at, zone)}"
    )
    early = f"{outcome}, known {when}, so later forecasts do not count"
    return (
        (Act.RESOLVED_EARLY, f"was resolved as {early}") if is_first else (Act.CORRECTED, f"was corrected to {early}")
    )


def _time_to_answer_phrase(asked_at: datetime, deadline: datetime | None) -> str:
    if deadline is None:
        return "no deadline"
    return f"{_duration_phrase(deadline - asked_at)} to answer" if deadline > asked_at else "a deadline that had passed"


def _duration_phrase(length: timedelta) -> str:
    """Put a length in words, rounded to the largest unit of which it has at least two."""
    name, unit = next(((name, unit) for name, unit in UNITS if length >= 2 * unit), ("second", timedelta(seconds=1)))
    count = round(length / unit)
    if count == 0:
        return "under a second"
    return "1 second" if count == 1 else f"{count:,} {name}s"
