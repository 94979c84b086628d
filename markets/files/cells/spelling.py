"""Normalises names, so that they can be compared whatever their case, spacing or typography."""

import unicodedata
from collections.abc import Iterable

import polars as pl

TYPOGRAPHY = str.maketrans("’‘“”–—", "''\"\"--")


def folded(name: str) -> str:
    """Return a name without its differences of case, spacing or typography."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().translate(TYPOGRAPHY).split())


def comparable(cell: pl.Expr) -> pl.Expr:
    """Return an expression that ignores a cell's case, and trailing zeros after a decimal point.

    A code such as 06 stays as it is.
    """
    return cell.str.to_lowercase().str.replace(r"^(-?[0-9]+)(?:\.0*|(\.[0-9]*[1-9])0+)$", "${1}${2}")


def comparable_texts(texts: Iterable[str]) -> list[str]:
    return pl.select(comparable(pl.lit(pl.Series(list(texts), dtype=pl.String)))).to_series().to_list()
