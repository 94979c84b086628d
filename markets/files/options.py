"""What the user can tell the reader, to settle what a file leaves open."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

from markets.domain.terms import asked_prefix
from markets.files.errors import InputError, Setting

CHOICES = {
    "probabilities": ("percent", "fraction", "odds"),
    "dates": ("day-first", "month-first"),
    "decimal": ("point", "comma"),
    "side": ("yes", "no"),
    "early_outcomes": ("known", "ignore"),
}
# The options that can be repeated, and the fields that list them.
REPEATABLE = {"column": "columns", "where": "where", "outcome": "outcomes"}


@dataclass(frozen=True)
class ReadOptions:
    zone: ZoneInfo = field(default_factory=lambda: ZoneInfo("UTC"))
    # Each is ROLE=HEADER.
    columns: tuple[str, ...] = ()
    # The same, from a saved mapping.
    saved_columns: tuple[str, ...] = ()
    # The mappings of a tournament's earlier imports, the latest first.
    remembered: tuple[dict[str, Any], ...] = ()
    probabilities: str | None = None
    dates: str | None = None
    decimal: str | None = None
    # What to do with an outcome that has no time, on a question whose deadline is still to come.
    early_outcomes: str | None = None
    # Which side of a yes-or-no question the forecasts are the chance of.
    side: str | None = None
    # The deadline of every question that has none.
    closes_at: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    # The columns to keep as tags.
    topics: tuple[str, ...] = ()
    # Each is HEADER=VALUE or HEADER!=VALUE.
    where: tuple[str, ...] = ()
    # Each is VALUE=MEANING.
    outcomes: tuple[str, ...] = ()
    skip_bad_rows: bool = False
    # The forecaster whose first forecasts become the baselines.
    baseline_from: str | None = None
    # Which version of a hub's outcomes counts, and the rule that the tournament has already.
    revisions: str | None = None
    stated_revisions: str = ""
    # An import can bring questions that are still open, and even no forecasts.
    is_import: bool = False
    # The columns are in doubt, and this is one of the readings that are being tried.
    is_trial: bool = False
    level: float = 0.9
    # No time in the input may be later than this.
    now: datetime = field(default_factory=lambda: datetime.now(UTC))
    # Called with the number of files that have been read, and their total.
    on_progress: Callable[[int, int], None] = lambda done, total: None

    def __post_init__(self) -> None:
        object.__setattr__(self, "topics", tuple(dict.fromkeys(map(asked_prefix, self.topics))))
        for name, allowed in CHOICES.items():
            if getattr(self, name) not in (None, *allowed):
                raise InputError(f"--{name.replace('_', '-')}: '{getattr(self, name)}' is not {' or '.join(allowed)}.")

    def adding(self, settings: Sequence[Setting]) -> "ReadOptions":
        """Return these options as they would be with more settings on the command line."""
        options = self
        for option, value in settings:
            name = REPEATABLE.get(option, option.replace("-", "_"))
            changed: Any = (*getattr(options, name), value) if option in REPEATABLE else value or True
            options = replace(options, **{name: changed})
        return options
