"""What a site is made from: its boards, and whatever else of the input a stranger may see."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from typing import Any, NamedTuple
from zoneinfo import ZoneInfo

from brierboard.library import Board
from brierboard.publishing.addresses import file_name
from markets.domain.history import is_in_time
from markets.domain.types import type_of
from markets.files.bundle import read_memberships, well_formed
from markets.files.dataset import Dataset, QuestionRow
from scoring.core.figures import Json
from scoring.core.rules import Rules
from scoring.pipeline.offline import OfflineBoard, primary_rules
from scoring.presenting import pages
from scoring.presenting.reports import add_calibration
from scoring.presenting.shapes import LeadTimes, NamedStandings, NamedTeams, PublishedStandings, topic_tables
from scoring.presenting.topics import table_prefixes
from scoring.presenting.wording import board_title

DEFAULT_TITLE = "Forecasting leaderboard"


class Text(NamedTuple):
    """What came with a forecast, under the names that a stored forecast gives the templates."""

    shown_rationale: str = ""
    latest_notes: Sequence[Any] = ()
    has_earlier_notes: bool = False
    has_hidden_text: bool = False
    hidden_reason: str = ""


@dataclass(frozen=True, eq=False)
class SiteBoard:
    """One board of a site. `asked_topics` and `asked_curve` are from `--by` and `--lead-times`."""

    contents: "Contents"
    scored: OfflineBoard
    slug: str
    title: str
    is_primary: bool = False
    after_the_fact: bool = False
    # As the board's own instance published it, if it is a bundle's.
    published: Json = field(default_factory=dict)
    asked_topics: Sequence[str] = ()
    asked_curve: LeadTimes | None = None

    @property
    def base(self) -> str:
        return f"/b/{self.slug}/"

    @cached_property
    def standings(self) -> PublishedStandings:
        settings, awaited = self.contents.settings, self.published.get("awaited_prices", 0)
        named: NamedStandings = add_calibration(self.scored.standings, None, "")
        return {
            **named,
            "imported": self.published.get("imported", self.contents.has_imported_forecasts),
            "provisional": self.scored.standings["provisional"] or awaited > 0,
            "tournament": settings.get("slug", ""),
            "slug": self.slug,
            "title": self.title,
            "is_primary": self.is_primary,
            "after_the_fact": self.after_the_fact,
            "organisers_compete": settings.get("organisers_compete", False),
            "models_compete": settings.get("models_compete", False),
            "version": None,
            "published_at": None,
            "awaited_prices": awaited,
            "stale": False,
            "why_stale": None,
        }

    @cached_property
    def teams(self) -> NamedTeams:
        settings = self.contents.settings
        memberships = read_memberships(settings, datetime.max.replace(tzinfo=UTC)) if settings else {}
        return self.scored.teams(memberships) or {"baseline": {"score": None}, "teams": []}

    @cached_property
    def curve(self) -> LeadTimes | None:
        return self.asked_curve or (self.scored.lead_times() if self.standings["entries"] else None)

    @cached_property
    def topics(self) -> list[str]:
        """The prefixes that get a table, with those that were asked for first."""
        tags = (tag for question in self._scored_questions for tag in question["tags"])
        prefixes = table_prefixes(tags, has_due_dates=any(each["due_at"] for each in self._scored_questions))
        return list(dict.fromkeys([*self.asked_topics, *prefixes])) if self.standings["entries"] else []

    @cached_property
    def notes(self) -> Json:
        questions, is_against_a_market = self.contents.noted_questions, self.scored.is_against_a_market
        notes = pages.board_notes(self.standings, questions, self._scored_questions, is_against_a_market)
        return notes | {"has_topics": bool(self.topics)}

    @cached_property
    def context(self) -> Json:
        """What every page about this board starts from."""
        return pages.board_context(self.standings) | {"board": self, "base": self.base, "tab": "board", "at_slice": ""}

    @cached_property
    def _scored_questions(self) -> list[Json]:
        left_out = {item["question"] for item in self.standings["questions"]["excluded"]}
        return [question for key, question in self.contents.noted_questions.items() if key not in left_out]


class Contents:
    """Everything that a site shows. `front` is the board that the command's options chose.

    `texts` are by row of the log.
    """

    def __init__(self, front: Board, introduction: str = "") -> None:
        self._front, self._introduction = front, introduction
        self.dataset: Dataset = front.dataset
        # Empty unless the input is a bundle.
        self.settings: Json = self.dataset.tournament or {}
        self.now = self.dataset.made_at or datetime.now(UTC)
        self.texts = {row: Text(text) for row, text in self.dataset.rationales.items()}
        self.questions = {row.terms.key: row for row in self.dataset.questions}
        # A question's number in addresses. Templates take 0 for none.
        self.ids = {key: number for number, key in enumerate(self.questions, 1)}
        self._sealed = set(self.settings.get("sealed", ()))

    def is_open(self, question: QuestionRow) -> bool:
        was_resolved = bool(question.outcome or question.resolutions)
        return not was_resolved and is_in_time(self.now, question.terms.closes_at, None)

    def is_sealed(self, question: QuestionRow) -> bool:
        """Tell whether a question's forecasts are held back. Files cannot say, so theirs are until it closes."""
        return question.terms.key in self._sealed if self.settings else self.is_open(question)

    @cached_property
    def tournament(self) -> Json:
        """What the templates read from a tournament."""
        first = self.dataset.questions[:1]
        finished_at = self.dataset.length.finished_at if self.dataset.length else None
        return self.settings | {
            "title": self._front.title or self.settings.get("title") or DEFAULT_TITLE,
            "description": self._introduction or self.settings.get("description", ""),
            "zone": ZoneInfo(self.settings["timezone"]) if self.settings else first[0].terms.zone if first else UTC,
            "public": self.settings.get("public", True),
            "finished_at": finished_at,
            "takes_any_account": True,
            "get_absolute_url": "/",
        }

    @cached_property
    def front(self) -> SiteBoard:
        scored, asked = self._front.scored, self._front.standings
        topics = [table["by"] for table in topic_tables(asked)]
        extras: Json = {"asked_topics": topics, "asked_curve": asked.get("lead_times")}
        if listed := self._find_listed(asked["rules"]):
            return self._listed_board(listed, scored, **extras)
        title = board_title(scored.rules)
        return SiteBoard(self, scored, file_name(title), title, after_the_fact=bool(self.settings), **extras)

    @cached_property
    def boards(self) -> list[SiteBoard]:
        """Every board. Where all questions are numeric, those for probabilities are empty, and are left out."""
        has_probabilities = any(not type_of(row.terms).takes_quantiles for row in self.dataset.questions)
        in_front = self._find_listed(self._front.standings["rules"])
        boards = [] if in_front else [self.front]
        for listed in self.settings.get("boards", ()):
            rules, reference = Rules.from_json(listed["rules"]), listed["rules"]["reference"]
            if listed is in_front:
                boards.append(self.front)
            elif has_probabilities or rules.numeric:
                scored = OfflineBoard(self.dataset, rules, reference, is_exploration=listed["after_the_fact"])
                boards.append(self._listed_board(listed, scored))
        return boards

    @cached_property
    def deciding(self) -> SiteBoard:
        """The board whose results count, which is not the front one if that was chosen after the fact."""
        listed = self.settings and self._find_listed(primary_rules(self.dataset))
        return next((each for each in self.boards if listed and each.slug == _safe_slug(listed)), self.front)

    @cached_property
    def noted_questions(self) -> dict[str, Json]:
        return {
            key: {"id": self.ids[key], **{name: getattr(row.terms, name) for name in pages.NOTED_TERMS}}
            for key, row in self.questions.items()
        }

    @cached_property
    def has_imported_forecasts(self) -> bool:
        listed = self.settings.get("boards")
        return not listed or any(self._published(board)["imported"] for board in listed)

    def _find_listed(self, rules: Json) -> Json | None:
        """Return the bundle's board with these rules. Among twins, the one that counts most comes first."""
        wanted = (Rules.from_json(rules), rules.get("reference"))
        listed = sorted(
            self.settings.get("boards", ()), key=lambda each: (each["after_the_fact"], not each["is_primary"])
        )
        return next(
            (each for each in listed if (Rules.from_json(each["rules"]), each["rules"]["reference"]) == wanted), None
        )

    def _listed_board(self, listed: Json, scored: OfflineBoard, **extras: Any) -> SiteBoard:
        marks = (listed["is_primary"], listed["after_the_fact"])
        return SiteBoard(self, scored, _safe_slug(listed), listed["title"], *marks, self._published(listed), **extras)

    def _published(self, listed: Json) -> Json:
        with well_formed("The bundle"):
            published = json.loads(self.dataset.bundle_files[f"boards/{listed['slug']}.json"])
            return {"imported": bool(published["imported"]), "awaited_prices": int(published.get("awaited_prices", 0))}


def _safe_slug(listed: Json) -> str:
    """Return a board's slug as a folder's name. Anyone can make a bundle, with any text for a slug."""
    slug = str(listed["slug"])
    return slug if re.fullmatch("[a-z0-9][a-z0-9_-]{0,99}", slug) else file_name(slug)
