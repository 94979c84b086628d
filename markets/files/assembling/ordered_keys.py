"""Which questions are ordered. It bears on how other cells are read, so it is settled before the questions are."""

from collections.abc import Mapping
from dataclasses import dataclass

from markets.domain.measures import INSTANTS
from markets.domain.types import TYPES, type_of
from markets.files.assembling.questions import read_type_name
from markets.files.cells.dates import looks_like_a_date
from markets.files.dataset import QuestionRow
from markets.files.table import Table, is_blank


@dataclass(frozen=True)
class OrderedKeys:
    """The keys of the ordered questions. Each set lies within the one before."""

    every: set[str]
    with_edges: set[str]
    with_dates: set[str]


def ordered_keys(tables: list[Table], known: Mapping[str, QuestionRow]) -> OrderedKeys:
    """Find the ordered questions, which must be known before other cells can be read."""
    stored = [row.terms for row in known.values()]
    edges = _cells_by_key(tables, "edges")

    with_dates = {key for key, text in edges if looks_like_a_date(text)}
    with_dates |= {terms.key for terms in stored if type_of(terms).measure(terms) is INSTANTS}

    with_edges = {key for key, _ in edges}
    with_edges |= {terms.key for terms in stored if terms.edges}

    every = {key for key, text in _cells_by_key(tables, "type") if _has_order(text)}
    every |= {terms.key for terms in stored if type_of(terms).has_order}
    return OrderedKeys(every | with_edges, with_edges, with_dates)


def _has_order(type_text: str) -> bool:
    kind = TYPES.get(read_type_name(type_text))
    return kind is not None and kind.has_order


def _cells_by_key(tables: list[Table], column: str) -> list[tuple[str, str]]:
    pairs: list[tuple[str, str]] = []
    for table in tables:
        if "question" in table and column in table:
            filled = table.frame.select("question", column).unique().filter(~is_blank(column))
            pairs.extend(filled.iter_rows())
    return pairs
