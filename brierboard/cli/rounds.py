"""The commands that run a benchmark's rounds."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

from brierboard.cli.bootstrap import start_django
from markets.domain.errors import Refused
from markets.domain.rounds import HOW_CHOSEN, Rule, rule_phrase
from markets.domain.times import iso

if TYPE_CHECKING:
    from markets.models import Round, Tournament

app = typer.Typer(help="Run a benchmark against the markets.", no_args_is_help=True, rich_markup_mode=None)


@app.command()
def rule(
    slug: str,
    venue: Annotated[list[str] | None, Option(help="Can be repeated. By default, all three.")] = None,
    topic: Annotated[list[str] | None, Option(help="As the venues name it. Can be repeated.")] = None,
    search: str = "",
    min_volume: float = Rule.min_volume,
    min_price: float = Rule.min_price,
    max_price: float = Rule.max_price,
    settles_within_days: float = Rule.settles_within_days,
    count: int = Rule.count,
    per_event: int = Rule.per_event,
    every_days: float = Rule.every_days,
    hours_to_answer: float = Rule.hours_to_answer,
    first_round_at: Annotated[str, Option(help="By default at once, or as already planned.")] = "",
    preview: Annotated[bool, Option("--preview", help="List the pool, and store nothing.")] = False,
) -> None:
    """State the rule by which the scheduler opens a tournament's rounds."""
    tournament = _tournament(slug)
    from markets.rounds.pool_previews import preview_pool
    from markets.rounds.rules import checked_rule, state_rule
    from markets.venues.connectors import VENUES

    terms = checked_rule(
        venues=venue or VENUES,
        topics=topic or (),
        search=search,
        min_volume=min_volume,
        min_price=min_price,
        max_price=max_price,
        settles_within_days=settles_within_days,
        count=count,
        per_event=per_event,
        every_days=every_days,
        hours_to_answer=hours_to_answer,
    )
    if not preview:
        stated = state_rule(tournament, terms, first_round_at)
        _say(rule_phrase(terms), f"The next round is due at {iso(stated.next_round_at)}.")
        _say_if_entry_closed(tournament)
        if stated.hours_apply_from > stated.stated_at:
            _say(f"The shorter time to answer applies to rounds that open from {iso(stated.hours_apply_from)}.")
        return
    pool = preview_pool(terms, tournament)
    _say(*(f"{each.key}  {each.price:.0%}  {each.volume:,.0f}  {each.title}" for each in pool.markets))
    _say(*(f"{name} could not be searched. {problem}" for name, problem in pool.problems.items()))
    _say(*(f"{what}: {why}" for what, why in pool.skipped.items()))
    _say(f"Markets that meet the rule: {len(pool.markets):,}. A round would ask {pool.round_size:,}.")
    raise typer.Exit(1 if pool.problems else 0)


@app.command()
def stop(slug: str) -> None:
    """End the rule, so that no more rounds open by themselves."""
    tournament = _tournament(slug)
    from markets.rounds.rules import stop_rounds

    stop_rounds(tournament)


@app.command("open")
def open_now(
    slug: str,
    addresses: Annotated[
        Path | None, Argument(metavar="[FILE]", help="Markets' addresses, one on each line, or - for standard input.")
    ] = None,
    closes_at: Annotated[str, Option(help="With addresses: the deadline.")] = "",
) -> None:
    """Open a hand-picked round: of the markets in a file, or else drawn by the rule. Exits 1 if it has not opened."""
    tournament = _tournament(slug)
    from markets.files.decoding.loading import decode_text
    from markets.files.decoding.sources import InputFile
    from markets.files.options import ReadOptions
    from markets.rounds.opening import open_round
    from markets.rounds.reports import annotate_sizes
    from markets.rounds.rules import request_round

    listed = decode_text(InputFile.at(addresses), ReadOptions())[0].split() if addresses else []
    requested = request_round(tournament, listed, closes_at)
    _say_if_entry_closed(tournament)
    open_round(requested.pk)
    round = annotate_sizes(tournament.rounds.all()).get(pk=requested.pk)
    _say(_described(round), *(f"Left out: {what}: {why}" for what, why in round.left_out.items()))
    raise typer.Exit(0 if round.opens_at else 1)


@app.command("list")
def list_rounds(slug: str) -> None:
    """List the rounds, with how each was chosen."""
    tournament = _tournament(slug)
    from markets.rounds.reports import annotate_sizes

    _say(*map(_described, annotate_sizes(tournament.rounds.all()).order_by("id")))


def _tournament(slug: str) -> "Tournament":
    start_django()
    from markets.models import Tournament

    tournament = Tournament.objects.filter(slug=slug).first()
    if tournament is None:
        raise Refused(None, f"There is no tournament '{slug}'.")
    return tournament


def _say_if_entry_closed(tournament: "Tournament") -> None:
    was_open = tournament.takes_any_account
    tournament.refresh_from_db()
    if was_open and not tournament.takes_any_account:
        _say("Entry is now by invitation. Enter your models, and then open it under Manage if you wish.")


def _described(round: "Round") -> str:
    heading = f"{round} ({HOW_CHOSEN[round.chosen].lower()})"
    if round.opens_at and round.closes_at:
        size = vars(round)["size"]
        return f"{heading}: {size:,} question{'' if size == 1 else 's'}, with the deadline {iso(round.closes_at)}."
    return f"{heading}: {round.status}. {round.error}"


def _say(*lines: str) -> None:
    from scoring.presenting.terminal import print_notes

    print_notes(lines, sys.stdout)
