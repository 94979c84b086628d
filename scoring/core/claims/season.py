"""Which questions a board's claims may rest on, and by which method."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date, datetime

import numpy as np

from markets.domain.length import Length
from markets.domain.revisions import is_final
from markets.domain.times import from_microseconds, iso, to_microseconds
from scoring.core.inputs import NEVER, NO_OPENING, Bools, Ints, Question
from scoring.core.outputs import ClaimsBasis, Method
from scoring.core.rules import Rules
from scoring.core.standings.grid import group_numbers

# To stop at a good moment, an organiser could annul the rest, or pad with questions that nobody
# forecasts. So the finished method allows only this many unplayed ones, or this share if it is more.
MOST_UNPLAYED, MOST_UNPLAYED_SHARE = 2, 0.02
# How many overdue questions are too few to matter. It is a multiple of the square root of the
# number of questions, which is how luck grows.
OVERDUE_TOLERANCE = 0.25
UNSETTLED = ("unresolved", "disputed")


@dataclass(frozen=True)
class Season:
    """Where a tournament stands at the moment `now`, as far as claims are concerned.

    `is_exploration` marks a board that was not fixed in advance. `spare` is how many more unplayed
    questions the finished method allows. `all_there` says that every question was there at the
    first forecast, so nobody chose afterwards how many would get a tag. `revisions` is the rule under which
    outcomes may still change, and `not_final` has the keys of the questions that wait for a later version.
    """

    now: int = NEVER
    is_finished: bool = True
    method: Method = "finished"
    is_exploration: bool = False
    spare: float = math.inf
    all_there: bool = True
    revisions: str = ""
    not_final: frozenset[str] = frozenset()

    @classmethod
    def of(cls, questions: Sequence[Question], now: datetime, length: Length) -> "Season":
        """Work out where a tournament stands, and which method its claims use.

        Choosing when to finish is peeking, so finishing brings the sharper method only if the
        length was fixed and kept.
        """
        weighted = [question for question in questions if question.weight > 0]
        without_outcome = sum(question.status != "resolved" for question in weighted)
        spare = max(MOST_UNPLAYED, MOST_UNPLAYED_SHARE * len(weighted)) - without_outcome
        is_finished, kept_length = length.finished_at is not None, len(weighted) == length.fixed_count and spare >= 0
        method: Method = "finished" if is_finished and kept_length else "running"
        all_there = len(weighted) == length.questions_at_start
        # Finishing stops revisions.
        revisions = "" if is_finished else length.revisions
        return cls(
            to_microseconds(now),
            is_finished,
            method,
            spare=spare,
            all_there=all_there,
            revisions=revisions,
            not_final=_not_final(questions, revisions, length.newest_versions),
        )

    def for_board(self, unanswered: int, rules: Rules) -> "Season":
        """Return the season as one board sees it, with the running method where that is needed.

        `unanswered` counts the board's scored questions that nobody forecast. On an adjusted board
        each entrant chooses when to stop, which is peeking too.
        """
        kept_length = unanswered <= self.spare and (self.all_there or not rules.tag)
        return self if kept_length and rules.missing != "adjusted" else replace(self, method="running")


@dataclass(frozen=True)
class Basis:
    """The questions that a board's claims rest on.

    They are the `scored` questions that are `final` and were `due` by `due_by`, less those due at the `held_ends`.
    `keys`, `scored`, `final`, `due` and `group` have one item per question.
    """

    season: Season
    keys: Sequence[str]
    scored: Bools
    final: Bools
    due: Ints
    group: Ints
    due_by: int
    held_ends: Ints

    @classmethod
    def of(cls, questions: Sequence[Question], scored: Bools, awaited: Bools, season: Season) -> "Basis":
        """Work out which questions count so far.

        `awaited` marks the unsettled questions that the board will score.

        "By June" ends early only on a yes, so a question counts only once its scheduled end has passed. Even then the
        yeses are in and the noes may not be. So an end is held back while it has both questions that ended early and
        overdue ones, unless all such are too few to matter.
        """
        due, final = scheduled_ends(questions), _all_but(questions, season.not_final)
        is_over = season.method == "finished" and not awaited.any()
        is_due = scored & (is_over | (due <= season.now)) & final
        known_at = np.array([NEVER if each.known_at is None else each.known_at for each in questions], dtype=np.int64)
        ends, early = np.unique(due[is_due & (known_at < due)], return_counts=True)
        overdue = np.sort(due[awaited])
        imbalance = np.minimum(early, np.searchsorted(overdue, ends, "right") - np.searchsorted(overdue, ends, "left"))
        matters = imbalance.sum() > OVERDUE_TOLERANCE * math.sqrt(is_due.sum())
        due_by = int(due[is_due].max(initial=NO_OPENING))
        keys = [question.key for question in questions]
        return cls(season, keys, scored, final, due, group_numbers(questions), due_by, ends[matters & (imbalance > 0)])

    @property
    def counted(self) -> Bools:
        return self.scored & self.final & _is_counted(self.due, self.due_by, self.held_ends)

    def described(self, covered: Bools) -> ClaimsBasis:
        """Return the basis as a board publishes it.

        `covered` marks the questions that the reference forecast, or all if there is no reference.
        """
        judged = self.counted & covered
        not_due = self.due[self.scored & self.final & (self.due > self.due_by)]
        basis: ClaimsBasis = {
            "method": self.season.method,
            "questions": int(judged.sum()),
            "groups": len(np.unique(self.group[judged])),
            "due_by": _iso_or_none(self.due_by),
            "not_due": len(not_due),
            "next_due": _iso_or_none(int(not_due.min(initial=NEVER))),
            "held_back": int((self.scored & self.final & np.isin(self.due, self.held_ends)).sum()),
            "held_ends": [iso(from_microseconds(end)) for end in self.held_ends.tolist()],
        }
        if self.season.revisions:
            basis["revisions"], basis["not_final"] = self.season.revisions, int((self.scored & ~self.final).sum())
        # `due_by` rules out the other outcomes that are not final, so only these need a name.
        if lagging := np.flatnonzero(self.scored & ~self.final & (self.due <= self.due_by)).tolist():
            basis["lagging"] = [self.keys[place] for place in lagging]
        return basis


def questions_counted(claims: ClaimsBasis, scored: Sequence[Question]) -> Bools:
    """Mark the scored questions that a published board's claims rested on."""
    due_by = NO_OPENING if claims["due_by"] is None else _parse_time(claims["due_by"])
    held_ends = np.array(list(map(_parse_time, claims["held_ends"])), dtype=np.int64)
    return _is_counted(scheduled_ends(scored), due_by, held_ends) & _all_but(scored, set(claims.get("lagging", ())))


def _not_final(questions: Sequence[Question], rule: str, newest: Mapping[str, date | None]) -> frozenset[str]:
    """Return the keys of the questions that wait for a later version. One that no hub settles has none to wait for."""
    ends = {each.key: each.due_at for each in questions if each.key in newest}
    return frozenset(
        key
        for key, end in ends.items()
        if not is_final(rule, None if end is None else from_microseconds(end), newest[key])
    )


def _all_but(questions: Sequence[Question], keys: Collection[str]) -> Bools:
    return np.array([question.key not in keys for question in questions], dtype=bool)


def _is_counted(due: Ints, due_by: int, held_ends: Ints) -> Bools:
    return (due <= due_by) & ~np.isin(due, held_ends)


def scheduled_ends(questions: Sequence[Question]) -> Ints:
    """Return the time at which each question is due.

    A question with no schedule cannot end early, so it is always due.
    """
    return np.array([NO_OPENING if each.due_at is None else each.due_at for each in questions], dtype=np.int64)


def _iso_or_none(time: int) -> str | None:
    return None if time in (NO_OPENING, NEVER) else iso(from_microseconds(time))


def _parse_time(instant: str) -> int:
    return to_microseconds(datetime.fromisoformat(instant))
