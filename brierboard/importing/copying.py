"""Makes a tournament follow the bundles of its original: its settings, boards, teams and finish.

Anyone can sign a bundle, so each step uses the service, and meets the rules, that an organiser
would. The caller has locked the tournament and its questions.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from django.utils import timezone

from brierboard.importing.people import follow_mended_names
from markets.domain.public_record import Act
from markets.domain.teams import Membership
from markets.files.bundle import read_memberships, well_formed
from markets.files.dataset import Dataset
from markets.models import Forecast, Participant, TeamMember, Tournament
from markets.people.teams import (
    has_unsealed_a_question,
    set_teams,
    take_out_of_team,
    update_disqualification_dates,
)
from markets.questions.asking import delete_question, is_deletable
from markets.record.entries import FROM_THE_ORIGINAL, put_on_record
from markets.storage.changes import has_begun, record_change
from markets.tournaments.running import finish_tournament, update_tournament, why_not_finishable
from scoring.core.rules import Rules, is_automatic_numeric_board
from scoring.models import Board
from scoring.services.boards import create_board

FOLLOWED_SETTINGS = ("organisers_compete", "open_crowd")

DATES = ("joined_at", "is_late", "left_at", "disqualified_at")


@dataclass(frozen=True)
class BundleCopy:
    """The import of one bundle into one tournament.

    The tournament `is_copy` if it has no questions from elsewhere. The bundle `is_latest` unless
    the copy has had a later one. Only the latest bundle of a copy's original may change or remove
    anything.
    """

    tournament: Tournament
    dataset: Dataset
    is_new: bool
    is_copy: bool
    is_latest: bool

    @classmethod
    def start(cls, dataset: Dataset, tournament: Tournament, is_new: bool) -> "BundleCopy":
        assert dataset.made_at
        is_copy = not tournament.questions.exclude(copied_from=dataset.origin).exists()
        is_latest = is_copy and dataset.made_at >= (tournament.copied_as_of or dataset.made_at)
        return cls(tournament, dataset, is_new, is_copy, is_latest)

    @property
    def bundled(self) -> dict[str, Any]:
        assert self.dataset.tournament
        return self.dataset.tournament

    def before_questions(
        self, people: list[Participant], find_person: Callable[[str | None], Participant | None]
    ) -> None:
        """Copy the settings, boards and teams, which the first forecast would freeze."""
        if self.is_latest:
            self._follow_settings()
            self._drop_withdrawn_questions()
            follow_mended_names(people, self.dataset.forecasters)
        if self.is_latest or not self.is_copy:
            with well_formed("The bundle"):
                self._follow_boards(find_person)
            memberships = read_memberships(self.bundled, timezone.now())
            if "teams" in self.bundled:
                _copy_teams(self.tournament, people, memberships, self.is_copy)
        update_disqualification_dates(self.tournament.pk)

    def after_outcomes(self) -> None:
        """Finish the copy, dated now, if its original has finished.

        An outcome that the original has since taken back leaves it running.
        """
        has_finished = self.dataset.length and self.dataset.length.finished_at
        if self.is_copy and has_finished and not why_not_finishable(self.tournament):
            finish_tournament(self.tournament)

    def _follow_settings(self) -> None:
        tournament, length = self.tournament, self.dataset.length
        assert length
        copied: dict[str, Any] = {"copied_as_of": self.dataset.made_at}
        if not has_begun(tournament):
            if tournament.copied_as_of:
                update_tournament(tournament, **{name: self.bundled[name] for name in FOLLOWED_SETTINGS})
            copied["planned_questions"] = length.planned_questions
        if not tournament.boards_frozen_at:
            copied["questions_at_start"] = length.questions_at_start
        Tournament.objects.filter(pk=tournament.pk).update(**copied)

    def _drop_withdrawn_questions(self) -> None:
        """Delete the questions that nobody has forecast and that the bundle no longer has.

        They were deleted in the original. Left here, they would never be settled.
        """
        asked = {row.terms.key for row in self.dataset.questions}
        for question in self.tournament.questions.filter(frozen_at=None, first_resolved_at=None):
            if question.key not in asked and is_deletable(question):
                delete_question(question)

    def _follow_boards(self, find_person: Callable[[str | None], Participant | None]) -> None:
        """Make the boards match the bundle's, keeping any that the copy's organisers added."""
        tournament, wanted = self.tournament, {board["slug"]: board for board in self.bundled["boards"]}
        brought = (
            tournament.boards.all() if self.is_new else tournament.boards.filter(slug__in=tournament.copied_boards)
        )
        # Until the boards freeze, any can be replaced. After that, only those chosen after the fact.
        for board in brought if self.is_latest else ():
            is_as_bundled = board.slug in wanted and _is_same_board(wanted[board.slug], board, find_person)
            if not is_as_bundled and (board.after_the_fact or not tournament.boards_frozen_at):
                board.delete()
        present = set(tournament.boards.values_list("slug", flat=True))
        for board in wanted.values():
            if board["slug"] not in present:
                self._add_board(board, find_person(board["rules"]["reference"]))
        slugs = sorted({*wanted, *tournament.copied_boards} & set(tournament.boards.values_list("slug", flat=True)))
        Tournament.objects.filter(pk=tournament.pk).update(copied_boards=slugs if self.is_copy else [])

    def _add_board(self, bundled: dict[str, Any], reference: Participant | None) -> None:
        rules, fields = Rules.from_json(bundled["rules"]), {name: bundled[name] for name in ("slug", "title")}
        is_frozen = self.tournament.boards_frozen_at is not None
        is_late = bundled["after_the_fact"]
        if is_frozen and not is_late:
            horizon = self.tournament.boards.get(is_primary=True).horizon
            fixed = [board.rules for board in self.tournament.boards.filter(after_the_fact=False)]
            is_late = not is_automatic_numeric_board(rules, reference is not None, horizon, fixed)
        is_primary = bundled["is_primary"] and not is_frozen
        made = create_board(self.tournament, reference=reference, is_primary=is_primary, **fields, **rules.to_json())
        Board.objects.filter(pk=made.pk).update(after_the_fact=is_late)


def _is_same_board(
    bundled: dict[str, Any], board: Board, find_person: Callable[[str | None], Participant | None]
) -> bool:
    flags = all(bundled[name] == getattr(board, name) for name in ("is_primary", "after_the_fact"))
    rules = bundled["rules"]
    return flags and (Rules.from_json(rules), find_person(rules["reference"])) == (board.rules, board.reference)


def _copy_teams(
    tournament: Tournament, people: list[Participant], brought: Mapping[int, Membership], is_copy: bool
) -> None:
    """Make the teams match a bundle's. `brought` is keyed by position in `people`.

    The bundle's dates are kept until somebody forecasts here. After that, what it adds is dated
    now, or else a bundle that anyone can sign could pick the questions on which a member counts.
    """
    wanted = {people[position]: membership for position, membership in brought.items()}
    members, is_frozen = TeamMember.objects.of(tournament.pk), has_begun(tournament)
    before = members.all().memberships()
    choices = [(person, membership.team) for person, membership in wanted.items()]
    imported = members.filter(participant__user=None).exclude(participant__imported_as="")
    gone = [member.participant for member in imported if is_copy and member.participant not in wanted]
    if not is_frozen:
        choices += [(person, "") for person in gone]
    elif not _has_witnessed_forecast(tournament):
        # In the original, they had used someone else's invitation.
        moved = [member.participant for member in imported if _is_elsewhere(member, wanted.get(member.participant))]
        for person in [*gone, *(person for person in moved if not person.forecasts.exists())]:
            take_out_of_team(person.pk, FROM_THE_ORIGINAL, may_have_counted=person.forecasts.exists())
    stayed = set(members.values_list("pk", flat=True))
    set_teams(tournament.pk, choices)

    rows = {member.pk: member for member in members.all()}
    is_live = bool(wanted) and _has_witnessed_forecast(tournament)
    takes_founders = not has_unsealed_a_question(tournament)
    for person, membership in wanted.items():
        row = rows[person.pk]
        is_lawful_newcomer = person.pk not in stayed and (membership.is_late or takes_founders)
        if not is_frozen or (is_lawful_newcomer and not is_live):
            row.joined_at, row.is_late = membership.joined_at, membership.is_late
        _copy_leaving(row, membership, is_live)
    TeamMember.objects.bulk_update([rows[person.pk] for person in wanted], DATES, batch_size=100)
    update_disqualification_dates(tournament.pk)
    after = members.all().memberships()
    redated = [pk for pk in before.keys() & after.keys() if before[pk].counts_until != after[pk].counts_until]
    if is_frozen and redated:
        what = "had the end of their time in a team changed"
        put_on_record(tournament.pk, Act.STANDING_COPIED, what, redated, FROM_THE_ORIGINAL)
    if after != before:
        record_change(tournament.pk)


def _is_elsewhere(member: TeamMember, brought: Membership | None) -> bool:
    """Return whether the bundle has a member in another team, or in theirs from a later date."""
    return brought is not None and (brought.team != member.team or brought.is_late > member.is_late)


def _copy_leaving(row: TeamMember, membership: Membership, is_live: bool) -> None:
    """Copy the dates on which a member left their team or was disqualified.

    A bundle cannot change an account's membership, nor overrule an organiser here.
    """
    if row.participant.is_person_or_bot:
        return

    def dated(claimed: datetime | None, stored: datetime | None) -> datetime | None:
        return (stored or timezone.now()) if claimed and is_live else claimed

    row.left_at = dated(membership.removed_at, row.left_at)
    if row.participant.moderated_at is None:
        row.disqualified_at = dated(membership.disqualified_at, row.disqualified_at)


def _has_witnessed_forecast(tournament: Tournament) -> bool:
    witnessed = Forecast.objects.filter(question__tournament=tournament, is_imported=False)
    return witnessed.exclude(participant__kind=Participant.Kind.MARKET).exists()
