"""The teams' files, each reduced to its forecasts as soon as it is read."""

import polars as pl

from markets.files.decoding.allowance import OverAllowance
from markets.files.errors import SKIP_BAD_ROWS, InputError
from markets.files.filters import is_wanted, where_conditions
from markets.files.layouts.hubverse.cells import Spellings, read_numbers
from markets.files.layouts.hubverse.config import Config
from markets.files.layouts.hubverse.finding import OUTPUT_COLUMNS, HubFile
from markets.files.layouts.hubverse.gathering import MODEL, Gatherer, HubForecast
from markets.files.layouts.hubverse.tables import read_hub_table
from markets.files.layouts.hubverse.tasks import SCORED_TYPES
from markets.files.layouts.published import Findings, file_reference
from markets.files.options import ReadOptions
from markets.files.table import ROW, Table

# What the hubverse's tools add when they join many models' output.
MODEL_COLUMNS = (MODEL, "team_abbr", "model_abbr")
UNSCORED_TYPES = ("mean", "median", "sample")
MOST_VALUES_SHOWN = 12


class ModelOutput:
    """The teams' files, each reduced to its forecasts as soon as it is read."""

    def __init__(self, config: Config, spellings: Spellings, options: ReadOptions, findings: Findings) -> None:
        self._config, self._spellings, self._options, self._findings = config, spellings, options, findings
        self._by_columns: dict[frozenset[str], list[list[HubForecast]]] = {}
        self._gatherer = Gatherer(findings)
        # Every column, and some of the values of those that --where names, to say what it could have asked for.
        self.examples: dict[str, set[str]] = {}

    def add(self, file: HubFile) -> None:
        try:
            table = read_hub_table(file, self._options)
            table.require(*OUTPUT_COLUMNS)
        except OverAllowance:
            raise
        except InputError as error:
            if any(SKIP_BAD_ROWS not in choice.settings for choice in error.choices):
                raise
            message = " ".join(error.causes).removeprefix(file.source.name).lstrip(":, ")
            self._findings.problems.add(
                file_reference(file.source.name), 1, None, f"This file cannot be read: {message}"
            )
            return
        for note in table.notes:
            self._findings.count(note)
        table = self._add_model_and_round(table, file)
        columns = self._task_columns(table)
        table = self._scored_rows(self._spellings.normalise(table, columns, self._findings.problems))
        values = read_numbers(table, "value", self._options, self._findings.problems)
        stated = self._gatherer.gather(table.with_frame(table.frame.with_columns(value=values)), columns)
        self._by_columns.setdefault(frozenset(columns), []).append(stated)

    def forecasts(self) -> list[HubForecast]:
        """Return the forecasts of all files.

        A file with other columns than the rest would ask questions of its own, so it is a problem.
        """
        usual = max(self._by_columns, key=lambda columns: len(self._by_columns[columns]), default=frozenset())
        allowed = {usual, *(frozenset(each.values) for each in self._config.model_tasks)}
        found = []
        for columns, files in self._by_columns.items():
            for stated in filter(None, files):
                if columns in allowed:
                    found += stated
                else:
                    message = f"Its columns differ from the other files' in '{', '.join(sorted(columns ^ usual))}'."
                    self._findings.problems.add(stated[0].file, 1, None, message)
        return found

    def _add_model_and_round(self, table: Table, file: HubFile) -> Table:
        """Add the model and the round from the file's name, where no column gives them."""
        added = {MODEL: pl.lit(file.model)}
        if MODEL in table:
            added = {MODEL: pl.col(MODEL).replace("", file.model)}
        if file.round and not any(column in table for column in self._config.round_columns):
            added["round_id"] = pl.lit(file.round)
        return table.with_frame(table.frame.with_columns(pl.col("output_type").str.to_lowercase(), **added))

    def _task_columns(self, table: Table) -> list[str]:
        columns = [name for name in table.columns if name not in (*OUTPUT_COLUMNS, *MODEL_COLUMNS)]
        if not self._config.values:
            return columns
        unlisted = [name for name in columns if name not in self._config.values and name != "round_id"]
        for name in unlisted:
            self._findings.count(f"Ignored, in {{}} file(s), the column '{name}', which tasks.json does not have.")
        return [name for name in columns if name not in unlisted]

    def _scored_rows(self, table: Table) -> Table:
        for column in table.columns:
            examples = self.examples.setdefault(column, set())
            if len(examples) < MOST_VALUES_SHOWN and column in where_conditions(self._options):
                examples.update(table.frame[column].unique(maintain_order=True).head(MOST_VALUES_SHOWN))
        frame = table.frame.filter(is_wanted(table, self._options)) if self._options.where else table.frame
        self._findings.count("--where left out {} row(s).", len(table.frame) - len(frame))
        is_scored = pl.col("output_type").is_in(SCORED_TYPES)
        others = frame.filter(~is_scored)
        if not len(others):
            return table.with_frame(frame)
        for output_type, rows in others.group_by("output_type", maintain_order=True).agg(ROW).iter_rows():
            if output_type in UNSCORED_TYPES:
                self._findings.count(f"Skipped {{}} {output_type} row(s), which no metric here scores.", len(rows))
                continue
            for row in rows:
                self._findings.problems.add(table, row, "output_type", f"'{output_type}' is no output type.")
        return table.with_frame(frame.filter(is_scored))
