"""The `brierboard` command. Each command imports what it needs when it runs, so that all start quickly."""

import io
import sys
from collections import Counter
from typing import Any

import typer
from typer.core import TyperCommand

from brierboard.cli import ask, audit, files, models, publish, rounds, server, venues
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
app.command()(publish.publish)
app.command("import")(files.import_files)
app.command()(server.token)
app.command()(models.models)
app.command()(ask.ask)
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
    arguments = sys.argv[1:]
    while True:
        try:
            app(arguments, prog_name="brierboard")
        except (InputError, Refused, RuleError) as error:
            arguments = _add_options(arguments, _settle(error))


def _settle(error: InputError | Refused | RuleError) -> list[str]:
    """Show a refusal, and return the options of the reading that the person chooses. With no choice made, exit."""
    from brierboard.library.keywords import as_input_error
    from scoring.presenting.terminal import print_notes

    refusal = as_input_error(error)
    is_at_a_terminal = all(each and each.isatty() for each in (sys.stdin, sys.stdout, sys.stderr))
    # Carrying on reads the input again, which a pipe does not allow.
    can_read_again = not any(each == "-" or each.startswith("/dev/") for each in sys.argv[1:])
    if not (refusal.readings and is_at_a_terminal and can_read_again):
        print_notes(refusal.lines, sys.stderr)
        sys.exit(2)

    from rich.console import Console
    from rich.prompt import Prompt

    numbered = {str(number): choice for number, choice in enumerate(refusal.choices, 1)}
    print_notes(refusal.causes, sys.stderr)
    for number, choice in numbered.items():
        print_notes(["", f"{number}. {choice}", *choice.explanation], sys.stderr)
    try:
        answer = Prompt.ask("\nWhich is right?", choices=[*numbered, "none"], console=Console(stderr=True))
    except (EOFError, KeyboardInterrupt):
        answer = "none"
    if answer == "none":
        sys.exit(2)
    return numbered[answer].arguments


def _add_options(arguments: list[str], options: list[str]) -> list[str]:
    """Put options at the end of a command, but before any "--", after which they would be taken for files."""
    end = arguments.index("--") if "--" in arguments else len(arguments)
    return [*arguments[:end], *options, *arguments[end:]]
