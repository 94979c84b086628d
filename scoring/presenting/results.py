"""A finished tournament, in the few words that get shared. The verdict is the board's own, so the two cannot differ."""

from collections.abc import Sequence
from typing import Generic, NamedTuple

from scoring.presenting.claims import cut_short, race_headline
from scoring.presenting.naming import organisers_mark
from scoring.presenting.shapes import NamedStandings, PublishedStandings, Row

LAST_PLACE = 3
MOST_ON_PODIUM = 9
MOST_NAMED = 3


class Podium(NamedTuple, Generic[Row]):
    """The rows in the first three places, and how many `more` tied for them but do not fit."""

    rows: list[Row]
    more: int


def podium(rows: Sequence[Row]) -> Podium[Row]:
    placed = [row for row in rows if row["rank"] and row["rank"] <= LAST_PLACE]
    return Podium(placed[:MOST_ON_PODIUM], len(placed[MOST_ON_PODIUM:]))


def why_not_final(board: PublishedStandings) -> str:
    """Say what the results still wait for, if anything.

    An outcome can be taken back or corrected after the finish.
    """
    if not board.get("finished"):
        return "The tournament has not finished"
    if board["awaited_prices"]:
        return "Prices at the deadline are still to be read"
    if board["provisional"]:
        return "An outcome is being reconsidered"
    return "A change is being scored" if board["stale"] else ""


def is_final(board: PublishedStandings) -> bool:
    return not why_not_final(board)


def winner_sentence(board: PublishedStandings) -> str:
    names = [
        cut_short(entry["forecaster"]) + organisers_mark(entry) for entry in board["entries"] if entry["rank"] == 1
    ]
    if not names:
        return "There is no winner"
    if len(names) == 1:
        return f"{names[0]} wins" if is_final(board) else f"{names[0]} is first, for now"
    if len(names) > MOST_NAMED:
        names = [*names[: MOST_NAMED - 1], f"{len(names) - MOST_NAMED + 1:,} more"]
    return f"{', '.join(names[:-1])} and {names[-1]} share first place{'' if is_final(board) else ', for now'}"


def verdict_sentences(board: NamedStandings) -> str:
    if not board["entries"]:
        return "No forecast was scored."
    verdict = race_headline(board)
    return f"{verdict.title}. {verdict.detail}".strip()
