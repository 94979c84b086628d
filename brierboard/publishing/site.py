"""A whole site, as a list of steps that each make some of its files."""

import io
import shlex
import zipfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from importlib.resources import files

from brierboard.publishing.addresses import Addresses
from brierboard.publishing.board_pages import board_files, card_pages
from brierboard.publishing.contents import Contents
from brierboard.publishing.question_pages import QuestionPages
from brierboard.publishing.rendering import File, Renderer
from markets.domain.public_record import Change, group_for_reading, since_finish
from markets.domain.revisions import rule_phrase
from markets.domain.types import type_of
from markets.files.bundle import Bundle
from scoring.audit.changes_file import read_changes
from scoring.core.figures import Json
from scoring.presenting import pages
from scoring.presenting.checks import six_checks

STYLESHEETS = ("site.css", "boards.css", "charts.css", "forms.css", "teams.css")
ASSETS = (*STYLESHEETS, "icon.svg", "local-time.js")
CHANGES_PER_PAGE = 50

Step = Callable[[], Iterable[File]]


def read_asset(name: str) -> bytes:
    return (files("brierboard") / "static" / "brierboard" / name).read_bytes()


class Site:
    """The site of these contents. `program` is where its readers can install Brierboard from, if that is known."""

    def __init__(self, contents: Contents, program: str = "") -> None:
        self._contents, self._program, dataset = contents, program, contents.dataset
        self._bundle = Bundle("The bundle", dataset.bundle_files) if dataset.bundle_files else None
        self._changes = read_changes(self._bundle) if self._bundle else []
        self._names = {person["id"]: person["name"] for person in contents.settings.get("forecasters", ())}
        self._titles = {key: row.terms.title for key, row in contents.questions.items()}
        deciding = contents.deciding.standings
        # Files cannot say that they have finished, but with every question settled they have results.
        is_settled = deciding["finished"] and not deciding["provisional"] and bool(deciding["entries"])
        self._shared = {
            "tournament": contents.tournament,
            "has_bundle": self._bundle is not None,
            "has_changes": bool(self._bundle and self._bundle.has_public_record),
            "has_results": bool(contents.tournament["finished_at"] or (is_settled and not self._bundle)),
        }
        self._renderer = Renderer(self._addresses(), self._shared)

    def steps(self) -> list[Step]:
        site, boards = self._renderer, self._contents.boards
        questions = QuestionPages(site, self._contents)
        return [
            self._tournament_files,
            questions.list_pages,
            *(partial(board_files, site, board) for board in boards),
            *(partial(card_pages, site, board, entry) for board in boards for entry in board.standings["entries"]),
            *(partial(questions.pages_of, question) for question in questions.questions),
        ]

    def _addresses(self) -> Addresses:
        contents = self._contents
        entrants = {position: person.name for position, person in enumerate(contents.dataset.forecasters)}
        questions = {number: key for key, number in contents.ids.items()}
        defaults = {("/rules/", "board", contents.front.slug)}
        for board in contents.boards:
            defaults |= {
                (board.base + path, "by", each) for path in ("topics/", "topics.csv") for each in board.topics[:1]
            }
        return Addresses(contents.front.base, {"f": entrants, "q": questions}, defaults)

    def _tournament_files(self) -> Iterator[File]:
        yield from (File(f"static/{name}", read_asset(name)) for name in ASSETS)
        yield from self._rules_pages()
        if self._bundle:
            yield File("audit.zip", _zip(self._bundle))
        if self._shared["has_changes"]:
            yield from self._changes_pages()
        if self._shared["has_results"]:
            yield self._results_page()

    def _rules_pages(self) -> Iterator[File]:
        contents, versions, facts = self._contents, self._contents.dataset.versions, self._count_caveats()
        shared: Json = {"tab": "rules", "boards": contents.boards, "revisions": versions and rule_phrase(versions.rule)}
        if self._bundle:
            shared |= {"public_key": self._bundle.public_key, "bundle": self._bundle, "bundle_name": "audit"}
            shared["program"] = self._program and shlex.quote(self._program)
        for board in contents.boards:
            checks = six_checks(board.standings, board.scored.is_against_a_market, facts)
            context = board.context | shared | {"checks": checks}
            yield self._renderer.page("scoring/rules.html", f"/rules/?board={board.slug}", context)

    def _count_caveats(self) -> dict[str, int]:
        rows = self._contents.dataset.questions
        terms = [row.terms for row in rows]
        return {
            "no_criteria": sum(not each.criteria for each in terms),
            "no_source": sum(not (each.source_name or each.source_url) for each in terms),
            "no_deadline": sum(each.closes_at is None for each in terms),
            "coin_flip": sum(
                not (each.baseline or each.lacks_baseline or type_of(each).takes_quantiles) for each in terms
            ),
            "weighted": sum(each.weight not in (0, 1) for each in terms),
            "practice": sum(each.weight == 0 for each in terms),
            "amended": sum(bool(row.amendments) for row in rows),
            "corrected": sum(len(row.resolutions) > 1 for row in rows),
        }

    def _changes_pages(self) -> Iterator[File]:
        everything = group_for_reading(self._changes)
        # A rule for revisions links to the outcomes, even if none has changed.
        linked = {"outcomes"} if self._contents.dataset.versions else set()
        subjects = sorted({change.subject for change in everything} | linked)
        for about in ("", *subjects):
            chosen = [change for change in everything if about in ("", change.subject)]
            context = {"tab": "changes", "subjects": subjects, "about": about}
            yield from self._renderer.pages(
                "markets/record/changes.html",
                f"/changes/?about={about}",
                chosen,
                CHANGES_PER_PAGE,
                lambda page, context=context: context | {"changes": self._describe(page)},  # type: ignore[misc]
            )

    def _results_page(self) -> File:
        board, changes = self._contents.deciding, since_finish(self._changes)[::-1]
        context = board.context | pages.results_context(board.standings, board.teams)
        context |= {
            "changes": self._describe(changes[: pages.MOST_CHANGES_LISTED]),
            "earlier_changes": len(changes[pages.MOST_CHANGES_LISTED :]),
            "baseline_note": board.notes["baseline_note"],
        }
        return self._renderer.page("scoring/results.html", "/results/", context)

    def _describe(self, changes: Iterable[Change]) -> list[Json]:
        return [change.describe(self._names, self._titles, self._contents.ids) for change in changes]


def _zip(bundle: Bundle) -> bytes:
    """Pack a bundle's files, whether it came as a zip or a folder. Its signature is of the files, and so holds."""
    zipped = io.BytesIO()
    with zipfile.ZipFile(zipped, "w") as archive:
        for name, content in sorted(bundle.members.items()):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, compresslevel=3)
    return zipped.getvalue()
