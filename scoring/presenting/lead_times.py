"""Scores by lead time, with names and in words."""

from collections.abc import Iterable, Sequence

from scoring.core.inputs import Roles
from scoring.core.outputs import Estimate
from scoring.core.per_question.batch import Batch
from scoring.core.rules import MICROSECONDS, Rules
from scoring.core.standings.lead_times import KNOWN_EARLY, Point, horizon_at, score_lead_times
from scoring.presenting.formats import counted
from scoring.presenting.shapes import LeadTimeEntry, LeadTimePoint, LeadTimes, NamedEntry, NamedStandings

NO_ESTIMATE: Estimate = {"difference": None, "interval": None}
NO_CURVE = "Most of these questions were forecast only at their deadline, or have none, so there is no curve to draw."


def known_early(board: NamedStandings) -> set[str]:
    """Return the keys of the questions that a curve has, although the board left them out."""
    return {item["question"] for item in board["questions"]["excluded"] if item["reason"] == KNOWN_EARLY}


def build_lead_times(
    board: NamedStandings, batches: Iterable[Batch], roles: Roles, lead_times: Sequence[str]
) -> LeadTimes:
    """Score the board's entries at each lead time. The batches hold its scored questions and those `known_early`."""
    count, points = 0, list[Point]()
    if lead_times:
        entrants = [entry["entrant"] for entry in board["entries"]]
        ranked = [entry["entrant"] for entry in board["entries"] if entry["rank"]]
        count, points = score_lead_times(batches, Rules.from_json(board["rules"]), roles, entrants, lead_times, ranked)
    return {
        "questions": count,
        "left_out": board["questions"]["scored"] + len(known_early(board)) - count,
        "points": [_named_point(point, board["entries"]) for point in points],
    }


def _named_point(point: Point, entries: Sequence[NamedEntry]) -> LeadTimePoint:
    return {
        "before": point.before,
        "days": horizon_at(point.before).offset / MICROSECONDS["d"],
        "known": point.known,
        "baseline": point.baseline,
        "entries": [
            {
                "entrant": entry["entrant"],
                "forecaster": entry["forecaster"],
                "score": point.scores.get(entry["entrant"]),
                **point.estimates.get(entry["entrant"], NO_ESTIMATE),
            }
            for entry in entries
        ],
    }


def points_by_entrant(curve: LeadTimes) -> list[tuple[LeadTimeEntry, ...]]:
    """Return each entrant's figures at every lead time, as the rows of a table."""
    return list(zip(*(point["entries"] for point in curve["points"]), strict=True))


def lead_time_name(lead_time: str) -> str:
    horizon = horizon_at(lead_time)
    return counted(horizon.count, {"h": "hour", "d": "day"}[horizon.unit]) if horizon.count else "At the deadline"


def lead_time_sentences(curve: LeadTimes, reference: str | None) -> str:
    """Say which questions a curve rests on, and what it does with those that were known early."""
    if not curve["points"]:
        return NO_CURVE
    longest = curve["points"][0]
    when = f"{lead_time_name(longest['before'])} before their deadline" if longest["days"] else "at their deadline"
    terms = f"open, not yet known and forecast by {reference}" if reference else "open, and not yet known,"
    if not curve["questions"]:
        return f"No question was {terms} {when.replace('their', 'its')}. Try shorter lead times."
    text = f"Every point uses the same {counted(curve['questions'], 'question')}: those that were {terms} {when}."
    if curve["left_out"]:
        text += f" That leaves out {curve['left_out']:,}."
    if any(point["known"] for point in curve["points"]):
        text += " Once an outcome is known, everyone's loss on it is 0, which lowers every curve alike."
    if _is_flat(curve):
        text += " No score changes: nobody updated, or the forecasts have no times and so count at every lead time."
    return f"{text} This is an exploration, and proves nothing."


def _is_flat(curve: LeadTimes) -> bool:
    first, *later = ([entry["score"] for entry in point["entries"]] for point in curve["points"])
    return bool(later) and all(scores == first for scores in later)
