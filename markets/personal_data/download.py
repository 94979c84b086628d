"""Everything held about a person and their bots, as they download it."""

from collections.abc import Iterator
from typing import Any

from django.core.serializers.json import DjangoJSONEncoder
from django.db.models import Sum
from django.db.models.functions import Length

from accounts.models import User
from markets.domain.log import cut_into_batches
from markets.domain.validity import LONGEST_RATIONALE
from markets.models import (
    Amendment,
    Forecast,
    Note,
    RecordedAct,
    Reminder,
    Resolution,
    Subscription,
    TeamMember,
)
from markets.personal_data.erasing import own_roster_entries

CHARACTERS_PER_READ = 4_000_000
_as_json = DjangoJSONEncoder(indent=1).encode


def personal_data_json(user: User) -> Iterator[str]:
    """Yield the user's data as one JSON object, in pieces, since it may not fit in memory."""
    yield from _account_json_unclosed(user)
    yield ',\n "bots": ['
    for place, bot in enumerate(user.bots.order_by("id")):
        yield ",\n" if place else "\n"
        yield from _account_json_unclosed(bot)
        yield "\n}"
    yield "]\n}"


def _account_json_unclosed(user: User) -> Iterator[str]:
    """Yield one account's JSON object, without its last brace."""
    yield _as_json(_account_data(user)).removesuffix("\n}")
    yield ',\n "forecasts": ['
    for place, forecast in enumerate(_forecast_rows(user)):
        yield ",\n" if place else "\n"
        yield _as_json(forecast)
    yield "]"


def _forecast_rows(user: User) -> Iterator[dict[str, Any]]:
    forecasts = Forecast.objects.filter(participant__user=user).order_by("id")
    notes = Note.objects.readable_by(user).filter(forecast__participant__user=user)
    ids = list(forecasts.values_list("pk", flat=True))
    noted = dict(notes.order_by().values_list("forecast").annotate(length=Sum(Length("text"))))
    for place in cut_into_batches([LONGEST_RATIONALE + noted.get(pk, 0) for pk in ids], CHARACTERS_PER_READ):
        batch = forecasts.filter(pk__in=ids[place]).for_display(user)
        for forecast in batch.select_related("question__tournament", "guesses"):
            yield _forecast_data(forecast)
            # A forecast and its notes refer to each other, so they would stay until Python next looked for cycles.
            forecast.loaded_notes.clear()


def _account_data(user: User) -> dict[str, Any]:
    changes = RecordedAct.objects.filter(people__user=user)
    written = {"author__user": user}
    return {
        "username": user.username,
        "emails": sorted({user.email, *user.emailaddress_set.values_list("email", flat=True)} - {""}),  # type: ignore[attr-defined]
        "single_sign_on": list(user.socialaccount_set.values("provider", "uid", "extra_data")),  # type: ignore[attr-defined]
        "reminders": _subscription_data(user),
        "joined_at": user.date_joined,
        "last_login": user.last_login,
        "tokens": list(user.tokens.values("name", "prefix", "created_at", "revoked_at")),
        "tournaments": list(user.participations.values("tournament__slug", "name", "is_organiser", "disqualification")),
        "teams": [
            {"tournament": member.participant.tournament.slug, **member.membership._asdict()}
            for member in TeamMember.objects.filter(participant__user=user).order_by("pk")
        ],
        "hidden_names": list(user.participations.exclude(hidden_name="").values("tournament__slug", "hidden_name")),
        "rosters": list(own_roster_entries(user).values("tournament__slug", "email", "name", "external_id", "team")),
        "changes": list(changes.values("tournament__slug", "made_at", "act", "what", "reason")),
        "resolutions": list(Resolution.objects.filter(**written).values("question", "outcome", "known_at", "evidence")),
        "amendments": list(Amendment.objects.filter(**written).values("question", "text", "created_at")),
    }


def _subscription_data(user: User) -> dict[str, Any] | None:
    own = Subscription.objects.filter(user=user).values("is_wanted", "wanted_since", "last_sent_at").first()
    told = Reminder.objects.filter(subscription__user=user).order_by("id").values("question", "topic", "sent_at")
    return {**own, "recently_told": list(told)} if own else None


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
        "guesses": forecast.guessed,
        "submitted_at": forecast.submitted_at,
        "rationale": rationale.text if rationale else "",
        "hidden_reason": forecast.hidden_reason,
        "notes": [{"text": note.text, "created_at": note.created_at} for note in forecast.loaded_notes],
    }
