"""The commands that read forecast files."""

import json
import sys
from enum import StrEnum
from typing import Annotated

from typer import Context, Option

from brierboard.cli import options
from brierboard.cli.bootstrap import start_django
from markets.errors import Refused


class Format(StrEnum):
    table = "table"
    json = "json"
    csv = "csv"


def score(
    context: Context,
    forecasts: options.Forecasts,
    questions: options.Questions = None,
    metric: options.Metric = None,
    horizon: options.Horizon = None,
    missing: options.Missing = None,
    reference: options.Reference = None,
    min_coverage: options.MinCoverage = None,
    brier_scale: options.BrierScale = None,
    log_base: options.LogBase = None,
    clip: options.Clip = None,
    level: options.Level = None,
    bins: options.Bins = None,
    timezone: options.Timezone = "UTC",
    output: Annotated[Format, Option("--format")] = Format.table,
    calibration: Annotated[bool, Option("--calibration", help="Add calibration to each entry.")] = False,
    report: Annotated[str | None, Option(metavar="NAME", help="Add this entrant's slices and accounting.")] = None,
    compare: Annotated[tuple[str, str] | None, Option(metavar="NAME NAME", help="Add a head to head.")] = None,
) -> None:
    """Print a board from files, with no database or server."""
    if output == Format.csv and (calibration or report or compare):
        raise Refused(None, "CSV holds only the entries. Use --format json with --calibration, --report or --compare.")
    from markets.files.reader import read_dataset
    from markets.moments import zone_named
    from scoring.offline import OfflineBoard, rules_for
    from scoring.reports import comparison, entry_named, report_card, with_calibration
    from scoring.spreadsheet import write_entries
    from scoring.terminal import print_board, print_notes

    dataset = read_dataset(forecasts, questions, zone_named(timezone))
    rules = rules_for(dataset, options.chosen_rules(context.params))
    scored = OfflineBoard(dataset, rules, reference, [rules.bins] if calibration else [])
    board = with_calibration(scored.standings, scored.ledger if calibration else None, rules.bins)
    if report:
        board["report"] = report_card(board, entry_named(board, report, "report"), scored.ledger, rules.bins)
    if compare:
        first, second = (entry_named(board, name, "compare") for name in compare)
        board["comparison"] = comparison(first, second, scored.ledger)
    if output == Format.json:
        print(json.dumps(board | {"notes": dataset.notes}, indent=2, allow_nan=False))
    elif output == Format.csv:
        write_entries(board, sys.stdout)
        print_notes(dataset.notes, sys.stderr)
    else:
        print_board(board)
        print_notes(dataset.notes, sys.stdout)


def import_files(
    context: Context,
    forecasts: options.Forecasts,
    tournament: Annotated[str, Option(metavar="SLUG", help="The tournament to make.")],
    questions: options.Questions = None,
    public: Annotated[bool, Option("--public", help="Let anyone read it.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Check everything and store nothing.")] = False,
    metric: options.Metric = None,
    horizon: options.Horizon = None,
    missing: options.Missing = None,
    reference: options.Reference = None,
    min_coverage: options.MinCoverage = None,
    brier_scale: options.BrierScale = None,
    log_base: options.LogBase = None,
    clip: options.Clip = None,
    level: options.Level = None,
    bins: options.Bins = None,
    timezone: options.Timezone = "UTC",
) -> None:
    """Load files into a tournament. The rules given make its primary board."""
    from markets.files.reader import read_dataset
    from markets.moments import zone_named
    from scoring.offline import rules_for
    from scoring.terminal import print_notes

    dataset = read_dataset(forecasts, questions, zone_named(timezone))
    rules = rules_for(dataset, options.chosen_rules(context.params))
    start_django()
    from scoring.services.importing import import_dataset

    import_dataset(dataset, tournament, rules, reference, public, timezone, dry_run)
    print_notes(dataset.notes, sys.stdout)
    print(
        f"{'Would import' if dry_run else 'Imported'} {len(dataset.questions):,} questions and "
        f"{len(dataset.log):,} forecasts into /t/{tournament}/ ({'public' if public else 'private'})."
    )
