"""An import, from the tournament and its boards to the last outcome: all or nothing."""

from dataclasses import dataclass, field, replace
from typing import Any

from django.db import transaction
from django.utils import timezone
from django.utils.crypto import salted_hmac

from accounts.models import User
from markets.domain.errors import Conflict, Forbidden, Refused
from markets.domain.log import Log
from markets.files.dataset import Dataset
from markets.models import Participant, Tournament
from markets.services.changes import lock_questions, lock_tournament
from markets.services.imported_comparison import Comparison
from markets.services.imported_names import Matches
from markets.services.imported_people import add_forecasters
from markets.services.imported_teams import carry_teams
from markets.services.imports import Progress, add_forecasts, add_outcomes, add_questions, with_stored_ids
from markets.services.journals import journal_of, open_journal
from markets.services.model_entrants import settle_whether_models_compete
from markets.services.teams import are_teams_frozen, date_disqualifications
from markets.services.tournaments import (
    create_tournament,
    finish_tournament,
    has_begun,
    update_tournament,
    why_not_finishable,
)
from markets.services.webhooks import announce_opened
from markets.services.witnessed import check_witnessed_forecasts_stand
from scoring.audit.format import SETTINGS, well_formed
from scoring.audit.lawfulness import models_compete, read_memberships
from scoring.core.rules import Rules
from scoring.models import Board
from scoring.pipeline.offline import find_forecaster, rules_for
from scoring.services.boards import create_board, set_primary_rules
from scoring.services.import_report import Written, check_no_name_is_in_doubt, report


@dataclass(frozen=True)
class ImportPlan:
    """Into the tournament `slug`, which is made if need be, or else into the journal of `journal_of`.

    With `previewed`, the `effect` of a preview, the import is refused unless it still has that effect.
    """

    slug: str = ""
    journal_of: User | None = None
    organiser: User | None = None
    public: bool = False
    timezone: str = "UTC"
    rules: dict[str, Any] = field(default_factory=dict)
    reference: str | None = None
    link_accounts: bool = False
    matches: Matches = field(default_factory=Matches)
    previewed: str = ""


def import_dataset(dataset: Dataset, plan: ImportPlan, progress: Progress = lambda _: None) -> list[str]:
    """Returns what to tell the user."""
    return import_compared(compare(dataset, plan), plan, progress)


def import_compared(comparison: Comparison, plan: ImportPlan, progress: Progress) -> list[str]:
    check_before_locking(comparison)
    with transaction.atomic():
        written = write(comparison, plan, progress)
        if plan.previewed and plan.previewed != effect_of(written):
            raise Conflict(None, "The tournament has changed since the preview. Check it again.", "changed")
    return report(written, "Imported")


def target_of(plan: ImportPlan) -> Tournament | None:
    """None if the import will make it."""
    if plan.journal_of:
        return journal_of(plan.journal_of)
    tournament = Tournament.objects.filter(slug=plan.slug).first()
    if tournament is None:
        if plan.organiser and not plan.organiser.may_create_tournaments:
            raise Forbidden("slug", "Give the address of a tournament that you organise.")
    elif tournament.is_journal or (plan.organiser and not tournament.is_organised_by(plan.organiser)):
        raise Refused("slug", f"The address '{plan.slug}' is taken.")
    return tournament


def compare(dataset: Dataset, plan: ImportPlan) -> Comparison:
    if plan.journal_of and (
        len(dataset.forecasters) > 1 or plan.rules.keys() - {"level"} or plan.reference or plan.public
    ):
        raise Refused(None, "A journal takes one person's forecasts, stays private and has its own rules.")
    return Comparison(target_of(plan), dataset, plan.matches, plan.organiser, plan.link_accounts)


def check_before_locking(comparison: Comparison) -> None:
    """The slow part of an import that only reads, during which others can still write."""
    check_no_name_is_in_doubt(comparison)
    comparison.check_no_score_is_rewritten()


def write(comparison: Comparison, plan: ImportPlan, progress: Progress, is_rehearsal: bool = False) -> Written:
    """The caller holds the transaction. A rehearsal leaves out the forecasts, which are what takes time."""
    comparison = _locked(comparison, plan)
    check_witnessed_forecasts_stand(comparison)
    dataset, kept_apart = comparison.dataset, list[str]()
    progress("Storing questions and people")
    if plan.journal_of:
        tournament = open_journal(plan.journal_of)
        people = list(tournament.participants.all())
    else:
        tournament = _tournament_for(comparison, plan)
        people, kept_apart = add_forecasters(tournament, dataset.forecasters, comparison.directory)
        _set_boards(tournament, comparison.tournament is None, dataset, plan, people)
    is_copy = not plan.journal_of and _is_copy_of(dataset, tournament)
    if is_copy:
        _copy_counts(dataset, tournament)
    if dataset.tournament and not plan.journal_of:
        # Before the forecasts, which freeze them.
        _copy_teams(dataset.tournament, tournament, people, is_copy)
    questions = add_questions(tournament, comparison, plan.organiser)
    log = with_stored_ids(comparison.appended.log, questions, people)
    if tournament.finished_at and len(log) and not is_copy:
        raise Conflict(None, "This tournament has finished, so it takes no new forecast.", "finished")
    if not is_rehearsal:
        add_forecasts(questions, log, dataset.rationales, progress)
    progress("Storing outcomes")
    outcomes = add_outcomes(tournament, questions, dataset, plan.organiser)
    announce_opened(tournament.pk, [each for each, old in zip(questions, comparison.questions, strict=True) if not old])
    if is_copy and dataset.length and dataset.length.finished_at:
        _copy_finish(tournament)
    return Written(comparison, tournament, people, log, outcomes, kept_apart, plan.link_accounts)


def effect_of(written: Written) -> str:
    """Equal for two imports of one file that do the same. It is keyed, so it tells nothing about sealed forecasts."""
    comparison, board = written.comparison, written.tournament.boards.get(is_primary=True)
    summary = (
        comparison.tournament and comparison.tournament.pk,
        written.tournament.public,
        board.rules,
        comparison.question_ids.tolist(),
        [(person.name, person.user_id) for person in written.people],
        written.outcomes,
    )
    digest = salted_hmac("import", repr(summary), algorithm="sha256")
    digest.update(_as_bytes(comparison.appended.log))
    return digest.hexdigest()


def _as_bytes(log: Log) -> bytes:
    return b"".join(column.tobytes() for column in (log.id, log.question, log.forecaster, log.time, log.length))


def _locked(comparison: Comparison, plan: ImportPlan) -> Comparison:
    """Two imports at once take turns, so the second must see what the first added."""
    compared, tournament = comparison.tournament, target_of(plan)
    if tournament:
        lock_questions(tournament.questions.all())
        tournament = lock_tournament(tournament.pk)
    if tournament == compared and (tournament and tournament.revision) == (compared and compared.revision):
        return comparison
    comparison = compare(comparison.dataset, plan)
    check_before_locking(comparison)
    return comparison


def _tournament_for(comparison: Comparison, plan: ImportPlan) -> Tournament:
    if comparison.tournament is None:
        settings: dict[str, Any] = {"title": plan.slug.replace("-", " ").capitalize(), "timezone": plan.timezone}
        if bundled := comparison.dataset.tournament:
            settings = {name: bundled[name] for name in SETTINGS} | {"models_compete": models_compete(bundled)}
        return create_tournament(plan.organiser, slug=plan.slug, public=plan.public, **settings)
    tournament = lock_tournament(comparison.tournament.pk)
    _settle_models(tournament, comparison.dataset)
    return update_tournament(tournament, public=True) if plan.public and not tournament.public else tournament


def _settle_models(tournament: Tournament, dataset: Dataset) -> None:
    """A bundle's models are ranked here only if they were there, and if nobody here could have told them anything."""
    if not dataset.tournament:
        return
    if models_compete(dataset.tournament):
        settle_whether_models_compete(tournament)
    elif tournament.models_compete and any(person.kind == Participant.Kind.MODEL for person in dataset.forecasters):
        raise Conflict(
            None,
            "The bundle's models were entered too late to be ranked, and here they would be. "
            "Import the bundle as a new tournament.",
        )


def _is_copy_of(dataset: Dataset, tournament: Tournament) -> bool:
    """A bundle says nothing about the length of a tournament that has questions from elsewhere."""
    return bool(dataset.origin) and not tournament.questions.exclude(copied_from=dataset.origin).exists()


def _copy_counts(dataset: Dataset, tournament: Tournament) -> None:
    if dataset.length and not has_begun(tournament):
        counts = dataset.length._replace(finished_at=tournament.finished_at)
        Tournament.objects.filter(pk=tournament.pk).update(**counts._asdict())


def _copy_teams(bundled: dict[str, Any], tournament: Tournament, people: list[Participant], is_copy: bool) -> None:
    """An earlier bundle adds nothing, and one from before the freeze may show teams that were changed in time."""
    is_outdated = is_copy and are_teams_frozen(tournament) and not bundled.get("settings_frozen")
    if "teams" in bundled and not is_outdated:
        carry_teams(tournament, people, read_memberships(bundled, timezone.now()), is_copy)
    date_disqualifications(tournament.pk)


def _copy_finish(tournament: Tournament) -> None:
    """Dated now, like any finish. An outcome that the original has since taken back leaves the copy running."""
    if not why_not_finishable(tournament):
        finish_tournament(tournament)


def _set_boards(
    tournament: Tournament, is_new: bool, dataset: Dataset, plan: ImportPlan, people: list[Participant]
) -> None:
    def named(name: str | None) -> Participant | None:
        place = find_forecaster(dataset, name)
        return None if place is None else people[place]

    if dataset.tournament:
        if plan.rules or plan.reference:
            raise Refused(None, "An audit bundle brings its own boards, so it takes no rules.")
        if is_new:
            tournament.boards.all().delete()
        with well_formed("The bundle"):
            for board in dataset.tournament["boards"]:
                if not tournament.boards.filter(slug=board["slug"]).exists() and not _comes_by_itself(
                    tournament, board
                ):
                    fields = {name: board[name] for name in ("slug", "title", "is_primary")}
                    fields |= Rules.from_json(board["rules"]).to_json()
                    made = create_board(tournament, reference=named(board["rules"]["reference"]), **fields)
                    Board.objects.filter(pk=made.pk, after_the_fact=False).update(
                        after_the_fact=board["after_the_fact"]
                    )
    elif is_new:
        set_primary_rules(tournament, rules_for(dataset, plan.rules), named(plan.reference))
    elif plan.rules or plan.reference:
        primary = tournament.boards.get(is_primary=True)
        wanted = replace(primary.rules, **plan.rules), named(plan.reference) or primary.reference
        if wanted != (primary.rules, primary.reference):
            set_primary_rules(tournament, *wanted)


def _comes_by_itself(tournament: Tournament, board: dict[str, Any]) -> bool:
    """The first numeric question brings this board here as it did there. Added by hand, it would be labelled."""
    is_fixed_numeric = Rules.from_json(board["rules"]).numeric and not board["after_the_fact"]
    has_one = any(each.rules.numeric for each in tournament.boards.all())
    return tournament.boards_frozen_at is not None and is_fixed_numeric and not has_one
