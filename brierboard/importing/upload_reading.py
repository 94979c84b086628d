"""An upload's files and settings, as a dataset and a plan: the same for its preview and for its import.

A setting named like a field of `ReadOptions`, or like a rule, is passed on as that.
"""

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

from brierboard.importing.names import read_matches
from brierboard.importing.running import ImportPlan, target_tournament
from brierboard.importing.storing import known_questions
from markets.domain.moments import zone_named
from markets.files.bundle.inputs import ALL_LAYOUTS, read_input
from markets.files.dataset import Dataset, QuestionRow
from markets.files.decoding.sources import Source
from markets.files.layouts.given import Given
from markets.files.options import ReadOptions
from markets.files.reader import gather_input
from markets.models import Tournament, Upload
from scoring.core.rules import Rules
from scoring.models import RULE_NAMES

Settings = dict[str, Any]


@dataclass(frozen=True)
class UploadReading:
    """An upload's files and settings as a dataset and a plan, for both its preview and its import.

    A setting named like a field of `ReadOptions`, or like a rule, is passed on as that. The
    settings `question_matches` and `person_matches` hold what was chosen in the page's menus.
    """

    upload: Upload
    settings: Settings
    on_progress: Callable[[int, int], None] = lambda done, total: None

    @cached_property
    def tournament(self) -> Tournament | None:
        return target_tournament(ImportPlan(self.settings["slug"], organiser=self.upload.user))

    @cached_property
    def plan(self) -> ImportPlan:
        chosen = self.settings
        typed = read_matches(self.tournament, chosen.get("same_question", ()), chosen.get("same_person", ()))
        return ImportPlan(
            slug=chosen["slug"],
            organiser=self.upload.user,
            public=chosen.get("public", False),
            timezone=chosen.get("timezone") or (self.tournament.timezone if self.tournament else "UTC"),
            rules={name: chosen[name] for name in RULE_NAMES if name in chosen},
            reference=chosen.get("reference"),
            link_accounts=chosen.get("link_accounts", False),
            matches=replace(
                typed,
                questions=chosen.get("question_matches", {}) | dict(typed.questions),
                people=chosen.get("person_matches", {}) | dict(typed.people),
                rest_are_new=chosen.get("rest_are_new", False),
            ),
        )

    def given(self) -> Given:
        return gather_input(*self._sources, self._options, self._known, ALL_LAYOUTS)

    def dataset(self) -> Dataset:
        return read_input(*self._sources, self._options, self._known)

    @property
    def _sources(self) -> tuple[list[Source], list[Source]]:
        """The files of forecasts and of questions, loaded afresh.

        A file caches what it has unpacked, which would then not count against the next allowance.
        """
        forecasts: list[Source] = []
        questions: list[Source] = []
        for file in self.upload.files.all():
            (questions if file.holds_questions else forecasts).append(Source(file.name, bytes(file.content)))
        return forecasts, questions

    @cached_property
    def _options(self) -> ReadOptions:
        chosen = {each.name: self.settings[each.name] for each in fields(ReadOptions) if each.name in self.settings}
        options: Settings = {name: tuple(value) if isinstance(value, list) else value for name, value in chosen.items()}
        options |= {"zone": zone_named(self.plan.timezone), "level": Rules(**self.plan.rules).level}
        return ReadOptions(**options, is_import=True, on_progress=self.on_progress)

    @cached_property
    def _known(self) -> dict[str, QuestionRow]:
        return known_questions(self.tournament, self.plan.matches)
