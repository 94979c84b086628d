"""The command that enters the models that an organiser runs."""

import csv
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from brierboard.cli.bootstrap import start_django
from markets.domain.errors import Refused


def models(
    slug: str,
    names: Annotated[list[str] | None, Argument(metavar="[NAME]...")] = None,
    file: Annotated[
        Path | None, Option("--file", metavar="FILE", help="A table with a name column, and one for each attribute.")
    ] = None,
    new_tokens: Annotated[
        bool, Option("--new-tokens", help="Replace the tokens of those named that are entered already.")
    ] = False,
) -> None:
    """Enter models in a tournament, and print their tokens as CSV. With no names, list its models."""
    start_django()
    from markets.files.attributes import read_listing
    from markets.files.cells.formulas import neutralise
    from markets.files.decoding.sources import InputFile
    from markets.models import Tournament
    from markets.people.model_entrants import RANKED, UNRANKED, enter_or_correct_models
    from scoring.presenting.terminal import print_notes

    tournament = Tournament.objects.filter(slug=slug, is_journal=False).first()
    if tournament is None:
        raise Refused(None, f"There is no tournament '{slug}'.")
    entries: list[dict] = [{"name": name} for name in names or ()]
    if file:
        entries += [{"name": each.name, "attributes": each.attributes} for each in read_listing(InputFile.at(file))]
    if new_tokens and not entries:
        raise Refused(None, "Name the models that are to get new tokens.")
    rows = enter_or_correct_models(tournament, entries, new_tokens) if entries or file else []
    rows = rows or [(model, "") for model in tournament.model_entrants]

    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(["name", "token"])
    writer.writerows([neutralise(model.name), token] for model, token in rows)
    notes = [RANKED if tournament.models_compete else UNRANKED] if rows else []
    if any(token for _, token in rows):
        notes.append("Keep these tokens: they are not shown again.")
    if kept := sum(not token for _, token in rows):
        notes.append(f"{kept:,} model(s) were entered before, and keep their tokens. --new-tokens replaces them.")
    print_notes(notes, sys.stderr)
