"""Keeps users' text from running as a spreadsheet formula, in a way that reading undoes exactly."""

import re

FORMULA = re.compile(r"'*[=+\-@\t\r]")
PLAIN_NUMBER = re.compile(r"-[0-9.]+(e[+-]?[0-9]+)?")


def neutralise(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    dangerous = isinstance(cell, str) and FORMULA.match(cell) and not PLAIN_NUMBER.fullmatch(cell)
    return f"'{cell}" if dangerous else cell
