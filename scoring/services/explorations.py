"""A published version by lead time, and question by question."""

from collections.abc import Sequence

import numpy as np
import polars as pl
from django.db.models import Min

from markets.domain.times import to_microseconds
from markets.models import Forecast, Question
from markets.storage.bulk import read_in_batches
from scoring.core import inputs
from scoring.core.inputs import core_question
from scoring.core.per_question.batch import Batch
from scoring.core.per_question.periods import fill_in_openings
from scoring.core.standings.lead_times import read_lead_times, suitable_lead_times
from scoring.models import BoardVersion
from scoring.pipeline.snapshot import extensions_in
from scoring.presenting.details import build_details
from scoring.presenting.lead_times import build_lead_times, known_early
from scoring.presenting.shapes import LeadTimes, NamedStandings
from scoring.services.ledgers import core_questions, scored_questions
from scoring.services.slices import published_roles, read_field

MOST_DETAILS = 3_000_000


def lead_time_curve(version: BoardVersion, standings: NamedStandings, given: str | None) -> LeadTimes:
    """Score the entries of these standings at the given lead times, or else at some that suit the questions."""
    by_id = _curve_questions(version, standings)
    ids, roles = sorted(by_id), published_roles(version)
    questions = [by_id[pk] for pk in ids]
    if given:
        lead_times = read_lead_times(given)
    else:
        lead_times = suitable_lead_times(questions, _first_forecasts(version, ids, roles.reference))
    batches = (
        Batch(fill_in_openings(questions[place], forecasts), forecasts)
        for place, forecasts in read_in_batches(ids, version.last_forecast_id)
    )
    return build_lead_times(standings, batches, roles, lead_times)


def _curve_questions(version: BoardVersion, standings: NamedStandings) -> dict[int, inputs.Question]:
    """Return by id the version's scored questions, and those that it left out for being known early.

    A version stores no outcome for the latter, so they have today's.
    """
    scored, tournament = scored_questions(version), version.board.tournament_id
    by_id = {row.pk: question for row, question in zip(scored, core_questions(version, scored), strict=True)}
    if keys := known_early(standings):
        extensions = extensions_in(tournament)
        resolved = Question.objects.filter(tournament=tournament, resolution__known_at__isnull=False)
        for row in resolved.select_related("resolution"):
            if row.key in keys:
                by_id[row.pk] = core_question(row.terms, row.outcome, row.known_at, extensions[row.pk])
    return by_id


def _first_forecasts(version: BoardVersion, ids: Sequence[int], reference: int | None) -> inputs.Ints:
    forecasts = Forecast.objects.filter(question__tournament=version.board.tournament_id)
    forecasts = forecasts if reference is None else forecasts.filter(participant=reference)
    firsts = dict(forecasts.order_by().values_list("question").annotate(Min("submitted_at")))
    return np.array([to_microseconds(firsts[pk]) if firsts.get(pk) else inputs.NEVER for pk in ids], dtype=np.int64)


def details_table(version: BoardVersion, standings: NamedStandings, tags: Sequence[str]) -> pl.DataFrame:
    return build_details(standings["entries"], read_field(version, tags), tags, MOST_DETAILS)
