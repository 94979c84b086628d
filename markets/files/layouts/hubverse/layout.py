"""Reads a hub from start to finish, and asks which target to score where they cannot share a board."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from markets.domain.revisions import LATEST, read_rule
from markets.domain.terms import Terms
from markets.files.attributes import add_attributes
from markets.files.baseline_from import baseline_choices, baseline_source_of
from markets.files.dataset import Dataset, QuestionRow, Versions
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.filters import check_conditions_apply, kept_values, where_conditions
from markets.files.layouts.base import Findings, Layout, check_read_as_published
from markets.files.layouts.given import Given
from markets.files.layouts.hubverse.cells import CellReader
from markets.files.layouts.hubverse.finding import (
    HubFiles,
    find_hub_files,
    is_a_hub,
    read_hub_table,
    read_model_attributes,
)
from markets.files.layouts.hubverse.forecasts import build_dataset
from markets.files.layouts.hubverse.model_output import ModelOutput, Stated
from markets.files.layouts.hubverse.names import AS_OF, TASK
from markets.files.layouts.hubverse.places import place_of, read_place_names, tagged_with_place
from markets.files.layouts.hubverse.questions import make_questions, resolve_questions
from markets.files.layouts.hubverse.target_data import HOLDS, TargetData
from markets.files.layouts.hubverse.tasks import QUANTILE, Config, Series, Task, read_config
from markets.files.mapping import told_columns
from markets.files.options import ReadOptions
from markets.files.problems import Problems
from markets.files.table import Table

NO_TARGET_DATA = (
    "This hub has no target-data/time-series or oracle-output, as CSV or Parquet. Give the file of observations "
    "with --questions."
)


class Hubverse(Layout):
    def recognises(self, given: Given) -> bool:
        """Return whether the input is a hub. With --column, unless that is about target data, it is the user's own."""
        roles = {each.role for each in told_columns(given.options)}
        if not roles <= HOLDS.keys() or not is_a_hub(given):
            return False
        files = find_hub_files(given)
        return bool((files.targets or not roles) and (files.outputs or _stored_questions(given, Config())))

    def read(self, given: Given) -> Dataset:
        options, files = given.options, find_hub_files(given)
        check_read_as_published("a hub", replace(options, columns=()))
        if not files.targets and not options.is_import:
            raise InputError(NO_TARGET_DATA)
        findings = Findings(Problems(options.skip_bad_rows))
        config = read_config(files.config, options)
        targets = [read_hub_table(file, options) for file in files.targets]
        for told in told_columns(options):
            if not any(told.header in table for table in targets):
                raise InputError(f"--column: the target data has no column '{told.header}'.")
        stated = _read_forecasts(files, targets, config, options, findings)
        places = read_place_names(given, targets)
        if files.outputs:
            terms = make_questions(stated, config, given.known, places, findings)
        else:
            terms = _stored_questions(given, config)
        terms = {task: tagged_with_place(each, place_of(task, places)) for task, each in terms.items()}
        rule = read_rule(options.revisions) if options.revisions else options.stated_revisions or LATEST
        if options.is_import and rule != LATEST and AS_OF in where_conditions(options):
            raise InputError(f"--where: the rule '{rule}' picks each outcome's version, so {AS_OF} cannot.")
        observed = TargetData(terms, config, options, findings, rule).observations(targets) if terms else {}
        versions = Versions(rule, bool(options.revisions), {task.key: each.newest for task, each in observed.items()})
        questions = resolve_questions(terms, observed, options.now, findings)
        faulty = [place for place, task in enumerate(stated.tasks) if task not in questions]
        findings.count(
            "Skipped {} forecast(s) on the questions with a fault.", int(stated.frame[TASK].is_in(faulty).sum())
        )

        present = {task.series for task in questions}
        left_out = set() if options.is_import else _unobserved_series(questions, findings)
        questions = {task: row for task, row in questions.items() if task.series not in left_out}
        dataset = build_dataset(questions, stated, findings)
        models = {model.name for model in dataset.forecasters}
        dataset = add_attributes(dataset, read_model_attributes(given, models, findings))
        notes = findings.notes_on(dataset, is_any_left=bool(len(dataset.log) if files.outputs else questions))
        if not questions:
            raise InputError("This hub's model output has no quantile, pmf or cdf rows to score.")
        choices = _board_choices([task.series for task in questions], present, dataset, options)
        notes = [_report(files, dataset), *notes, *_baseline_advice(dataset, options)]
        return replace(dataset, notes=notes, versions=versions, board_choices=[] if options.is_import else choices)


def _stored_questions(given: Given, config: Config) -> dict[Task, Terms]:
    """Return the questions that an earlier import made, for target data alone to resolve."""
    stored = {task: row.terms for key, row in given.known.items() if (task := Task.from_key(key, config))}
    wanted = where_conditions(given.options)
    return {
        task: terms
        for task, terms in stored.items()
        if all(wanted[column].admits_text(value) for column, value in task.cells if column in wanted)
    }


def _read_forecasts(
    files: HubFiles, targets: list[Table], config: Config, options: ReadOptions, findings: Findings
) -> Stated:
    codes: dict[str, set[str]] = defaultdict(set)
    for table in targets:
        for column in table.columns:
            codes[column].update(table.frame[column].filter(table.frame[column].str.contains("^0[0-9]+$")).unique())
    output = ModelOutput(config, CellReader(codes | config.values, options, findings.problems), options, findings)
    stated = output.read(files.outputs)
    if output.examples:
        check_conditions_apply([*output.examples, *(name for table in targets for name in table.columns)], options)
    if not stated.tasks and (asked := [column for column in where_conditions(options) if column in output.examples]):
        findings.problems.refuse_or_report(is_any_left=False)
        values = [f"The column '{column}' has {quoted(sorted(output.examples[column]))}." for column in asked]
        raise InputError(f"No quantile, pmf or cdf row meets --where. {' '.join(values)}")
    return stated


def _report(files: HubFiles, dataset: Dataset) -> str:
    outcomes = quoted([file.source.name for file in files.targets], 3) or "no file"
    report = (
        f"Read as a forecast hub: {len(files.outputs):,} file(s) from {len(dataset.forecasters):,} model(s), "
        f"with outcomes from {outcomes}."
    )
    return f"{report} Did not read {quoted(files.unread)}." if files.unread else report


def _unobserved_series(questions: dict[Task, QuestionRow], findings: Findings) -> set[Series]:
    """Return the series that have no outcome at all, unless that is true of every series.

    There is no board to choose for them.
    """
    observed = {task.series for task, row in questions.items() if row.outcome}
    others = {task.series for task in questions} - observed
    for series in sorted(others):
        advice = "" if series.output_type == QUANTILE else " Options are resolved by oracle-output."
        findings.count(
            f"The target data has no outcome for {series}{', which are left out' if observed else ''}.{advice}"
        )
    return others if observed else set()


def _board_choices(
    series: list[Series], present: Collection[Series], dataset: Dataset, options: ReadOptions
) -> list[Choice]:
    """Return a choice for each series that can have a board. `series` has that of each question.

    Quantiles in several units are refused, whatever the board's rules.
    """
    every = sorted(set(series))
    baseline = (options.baseline_from or "").strip().casefold()
    own = [place for place, model in enumerate(dataset.forecasters) if model.name.casefold() == baseline]
    covered = {series[place] for place in dataset.log.question[np.isin(dataset.log.forecaster, own)].tolist()}
    # A choice with a summary is known to be complete, which saves reading the hub again to try it.
    is_complete = not options.is_import and (covered or not baseline)
    choices = [
        Choice(f"To score {each}", settings, summary=f"To score {each}" if is_complete else "")
        for each in sorted(covered) or every
        if (settings := _where_settings(each, present, options))
    ]
    units = [each.name for each in every if each.output_type == QUANTILE]
    if len(units) > 1:
        raise InputError(
            f"The targets {quoted(units)} are in different units, so they cannot share a board. "
            "Keep to one with --where.",
            choices=choices,
        )
    return choices


def _baseline_advice(dataset: Dataset, options: ReadOptions) -> list[str]:
    """Advise --baseline-from where quantiles have no baseline, or refuse such an import.

    Quantiles are ranked only against a baseline, and a tournament takes none without. Nor may the
    model that gave the stored baselines come in as an entrant, since it could never be taken out.
    """
    lacking = any(
        row.terms.quantiles and not (row.terms.baseline or row.terms.lacks_baseline) for row in dataset.questions
    )
    names = [person.name for person in dataset.forecasters]
    sources = {row.terms.baseline_source for row in dataset.questions}
    stored = [name for name in names if baseline_source_of(name) in sources]
    if options.baseline_from or not (stored or (lacking and len(names) > 1)):
        return []
    choices = baseline_choices((stored or [name for name in names if "baseline" in name.casefold()] or names)[:5])
    cause = "Quantile forecasts are ranked against a baseline, which in a hub is one of the models."
    if options.is_import:
        raise InputError(cause, choices=[each._replace(summary=each.condition) for each in choices])
    return [f"{cause} {choices[0]}"]


def _where_settings(series: Series, present: Collection[Series], options: ReadOptions) -> list[Setting]:
    """Return the --where settings that pick one series.

    There are none if --where has several values for a column already, since one more would not
    narrow it.
    """
    cells = list(series.target)
    if sum(each.target == series.target for each in present) > 1:
        cells.append(("output_type", series.output_type))
    if any(len(set(kept_values(options, column))) > 1 for column, _ in cells):
        return []
    return [Setting("where", f"{column}={value}") for column, value in cells if not kept_values(options, column)]
