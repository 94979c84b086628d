"""What hub-config/tasks.json says. A hub can be read without it, unless its options have an order to look up."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from markets.files.decoding.json_records import Record, parse_json_values
from markets.files.decoding.loading import decode_text
from markets.files.decoding.sources import Source
from markets.files.errors import InputError
from markets.files.layouts.hubverse.cells import output_id, task_value
from markets.files.options import ReadOptions

USUAL_ROUND_COLUMNS = ("reference_date", "origin_date", "forecast_date", "round_id")
DAYS_PER_STEP = {"day": 1, "week": 7}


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
    """What hub-config/tasks.json says. A hub needs it only to put named options in order."""

    model_tasks: tuple[ModelTask, ...] = ()
    round_columns: tuple[str, ...] = USUAL_ROUND_COLUMNS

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


def read_config(file: Source | None, options: ReadOptions) -> Config:
    if file is None:
        return Config()
    documents = parse_json_values(file.name, decode_text(file, options)[0]).values()
    try:
        [document] = documents
        rounds = document["rounds"]
        named = [each["round_id"].lower() for each in rounds if each.get("round_id_from_variable")]
        model_tasks = tuple(_model_task(task) for each in rounds for task in each["model_tasks"])
    except (KeyError, TypeError, AttributeError, ValueError) as error:
        raise InputError(f"{file.name}: this is not a hub's tasks.json ({type(error).__name__}: {error}).") from None
    return Config(model_tasks, tuple(dict.fromkeys([*named, *USUAL_ROUND_COLUMNS])))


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
