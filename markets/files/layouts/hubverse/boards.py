"""Which of a hub's targets can share a board, and what to ask where they cannot."""

from collections.abc import Collection
from typing import NamedTuple

from markets.files.baseline_from import baseline_choices
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.filters import where_conditions
from markets.files.layouts.hubverse.config import Config
from markets.files.layouts.hubverse.tasks import QUANTILE, Task, target_name
from markets.files.layouts.published import Findings
from markets.files.options import ReadOptions


class Series(NamedTuple):
    """One target's forecasts of one output type."""

    target: tuple[tuple[str, str], ...]
    output_type: str

    @classmethod
    def of(cls, task: Task, config: Config) -> "Series":
        return cls(task.target(config), task.output_type)

    def __str__(self) -> str:
        return f"the {self.output_type} forecasts" + (f" of '{target_name(self.target)}'" if self.target else "")


def _unobserved_series(questions: dict[Task, QuestionRow], config: Config, findings: Findings) -> set[Series]:
    """Return the series that have no outcome at all, unless that is true of every series.

    There is no board to choose for them.
    """
    observed = {Series.of(task, config) for task, row in questions.items() if row.outcome}
    others = {Series.of(task, config) for task in questions} - observed
    for series in sorted(others):
        advice = "" if series.output_type == QUANTILE else " Options are resolved by oracle-output."
        findings.count(
            f"The target data has no outcome for {series}{', which are left out' if observed else ''}.{advice}"
        )
    return others if observed else set()


def _board_choices(
    tasks: Collection[Task], present: Collection[Series], config: Config, options: ReadOptions
) -> list[Choice]:
    """Return a choice that picks each series among the tasks.

    Quantiles in several units are refused, whatever the board's rules.
    """
    every = sorted({Series.of(task, config) for task in tasks})
    choices = [
        Choice(f"To score {series}", settings)
        for series in every
        if (settings := _where_settings(series, present, options))
    ]
    units = [target_name(series.target) for series in every if series.output_type == QUANTILE]
    if len(units) > 1:
        raise InputError(
            f"The targets {quoted(units)} are in different units, so they cannot share a board. "
            "Keep to one with --where.",
            choices=choices,
        )
    return choices


def _baseline_advice(dataset: Dataset, options: ReadOptions) -> list[str]:
    """Advise --baseline-from where quantiles have no baseline, or refuse such an import.

    Quantiles are ranked only against a baseline, and a tournament takes none without.
    """
    lacking = any(
        row.terms.quantiles and not (row.terms.baseline or row.terms.lacks_baseline) for row in dataset.questions
    )
    if options.baseline_from or not lacking or len(dataset.forecasters) < 2:
        return []
    names = [person.name for person in dataset.forecasters]
    choices = baseline_choices(([name for name in names if "baseline" in name.casefold()] or names)[:5])
    cause = "Quantile forecasts are ranked against a baseline, which in a hub is one of the models."
    if options.is_import:
        raise InputError(cause, choices=choices)
    return [f"{cause} {choices[0]}"]


def _where_settings(series: Series, present: Collection[Series], options: ReadOptions) -> list[Setting]:
    """Return the --where settings that pick one series.

    There are none if --where has several values for a column already, since one more would not
    narrow it.
    """
    cells = list(series.target)
    if sum(each.target == series.target for each in present) > 1:
        cells.append(("output_type", series.output_type))
    wanted = where_conditions(options)
    if any(len(set(wanted.get(column, ()))) > 1 for column, _ in cells):
        return []
    return [Setting("where", f"{column}={value}") for column, value in cells if column not in wanted]
