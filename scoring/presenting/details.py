"""The details table: a row for each entrant and scored question, for use in other tools."""

import io
from collections import defaultdict
from collections.abc import Sequence

import numpy as np
import polars as pl

from markets.domain.errors import Refused
from markets.domain.terms import PLAIN_TAGS, tag_prefix
from markets.files.cells.formulas import neutralise
from scoring.core.figures import number
from scoring.core.standings.field import FieldResults
from scoring.presenting.shapes import NamedEntry
from scoring.presenting.topics import topic_name

FILE_TYPES = {"csv": "text/csv; charset=utf-8", "parquet": "application/vnd.apache.parquet"}
MOST_ROWS = 20_000_000
MOST_TAG_COLUMNS = 20
FIGURES = ("weight", "loss", "baseline_loss", "coverage", "contribution")


def build_details(
    entries: Sequence[NamedEntry], field: FieldResults, tags: Sequence[str] = (), most_rows: int = MOST_ROWS
) -> pl.DataFrame:
    """Return these entries' results on each question that counts for them.

    Each one's contributions add up to their score. On an adjusted board, their `adjustment` is added to that sum.
    Texts are enums, which take little memory.
    """
    ledger = field.ledger(tags)
    accounts = (ledger.account(entry["entrant"]) for entry in entries)
    weight, parts, rows = field.results.summaries["weight"], [np.zeros((2 + len(FIGURES), 0))], 0
    adjustments = []
    for place, (entry, account) in enumerate(zip(entries, accounts, strict=True)):
        own = np.flatnonzero(account.counts)
        if (rows := rows + len(own)) > most_rows:
            raise Refused("details", f"This table would pass the limit of {most_rows:,} rows. Choose a slice by tag.")
        contribution = ledger.shares(own) * account.loss[own]
        figures = (weight[own], account.loss[own], ledger.baseline[own], account.coverage[own], contribution)
        parts.append(np.array([np.full(len(own), place), own, *figures]))
        adjustments.append(number(entry["score"]) - float(contribution.sum()))
    places, positions, *columns = np.hstack(parts)
    of_entry, of_question = places.astype(np.uint32), positions.astype(np.uint32)
    table = {
        "forecaster": _texts([entry["forecaster"] for entry in entries]).gather(of_entry),
        "question": _texts([question.key for question in field.questions]).gather(of_question),
        **{name: pl.Series(column, nan_to_null=True) for name, column in zip(FIGURES, columns, strict=True)},
    }
    if field.rules.missing == "adjusted":
        table["adjustment"] = pl.Series(np.array(adjustments)[of_entry], nan_to_null=True)
    for name, texts in _tag_columns([question.tags for question in field.questions]).items():
        table.setdefault(name, _texts(texts).gather(of_question))
    return pl.DataFrame(table)


def _tag_columns(tags_of_questions: Sequence[Sequence[str]]) -> dict[str, list[str | None]]:
    """Return a column of all of each question's tags, and one for each prefix, such as source for source:kalshi."""
    by_prefix: dict[str, dict[int, list[str]]] = defaultdict(lambda: defaultdict(list))
    for position, tags in enumerate(tags_of_questions):
        for tag in tags:
            by_prefix[tag_prefix(tag)][position].append(topic_name(tag))
    by_prefix.pop(PLAIN_TAGS, None)
    commonest = sorted(by_prefix, key=lambda prefix: -len(by_prefix[prefix]))[:MOST_TAG_COLUMNS]
    positions = range(len(tags_of_questions))
    columns = {prefix: ["|".join(by_prefix[prefix][each]) or None for each in positions] for prefix in commonest}
    columns.pop("tags", None)
    return {"tags": ["|".join(tags) or None for tags in tags_of_questions], **columns}


def _texts(texts: Sequence[str | None]) -> pl.Series:
    return pl.Series(texts, dtype=pl.Enum(sorted({each for each in texts if each is not None})))


def with_plain_texts(details: pl.DataFrame) -> pl.DataFrame:
    return details.with_columns(pl.selectors.enum().cast(pl.String))


def details_file(details: pl.DataFrame, file_type: str) -> bytes:
    """Write the table as Parquet, or as CSV whose texts no spreadsheet will run."""
    file = io.BytesIO()
    if file_type == "parquet":
        with_plain_texts(details).write_parquet(file)
    else:
        columns = [_neutralised(column).alias(str(neutralise(column.name))) for column in details]
        pl.DataFrame(columns).write_csv(file)
    return file.getvalue()


def _neutralised(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.Enum):
        return column
    safe = pl.Series([neutralise(text) for text in column.dtype.categories], dtype=pl.String)
    return safe.gather(column.to_physical())
