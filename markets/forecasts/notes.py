"""Adding notes to a forecast, and hiding its reasoning and notes.

A forecast whose text is hidden stays, and still counts.
"""

from django.db import transaction
from django.db.models import QuerySet, Sum
from django.db.models.functions import Length
from django.utils import timezone

from markets.domain.errors import Forbidden, Refused
from markets.domain.terms import LONGEST_REASON
from markets.models import Forecast, Hiding, Note, Participant, Rationale
from markets.models.forecasts import LONGEST_NOTE
from markets.people.participants import check_may_post_text
from markets.record.entries import NOTICE_LASTS
from markets.storage.bulk import reserve_ids
from markets.storage.changes import record_change

MOST_NOTES = 100
MOST_TEXT_ON_A_QUESTION = 5_000_000
MOST_NOTICES = 5


@transaction.atomic
def add_note(forecast: Forecast, text: str, is_private: bool = False) -> Note:
    check_may_post_text(forecast.participant, "text")
    if not is_private:
        check_not_hidden(forecast)
    if not 0 < len(text) <= LONGEST_NOTE:
        raise Refused("text", f"A note has 1 to {LONGEST_NOTE:,} characters.")
    if forecast.notes.count() >= MOST_NOTES:
        raise Refused("text", f"A forecast can have at most {MOST_NOTES} notes.")
    own = Note.objects.filter(forecast__participant=forecast.participant_id, forecast__question=forecast.question_id)
    if own.aggregate(length=Sum(Length("text"), default=0))["length"] + len(text) > MOST_TEXT_ON_A_QUESTION:
        raise Refused("text", f"Your notes on one question can have {MOST_TEXT_ON_A_QUESTION:,} characters in all.")
    [pk] = reserve_ids(Note, 1)
    return forecast.notes.create(pk=pk, text=text, is_private=is_private)


@transaction.atomic
def hide_text(forecast: Forecast, reason: str) -> None:
    reason = reason.strip()
    if not 0 < len(reason) <= LONGEST_REASON:
        raise Refused("reason", f"Give a reason, of up to {LONGEST_REASON:,} characters. It is public.")
    if _set_hidden(forecast, is_hidden=True, reason=reason):
        Hiding.objects.update_or_create(forecast=forecast, defaults={"hidden_at": timezone.now()})


@transaction.atomic
def show_text(forecast: Forecast) -> None:
    _set_hidden(forecast, is_hidden=False, reason="")
    Hiding.objects.filter(forecast=forecast).delete()


def check_not_hidden(forecast: Forecast) -> None:
    """Refuse a public note on a forecast whose text is hidden. The caller holds the transaction."""
    forecast = _lock_forecast(forecast)
    for texts in (Rationale.objects.filter(forecast=forecast), forecast.notes.all()):
        for reason in texts.filter(is_hidden=True).values_list("hidden_reason", flat=True)[:1]:
            why = f" The reason: {reason}" if reason else ""
            raise Forbidden(
                "text", f"An organiser hid this forecast's text, so it takes no public note.{why}", "hidden"
            )


def recent_hidings(authors: QuerySet[Participant]) -> QuerySet[Hiding]:
    """Return the hidings that these authors are still to be told of, newest first."""
    recent = Hiding.objects.filter(hidden_at__gt=timezone.now() - NOTICE_LASTS, forecast__participant__in=authors)
    shown = recent.select_related("forecast__question__tournament", "forecast__participant", "forecast__rationale")
    return shown.order_by("-hidden_at")[:MOST_NOTICES]


def _set_hidden(forecast: Forecast, is_hidden: bool, reason: str) -> int:
    """Mark the forecast's reasoning and notes as hidden or shown, and return how many there are."""
    forecast, marks = _lock_forecast(forecast), {"is_hidden": is_hidden, "hidden_reason": reason}
    count = Rationale.objects.filter(forecast=forecast).update(**marks) + forecast.notes.update(**marks)
    # Report cards quote reasoning, and are cached until their tournament changes.
    record_change(forecast.question.tournament_id)
    return count


def _lock_forecast(forecast: Forecast) -> Forecast:
    """Lock a forecast, so that a note sent while its text is being hidden is hidden or refused."""
    return Forecast.objects.select_for_update(no_key=True).get(pk=forecast.pk)
