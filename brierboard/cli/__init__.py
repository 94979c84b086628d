"""The `brierboard` command. Each command imports what it needs when it runs, so that all start quickly."""

import io
import sys

import typer

from brierboard.cli import audit, files, models, rounds, server, venues
from markets.domain.errors import Refused
from markets.files.errors import InputError
from scoring.core.rules import RuleError

app = typer.Typer(
    help="A leaderboard for forecasting tournaments.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
app.command()(server.serve)
app.command()(server.demo)
app.command()(files.score)
app.command("import")(files.import_files)
app.command()(server.token)
app.command()(models.models)
app.command()(audit.export)
app.command()(audit.verify)
app.add_typer(rounds.app, name="rounds")
app.command()(venues.check_venues)
app.command(add_help_option=False, context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(
    server.manage
)


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        # Names come in every script, whatever the locale says.
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="brierboard")
    except (InputError, Refused, RuleError) as error:
        from brierboard.library.keywords import as_input_error
        from scoring.presenting.terminal import printable

        for line in as_input_error(error).lines:
            print(printable(line), file=sys.stderr)
        sys.exit(2)
