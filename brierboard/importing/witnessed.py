"""What an import may add beside forecasts that this instance timed itself."""

import polars as pl
from django.db.models import Min

from brierboard.importing.comparison import Comparison
from markets.domain.errors import Conflict
from markets.domain.moments import to_microseconds
from markets.models import Forecast, Participant

INSTEAD = "Leave those rows out, or import the file as a new tournament."


def check_witnessed_forecasts_stand(comparison: Comparison) -> None:
    """Refuse an import that supersedes a forecast made here, or competes with one in hindsight.

    Call it with the questions locked, since a forecast or a deadline raises no revision.
    """
    if comparison.tournament is None:
        return
    stored = {question.pk: question for question in comparison.stored_questions}
    witnessed = Forecast.objects.filter(question__tournament=comparison.tournament, is_imported=False)
    by_entrants = witnessed.exclude(participant__kind=Participant.Kind.MARKET)
    firsts = by_entrants.values_list("question", "participant").annotate(Min("submitted_at")).order_by()
    first_times = pl.DataFrame(
        [(question, person, to_microseconds(moment)) for question, person, moment in firsts],
        schema=dict.fromkeys(("question", "forecaster", "first"), pl.Int64),
        orient="row",
    )
    if first_times.is_empty():
        return
    added = comparison.apparently_new

    superseding = added.join(first_times, on=["question", "forecaster"]).filter(pl.col("time") >= pl.col("first"))
    if len(superseding):
        person, question = Participant.objects.get(pk=superseding["forecaster"][0]), stored[superseding["question"][0]]
        raise Conflict(
            None,
            f"The file would replace {len(superseding):,} forecast(s) that were made here, such as that of "
            f"'{person}' on '{question.key}'. Only their author can update them. {INSTEAD}",
        )

    # Bundles are exempt: a copy's own always arrives late, and `check_origin` refuses any other.
    contested = set() if comparison.dataset.origin else set(first_times["question"]) & _decided(comparison)
    if len(late := added.filter(pl.col("question").is_in(list(contested)))):
        raise Conflict(
            None,
            f"The file adds {len(late):,} forecast(s) to questions that have closed or have an outcome, and that "
            f"people forecast here, such as '{stored[late['question'][0]].key}'. That could be done with hindsight. "
            f"{INSTEAD}",
        )


def _decided(comparison: Comparison) -> set[int]:
    """Return the ids of the stored questions that are closed, or that the file resolves."""
    pairs = zip(comparison.questions, comparison.dataset.questions, strict=True)
    return {question.pk for question, row in pairs if question and (row.outcome or question.status != "open")}
