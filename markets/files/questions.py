"""The table of questions, checked row by row."""

from collections import defaultdict
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

from markets.answers import read_outcome, status_of
from markets.errors import Refused
from markets.files.dataset import QuestionRow
from markets.files.problems import Problems
from markets.files.table import ROW, Table
from markets.files.values import read_number, read_numbers, split_list
from markets.moments import parse_iso, place
from markets.terms import DEFAULT_QUANTILES, TEXT_LIMITS, Terms, check_terms


def read_questions(table: Table, zone: ZoneInfo, problems: Problems) -> dict[str, QuestionRow | None]:
    """By key. A question with a problem is None, so that its forecasts raise no second complaint."""
    table.require("question")
    questions: dict[str, QuestionRow | None] = {}
    for cells in table.frame.iter_rows(named=True):
        key = cells["question"]
        with problems.at(table, cells[ROW]):
            if key in questions or not key:
                raise Refused("question", f"'{key}' appears twice." if key else "This is empty.")
            questions[key] = None
            questions[key] = _question(defaultdict(str, cells, key=key), zone)
    return questions


def _question(cells: dict[str, str], zone: ZoneInfo) -> QuestionRow:
    def moment(field: str, deadline: datetime | None = None) -> datetime | None:
        return place(parse_iso(cells[field], field), field, zone, deadline) if cells[field] else None

    kind = cells["type"].lower() or "binary"
    texts = {name: cells[name] for name in TEXT_LIMITS} | {"title": cells["title"] or cells["key"]}
    terms = Terms(
        **texts,
        type=kind,
        options=split_list(cells["options"]),
        quantiles=read_numbers(cells["quantiles"], "quantiles") or (DEFAULT_QUANTILES if kind == "numeric" else ()),
        scale=read_number(cells["scale"], "scale") if cells["scale"] else None,
        opens_at=moment("opens_at"),
        closes_at=moment("closes_at"),
        baseline=read_numbers(cells["baseline"], "baseline"),
        weight=read_number(cells["weight"] or "1", "weight"),
        tags=split_list(cells["tags"]),
    )
    check_terms(terms)
    outcome = cells["outcome"] and read_outcome(terms, cells["outcome"])
    if status_of(outcome) != "resolved":
        return QuestionRow(terms, outcome)
    known_at, now = moment("known_at", terms.closes_at), datetime.now(UTC)
    if known_at and known_at > now:
        raise Refused("known_at", "An outcome cannot become known in the future.")
    if known_at is None and terms.closes_at and terms.closes_at > now:
        raise Refused("known_at", "This question has an outcome but has not closed. Say when it became known.")
    return QuestionRow(terms, outcome, known_at)
