from django.db import transaction

from markets.answers import LONGEST_RATIONALE
from markets.errors import Refused
from markets.models import Forecast, Note, Rationale

MOST_NOTES = 100


def add_note(forecast: Forecast, text: str) -> Note:
    if not 0 < len(text) <= LONGEST_RATIONALE:
        raise Refused("text", f"A note has 1 to {LONGEST_RATIONALE:,} characters.")
    if forecast.notes.count() >= MOST_NOTES:
        raise Refused("text", f"A forecast can have at most {MOST_NOTES} notes.")
    return forecast.notes.create(text=text)


@transaction.atomic
def hide_text(forecast: Forecast, hidden: bool) -> None:
    """The forecast itself stays, and still counts."""
    Rationale.objects.filter(forecast=forecast).update(is_hidden=hidden)
    forecast.notes.update(is_hidden=hidden)
