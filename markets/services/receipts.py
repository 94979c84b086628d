import secrets
from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from markets.models import Amendment, Forecast, Question, SigningKey, Tournament
from markets.moments import iso
from markets.receipts import VERSION, Receipt, sign_receipts, terms_digest
from markets.signing import Signer


@cache
def instance_signer() -> Signer:
    """Call this outside any transaction that may roll back, or a new key would be used and then lost."""
    return Signer(SigningKey.objects.get_or_create(pk=1, defaults={"secret": secrets.token_hex(32)})[0].secret)


def receipts_for(forecasts: Sequence[Forecast]) -> list[Receipt]:
    """For the forecasts of one request, with their questions' terms as they stood at that moment."""
    submitted_at = forecasts[0].submitted_at
    assert submitted_at
    questions: dict[int, Question] = {forecast.question_id: forecast.question for forecast in forecasts}
    slugs = dict(
        Tournament.objects.filter(pk__in={each.tournament_id for each in questions.values()}).values_list("pk", "slug")
    )
    since = Amendment.objects.filter(question__in=list(questions), created_at__gt=submitted_at).exclude(closes_at=None)
    deadlines = dict(since.order_by("-id").values_list("question", "earlier_closes_at"))
    digests = {
        pk: terms_digest(replace(question.terms, closes_at=deadlines[pk]) if pk in deadlines else question.terms)
        for pk, question in questions.items()
    }
    time = iso(submitted_at)
    statements = [
        {
            "version": VERSION,
            "tournament": slugs[forecast.question.tournament_id],
            "question": forecast.question.key,
            "terms": digests[forecast.question_id],
            "entrant": forecast.participant_id,
            "forecaster": forecast.participant.name,
            "forecast": list(forecast.stated),
            "submitted_at": time,
        }
        for forecast in forecasts
    ]
    return sign_receipts(statements, instance_signer())
