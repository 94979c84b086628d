"""Writes a value as the two-file form spells it."""

from datetime import datetime
from typing import Any

from markets.domain.numbers import number_text
from markets.domain.times import iso


def written_cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return "|".join(map(written_cell, value))
    if isinstance(value, float | int):
        return number_text(value)
    return iso(value) if isinstance(value, datetime) else value or ""
