"""A question with only recorded prices can be deleted, and that opens the log to nothing else."""

import pytest
from django.db import IntegrityError, transaction

from markets.domain.errors import Conflict
from markets.models import Forecast, Question
from markets.questions.asking import delete_question
from markets.venues.polling import poll
from markets.venues.sources import asked_markets, fetch_listings, questions_from_listings
from tests.harness.factories import forecast


@pytest.fixture
def question(venues, cup):
    [question] = questions_from_listings(cup, fetch_listings(venues.add("kalshi", "RAIN").url))
    poll(question.connected_source.pk)
    assert question.forecasts.count() == 1
    return question


def assert_log_is_guarded(forecasts):
    with pytest.raises(IntegrityError, match="append-only"), transaction.atomic():
        forecasts.delete()


def test_its_prices_go_with_it(question, cup, client, organiser):
    assert_log_is_guarded(question.forecasts.all())
    client.force_login(organiser)
    client.post(f"/admin/markets/question/{question.pk}/delete/", {"post": "yes"})
    assert (Question.objects.count(), Forecast.objects.count(), asked_markets(cup)) == (0, 0, set())


def test_one_forecast_keeps_the_question_and_its_prices(question):
    forecast("alice", question, 0.7)
    with pytest.raises(Conflict, match="has a history"):
        delete_question(question)
    Question.objects.update(published=False)
    assert_log_is_guarded(question.forecasts.filter(participant__kind="market"))
    Question.objects.update(frozen_at=None)
    assert_log_is_guarded(question.forecasts.exclude(participant__kind="market"))
