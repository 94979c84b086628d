"""Everything held about a person and their bots, as they download it."""

from typing import Any

from accounts.models import User
from markets.models import (
    Amendment,
    Forecast,
    Removal,
    Resolution,
    TeamMember,
)
from markets.services.personal_data import roster_entries_of
from markets.services.subscriptions import subscription_data


def data_of(user: User) -> dict[str, Any]:
    return _account_data(user) | {"bots": [_account_data(bot) for bot in user.bots.order_by("id")]}


def _account_data(user: User) -> dict[str, Any]:
    forecasts = Forecast.objects.filter(participant__user=user).for_display(user).select_related("question__tournament")
    removals = Removal.objects.filter(participant__user=user)
    written = {"author__user": user}
    return {
        "username": user.username,
        "emails": sorted({user.email, *user.emailaddress_set.values_list("email", flat=True)} - {""}),  # type: ignore[attr-defined]
        "single_sign_on": list(user.socialaccount_set.values("provider", "uid", "extra_data")),  # type: ignore[attr-defined]
        "reminders": subscription_data(user),
        "joined_at": user.date_joined,
        "last_login": user.last_login,
        "tokens": list(user.tokens.values("name", "prefix", "created_at", "revoked_at")),
        "tournaments": list(user.participations.values("tournament__slug", "name", "is_organiser", "disqualification")),
        "teams": [
            {"tournament": member.participant.tournament.slug, **member.membership._asdict()}
            for member in TeamMember.objects.filter(participant__user=user).order_by("pk")
        ],
        "hidden_names": list(user.participations.exclude(hidden_name="").values("tournament__slug", "hidden_name")),
        "rosters": list(roster_entries_of(user).values("tournament__slug", "email", "name", "external_id", "team")),
        "removals": list(removals.values("participant__tournament__slug", "reason", "removed_at", "readmitted_at")),
        "forecasts": [_forecast_data(forecast) for forecast in forecasts.order_by("id").iterator(2000)],
        "resolutions": list(Resolution.objects.filter(**written).values("question", "outcome", "known_at", "evidence")),
        "amendments": list(Amendment.objects.filter(**written).values("question", "text", "created_at")),
    }


def _forecast_data(forecast: Forecast) -> dict[str, Any]:
    question, rationale = forecast.question, getattr(forecast, "rationale", None)
    terms = (
        "id",
        "title",
        "type",
        "options",
        "edges",
        "quantiles",
        "unit",
        "closes_at",
        "baseline",
        "outcome",
        "known_at",
    )
    return {
        "tournament": question.tournament.slug,
        "question": {name: getattr(question, name) for name in terms},
        "forecast": forecast.stated or "withdrawn",
        "submitted_at": forecast.submitted_at,
        "rationale": rationale.text if rationale else "",
        "hidden_reason": forecast.hidden_reason,
        "notes": [{"text": note.text, "created_at": note.created_at} for note in forecast.loaded_notes],
    }
