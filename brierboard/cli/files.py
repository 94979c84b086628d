"""The commands that read forecast files."""

import inspect
import json
import sys
from collections.abc import Callable, Iterable
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Argument, Context, Option

from brierboard.cli.bootstrap import start_django
from brierboard.cli.output import write_file
from brierboard.loading import frozen_imports
from markets.domain.errors import Refused
from markets.files.errors import InputError

Command = Callable[..., None]

# The options that `score` and `import` share.
Forecasts = Annotated[
    list[Path] | None,
    Argument(metavar="FORECASTS...", help="Files, folders or zips of forecasts, or - for standard input."),
]
Questions = Annotated[list[Path] | None, Option(help="A file of questions or outcomes. Can be repeated.")]
Timezone = Annotated[str | None, Option(help="For times without a zone. The tournament's, or else UTC.")]
Column = Annotated[list[str] | None, Option(metavar="ROLE=HEADER", help="Name a column. Can be repeated.")]
Probabilities = Annotated[str | None, Option(help="percent, fraction or odds, if the file leaves that open.")]
Where = Annotated[
    list[str] | None,
    Option(metavar="HEADER=VALUE", help="Keep only these rows, or drop them with !=. Can be repeated."),
]
Outcome = Annotated[list[str] | None, Option(metavar="VALUE=MEANING", help="Such as 0.5=annulled. Can be repeated.")]
SkipBadRows = Annotated[bool, Option("--skip-bad-rows", help="Go on without the rows that cannot be read.")]
Dates = Annotated[str | None, Option(help="day-first or month-first, if the file leaves that open.")]
Decimal = Annotated[str | None, Option(help="point or comma, if the file leaves that open.")]
EarlyOutcomes = Annotated[
    str | None, Option(help="known (as of now) or ignore, for outcomes with no time whose deadline is still to come.")
]
Side = Annotated[str | None, Option(help="yes or no: what the forecasts are the chance of.")]
ClosesAt = Annotated[str | None, Option(metavar="TIME", help="The deadline of every question that has none.")]
Encoding = Annotated[str | None, Option(help="Such as cp1250, if names come out wrong.")]
Sheet = Annotated[str | None, Option(help="The workbook's sheet of forecasts.")]
Mapping = Annotated[Path | None, Option(metavar="FILE", help="Read the files as this saved mapping says.")]
SaveMapping = Annotated[Path | None, Option(metavar="FILE", help="Write how the files were read, as TOML.")]
Metric = Annotated[str | None, Option(help="brier (the default), log, interval or wis.")]
Horizon = Annotated[str | None, Option(help="window (the default), close, open, close-7d, open+24h ...")]
Missing = Annotated[str | None, Option(help="baseline (the default), common or adjusted.")]
Reference = Annotated[str | None, Option(metavar="NAME", help="Measure skill against this forecaster.")]
MinCoverage = Annotated[float | None, Option(help="From 0 to 1. Entrants who cover less are unranked.")]
MinActiveCoverage = Annotated[
    float | None, Option(help="For adjusted, from 0 to 1. Entrants who cover less of their own stay are unranked.")
]
MinAnswered = Annotated[
    int | None, Option(metavar="N", help="For adjusted: the independent answers that a rank takes. The default is 500.")
]
NeedsPrice = Annotated[
    bool | None,
    Option("--needs-price/--no-needs-price", help="Leave out questions that the reference skipped. On by default."),
]
BrierScale = Annotated[str | None, Option(help="half (the default, 0 to 1) or full (0 to 2).")]
LogBase = Annotated[str | None, Option(help="e (the default) or 2.")]
Clip = Annotated[str | None, Option(help="For log loss: a number (the default is 1e-6) or none.")]
Level = Annotated[float | None, Option(help="The central interval of numeric boards. The default is 0.9.")]
Bins = Annotated[str | None, Option(help="deciles (the default) or confidence.")]
Tag = Annotated[list[str] | None, Option(help="Score only the questions with this tag. Can be repeated.")]
Transform = Annotated[str | None, Option(help="log1p scores numbers on a log scale. The default is none.")]
BaselineFrom = Annotated[
    str | None, Option(metavar="NAME", help="Make this forecaster's first forecasts the baselines.")
]
Revisions = Annotated[
    str | None, Option(help="Which version of a hub's outcomes counts: latest (the default), first, or such as 28d.")
]


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def score(
    context: Context,
    forecasts: Forecasts = None,
    questions: Questions = None,
    metric: Metric = None,
    horizon: Horizon = None,
    missing: Missing = None,
    reference: Reference = None,
    min_coverage: MinCoverage = None,
    min_active_coverage: MinActiveCoverage = None,
    min_answered: MinAnswered = None,
    needs_price: NeedsPrice = None,
    brier_scale: BrierScale = None,
    log_base: LogBase = None,
    clip: Clip = None,
    level: Level = None,
    bins: Bins = None,
    tag: Tag = None,
    transform: Transform = None,
    baseline_from: BaselineFrom = None,
    revisions: Revisions = None,
    timezone: Timezone = None,
    column: Column = None,
    where: Where = None,
    outcome: Outcome = None,
    skip_bad_rows: SkipBadRows = False,
    probabilities: Probabilities = None,
    dates: Dates = None,
    decimal: Decimal = None,
    early_outcomes: EarlyOutcomes = None,
    side: Side = None,
    closes_at: ClosesAt = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    mapping: Mapping = None,
    save_mapping: SaveMapping = None,
    output: Annotated[Format, Option("--format")] = Format.table,
    calibration: Annotated[bool, Option("--calibration", help="Add calibration to each entry.")] = False,
    report: Annotated[str | None, Option(metavar="NAME", help="Add this entrant's slices and accounting.")] = None,
    compare: Annotated[tuple[str, str] | None, Option(metavar="NAME NAME", help="Add a head to head.")] = None,
    by: Annotated[
        list[str] | None,
        Option(metavar="NAME", help="Add a table by a column, a tag's prefix, or lead. Can be repeated."),
    ] = None,
    lead_times: Annotated[
        str | None, Option(metavar="30d,7d,1d", help="Add scores at these times before the deadline.")
    ] = None,
    details: Annotated[
        Path | None, Option(metavar="FILE", help="Also write every entrant's loss on every question: CSV or Parquet.")
    ] = None,
    figures: Annotated[
        Path | None, Option(metavar="FOLDER", help="Also write the charts as SVG and PNG, with their data as CSV.")
    ] = None,
    title: Annotated[str | None, Option(metavar="TEXT", help="The name on pages and figures.")] = None,
    running: Annotated[bool, Option("--running", help="Claim only what holds however often you look.")] = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the top of the board and its cards as one page.")
    ] = None,
) -> None:
    """Print a board from files, with no database or server."""
    if output == Format.csv and (calibration or report or compare):
        raise Refused(None, "CSV holds only the entries. Use --format json with --calibration, --report or --compare.")
    if output == Format.csv and by and lead_times:
        raise Refused(None, "CSV holds one table. Give either --by or --lead-times, or use --format json.")
    with frozen_imports():
        from brierboard import library
        from markets.files.readings import MOST_READINGS
        from scoring.presenting.shapes import topic_tables
        from scoring.presenting.spreadsheet import (
            LEAD_TIME_COLUMNS,
            lead_time_rows,
            write_entries,
            write_rows,
            write_topics,
        )
        from scoring.presenting.terminal import print_board, print_notes

    keywords = {name: value for name, value in context.params.items() if name not in ("output", "html")}
    try:
        board = library.score(**keywords)
    except InputError as doubt:
        if output == Format.json and doubt.choices:
            print(json.dumps({"readings": doubt.readings[:MOST_READINGS]}, indent=2))
            raise InputError(*doubt.lines) from None
        raise
    if html:
        from brierboard.publishing.contents import Contents
        from brierboard.publishing.one_page import one_page

        write_file(html, one_page(Contents(board)))
    if output == Format.json:
        print(json.dumps(board.to_dict(), indent=2, allow_nan=False))
    elif output == Format.csv:
        if by:
            write_topics(topic_tables(board.standings), sys.stdout)
        elif lead_times:
            write_rows([LEAD_TIME_COLUMNS, *lead_time_rows(board.standings["lead_times"])], sys.stdout, "\n")
        else:
            write_entries(board.standings, sys.stdout)
        print_notes(board.notes, sys.stderr)
    else:
        print_board(board.standings)
        print_notes(board.notes, sys.stdout)


def options_of_score() -> list[inspect.Parameter]:
    return list(inspect.signature(score).parameters.values())


def with_options(shared: Iterable[inspect.Parameter]) -> Callable[[Command], Command]:
    """Give a command's `**keywords` these options of `score`, so that each is declared only there."""

    def decorate(command: Command) -> Command:
        own = [each for each in inspect.signature(command).parameters.values() if each.kind != each.VAR_KEYWORD]
        parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*own, *shared)]
        command.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        command.__annotations__ = {each.name: each.annotation for each in parameters}
        return command

    return decorate


def import_files(
    context: Context,
    forecasts: Forecasts = None,
    tournament: Annotated[str | None, Option(metavar="SLUG", help="The tournament to make or add to.")] = None,
    journal: Annotated[
        str | None, Option(metavar="USERNAME", help="Import into this account's journal instead.")
    ] = None,
    link_accounts: Annotated[bool, Option("--link-accounts", help="Write into accounts of the same names.")] = False,
    same_question: Annotated[
        list[str] | None, Option(metavar="NEW=STORED", help="A question that was renamed. Can be repeated.")
    ] = None,
    same_person: Annotated[
        list[str] | None, Option(metavar="NEW=STORED", help="A forecaster who was renamed. Can be repeated.")
    ] = None,
    rest_are_new: Annotated[bool, Option("--rest-are-new", help="No other name is a stored one, renamed.")] = False,
    questions: Questions = None,
    by: Annotated[list[str] | None, Option(metavar="HEADER", help="Keep this column as tags. Can be repeated.")] = None,
    public: Annotated[bool, Option("--public", help="Let anyone read it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the board that would result, and store nothing.")] = False,
    metric: Metric = None,
    horizon: Horizon = None,
    missing: Missing = None,
    reference: Reference = None,
    min_coverage: MinCoverage = None,
    min_active_coverage: MinActiveCoverage = None,
    min_answered: MinAnswered = None,
    needs_price: NeedsPrice = None,
    brier_scale: BrierScale = None,
    log_base: LogBase = None,
    clip: Clip = None,
    level: Level = None,
    bins: Bins = None,
    tag: Tag = None,
    transform: Transform = None,
    baseline_from: BaselineFrom = None,
    revisions: Revisions = None,
    timezone: Timezone = None,
    column: Column = None,
    where: Where = None,
    outcome: Outcome = None,
    skip_bad_rows: SkipBadRows = False,
    probabilities: Probabilities = None,
    dates: Dates = None,
    decimal: Decimal = None,
    early_outcomes: EarlyOutcomes = None,
    side: Side = None,
    closes_at: ClosesAt = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    mapping: Mapping = None,
    save_mapping: SaveMapping = None,
) -> None:
    """Load files into a tournament. The rules given make its primary board."""
    if (tournament is None) == (journal is None):
        raise Refused(None, "Give either --tournament SLUG or --journal USERNAME.")
    start_django()
    from brierboard.importing.names import read_matches
    from brierboard.importing.preview import preview_import
    from brierboard.importing.running import ImportPlan, compare, import_dataset
    from brierboard.importing.storing import known_questions
    from brierboard.library import keywords
    from markets.files.readings import example_notes
    from markets.journal.entries import find_journal
    from markets.models import Tournament
    from markets.people.participants import find_user
    from scoring.presenting.terminal import print_board, print_notes

    def progress(line: str) -> None:
        print_notes([line], sys.stderr)

    owner = find_user(journal) if journal else None
    target = find_journal(owner) if owner else Tournament.objects.filter(slug=tournament).first()
    matches = read_matches(target, same_question or (), same_person or (), rest_are_new)
    progress("Reading the files")
    stored = target or Tournament()
    known = known_questions(target, matches)
    dataset = keywords.read_files(context.params, stored.timezone, known, stored.import_mappings, stored.revisions)
    rules = keywords.chosen_rules(context.params)
    plan = ImportPlan(
        tournament or "", owner, None, public, timezone or "UTC", rules, reference, link_accounts, matches
    )
    if dry_run:
        preview = preview_import(compare(dataset, plan), plan)
        print_board(preview.board)
        print_notes([*dataset.notes, *preview.notes], sys.stdout)
    else:
        print_notes([*example_notes(dataset), *dataset.notes, *import_dataset(dataset, plan, progress)], sys.stdout)
