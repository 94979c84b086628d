"""A task is what one forecast is about. Each becomes a question."""

from collections.abc import Mapping
from datetime import date, timedelta
from typing import NamedTuple

from markets.domain.terms import Terms
from markets.files.layouts.hubverse.config import Config

QUANTILE, PMF, CDF = SCORED_TYPES = ("quantile", "pmf", "cdf")
END_DATE = "target_end_date"
END_DATE_COLUMNS = (END_DATE, "target_date", "date")


class Task(NamedTuple):
    """What one forecast is about, which becomes a question.

    `cells` are the columns that are not blank, with their values, in order of name.
    """

    output_type: str
    cells: tuple[tuple[str, str], ...]

    @classmethod
    def of(cls, output_type: str, cells: Mapping[str, str]) -> "Task":
        return cls(output_type, tuple(sorted(cell for cell in cells.items() if cell[1])))

    @classmethod
    def from_terms(cls, terms: Terms) -> "Task | None":
        """Recover the task of a question that an earlier import made, or None for any other."""
        output_type, _, listed = terms.key.partition(": ")
        cells = dict(cell.split("=", 1) for cell in listed.split(", ") if "=" in cell)
        task = cls.of(output_type, cells)
        return task if output_type in SCORED_TYPES and task.key == terms.key else None

    @property
    def key(self) -> str:
        return f"{self.output_type}: {', '.join(f'{column}={value}' for column, value in self.cells)}"

    def target(self, config: Config) -> tuple[tuple[str, str], ...]:
        return tuple(cell for cell in self.cells if cell[0] in config.target_columns)

    def round(self, config: Config) -> str:
        cells = dict(self.cells)
        return next((cells[column] for column in config.round_columns if column in cells), "")

    def end_date(self, config: Config) -> date | None:
        """Return the date that is forecast: from its column, or `horizon` steps after the round."""
        cells = dict(self.cells)
        if column := next((column for column in END_DATE_COLUMNS if column in cells), None):
            return parse_day(cells[column])
        model_task, start = config.find_model_task(cells, self.output_type), parse_day(self.round(config))
        steps = cells.get("horizon", "")
        if start and model_task and model_task.days_per_step and steps.lstrip("-").isdecimal() and len(steps) < 5:
            return start + timedelta(days=int(steps) * model_task.days_per_step)
        return None


def target_name(target: tuple[tuple[str, str], ...]) -> str:
    return " ".join(value for _, value in target)


def parse_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
