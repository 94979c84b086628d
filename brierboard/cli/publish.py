"""The command that writes a static site."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from brierboard.cli import audit, files
from brierboard.loading import frozen_imports
from markets.domain.errors import Refused

if TYPE_CHECKING:
    from brierboard.publishing.contents import Contents

ONLY_FOR_PRINTING = ("context", "output", "calibration", "report", "compare", "html")
LONGEST_TITLE, LONGEST_INTRODUCTION = 200, 5000
PRIVATE = (
    "This tournament is private. The site shows its names, questions, unsealed forecasts and reasoning "
    "to anyone who can open the folder."
)


@files.with_options(each for each in files.options_of_score() if each.name not in ONLY_FOR_PRINTING)
def publish(
    out: Annotated[Path, Option(metavar="FOLDER", help="Where to write the site. It starts at index.html.")],
    tournament: Annotated[str | None, Option(metavar="SLUG", help="Publish a stored tournament, not files.")] = None,
    introduction: Annotated[str, Option(metavar="TEXT", help="A paragraph under the title.")] = "",
    program: Annotated[
        str, Option(metavar="SOURCE", help="What readers give `pip install` to get Brierboard, such as git+URL.")
    ] = "",
    **keywords: Any,
) -> None:
    """Write a board as a static site, from files, an audit bundle or a tournament."""
    inputs = [*(keywords["forecasts"] or ()), *(keywords["questions"] or ())]
    if bool(inputs) == bool(tournament):
        raise Refused(None, "Give either files of forecasts or --tournament SLUG.")
    if out.resolve() in (each.resolve() for each in inputs):
        raise Refused(None, f"--out: {out} is what is being read. Give the site a folder of its own.")
    if len(keywords["title"] or "") > LONGEST_TITLE or len(introduction) > LONGEST_INTRODUCTION:
        raise Refused(
            None, f"A title has at most {LONGEST_TITLE} characters, and an introduction {LONGEST_INTRODUCTION:,}."
        )
    contents = (
        _read_tournament(tournament, introduction, keywords) if tournament else _read_files(introduction, keywords)
    )
    with frozen_imports():
        from rich.console import Console
        from rich.progress import track

        from brierboard.publishing.folder import FRONT_PAGE, write_site
        from brierboard.publishing.site import Site
        from scoring.presenting.formats import counted
        from scoring.presenting.terminal import print_notes

    on_a_terminal = {"console": Console(stderr=True), "transient": True, "disable": not sys.stderr.isatty()}
    steps = track(Site(contents, program).steps(), "Writing pages", **on_a_terminal)  # type: ignore[arg-type]
    written = write_site((file for step in steps for file in step()), out)
    notes = [] if tournament else list(contents.dataset.notes)
    if sealed := sum(map(contents.is_sealed, contents.dataset.questions)):
        notes.append(f"The forecasts on {counted(sealed, 'open question')} are held back.")
    notes += [f"{out / path} is no longer part of the site, but stays, since it was edited." for path in written.edited]
    pages = counted(sum(path.endswith(".html") for path in written.files), "page")
    removed = f" Removed {counted(written.removed, 'file')} that it no longer has." if written.removed else ""
    print_notes([*notes, f"Wrote a site of {pages}.{removed} Open {out / FRONT_PAGE}"], sys.stdout)
    if not contents.tournament["public"]:
        print_notes([PRIVATE], sys.stderr)


def _read_files(introduction: str, keywords: dict[str, Any]) -> "Contents":
    with frozen_imports():
        from brierboard import library
        from brierboard.publishing.contents import Contents
        from markets.domain.terms import has_tags

    board, tags = library.score(**keywords), keywords["tag"] or ()
    # A scheduled job would put an empty board in place of a good one.
    if tags and not any(has_tags(row.terms.tags, tags) for row in board.dataset.questions):
        raise Refused(None, f"--tag: no question has {' and '.join(tags)}, so the board would be empty.")
    return Contents(board, introduction)


def _read_tournament(slug: str, introduction: str, keywords: dict[str, Any]) -> "Contents":
    """Read a tournament through its bundle, so that one rule decides what both may hold."""
    with TemporaryDirectory() as folder:
        bundle = Path(folder, "audit.zip")
        audit.export(slug, bundle)
        contents = _read_files(introduction, keywords | {"forecasts": [bundle]})
    if contents.settings["is_journal"]:
        raise Refused(None, "A journal is its owner's alone. They can download its bundle, and publish that.")
    from brierboard.publishing.stored_texts import read_texts

    contents.texts = read_texts(contents.dataset)
    return contents
