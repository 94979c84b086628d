"""Reads a hub from start to finish, and asks which target to score where they cannot share a board."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace
from typing import NamedTuple

from markets.files.attributes import add_attributes
from markets.files.baseline_from import baseline_choices
from markets.files.cells.spelling import comparable_texts
from markets.files.dataset import Dataset, QuestionRow
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.filters import check_conditions_apply, where_conditions
from markets.files.layouts.base import Findings, Layout, check_read_as_published
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.cells import Spellings
from markets.files.layouts.hubverse.finding import HubFiles, find_hub_files, is_a_hub, read_model_attributes
from markets.files.layouts.hubverse.model_output import HubForecast, ModelOutput
from markets.files.layouts.hubverse.questions import build_dataset, make_questions, resolve_questions
from markets.files.layouts.hubverse.target_data import TargetData, read_target_table
from markets.files.layouts.hubverse.tasks import QUANTILE, Config, Task, read_config, target_name
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table

NO_TARGET_DATA = (
    "This hub has no target-data/time-series or oracle-output, as CSV or Parquet. Give the file of observations "
    "with --questions."
)


class Hubverse(Layout):
    def recognises(self, given: Given) -> bool:
        """Return whether the input is a hub. With --column, it is a table of the user's own."""
        if given.options.columns or not is_a_hub(given):
            return False
        return bool(find_hub_files(given).outputs or _stored_questions(given))

    def read(self, given: Given) -> Dataset:
        options, files = given.options, find_hub_files(given)
        check_read_as_published("a hub", options)
        if not files.targets and not options.is_import:
            raise InputError(NO_TARGET_DATA)
        findings = Findings(Problems(options.skip_bad_rows))
        config = read_config(files.tasks, options)
        tables = [read_target_table(file, config, options, findings.problems) for file in files.targets]
        forecasts = _read_forecasts(files, tables, config, options, findings)
        questions = make_questions(forecasts, config, given, findings) if files.outputs else _stored_questions(given)
        questions = resolve_questions(questions, TargetData(tables, questions, config, options), given, findings)

        present = {Series.of(task, config) for task in questions}
        if not options.is_import and (left_out := _unobserved_series(questions, config, findings)):
            dropped = {task for task in questions if Series.of(task, config) in left_out}
            questions = {task: row for task, row in questions.items() if task not in dropped}
            forecasts = [stated for stated in forecasts if stated.task not in dropped]
        choices = _board_choices(questions, present, config, options)

        dataset = build_dataset(questions, forecasts, findings)
        models = {model.name for model in dataset.forecasters}
        dataset = add_attributes(dataset, read_model_attributes(given, models, findings))
        notes = findings.notes_on(dataset, is_any_left=bool(len(dataset.log) if files.outputs else questions))
        if not questions:
            raise InputError("This hub's model output has no quantile, pmf or cdf rows to score.")
        notes = [_report(files, dataset), *notes, *_baseline_advice(dataset, options)]
        return replace(dataset, notes=notes, board_choices=[] if options.is_import else choices)


def _stored_questions(given: Given) -> dict[Task, QuestionRow]:
    """Return the questions that an earlier import made, for target data alone to resolve."""
    stored = {task: QuestionRow(row.terms) for row in given.known.values() if (task := Task.from_terms(row.terms))}
    wanted = {column: comparable_texts(values) for column, values in where_conditions(given.options).items()}
    return {
        task: row
        for task, row in stored.items()
        if all(value.lower() in wanted[column] for column, value in task.cells if column in wanted)
    }


def _read_forecasts(
    files: HubFiles, targets: list[Table], config: Config, options: ReadOptions, findings: Findings
) -> list[HubForecast]:
    codes: dict[str, set[str]] = defaultdict(set)
    for table in targets:
        for column in table.columns:
            codes[column].update(table.frame[column].filter(table.frame[column].str.contains("^0[0-9]+$")).unique())
    output = ModelOutput(config, Spellings(codes | config.values, options), options, findings)
    for done, file in enumerate(files.outputs, 1):
        output.add(file)
        options.on_progress(done, len(files.outputs))
    if output.examples:
        check_conditions_apply([*output.examples, *(name for table in targets for name in table.columns)], options)
    forecasts = output.forecasts()
    if not forecasts and (asked := [column for column in where_conditions(options) if column in output.examples]):
        findings.problems.refuse_or_report(is_any_left=False)
        values = [f"The column '{column}' has {quoted(sorted(output.examples[column]))}." for column in asked]
        raise InputError(f"No quantile, pmf or cdf row meets --where. {' '.join(values)}")
    return forecasts


def _report(files: HubFiles, dataset: Dataset) -> str:
    outcomes = quoted([file.source.name for file in files.targets], 3) or "no file"
    report = (
        f"Read as a forecast hub: {len(files.outputs):,} file(s) from {len(dataset.forecasters):,} model(s), "
        f"with outcomes from {outcomes}."
    )
    return f"{report} Did not read {quoted(files.unread)}." if files.unread else report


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
