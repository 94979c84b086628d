from django.db import transaction
from django.db.models import Sum
from django.db.models.functions import Length

from markets.domain.errors import Refused
from markets.forecasts.hiding import check_not_hidden
from markets.models import Forecast, Note
from markets.models.forecasts import LONGEST_NOTE
from markets.people.participants import check_may_post_text
from markets.storage.bulk import reserve_ids

MOST_NOTES = 100
MOST_TEXT_ON_A_QUESTION = 5_000_000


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
