"""How much the site reads for one request, over all of its files.

A small file can stand for a vast table. So before each step that expands its input, the reader says what that will
come to, and is refused if too little is left. Outside `reading_within`, as in a command, there is no such limit.
"""

import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple

from markets.files.errors import InputError

UNITS = {
    "files": "files",
    "unpacked": "unpacked bytes",
    "rows": "rows",
    "columns": "columns",
    "cells": "cells or values",
    "characters": "characters",
    "questions": "questions",
    "forecasters": "forecasters",
    "forecasts": "forecasts (empty or not)",
    "numbers": "numbers in forecasts",
    "problems": "problems",
}
# Each starts another cell, another item of a list in a cell, or another value in JSON.
SEPARATING_MARKS = b",;\t|\n[{"


class OverAllowance(InputError):
    """An error that refuses the whole upload, even where a file with a fault would be skipped."""


class Allowance(NamedTuple):
    """The limits on what one request may read.

    `most` is by the names in UNITS, and allows none of a unit that it leaves out. `advice` ends a
    refusal.
    """

    most: dict[str, int]
    advice: str


FOR_A_LIST = Allowance(
    {
        "files": 200,
        "unpacked": 16_000_000,
        "rows": 20_000,
        "columns": 2000,
        "cells": 1_000_000,
        "characters": 16_000_000,
        "problems": 20_000,
    },
    "Keep only the rows and columns that are needed.",
)
FOR_AN_IMPORT = Allowance(
    {
        "files": 2000,
        "unpacked": 128_000_000,
        "rows": 1_000_000,
        "columns": 20_000,
        "cells": 5_000_000,
        "characters": 256_000_000,
        "questions": 20_000,
        "forecasters": 20_000,
        "forecasts": 1_000_000,
        "numbers": 10_000_000,
        "problems": 50_000,
    },
    "Import it in parts, or ask whoever runs this site to import it from the shell.",
)

_current: ContextVar[tuple[Allowance, Counter[str]] | None] = ContextVar("allowance", default=None)


@contextmanager
def reading_within(allowance: Allowance) -> Iterator[None]:
    """Make everything that is read inside the block share this allowance."""
    token = _current.set((allowance, Counter()))
    try:
        yield
    finally:
        _current.reset(token)


def is_limited() -> bool:
    return _current.get() is not None


def room_for(unit: str) -> int:
    if current := _current.get():
        allowance, spent = current
        return allowance.most.get(unit, 0) - spent[unit]
    return sys.maxsize


def check_room(name: str, **amounts: int) -> None:
    """Refuse the file of this name unless the amounts fit in what is left."""
    if current := _current.get():
        allowance, _ = current
        for unit, amount in amounts.items():
            if amount > room_for(unit):
                limit = f"{allowance.most.get(unit, 0):,} {UNITS[unit]}"
                raise OverAllowance(f"{name}: this is over the limit of {limit} in one upload. {allowance.advice}")


def spend(name: str, **amounts: int) -> None:
    """Take the amounts from what is left, or refuse the file of this name."""
    check_room(name, **amounts)
    if current := _current.get():
        current[1].update(amounts)


def check_room_to_split(name: str, *contents: bytes) -> None:
    """Refuse text that has more separators, of any kind, than there is room for cells."""
    if is_limited():
        check_room(name, cells=sum(data.count(mark) for data in contents for mark in SEPARATING_MARKS))
