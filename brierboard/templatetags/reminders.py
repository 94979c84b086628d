from typing import Any

from django import template

from accounts.models import User
from accounts.services.addresses import unconfirmed_address
from brierboard.notifications.subscriptions import confirmed_address, why_none_are_sent
from markets.models import RosterEntry, Subscription

register = template.Library()


@register.inclusion_tag("notifications/reminders_card.html")
def reminders_card(user: User) -> dict[str, Any]:
    """Render the account page's card of reminders.

    It is a tag because that page's view is in `accounts`, which cannot import this package.
    """
    return {
        "subscription": Subscription.objects.filter(user=user).first() or Subscription(),
        "obstacle": why_none_are_sent(),
        "address": confirmed_address(user),
    } | _address_to_confirm(user)


@register.inclusion_tag("notifications/reminders_offer.html")
def reminders_offer(user: User, next_path: str) -> dict[str, Any]:
    """Render an offer of reminders, until the user confirms an address or declines."""
    has_declined = Subscription.objects.filter(user=user, is_wanted=False)
    if why_none_are_sent() or confirmed_address(user) or has_declined.exists():
        return {}
    return {"is_offered": True, "next_path": next_path} | _address_to_confirm(user)


def _address_to_confirm(user: User) -> dict[str, Any]:
    """Return the template's context for the address that the user could confirm.

    A roster's address only saves typing: its link can be handed to anyone, so it too must be
    confirmed.
    """
    if unconfirmed := unconfirmed_address(user):
        return {"unconfirmed": unconfirmed, "suggested": unconfirmed.email}
    on_rosters = RosterEntry.objects.filter(participant__user=user).exclude(email="").order_by("-id")
    return {"suggested": user.email or on_rosters.values_list("email", flat=True).first() or ""}
