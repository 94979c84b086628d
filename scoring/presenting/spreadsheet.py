"""A board as CSV."""

import csv
from collections.abc import Iterable, Sequence
from typing import IO, Any

from markets.files.cells.formulas import neutralise
from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.presenting.attributes import attribute_columns
from scoring.presenting.shapes import LeadTimes, NamedStandings, NamedTeams, TopicTable

COLUMNS = (
    *("rank", "forecaster", "score", "skill", "own_score", "coverage", "answered", "clipped", "peer", "difference"),
    *("interval_low", "interval_high", "verdict", "rank_best", "rank_worst", "contender", "unranked", "baseline_score"),
)
NUMERIC_COLUMNS = (
    *("hits", "ranges", "hit_rate", "mean_width", "interval_score"),
    *("relative", "spread", "overprediction", "underprediction", "in_50_range", "in_90_range"),
)
# Each is there only if some entry has it.
OPTIONAL_COLUMNS = (
    *("distance", "growth", "active_coverage", "answers_needed", "ahead_of_leader"),
    *("before_cutoff", "before_cutoff_undated"),
)
BLEND_COLUMNS = ("blend_weight", "blend_verdict")
TEAM_COLUMNS = (
    *("rank", "team", "score", "skill", "coverage", "unranked", "baseline_score"),
    *("forecaster", "counted", "counts_from", "counts_until", "is_organiser"),
)
LEAD_TIME_COLUMNS = (
    *("forecaster", "before", "days", "score", "baseline_score"),
    *("difference", "interval_low", "interval_high", "questions", "known"),
)
SLICE_COLUMNS = ("count", "answered", "coverage", "score", "baseline_score", "skill")


def write_entries(board: NamedStandings, file: IO[str] | Any) -> None:
    columns = COLUMNS + (NUMERIC_COLUMNS if Rules.from_json(board["rules"]).numeric else ())
    columns += tuple(name for name in OPTIONAL_COLUMNS if any(name in entry for entry in board["entries"]))
    if any("blend" in entry for entry in board["entries"]):
        columns += BLEND_COLUMNS
    if any(entry["kind"] == "model" for entry in board["entries"]):
        columns += ("kind",)
    if any(entry.get("is_organiser") for entry in board["entries"]):
        columns += ("is_organiser",)
    attributes = attribute_columns(board["entries"])
    columns += tuple(attributes)
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(columns)
    for entry in board["entries"]:
        cells: Json = {**entry, "baseline_score": board["baseline"]["score"]}
        cells["interval_low"], cells["interval_high"] = entry["interval"] or (None, None)
        cells["rank_best"], cells["rank_worst"] = entry["rank_range"] or (None, None)
        cells |= {f"blend_{name}": value for name, value in entry.get("blend", {}).items()}
        cells |= {column: entry.get("attributes", {}).get(name) for column, name in attributes.items()}
        writer.writerow([neutralise(cells.get(column)) for column in columns])


def write_topics(tables: Sequence[TopicTable], file: IO[str] | Any) -> None:
    """Write topic tables as CSV, with one row for each entrant and topic."""
    writer = csv.writer(file, lineterminator="\n")
    rows = [row for table in tables for row in table["rows"]]
    marks = ["is_organiser"] if any(row.get("is_organiser") for row in rows) else []
    writer.writerow(["forecaster", "tag", *SLICE_COLUMNS, *marks])
    for row in rows:
        for cells in map(dict, filter(None, row["slices"])):
            figures = [*map(cells.get, SLICE_COLUMNS), *map(row.get, marks)]
            writer.writerow(map(neutralise, [row["forecaster"], cells["name"], *figures]))


def lead_time_rows(curve: LeadTimes) -> list[list[Any]]:
    """Flatten a curve into a row for each entrant and lead time, with the LEAD_TIME_COLUMNS."""
    return [
        [
            *(entry["forecaster"], point["before"], point["days"], entry["score"], point["baseline"]),
            *(entry["difference"], *(entry["interval"] or (None, None)), curve["questions"], point["known"]),
        ]
        for point in curve["points"]
        for entry in point["entries"]
    ]


def write_teams(board: NamedTeams, file: IO[str] | Any) -> None:
    """Write a team board as CSV, with one row for each member beside their team's figures."""
    baseline: Json = {"baseline_score": board["baseline"]["score"]}
    rows = ({**team, **member, **baseline} for team in board["teams"] for member in team["members"])
    write_rows([TEAM_COLUMNS, *([row.get(column) for column in TEAM_COLUMNS] for row in rows)], file)


def write_rows(rows: Iterable[Sequence[object]], file: IO[str] | Any, line_end: str = "\r\n") -> None:
    csv.writer(file, lineterminator=line_end).writerows(map(neutralise, row) for row in rows)
