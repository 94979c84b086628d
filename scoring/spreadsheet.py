"""A board as CSV."""

from typing import IO, Any

from defusedcsv import csv

from scoring.core.figures import Json

COLUMNS = ("rank", "forecaster", "score", "skill", "own_score", "coverage", "answered", "clipped", "unranked")


def write_entries(board: Json, file: IO[str] | Any) -> None:
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow([*COLUMNS, "baseline_score"])
    for entry in board["entries"]:
        writer.writerow([*(entry[column] for column in COLUMNS), board["baseline"]["score"]])
