"""The `brierboard` command. Each command imports what it needs when it runs, so that all start quickly."""

import io
import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from brierboard.cli import audit, files, models, rounds, server, venues
from markets.domain.errors import Refused
from markets.files.errors import InputError
from scoring.core.rules import RuleError


class StrictCommand(TyperCommand):
    """Refuses an option that is given twice but takes one value. Click would keep the last, and say nothing."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for option, count in Counter(given).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                raise Refused(None, f"{option.opts[0]}: this takes one value, and was given {count} times.")
        return super().parse_args(ctx, args)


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
for command in (*app.registered_commands, *rounds.app.registered_commands):
    command.cls = StrictCommand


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
