"""How bad input is refused, and how the reader asks about what a file leaves open."""

import shlex
from collections.abc import Sequence
from typing import Any, NamedTuple

from markets.domain.errors import Refused


class Setting(NamedTuple):
    """One option of the reader, named as on the command line. A switch has no value."""

    option: str
    value: str | None = None

    def __str__(self) -> str:
        return f"--{self.option}" if self.value is None else f"--{self.option} {shlex.quote(self.value)}"


SKIP_BAD_ROWS = Setting("skip-bad-rows")


def are_few(failed: int, total: int) -> bool:
    """Return whether so few rows fail that they may be slips. Only then is --skip-bad-rows suggested."""
    return failed <= max(3, total / 10)


class Choice(NamedTuple):
    """One answer to a doubt, and its settings. `condition` is like "If they are percentages".

    A `penalty` says how much less likely it is than its place among the answers suggests. Once it has been tried on
    the data, it is a reading, and has a `summary` and usually an `example`.
    """

    condition: str
    settings: Sequence[Setting]
    penalty: float = 0
    summary: str = ""
    example: str = ""

    @property
    def arguments(self) -> list[str]:
        """Its settings, as they are added to a command."""
        return [word for option, value in self.settings for word in (f"--{option}", value) if word is not None]

    @property
    def explanation(self) -> list[str]:
        """The lines that are shown under it."""
        return [f"    {line}" for line in (self.summary, self.example) if line and line != self.condition]

    def __str__(self) -> str:
        return f"{self.condition}, add: {' '.join(map(str, self.settings))}"


class InputError(Exception):
    """A refusal of the input.

    `causes` say what is wrong or unclear, and each of the `choices` would settle it.
    """

    def __init__(self, *causes: str, choices: Sequence[Choice] = ()) -> None:
        self.causes, self.choices = causes, choices
        self.lines = (*causes, *(line for each in choices for line in (str(each), *each.explanation)))
        super().__init__("\n".join(self.lines))

    @property
    def readings(self) -> list[dict[str, Any]]:
        """The choices that settle everything, each with its `summary`, `example` and command-line `options`."""
        complete = [each for each in self.choices if each.summary]
        return [{"summary": each.summary, "example": each.example, "options": each.arguments} for each in complete]


class AmbiguousCell(Refused):
    """A cell that can be read in two ways. It is no bad row, so it is never skipped."""

    def __init__(self, field: str, message: str, choices: Sequence[Choice]) -> None:
        super().__init__(field, message)
        self.choices = choices


def column_settings(role: str, *headers: str) -> list[Setting]:
    """Return the --column settings that give these headers this role."""
    return [Setting("column", f"{role}={header}") for header in headers]


def quoted(names: Sequence[str], most: int = 12) -> str:
    """List names in quotation marks for a message, counting those beyond `most`."""
    shown = ", ".join(f"'{name[:80]}'" for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"
