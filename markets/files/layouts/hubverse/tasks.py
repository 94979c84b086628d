"""A hub's tasks, and what its hub-config folder says about them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from markets.files.decoding.json_records import Record, parse_json_values
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import InputFile
from markets.files.errors import InputError
from markets.files.layouts.hubverse.cells import output_id, task_value
from markets.files.layouts.hubverse.names import END_DATE_COLUMNS, TASKS, USUAL_ROUND_COLUMNS
from markets.files.options import ReadOptions

DAYS_PER_STEP = {"day": 1, "week": 7}

QUANTILE, PMF, CDF = SCORED_TYPES = ("quantile", "pmf", "cdf")
# The output_type_id of each number in a forecast: its levels, options or edges.
Ids = tuple[str, ...]
Cells = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class ModelTask:
    """One of the `model_tasks`. `values` are those that each column may have, and `ids` are by output type."""

    values: dict[str, set[str]]
    ids: dict[str, tuple[str, ...]]
    target_columns: tuple[str, ...]
    is_unordered: bool
    days_per_step: int | None

    def covers(self, cells: Mapping[str, str]) -> bool:
        return all(cells.get(column, "") in values for column, values in self.values.items() if values)


@dataclass(frozen=True)
class Config:
    """What tasks.json and target-data.json say. A hub needs them only to put named options in order."""

    model_tasks: tuple[ModelTask, ...] = ()
    round_columns: tuple[str, ...] = USUAL_ROUND_COLUMNS
    date_column: str = ""

    @cached_property
    def values(self) -> dict[str, set[str]]:
        merged: dict[str, set[str]] = {}
        for model_task in self.model_tasks:
            for column, values in model_task.values.items():
                merged.setdefault(column, set()).update(values)
        return merged

    @cached_property
    def target_columns(self) -> tuple[str, ...]:
        named = dict.fromkeys(column for each in self.model_tasks for column in each.target_columns)
        return tuple(named) or ("target",)

    def find_model_task(self, cells: Mapping[str, str], output_type: str) -> ModelTask | None:
        """Return the latest model task that lists all of these cells.

        Failing that, return the latest with their target, since a hub drops its past dates.
        """
        of_type = [each for each in reversed(self.model_tasks) if output_type in each.ids]
        of_target = (
            each
            for each in of_type
            if all(cells.get(column) in each.values.get(column, ()) for column in each.target_columns)
        )
        return next((each for each in of_type if each.covers(cells)), None) or next(of_target, None)


def read_config(files: Mapping[str, InputFile], options: ReadOptions) -> Config:
    """Read a hub's configuration from its files, which are by name."""
    config = Config()
    for name, file in files.items():
        documents = parse_json_values(file.name, decode_text(file, options)[0]).values()
        try:
            [document] = documents
            if name == TASKS:
                rounds = document["rounds"]
                named = [each["round_id"].lower() for each in rounds if each.get("round_id_from_variable")]
                model_tasks = tuple(_model_task(task) for each in rounds for task in each["model_tasks"])
                config = replace(config, model_tasks=model_tasks, round_columns=(*named, *USUAL_ROUND_COLUMNS))
            else:
                config = replace(config, date_column=document.get("date_col", "").lower())
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            raise InputError(f"{file.name}: this is not a hub's {name} ({type(error).__name__}: {error}).") from None
    return config


def _model_task(task: Record) -> ModelTask:
    [target, *_] = task.get("target_metadata") or [{}]
    return ModelTask(
        values={name.lower(): set(map(task_value, _listed(values))) for name, values in task["task_ids"].items()},
        ids={
            name: tuple(output_id(name, each) for each in _listed(output.get("output_type_id")))
            for name, output in task["output_type"].items()
        },
        target_columns=tuple(map(str.lower, target.get("target_keys") or ())),
        is_unordered=target.get("target_type") in ("nominal", "binary", "compositional"),
        days_per_step=DAYS_PER_STEP.get(target.get("time_unit", "")),
    )


def _listed(values: Any) -> list[str]:
    return [str(each) for name in ("required", "optional") for each in (values or {}).get(name) or ()]


class Series(NamedTuple):
    """One target's forecasts of one output type."""

    target: Cells
    output_type: str

    @property
    def name(self) -> str:
        return " ".join(value for _, value in self.target)

    def __str__(self) -> str:
        return f"the {self.output_type} forecasts" + (f" of '{self.name}'" if self.target else "")


class Task(NamedTuple):
    """What one forecast is about, which becomes a question. Tasks sort by round.

    `cells` are the columns that are not blank, with their values, in order of name. `end_date` is the date that is
    forecast.
    """

    round: str
    series: Series
    cells: Cells
    end_date: date | None

    @classmethod
    def of(cls, output_type: str, cells: Mapping[str, str], config: Config) -> "Task":
        listed = tuple(sorted(cells.items()))
        target = tuple(cell for cell in listed if cell[0] in config.target_columns)
        start = next((cells[column] for column in config.round_columns if column in cells), "")
        return cls(start, Series(target, output_type), listed, _end_date(output_type, cells, start, config))

    @classmethod
    def from_key(cls, key: str, config: Config) -> "Task | None":
        """Recover the task of a question that an earlier import made, or None for any other."""
        output_type, _, listed = key.partition(": ")
        task = cls.of(output_type, dict(cell.split("=", 1) for cell in listed.split(", ") if "=" in cell), config)
        return task if output_type in SCORED_TYPES and task.key == key else None

    @property
    def key(self) -> str:
        return f"{self.series.output_type}: {', '.join(map('='.join, self.cells))}"


def _end_date(output_type: str, cells: Mapping[str, str], round_id: str, config: Config) -> date | None:
    """Return the date that is forecast: from its column, or `horizon` steps after the round."""
    if column := next((column for column in END_DATE_COLUMNS if column in cells), None):
        return parse_day(cells[column])
    model_task, start = config.find_model_task(cells, output_type), parse_day(round_id)
    steps = cells.get("horizon", "")
    if start and model_task and model_task.days_per_step and steps.lstrip("-").isdecimal() and len(steps) < 5:
        return start + timedelta(days=int(steps) * model_task.days_per_step)
    return None


def parse_day(text: str) -> date | None:
    try:
        return date.fromisoformat(text)
    except ValueError:
        return None
