"""The command that puts questions to language models."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Exit, Option

from brierboard.cli.files import options_of_score, with_options
from brierboard.loading import frozen_imports
from markets.domain.errors import Refused

if TYPE_CHECKING:
    from brierboard.asking.backtest import Backtest
    from brierboard.asking.model_table import Model
    from brierboard.asking.prompts import Method

FOR_READING = (
    *("questions", "tag", "where", "column", "outcome", "timezone", "closes_at", "baseline_from", "revisions"),
    *("skip_bad_rows", "probabilities", "dates", "decimal", "early_outcomes", "side", "encoding", "sheet", "mapping"),
)
USAGE = "Give either --questions FILE and --out ANSWERS.csv, or --site URL and --tournament SLUG."


@with_options(each for each in options_of_score() if each.name in FOR_READING)
def ask(
    models: Annotated[
        list[Path], Argument(metavar="MODELS...", help="A table of models. Another, such as of tokens, adds columns.")
    ],
    out: Annotated[Path | None, Option(metavar="ANSWERS.csv", help="Where a backtest writes its forecasts.")] = None,
    site: Annotated[str | None, Option(metavar="URL", help="The site whose open questions to answer.")] = None,
    tournament: Annotated[str | None, Option(metavar="SLUG", help="Its tournament.")] = None,
    receipts: Annotated[Path, Option(metavar="FOLDER", help="Where to keep its receipts.")] = Path("receipts"),
    api_base: Annotated[str | None, Option(metavar="URL", help="For models that have no api_base.")] = None,
    prompt: Annotated[Path | None, Option(metavar="FILE", help="A template with $question, $forecast, $today.")] = None,
    samples: Annotated[int, Option(metavar="N", min=1, max=100, help="Ask this often, and take the median.")] = 1,
    show_price: Annotated[bool, Option("--show-price", help="Put each question's price in the prompt.")] = False,
    all_questions: Annotated[
        bool, Option("--all-questions", help="Also those from before a cut-off, and those with no outcome.")
    ] = False,
    max_calls: Annotated[int, Option(metavar="N", min=0, help="Refuse to start if it would take more.")] = 1000,
    concurrency: Annotated[int, Option(metavar="N", min=1, max=256, help="The most calls at once, in all.")] = 16,
    timeout: Annotated[int, Option(metavar="SECONDS", min=1, max=86_400, help="How long to await a reply.")] = 600,
    dry_run: Annotated[bool, Option("--dry-run", help="Show the prompt and the number of calls, and stop.")] = False,
    **reading: Any,
) -> None:
    """Ask language models a file's questions, or a tournament's open ones."""
    is_backtest = out and reading["questions"] and not (site or tournament)
    is_live = site and tournament and not (out or all_questions or any(reading.values()))
    if not (is_backtest or is_live):
        raise Refused(None, f"{USAGE} The options that choose or read questions are for a file.")
    with frozen_imports():
        from brierboard.asking.command import Limits, ask_models, show_plan
        from brierboard.asking.live import Live
        from brierboard.asking.model_table import read_models
        from brierboard.asking.prompts import Method, read_template
        from brierboard.asking.site_client import SiteClient

    entrants, method = read_models(models, api_base), Method(read_template(prompt), samples, show_price)
    limits = Limits(max_calls, concurrency, timeout)
    try:
        job = (
            _backtest(entrants, method, out, all_questions, reading)
            if out
            else Live(entrants, method, SiteClient(site or "", tournament or "", concurrency), receipts)
        )
        status = show_plan(job, method, limits) if dry_run else ask_models(job, method, limits)
    except OSError as error:
        raise Refused(None, f"Cannot write {error.filename or 'the replies'}: {error.strerror}.") from None
    raise Exit(status)


def _backtest(
    models: list["Model"], method: "Method", out: Path, asks_all: bool, reading: dict[str, Any]
) -> "Backtest":
    from brierboard.asking.backtest import Backtest
    from brierboard.library.frames import check_is_no_input
    from brierboard.library.keywords import read_files

    check_is_no_input(out, "out", reading["questions"])
    backtest = Backtest(models, method, out)
    keywords = {each.name: each.default for each in options_of_score()} | reading
    # As for an import, the files need no forecasts.
    backtest.choose_questions(read_files(keywords, known={}), reading["tag"] or (), asks_all)
    return backtest
