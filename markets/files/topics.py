"""Applies --by, which keeps a column that is constant within each question as tags, such as league:Premier."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from markets.domain.terms import (
    LEAD,
    LONGEST_LABEL,
    MOST_TAGS,
    PLAIN_TAGS,
    check_labels,
    split_list,
    tag_prefix,
)
from markets.files.cells.spelling import comparable, comparable_texts
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import InputError, quoted
from markets.files.options import ReadOptions
from markets.files.table import ROW, Table, Tables, is_blank


def add_topics(dataset: Dataset, names: Sequence[str], given: Tables, by_role: Tables) -> Dataset:
    """Tag the questions with their values in these columns of the `given` tables.

    `by_role` are the same tables as the mapping reads them, which say what question each row is on. A name that is no
    column, or that the file's own tags have as a prefix, is left to the tags.
    """
    with_tags = [table.frame["tags"].unique() for table in by_role if table and "tags" in table] if names else []
    prefixes = {PLAIN_TAGS, *(tag_prefix(tag) for cells in with_tags for cell in cells for tag in split_list(cell))}
    questions = dataset.questions
    for name in (each for each in names if ":" in each):
        raise InputError(f"--by: '{name}' has a colon, which ends a prefix. Give the prefix, or rename the column.")
    for name in (each for each in names if each not in prefixes):
        # A file of questions is the better authority on them.
        for source, keyed in zip(reversed(given), reversed(by_role), strict=True):
            if source and keyed and (headers := [each for each in source.columns if each.casefold() == name]):
                values = _value_by_question(source, headers[0], keyed)
                keys = comparable_texts([row.terms.key for row in questions])
                questions = [_tagged(row, name, values.get(key)) for row, key in zip(questions, keys, strict=True)]
                break
    return replace(dataset, questions=questions)


def check_topics(dataset: Dataset, options: ReadOptions) -> None:
    """Refuse a name that gave no tags. Only a board can be sliced by lead time without them."""
    prefixes = {tag_prefix(tag) for row in dataset.questions for tag in row.terms.tags}
    advice = f" Use {' or '.join(sorted(prefixes)[:20])}." if prefixes else ""
    for name in options.topics:
        if name not in prefixes and (name != LEAD or options.is_import):
            raise InputError(f"--by: no column '{name}' has values, and no tag starts with '{name}:'.{advice}")


def _value_by_question(source: Table, header: str, keyed: Table) -> dict[str, str]:
    cells = source.frame.filter(~is_blank(header)).select(ROW, value=header)
    pairs = keyed.frame.select(ROW, "question").join(cells, ROW, maintain_order="left")
    pairs = pairs.unique(["question", "value"], keep="first", maintain_order=True)
    pairs = pairs.with_columns(key=comparable(pl.col("question")), folded=pl.col("value").str.to_lowercase())
    pairs = pairs.unique(["key", "folded"], keep="first", maintain_order=True)
    mixed = pairs.filter(pl.col("key").is_duplicated())
    if len(mixed):
        own = mixed.filter(pl.col("key") == mixed["key"][0])
        raise InputError(
            f"--by: the column '{header}' must have one value for each question, but '{own['question'][0]}' has "
            f"{quoted(own['value'].to_list(), 4)}. To keep some of its rows, use --where."
        )
    return dict(pairs.select("key", "value").iter_rows())


def _tagged(row: QuestionRow, prefix: str, value: str | None) -> QuestionRow:
    if value is None:
        return row
    tag = f"{prefix}:{value}".replace("|", "/")[:LONGEST_LABEL].strip()
    tags = row.terms.tags
    if tag not in tags:
        tags = (*(each for each in tags if tag_prefix(each) != prefix), tag)
    check_labels("tags", tags, MOST_TAGS)
    return replace(row, terms=replace(row.terms, tags=tags))
