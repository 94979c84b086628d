"""Opens the user's files into one table of forecasts and one of questions, as layouts ask."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import polars as pl

from markets.files.dataset import QuestionRow
from markets.files.decoding.allowance import spend
from markets.files.decoding.loading import read_tables
from markets.files.decoding.sources import TABLE_SUFFIXES, InputFile
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.filters import check_conditions_apply, filter_rows
from markets.files.headers import PERCENT, header_role
from markets.files.mapping import FILE, IN_QUESTIONS
from markets.files.options import ReadOptions
from markets.files.table import ROW, FileFormat, Table, Tables


class ZippedNames(NamedTuple):
    """What a layout calls its two files inside a zip or a folder."""

    forecasts: str
    questions: str


@dataclass(frozen=True)
class Given:
    """The user's files and options, with each step of opening them cached for all layouts.

    `known` are the questions already in the tournament that this is for. `listings` describe the
    forecasters.
    """

    forecasts: Sequence[InputFile]
    questions: Sequence[InputFile]
    options: ReadOptions
    known: Mapping[str, QuestionRow]
    zipped_names: Sequence[ZippedNames]
    listings: Mapping[InputFile, Table] = field(default_factory=dict)

    def with_options(self, options: ReadOptions) -> "Given":
        """Return this input with other options, reusing any tables that are open."""
        other = replace(self, options=options)
        if self.is_open:
            vars(other)["whole_tables"] = self.whole_tables
        return other

    @property
    def is_open(self) -> bool:
        """Whether its tables have been read."""
        return "whole_tables" in vars(self)

    @cached_property
    def files(self) -> list[InputFile]:
        """Every file given as forecasts, with folders and zips opened."""
        return [file for source in self.forecasts for file in source.files]

    @cached_property
    def whole_tables(self) -> Tables:
        """The tables under the files' own headers, with every row."""
        found = [each for source in self.forecasts for each in self._tables_in(source, "forecasts", self.options.sheet)]
        asked = [
            each.questions or each.forecasts
            for source in self.questions
            for each in self._tables_in(source, "questions")
        ]
        asked = asked or [each.questions for each in found if each.questions]
        forecasts = [each.forecasts for each in found]
        if len(forecasts) > 1:
            forecasts = [
                each.with_frame(each.frame.with_columns(pl.lit(_stem(each)).alias(FILE))) for each in forecasts
            ]
        return Tables(_stack_tables(forecasts), _stack_tables(asked) if asked else None)

    @cached_property
    def tables(self) -> Tables:
        """The tables under the files' own headers, with the rows that meet --where."""
        forecasts, questions = self.whole_tables
        headers = [*forecasts.columns, *(questions.columns if questions else ())]
        check_conditions_apply(headers, self.options)
        return Tables(filter_rows(forecasts, self.options), questions and filter_rows(questions, self.options))

    @property
    def addresses(self) -> list[str]:
        """The columns of both tables, as a mapping names them."""
        forecasts, questions = self.whole_tables
        return [*forecasts.columns, *(IN_QUESTIONS + each for each in (questions.columns if questions else ()))]

    def _tables_in(self, source: InputFile, usual_sheet: str, chosen_sheet: str | None = None) -> list[Tables]:
        def read_file(file: InputFile, usual: str = usual_sheet) -> Tables:
            return _choose_sheets(file, read_tables(file, self.options), usual, chosen_sheet)

        if not source.is_container:
            return [read_file(source)]
        by_name = {file.path.name.lower(): file for file in source.files}
        for names in self.zipped_names:
            if sum(file.path.name.lower() in names for file in source.files) == 2 and set(names) <= by_name.keys():
                first, second = (read_file(by_name[name]).forecasts for name in names)
                read = [*(by_name[name] for name in names), *self.listings]
                return [Tables(_note_unread(first, source, read), second)]
        readable = [file for file in source.files if file.path.suffix.lower() in TABLE_SUFFIXES]
        readable = [file for file in readable if file not in self.listings]
        asking = [file for file in readable if file.path.stem.lower() == "questions" and usual_sheet == "forecasts"]
        found = []
        for done, file in enumerate([file for file in readable if file not in asking], 1):
            found.append(read_file(file))
            self.options.on_progress(done, len(readable) - len(asking))
        if not found:
            raise InputError(f"{source.name}: it holds no file of forecasts that ends in {', '.join(TABLE_SUFFIXES)}.")
        questions = (
            _stack_tables([read_file(file, "questions").forecasts for file in asking]) if asking else found[0].questions
        )
        return [Tables(_note_unread(found[0].forecasts, source, [*readable, *self.listings]), questions), *found[1:]]


def _stem(table: Table) -> str:
    return table.name.rpartition(".")[0] or table.name


def _note_unread(table: Table, container: InputFile, read: list[InputFile]) -> Table:
    unread = [file.name for file in container.files if file not in read]
    return table.with_notes(f"{container.name}: did not read {quoted(unread)}.") if unread else table


def _choose_sheets(source: InputFile, sheets: dict[str, Table], usual: str, chosen: str | None) -> Tables:
    name = chosen.casefold() if chosen and "" not in sheets else usual
    if name in sheets:
        return Tables(sheets[name], sheets.get("questions") if name != "questions" else None)
    if name == usual and len(sheets) == 1:
        [only_sheet] = sheets.values()
        return Tables(only_sheet)
    if not sheets:
        raise InputError(f"{source.name}: no sheet has a known header. Name the columns with --column ROLE=HEADER.")
    if usual == "questions":
        raise InputError(f"{source.name}: call the sheet of questions 'questions'. It has {quoted(list(sheets))}.")
    likeliest_first = sorted(sheets, key=lambda each: "forecast" not in map(header_role, sheets[each].columns))
    choices = [Choice(f"If the forecasts are in '{each}'", [Setting("sheet", each)]) for each in likeliest_first[:10]]
    raise InputError(f"{source.name}: say which sheet or list to read.", choices=choices)


def _stack_tables(tables: Sequence[Table]) -> Table:
    """Stack several files' tables into one.

    Headers that differ only in case, or that mean the same, become one column under the first's.
    """
    if len(tables) == 1:
        return tables[0]
    spellings: dict[tuple[str, bool], str] = {}
    frames, parts, offset = [], [], 0
    for table in tables:
        renamed = {header: spellings.setdefault(meaning, header) for header, meaning in _header_meanings(table).items()}
        frames.append(table.frame.rename(renamed).with_columns(pl.col(ROW).cast(pl.Int64) + offset))
        parts.append((table.name, offset))
        offset += table.frame[ROW][-1] if len(table.frame) else 0
    forms = [table.file_format for table in tables]
    file_format = FileFormat(
        "; ".join(dict.fromkeys(each.description for each in forms)),
        any(each.dots_may_group for each in forms),
        any(each.hides_percent_signs for each in forms),
    )
    name = f"{len(tables):,} files ({quoted([table.name for table in tables], 3)})"
    # Each file gains the columns that only the others have.
    width = len({column for frame in frames for column in frame.columns})
    spend(name, cells=sum(frame.height * (width - frame.width) for frame in frames))
    notes = tuple(note for table in tables for note in table.notes)
    return Table(name, pl.concat(frames, how="diagonal").fill_null(""), file_format, parts=tuple(parts), notes=notes)


def _header_meanings(table: Table) -> dict[str, tuple[str, bool]]:
    roles = {header: header_role(header) or header.casefold() for header in table.columns}
    holders = Counter(roles.values())
    return {
        header: (role if holders[role] == 1 else f"={header}", bool(PERCENT.search(header)))
        for header, role in roles.items()
    }
