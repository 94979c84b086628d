"""Runs an import, all or nothing, and reports what it did."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.crypto import salted_hmac

from accounts.models import User
from brierboard.importing.comparison import Comparison, Names, check_witnessed_forecasts_stand
from brierboard.importing.copying import BundleCopy
from brierboard.importing.names import Matches
from brierboard.importing.people import WHO_MAY_LINK, add_forecasters
from brierboard.importing.places import name_places
from brierboard.importing.revising import Reviser, start_revising
from brierboard.importing.storing import Progress, add_forecasts, add_outcomes, add_questions, fill_stored_ids
from markets.domain.errors import Conflict, Forbidden, Refused
from markets.domain.log import Log
from markets.files.bundle import SETTINGS, models_compete
from markets.files.dataset import Dataset
from markets.files.errors import Choice, InputError, Setting, quoted
from markets.files.mapping import remember
from markets.journal.entries import find_journal, open_journal
from markets.models import Participant, Question, Tournament
from markets.people.model_entrants import let_models_compete_if_allowed
from markets.storage.changes import lock_questions, lock_tournament
from markets.storage.signals import questions_published
from markets.tournaments.running import (
    create_tournament,
    update_tournament,
)
from scoring.pipeline.offline import find_forecaster, rules_for
from scoring.services.boards import amend_primary_rules, set_primary_rules

MOST_ASKED = 20


@dataclass(frozen=True)
class ImportPlan:
    """Where an import goes, and with which settings.

    It goes into the tournament `slug`, which is made if need be, or else into the journal of
    `find_journal`. With `previewed`, the `effect` of a preview, the import is refused unless it still
    has that effect.
    """

    slug: str = ""
    find_journal: User | None = None
    organiser: User | None = None
    public: bool = False
    timezone: str = "UTC"
    rules: dict[str, Any] = field(default_factory=dict)
    reference: str | None = None
    link_accounts: bool = False
    matches: Matches = field(default_factory=Matches)
    previewed: str = ""


@dataclass(frozen=True)
class Written:
    """The result of writing an import.

    `log` has the forecasts that were appended, and `people` a participant for each of the file's
    forecasters.
    """

    comparison: Comparison
    tournament: Tournament
    people: list[Participant]
    log: Log
    outcomes: int
    kept_apart: list[str]
    links_accounts: bool
    reviser: Reviser
    places_named: int


def import_dataset(dataset: Dataset, plan: ImportPlan, progress: Progress = lambda _: None) -> list[str]:
    """Import a dataset, all or nothing, and return what to tell the user."""
    return import_compared(compare(dataset, plan), plan, progress)


def import_compared(comparison: Comparison, plan: ImportPlan, progress: Progress) -> list[str]:
    check_before_locking(comparison)
    with transaction.atomic():
        written = write_import(comparison, plan, progress)
        if plan.previewed and plan.previewed != effect_digest(written):
            raise Conflict(None, "The tournament has changed since the preview. Check it again.", "changed")
    return import_notes(written, "Imported")


def target_tournament(plan: ImportPlan) -> Tournament | None:
    """Return the tournament that the plan imports into, or None if the import will create it."""
    if plan.find_journal:
        return find_journal(plan.find_journal)
    tournament = Tournament.objects.filter(slug=plan.slug).first()
    if tournament is None:
        if plan.organiser and not plan.organiser.may_create_tournaments:
            raise Forbidden("slug", "Give the address of a tournament that you organise.")
    elif tournament.is_journal or (plan.organiser and not tournament.is_organised_by(plan.organiser)):
        raise Refused("slug", f"The address '{plan.slug}' is taken.")
    return tournament


def compare(dataset: Dataset, plan: ImportPlan) -> Comparison:
    if plan.find_journal and (
        len(dataset.forecasters) > 1 or plan.rules.keys() - {"level"} or plan.reference or plan.public
    ):
        raise Refused(None, "A journal takes one person's forecasts, stays private and has its own rules.")
    return Comparison(target_tournament(plan), dataset, plan.matches, plan.organiser, plan.link_accounts)


def check_before_locking(comparison: Comparison) -> None:
    """Run the slow checks that only read, while others can still write."""
    _check_no_name_is_in_doubt(comparison)
    comparison.check_no_score_is_rewritten()


def write_import(comparison: Comparison, plan: ImportPlan, progress: Progress, is_rehearsal: bool = False) -> Written:
    """Store the import, in the caller's transaction. A rehearsal skips the forecasts, for speed."""
    comparison = _lock_and_recompare(comparison, plan)
    check_witnessed_forecasts_stand(comparison)
    dataset, kept_apart = comparison.dataset, list[str]()
    copying = None
    progress("Storing questions and people")
    if plan.find_journal:
        tournament = open_journal(plan.find_journal)
        people = list(tournament.participants.all())
    else:
        tournament = _create_or_update_tournament(comparison, plan)
        people, kept_apart = add_forecasters(tournament, dataset.forecasters, comparison.directory)
        copying = _set_boards(tournament, comparison.tournament is None, dataset, plan, people)
    reviser = start_revising(tournament, dataset) if not copying or copying.is_latest else Reviser(tournament)
    named = name_places(comparison)
    questions = add_questions(tournament, comparison, plan.organiser)
    log = fill_stored_ids(comparison.appended.log, questions, people)
    if tournament.finished_at and len(log) and not (copying and copying.is_copy):
        raise Conflict(None, "This tournament has finished, so it takes no new forecast.", "finished")
    if not is_rehearsal:
        add_forecasts(questions, log, dataset.rationales, progress)
    progress("Storing outcomes")
    outcomes = add_outcomes(reviser, questions, dataset, plan.organiser)
    new = [each for each, old in zip(questions, comparison.questions, strict=True) if not old]
    questions_published.send(Question, tournament_id=tournament.pk, questions=new)
    if "shape" in dataset.mapping:
        mappings = remember(tournament.import_mappings, dataset.mapping)
        Tournament.objects.filter(pk=tournament.pk).update(import_mappings=mappings)
    if copying:
        copying.after_outcomes()
    return Written(comparison, tournament, people, log, outcomes, kept_apart, plan.link_accounts, reviser, named)


def effect_digest(written: Written) -> str:
    """Return a digest that is equal for two imports of one file that have the same effect.

    It is keyed, so it tells nothing about sealed forecasts.
    """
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


def _lock_and_recompare(comparison: Comparison, plan: ImportPlan) -> Comparison:
    """Lock the tournament, and compare again if it has changed, as after a concurrent import."""
    compared, tournament = comparison.tournament, target_tournament(plan)
    if tournament:
        lock_questions(tournament.questions.all())
        tournament = lock_tournament(tournament.pk)
    if tournament == compared and (tournament and tournament.revision) == (compared and compared.revision):
        return comparison
    comparison = compare(comparison.dataset, plan)
    check_before_locking(comparison)
    return comparison


def _create_or_update_tournament(comparison: Comparison, plan: ImportPlan) -> Tournament:
    if comparison.tournament is None:
        settings: dict[str, Any] = {"title": plan.slug.replace("-", " ").capitalize(), "timezone": plan.timezone}
        if bundled := comparison.dataset.tournament:
            settings = {name: bundled[name] for name in SETTINGS} | {"models_compete": models_compete(bundled)}
        return create_tournament(plan.organiser, slug=plan.slug, public=plan.public, **settings)
    tournament = lock_tournament(comparison.tournament.pk)
    _settle_models(tournament, comparison.dataset)
    return update_tournament(tournament, public=True) if plan.public and not tournament.public else tournament


def _settle_models(tournament: Tournament, dataset: Dataset) -> None:
    """Check that the bundle's models may compete here.

    They are ranked only if they were in the original, and if nobody here could have told them
    anything.
    """
    if not dataset.tournament:
        return
    if models_compete(dataset.tournament):
        let_models_compete_if_allowed(tournament)
    elif tournament.models_compete and any(person.kind == Participant.Kind.MODEL for person in dataset.forecasters):
        raise Conflict(
            None,
            "The bundle's models were entered too late to be ranked, and here they would be. "
            "Import the bundle as a new tournament.",
        )


def _set_boards(
    tournament: Tournament, is_new: bool, dataset: Dataset, plan: ImportPlan, people: list[Participant]
) -> BundleCopy | None:
    """Set the primary board's rules or, from a bundle, all that its original had fixed."""

    def find_person(name: str | None) -> Participant | None:
        position = find_forecaster(dataset, name)
        return None if position is None else people[position]

    if dataset.tournament:
        if plan.rules or plan.reference:
            raise Refused(None, "An audit bundle brings its own boards, so it takes no rules.")
        copying = BundleCopy.start(dataset, tournament, is_new)
        copying.before_questions(people, find_person)
        return copying
    if is_new:
        set_primary_rules(tournament, rules_for(dataset, plan.rules, plan.reference), find_person(plan.reference))
    elif plan.rules or plan.reference:
        amend_primary_rules(tournament, plan.rules, find_person(plan.reference))
    return None


def _check_no_name_is_in_doubt(comparison: Comparison) -> None:
    """Ask the user about each new name that may be a stored one renamed.

    A question or person that was stored twice could never be taken out again.
    """
    questions, people = comparison.question_names, comparison.people_names
    causes = [
        f"The question '{name}' is worded '{questions.reworded[name]}' in the file, and its stored wording is frozen."
        if name in questions.reworded
        else f"The question '{name}' is new, and may be '{key}', which the file lacks."
        for name, key in questions.likely.items()
    ]
    causes += [
        f"The forecaster '{name}' is new, and may be '{stored}', whom the file lacks."
        for name, stored in people.likely.items()
    ]
    if not causes:
        return
    same = [Setting("same-question", f"{name}={key}") for name, key in questions.likely.items()]
    same += [Setting("same-person", f"{name}={stored}") for name, stored in people.likely.items()]
    reworded = [
        Setting("same-question", f"{name}={key}")
        for name, key in questions.likely.items()
        if name in questions.reworded
    ]
    choices = [Choice("If they are the same", same)]
    if len(reworded) < len(same):
        choices.append(Choice("If the new names are new", [*reworded, Setting("rest-are-new")]))
    more = [f"… and {len(causes) - MOST_ASKED:,} more."] if len(causes) > MOST_ASKED else []
    raise InputError(*causes[:MOST_ASKED], *more, choices=choices)


def import_notes(written: Written, verb: str) -> list[str]:
    """Return the sentences that tell the user what an import did, or would do."""
    comparison = written.comparison
    return [
        *_count_notes(written, verb),
        *_name_notes(comparison.question_names, "question(s)", "--same-question"),
        *_name_notes(comparison.people_names, "forecaster(s)", "--same-person"),
        *_account_notes(written),
    ]


def _count_notes(written: Written, verb: str) -> Iterator[str]:
    """Yield the sentences that count what was imported.

    On a sealed question, to say that a forecast was there already would confirm a guess at it.
    """
    comparison, tournament = written.comparison, written.tournament
    appended, sealed = comparison.appended, list(comparison.sealed)
    is_shown = ~np.isin(appended.log.question, sealed)
    on_sealed = int(np.isin(comparison.question_ids[comparison.dataset.log.question], sealed).sum())
    forecasts = int((is_shown & ~appended.clears).sum()) + on_sealed
    yield (
        f"{verb} {len(comparison.question_names.new):,} question(s), {forecasts:,} forecast(s) and "
        f"{written.outcomes:,} outcome(s) into {'' if comparison.tournament else 'the new tournament '}"
        f"/t/{tournament.slug}/ ({'public' if tournament.public else 'private'})."
    )
    yield from written.reviser.notes()
    if written.places_named:
        yield f"{written.places_named:,} stored question(s) were given the names of their places, as tags."
    if skipped := comparison.skipped_replacements:
        yield f"{skipped:,} forecast(s) would replace a stored one on a resolved question, and are skipped."
    if repeated := len(comparison.dataset.log) - forecasts - skipped:
        yield f"{repeated:,} forecast(s) were there already."
    if changed := int((is_shown & appended.replaces & ~appended.clears).sum()):
        yield f"{changed:,} forecast(s) take the place of a stored value."
    if cleared := int((is_shown & appended.clears).sum()):
        yield f"{cleared:,} stored forecast(s) no longer count, since their cells are now empty."
    resolved = [question.pk for question in comparison.stored_questions if question.first_resolved_at]
    if late := int(np.isin(appended.log.question, resolved).sum()):
        yield f"{late:,} forecast(s) are for questions that were already resolved. The public record says so."
    if on_sealed:
        yield f"{on_sealed:,} forecast(s) are on questions that are sealed from you, and are counted as if new."


def _name_notes(names: Names, things: str, option: str) -> Iterator[str]:
    if names.matched:
        pairs = [f"'{name}' as '{stored}'" for name, stored in names.matched.items()]
        yield f"{len(pairs):,} {things} go under their stored names: {', '.join(pairs[:MOST_ASKED])}."
    if names.missing:
        yield f"{len(names.missing):,} stored {things} have nothing in the file, and stay: {quoted(names.missing)}."
    if names.missing and names.new:
        advice = f"Before importing, {option} NEW=STORED matches one to a stored one."
        yield f"{len(names.new):,} {things} are new: {quoted(names.new)}. {advice}"


def _account_notes(written: Written) -> Iterator[str]:
    linked = [person.name for person in written.people if person.is_person_or_bot]
    if linked and written.links_accounts:
        yield f"These forecasts go into the accounts of {quoted(linked)}."
    if written.kept_apart:
        advice = "To write into the accounts of the same name, import with --link-accounts."
        if written.links_accounts:
            advice = WHO_MAY_LINK if written.comparison.importer else ""
        names = ", ".join(written.kept_apart[:10])
        yield f"Kept apart from a name that is taken or reserved: {names}. {advice}".strip()
