"""The commands that read forecast files."""

import json
import sys
from enum import StrEnum
from typing import Annotated

from typer import Context, Option

from brierboard.cli import options
from brierboard.cli.bootstrap import start_django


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
) -> None:
    """Print a board from files, with no database or server."""
    from markets.files.reader import read_dataset
    from markets.moments import zone_named
    from scoring.offline import rules_for, score_dataset
    from scoring.spreadsheet import write_entries
    from scoring.terminal import print_board, print_notes

    dataset = read_dataset(forecasts, questions, zone_named(timezone))
    board = score_dataset(dataset, rules_for(dataset, options.chosen_rules(context.params)), reference)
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
