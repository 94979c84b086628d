"""Everything wrong with the input: reported together or, if the user asks, skipped and counted."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from markets.domain.errors import Refused
from markets.files.decoding.allowance import OverAllowance, check_room
from markets.files.errors import SKIP_BAD_ROWS, AmbiguousCell, Choice, InputError
from markets.files.table import Table

MOST_SHOWN = 20
LONGEST_MESSAGE = 500
# What differs between two problems of one kind.
PARTICULARS = re.compile(r"'.*'|[0-9][0-9.,]*")


class Cell(NamedTuple):
    table: str
    row: int
    header: str


class Problem(NamedTuple):
    place: str
    message: str


class Problems:
    def __init__(self, skip_bad_rows: bool = False) -> None:
        self._skip_bad_rows = skip_bad_rows
        self._found: dict[Cell, Problem] = {}
        # The keys of questions with a problem that was found outside their own row.
        self.bad_questions: set[str] = set()

    def __len__(self) -> int:
        return len(self._found)

    def add(self, table: Table, row: int, column: str | None, message: str) -> None:
        """Record a problem in a row. `column` is a role, or else the file's own header."""
        if len(message) > LONGEST_MESSAGE:
            message = f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"
        header = table.header_of(column or "")
        self._found.setdefault(Cell(table.name, row, header), Problem(_place(table, row, header), message))
        try:
            check_room(table.name, problems=len(self._found))
        except OverAllowance as refusal:
            raise OverAllowance(*_first_lines(sorted(self._found.items())), *refusal.causes) from None

    def add_refusal(self, table: Table, row: int, column: str | None, refusal: Refused) -> None:
        if isinstance(refusal, AmbiguousCell):
            place = _place(table, row, table.header_of(column or ""))
            raise InputError(f"{place}: {refusal.message}", choices=refusal.choices) from None
        self.add(table, row, column, refusal.message)

    @contextmanager
    def at(self, table: Table, row: int) -> Iterator[None]:
        """Record any refusal inside the block as a problem in this row."""
        try:
            yield
        except Refused as refusal:
            self.add_refusal(table, row, refusal.field, refusal)

    def refuse_or_report(
        self, is_any_left: bool, remedies: Sequence[Choice] = (), may_offer_to_skip: bool = True
    ) -> list[str]:
        """Refuse the input for its problems, or else return notes on what was skipped.

        `is_any_left` is whether skipping leaves anything.
        """
        found = sorted(self._found.items())
        if self._skip_bad_rows and is_any_left:
            return _counted_by_cause(found)
        lines = _first_lines(found)
        if len(found) > MOST_SHOWN:
            lines.append(f"… and {len(found) - MOST_SHOWN:,} more ({len(found):,} problems in all).")
        if lines and is_any_left and not may_offer_to_skip:
            lines.append("So many rows fail that the file has probably been misread. Check what each column holds.")
        if lines:
            skipping = (
                [Choice("To go on without those rows", [SKIP_BAD_ROWS])] if is_any_left and may_offer_to_skip else []
            )
            raise InputError(*lines, choices=[*remedies, *skipping])
        return []

    def is_about_only(self, header: str) -> bool:
        return all(cell.header == header for cell in self._found)


def _first_lines(found: list[tuple[Cell, Problem]]) -> list[str]:
    return [f"{problem.place}: {problem.message}" for _, problem in found[:MOST_SHOWN]]


def _place(table: Table, row: int, header: str) -> str:
    return f"{table.place(row)}, column '{header}'" if header else table.place(row)


def _counted_by_cause(found: list[tuple[Cell, Problem]]) -> list[str]:
    counts: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], Problem] = {}
    for cell, problem in found:
        cause = cell.table, PARTICULARS.sub("", problem.message)
        counts[cause] += 1
        first.setdefault(cause, problem)
    return [
        f"Skipped {count:,} with a fault like this. {first[cause].place}: {first[cause].message}"
        for cause, count in counts.most_common()
    ]
