from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render

from accounts.models import signed_in
from markets.models import Tournament
from markets.services.participants import add_member


def join(request: HttpRequest, code: str) -> HttpResponse:
    tournament = get_object_or_404(Tournament, invitation_code=code)
    if not request.user.is_authenticated:
        request.session["invitation"] = code
    elif request.method == "POST":
        add_member(tournament, signed_in(request))
        messages.success(request, f"You have joined {tournament}.")
        return redirect("to_forecast", tournament.slug)
    return render(request, "markets/join.html", {"invited_to": tournament})


def holds_invitation(request: HttpRequest, **kwargs: Any) -> bool:
    code = request.session.get("invitation")
    return bool(code) and Tournament.objects.filter(invitation_code=code).exists()
