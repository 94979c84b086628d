"""Applies a later version of a hub's data to the outcomes that are stored, by the tournament's rule.

The caller has locked the tournament and its questions.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from functools import cached_property

from django.utils import timezone

from markets.domain.errors import Conflict
from markets.domain.history import Resolved
from markets.domain.public_record import Act
from markets.domain.revisions import evidence_of, last_version_allowed, passes_for_data, rule_phrase, version_in
from markets.domain.terms import NON_OUTCOMES
from markets.files.dataset import Dataset, QuestionRow
from markets.models import Question, Resolution, Tournament
from markets.record.entries import put_on_record
from markets.storage.changes import record_change

AHEAD_OF_THE_DATA = "Given in an imported file, ahead of the hub's data."
# Why an outcome stays, although the data has another value for it.
FINISHED, CORRECTED = "the tournament has finished", "an organiser has decided them"
OLDER, BY_THE_RULE = "the data is older than what is stored", "the rule for revisions takes an earlier version"


@dataclass
class Reviser:
    """One import's revisions. `is_stating` says that this import gave the tournament its rule.

    `newest` is the newest version that it read for each question, by the key in the file. Until `store_versions`, a
    question's `newest_version` is what earlier imports read.
    """

    tournament: Tournament
    is_stating: bool = False
    newest: Mapping[str, date | None] = field(default_factory=dict)
    revised: int = 0
    waiting: int = 0
    kept: Counter[str] = field(default_factory=Counter)

    @cached_property
    def now(self) -> datetime:
        """When the first outcome was stored, which is after its question. The record groups revisions by it."""
        return timezone.now()

    def applies_to(self, row: QuestionRow) -> bool:
        return bool(self.tournament.revisions and row.version)

    def revise(self, question: Question, row: QuestionRow, history: Sequence[Resolved]) -> list[Resolution]:
        """Return the resolution that the row's version adds, if any. A revision never moves `known_at`."""
        assert row.version
        is_bound = history and (self.tournament.finished_at or not _is_stand_in(history, self.tournament.revisions))
        if is_bound and history[-1].outcome == row.outcome:
            return []
        if is_bound and history[-1].outcome in ("", "disputed"):
            self.waiting += 1
            return []
        if is_bound and (reason := self._why_it_stays(question, row, history[-1])):
            self.kept[reason] += 1
            return []
        self.revised += bool(history)
        known_at = history[-1].known_at if history else row.known_at
        resolved = Resolved(row.outcome, known_at, evidence_of(row.version), self.now)
        return [Resolution(question=question, **resolved._asdict())]

    def _why_it_stays(self, question: Question, row: QuestionRow, standing: Resolved) -> str:
        assert row.version
        version, stored_version = row.version, version_in(standing.evidence)
        is_older = (self.newest.get(row.terms.key) or version) < (question.newest_version or date.min)
        if self.tournament.finished_at:
            return FINISHED
        if standing.outcome in NON_OUTCOMES or not passes_for_data(standing.evidence, self.tournament.revisions):
            return CORRECTED
        if stored_version is None and version <= min(standing.created_at.date(), question.newest_version or date.max):
            # It was stored before the rule, perhaps from a later version than this one.
            return OLDER if is_older else ""
        if is_older or version < (stored_version or date.min):
            return OLDER
        limit = last_version_allowed(self.tournament.revisions, question.terms.scheduled_end)
        return BY_THE_RULE if version > limit else ""

    def notes(self) -> Iterator[str]:
        if self.is_stating:
            yield f"From now on, each outcome is {rule_phrase(self.tournament.revisions)}."
        if self.revised:
            yield f"{self.revised:,} of those outcomes revise a stored one. The public record lists them."
        if self.waiting:
            yield (
                f"{self.waiting:,} outcome(s) were taken back or disputed. The data does not overrule that, so they "
                "stay unscored until an organiser resolves them."
            )
        for reason, count in self.kept.items():
            yield f"{count:,} stored outcome(s) differ from the file's, and stay, since {reason}."


def _is_stand_in(history: Sequence[Resolved], rule: str) -> bool:
    """Return whether an outcome was given ahead of the data, which then takes its place.

    The public record has no entry for a first outcome. If it stood, an organiser could pick it unseen.
    """
    first, *later = history
    return not later and not passes_for_data(first.evidence, rule) and first.outcome not in NON_OUTCOMES


def start_revising(tournament: Tournament, dataset: Dataset) -> Reviser:
    """Fix the tournament's rule if this import states it."""
    versions = dataset.versions
    if versions is None or tournament.is_journal:
        return Reviser(tournament)
    is_stating = not tournament.revisions and (versions.is_chosen or not tournament.questions.exists())
    if is_stating:
        _state_rule(tournament, versions.rule)
    if tournament.revisions not in ("", versions.rule):
        raise Conflict("revisions", f"This tournament's rule is '{tournament.revisions}', and cannot change.")
    follows_versions = tournament.revisions and not tournament.finished_at
    return Reviser(tournament, is_stating, versions.newest if follows_versions else {})


def store_versions(reviser: Reviser, questions: Sequence[Question], rows: Sequence[QuestionRow]) -> None:
    """Note the newest version that has now been read for each question. Blanks count only after a value."""
    by_version = defaultdict(list)
    for question, row in zip(questions, rows, strict=True):
        newest = reviser.newest.get(row.terms.key)
        has_had_a_value = row.version or row.resolutions or question.newest_version
        if newest and has_had_a_value and newest > (question.newest_version or date.min):
            by_version[newest].append(question.pk)
    for newest, ids in by_version.items():
        Question.objects.filter(pk__in=ids).update(newest_version=newest)
    if by_version:
        # It can make outcomes final, and so change the claims.
        record_change(reviser.tournament.pk)


def _state_rule(tournament: Tournament, rule: str) -> None:
    if tournament.finished_at:
        raise Conflict("revisions", "This tournament has finished, so it takes no rule for revisions.")
    tournament.revisions = rule
    tournament.save(update_fields=["revisions"])
    if tournament.questions.exists():
        put_on_record(tournament.pk, Act.REVISIONS_STATED, f"It was stated that each outcome is {rule_phrase(rule)}")
