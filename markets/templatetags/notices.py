from typing import Any

from django import template

from accounts.models import User, Viewer
from markets.forecasts.notes import recent_hidings
from markets.models import Participant, Tournament
from markets.people.entry import why_barred
from markets.record.entries import notices_for_household

register = template.Library()


@register.inclusion_tag("markets/notices.html", takes_context=True)
def notices(context: Any, tournament: Tournament | None = None) -> dict[str, Any]:
    """Render what organisers did to the reader or ask of them, in one tournament or in all."""
    user = context["user"]
    if not user.is_authenticated:
        return {}
    household = Participant.objects.of_household(user)
    if tournament:
        household = household.filter(tournament=tournament)
    return {
        "tournament": tournament,
        "invitations": household.filter(is_asked_to_organise=True).select_related("tournament"),
        "entries": notices_for_household(household),
        "hidings": recent_hidings(household),
    }


@register.simple_tag
def barred(tournament: Tournament | None, viewer: Viewer) -> str:
    """Return why a signed-in reader cannot forecast in a tournament, or "" if they can."""
    return why_barred(tournament, viewer) if tournament and isinstance(viewer, User) else ""
