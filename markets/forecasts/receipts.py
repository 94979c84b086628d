import secrets
from collections.abc import Sequence
from functools import cache

from django.shortcuts import get_object_or_404

from accounts.models import User
from markets.domain.moments import iso
from markets.domain.receipts import VERSION, Receipt, sign_receipts
from markets.domain.signing import Signer
from markets.forecasts.submitting import Accepted, load_accepted
from markets.models import Forecast, SigningKey


@cache
def instance_signer() -> Signer:
    """Return the signer with this instance's key, creating the key if there is none.

    Call this outside any transaction that may roll back, or a new key would be used and then lost.
    """
    return Signer(SigningKey.objects.get_or_create(pk=1, defaults={"secret": secrets.token_hex(32)})[0].secret)


def sign_forecast_receipts(forecasts: Sequence[Accepted]) -> list[Receipt]:
    """Sign a receipt for each forecast of one request. They all share the first one's times."""
    submitted_at, stored_at = iso(forecasts[0].submitted_at), iso(forecasts[0].stored_at)
    statements = [
        {
            "version": VERSION,
            "tournament": forecast.known.tournament,
            "question": forecast.known.terms.key,
            "terms": forecast.known.digest,
            "entrant": forecast.participant.id,
            "forecaster": forecast.participant.name,
            "forecast": forecast.values,
            "submitted_at": submitted_at,
            "context": {
                "stored_at": stored_at,
                "kind": forecast.participant.kind,
                "secondary_bot": forecast.participant.is_secondary_bot,
                "sole_name": not forecast.participant.has_namesake,
            },
        }
        for forecast in forecasts
    ]
    return sign_receipts(statements, instance_signer())


def fresh_receipt(user: User, forecast_id: int) -> Receipt:
    forecast = get_object_or_404(Forecast, pk=forecast_id, participant__user=user, is_imported=False)
    return sign_forecast_receipts(load_accepted([forecast.pk]))[0]
