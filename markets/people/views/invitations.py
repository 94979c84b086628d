from contextlib import suppress
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse

from accounts.models import User
from markets.domain.errors import Conflict, Forbidden, Gone, Refused
from markets.models import Tournament
from markets.people.invitations import accept_invitation, check_may_accept, find_invitation

STATUSES = {Forbidden: 403, Conflict: 409, Gone: 410}
UNKNOWN = "It may have been replaced or withdrawn, or cut short when it was copied. Ask the organisers for a new one."


def join(request: HttpRequest, code: str) -> HttpResponse:
    invitation = find_invitation(code)
    if invitation is None:
        return render(request, "markets/people/join.html", {"obstacle": UNKNOWN}, status=404)
    tournament, user = invitation.tournament, request.user if request.user.is_authenticated else None
    try:
        check_may_accept(invitation, user)
        if user and request.method == "POST":
            return redirect(_accept(request, tournament, code, user))
    except Refused as refusal:
        context = {"obstacle": refusal.message, "is_used": invitation.is_used}
        return render(request, "markets/people/join.html", context, status=STATUSES.get(type(refusal), 400))
    if invitation.is_used:
        return redirect("to_forecast", tournament.slug)
    if user is None:
        request.session["invitation"] = code
    meant_for = invitation.entry if tournament.is_organised_by(request.user) else None
    shown = {"invited_to": tournament, "is_personal": bool(invitation.entry), "meant_for": meant_for}
    return render(request, "markets/people/join.html", shown)


def holds_invitation(request: HttpRequest, **kwargs: Any) -> bool:
    invitation = find_invitation(request.session.get("invitation", ""))
    return invitation is not None and not invitation.is_used


def join_on_signing_up(request: HttpRequest, user: User, response: HttpResponse, **kwargs: Any) -> None:
    """Accept the invitation of someone who signed up from its page.

    Their next stop may be their mail, so this cannot wait. An invitation that was only left open in
    this browser may be someone else's, so they must be on their way back to it.
    """
    code = request.session.get("invitation")
    if code and response.get("Location") == reverse("join", args=[code]) and (invitation := find_invitation(code)):
        # The invitation's page then says why not.
        with suppress(Refused):
            response["Location"] = _accept(request, invitation.tournament, code, user)


def _accept(request: HttpRequest, tournament: Tournament, code: str, user: User) -> str:
    """Accept the invitation, and return the address to go on to."""
    remark = accept_invitation(tournament, code, user)
    messages.success(request, f"You have joined {tournament}. {remark}".strip())
    return reverse("to_forecast", args=[tournament.slug])
