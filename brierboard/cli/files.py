"""The commands that read forecast files."""

import json
import sys
from enum import StrEnum
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from brierboard.cli import options
from brierboard.cli.bootstrap import start_django
from brierboard.cli.output import write_file
from brierboard.loading import loading_for_good
from markets.domain.errors import Refused


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def score(
    context: Context,
    forecasts: options.Forecasts = None,
    questions: options.Questions = None,
    metric: options.Metric = None,
    horizon: options.Horizon = None,
    missing: options.Missing = None,
    reference: options.Reference = None,
    min_coverage: options.MinCoverage = None,
    min_active_coverage: options.MinActiveCoverage = None,
    min_answered: options.MinAnswered = None,
    needs_price: options.NeedsPrice = None,
    brier_scale: options.BrierScale = None,
    log_base: options.LogBase = None,
    clip: options.Clip = None,
    level: options.Level = None,
    bins: options.Bins = None,
    tag: options.Tag = None,
    transform: options.Transform = None,
    baseline_from: options.BaselineFrom = None,
    timezone: options.Timezone = None,
    column: options.Column = None,
    where: options.Where = None,
    outcome: options.Outcome = None,
    skip_bad_rows: options.SkipBadRows = False,
    probabilities: options.Probabilities = None,
    dates: options.Dates = None,
    decimal: options.Decimal = None,
    early_outcomes: options.EarlyOutcomes = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
    output: Annotated[Format, Option("--format")] = Format.table,
    calibration: Annotated[bool, Option("--calibration", help="Add calibration to each entry.")] = False,
    report: Annotated[str | None, Option(metavar="NAME", help="Add this entrant's slices and accounting.")] = None,
    compare: Annotated[tuple[str, str] | None, Option(metavar="NAME NAME", help="Add a head to head.")] = None,
    by: Annotated[
        str | None, Option(metavar="PREFIX", help="Add a table of entrants by the tags that start with PREFIX:.")
    ] = None,
    running: Annotated[bool, Option("--running", help="Claim only what holds however often you look.")] = False,
    html: Annotated[
        Path | None, Option(metavar="FILE", help="Also write the board and report cards as a page.")
    ] = None,
) -> None:
    """Print a board from files, with no database or server."""
    if output == Format.csv and (calibration or report or compare):
        raise Refused(None, "CSV holds only the entries. Use --format json with --calibration, --report or --compare.")
    with loading_for_good():
        from brierboard import library
        from scoring.presenting.spreadsheet import write_entries, write_topics
        from scoring.presenting.terminal import print_board, print_notes

    board = library.score(**{name: value for name, value in context.params.items() if name not in ("output", "html")})
    if html:
        from brierboard.standalone import standalone_page

        name = (forecasts or questions or [Path()])[0].stem
        write_file(html, standalone_page(board.scored, board.dataset, name).encode())
    if output == Format.json:
        print(json.dumps(board.to_dict(), indent=2, allow_nan=False))
    elif output == Format.csv:
        if by:
            write_topics(board.standings["by"], sys.stdout)
        else:
            write_entries(board.standings, sys.stdout)
        print_notes(board.notes, sys.stderr)
    else:
        print_board(board.standings)
        print_notes(board.notes, sys.stdout)


def import_files(
    context: Context,
    forecasts: options.Forecasts = None,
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
    questions: options.Questions = None,
    public: Annotated[bool, Option("--public", help="Let anyone read it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the board that would result, and store nothing.")] = False,
    metric: options.Metric = None,
    horizon: options.Horizon = None,
    missing: options.Missing = None,
    reference: options.Reference = None,
    min_coverage: options.MinCoverage = None,
    min_active_coverage: options.MinActiveCoverage = None,
    min_answered: options.MinAnswered = None,
    needs_price: options.NeedsPrice = None,
    brier_scale: options.BrierScale = None,
    log_base: options.LogBase = None,
    clip: options.Clip = None,
    level: options.Level = None,
    bins: options.Bins = None,
    tag: options.Tag = None,
    transform: options.Transform = None,
    baseline_from: options.BaselineFrom = None,
    timezone: options.Timezone = None,
    column: options.Column = None,
    where: options.Where = None,
    outcome: options.Outcome = None,
    skip_bad_rows: options.SkipBadRows = False,
    probabilities: options.Probabilities = None,
    dates: options.Dates = None,
    decimal: options.Decimal = None,
    early_outcomes: options.EarlyOutcomes = None,
    encoding: options.Encoding = None,
    sheet: options.Sheet = None,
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
    from markets.journal.entries import journal_of
    from markets.models import Tournament
    from markets.people.participants import find_user
    from scoring.presenting.terminal import print_board, print_notes

    def progress(line: str) -> None:
        print_notes([line], sys.stderr)

    owner = find_user(journal) if journal else None
    target = journal_of(owner) if owner else Tournament.objects.filter(slug=tournament).first()
    matches = read_matches(target, same_question or (), same_person or (), rest_are_new)
    progress("Reading the files")
    dataset = keywords.read_files(
        context.params, target.timezone if target else "UTC", known_questions(target, matches)
    )
    rules = keywords.chosen_rules(context.params)
    plan = ImportPlan(
        tournament or "", owner, None, public, timezone or "UTC", rules, reference, link_accounts, matches
    )
    if dry_run:
        preview = preview_import(compare(dataset, plan), plan)
        print_board(preview.board)
        print_notes([*dataset.notes, *preview.notes], sys.stdout)
    else:
        print_notes([*dataset.notes, *import_dataset(dataset, plan, progress)], sys.stdout)
