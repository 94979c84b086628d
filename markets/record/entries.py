"""Writing and reading a tournament's public record. `markets.domain.public_record` says what belongs in it."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import datetime, timedelta
from typing import Any

from django.db.models import Exists, Min, OuterRef, Q, QuerySet
from django.utils import timezone

from markets.domain.public_record import (
    MEMBERSHIP_ACTS,
    Act,
    Change,
    QuestionHistory,
    in_order,
    question_changes,
    round_changes,
)
from markets.models import Amendment, Forecast, Participant, Question, RecordedAct, Resolution, Tournament
from markets.models.questions import asked_at
from markets.storage.bulk import fetch_rows, read_resolutions
from markets.storage.changes import record_change

# For this long, the pages that someone opens show them the latest entry about them.
NOTICE_LASTS = timedelta(days=7)
FROM_THE_ORIGINAL = "As in the tournament that this one is a copy of."
UNDOES = {Act.READMITTED: Act.REMOVED, Act.REINSTATED: Act.DISQUALIFIED}
EntryPerson = RecordedAct.people.through


def put_on_record(
    tournament_id: int,
    act: Act,
    what: str,
    people: Iterable[int] = (),
    reason: str = "",
    question_id: int | None = None,
) -> None:
    """Add an entry to the tournament's public record.

    The caller has locked the tournament. A journal ranks nobody, so it has no record.
    """
    if Tournament.objects.filter(pk=tournament_id, is_journal=True).exists():
        return
    entry = RecordedAct.objects.create(
        tournament_id=tournament_id, act=act, what=what, reason=reason.strip(), question_id=question_id
    )
    named = [EntryPerson(recordedact=entry, participant_id=pk) for pk in people]
    EntryPerson.objects.bulk_create(named, batch_size=1000)
    record_change(tournament_id)


def record_retagging(question: Question, tags: list[str], **kwargs: Any) -> None:
    """Record a change of a question's tags, which decide the slices and boards that score it."""
    what = f"had its tags changed from {', '.join(question.tags) or 'none'} to {', '.join(tags) or 'none'}"
    put_on_record(question.tournament_id, Act.RETAGGED, what, question_id=question.pk)


def began_at(tournament: Tournament) -> datetime | None:
    """Return when the tournament's first forecast was stored."""
    return tournament.questions.aggregate(first=Min("frozen_at"))["first"]


def public_changes(tournament: Tournament) -> list[Change]:
    """Return the tournament's whole public record, oldest first."""
    if tournament.is_journal:
        return []
    start, zone = began_at(tournament), tournament.zone
    of_questions = [change for each in _histories(tournament) for change in question_changes(each, start, zone)]
    rules = tournament.round_rules.values("number", "terms", "stated_at", "ended_at")
    rounds = tournament.rounds.exclude(opens_at=None).values("number", "is_hand_picked", "opens_at", "closes_at")
    changes = [*of_questions, *round_changes(rules, rounds.order_by("id")), *_stored_changes(tournament)]
    return in_order(changes, tournament.finished_at)


def describe_changes(tournament: Tournament, changes: list[Change]) -> list[dict[str, Any]]:
    """Return entries as the page, the API and the bundle show them, with today's names."""
    names = dict(tournament.participants.values_list("pk", "name"))
    keys = {each.question for change in changes for each in (change, *change.parts) if each.question}
    asked = tournament.questions.all() if len(keys) > 1000 else tournament.questions.filter(key__in=keys)
    rows = list(asked.values_list("key", "pk", "title"))
    ids, titles = {key: pk for key, pk, _ in rows}, {key: title for key, _, title in rows}
    return [change.describe(names, titles, ids) for change in changes]


def notices_for_household(household: QuerySet[Participant]) -> list[tuple[RecordedAct, str]]:
    """Return the entries to show one household as notices, each with the name that it is about.

    That is whatever still shuts them out or disqualifies them, and the latest recent entry of each
    act.
    """
    named = EntryPerson.objects.filter(participant__in=household)
    named = named.select_related("participant", "recordedact__tournament")
    shown: dict[tuple[int, str | None], tuple[RecordedAct, str]] = {}
    for row in named.order_by("recordedact_id", "-participant_id"):
        entry, person = row.recordedact, row.participant
        still_holds = {Act.REMOVED: person.removed_at, Act.DISQUALIFIED: person.disqualification}.get(Act(entry.act))
        is_own_doing = person.is_organiser and entry.act in (Act.MADE_ORGANISER, Act.IMPORTED)
        if still_holds or (entry.made_at > timezone.now() - NOTICE_LASTS and not is_own_doing):
            shown[entry.tournament_id, entry.act] = entry, person.name
        shown.pop((entry.tournament_id, UNDOES.get(Act(entry.act))), None)
    return list(shown.values())


def _histories(tournament: Tournament) -> Iterator[QuestionHistory]:
    published = Question.objects.filter(tournament=tournament, published=True)
    amendments = Amendment.objects.filter(question__in=published).by_question()
    resolutions = read_resolutions(Resolution.objects.filter(question__in=published))
    terms = ("closes_at", "weight", "weight_reason")
    rows = fetch_rows(published.values_list("id", "key", "round_id", "created_at", "released_at", "edited_at", *terms))
    for pk, key, round_id, created_at, released_at, edited_at, closes_at, weight, weight_reason in rows:
        asked = None if round_id else asked_at(created_at, released_at, edited_at)
        yield QuestionHistory(key, asked, closes_at, weight, weight_reason, amendments[pk], resolutions[pk])


def _stored_changes(tournament: Tournament) -> Iterator[Change]:
    has_forecast = Exists(Forecast.objects.filter(participant=OuterRef("participant")))
    is_public = ~Q(recordedact__act__in=MEMBERSHIP_ACTS) | Q(participant__team_membership__isnull=False) | has_forecast
    named = EntryPerson.objects.filter(is_public, recordedact__tournament=tournament).order_by("participant")
    people = defaultdict(list)
    for entry_id, participant_id in named.values_list("recordedact", "participant"):
        people[entry_id].append(participant_id)
    rows = tournament.recorded_acts.values_list("pk", "made_at", "act", "what", "reason", "question__key")
    for pk, made_at, act, what, reason, key in rows:
        # A reason may name the person that the entry does not.
        shown_reason = reason if people[pk] or key else ""
        yield Change(made_at, Act(act), what, shown_reason, key or "", tuple(people[pk]))
