import threading
from concurrent.futures import ThreadPoolExecutor
from concurrent.futures import TimeoutError as StillWaiting

import pytest
from django.db import connection, transaction

from markets.domain.errors import Conflict
from markets.forecasts.submitting import Submission, submit_forecasts
from markets.models import Forecast
from markets.questions.resolutions import NO_RESOLUTION, resolve
from markets.storage.changes import lock_question, lock_tournament
from tests.harness.factories import account, ask, column, forecast, rescored, settle
from tests.harness.services import wait_until

pytestmark = pytest.mark.usefixtures("committing_db")


def overlap(first, second):
    """Starts `second` while `first` is done but uncommitted, and shows that it has to wait."""
    holding, release = threading.Event(), threading.Event()

    def hold():
        with transaction.atomic():
            first()
            holding.set()
            release.wait(30)

    def in_own_connection(action):
        try:
            return action()
        finally:
            connection.close()

    with ThreadPoolExecutor(2) as pool:
        held = pool.submit(in_own_connection, hold)
        assert holding.wait(30), held.result()
        waiting = pool.submit(in_own_connection, second)
        try:
            with pytest.raises(StillWaiting):
                waiting.result(0.5)
        finally:
            release.set()
        return waiting.result()


def test_a_forecast_behind_a_resolution_is_refused(cup):
    question, alice = ask(cup), account("alice")
    forecast(alice, question, 0.5)
    with pytest.raises(Conflict):
        overlap(lambda: settle(question), lambda: forecast(alice, question, 0.99))
    assert Forecast.objects.count() == 1


def test_a_forecast_ahead_of_a_resolution_is_on_the_board(cup):
    question, alice = ask(cup), account("alice")
    forecast("bob", question, 0.5)
    forecast(alice, ask(cup), 0.5)
    overlap(lambda: forecast(alice, question, 0.8), lambda: settle(question))
    assert column(rescored(cup), "own_score")["alice"] == pytest.approx(0.04)


def test_simultaneous_retries_store_one_forecast(cup):
    submissions, alice = [Submission(ask(cup).pk, [0.7])], account("alice")
    [replayed] = overlap(*[lambda: submit_forecasts(alice, submissions, "key")] * 2)
    assert Forecast.objects.get().pk == replayed.id


def test_of_two_admins_at_once_the_second_is_told(cup, organiser):
    question = ask(cup)
    with pytest.raises(Conflict, match="it is now 'yes'"):
        overlap(lambda: settle(question), lambda: resolve(question, organiser, "no", "now", "Dry.", NO_RESOLUTION))


def test_simultaneous_batches_on_different_questions_get_different_ids(cup):
    questions = {account(f"bot{number}"): ask(cup) for number in range(4)}

    def submit(user):
        try:
            for _ in range(10):
                submit_forecasts(user, [Submission(questions[user].pk, [0.5])] * 200)
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(submit, questions))
    assert Forecast.objects.count() == 8000


def test_a_forecast_outwaits_the_databases_own_patience(cup, settings):
    settings.LOCK_SECONDS = 0.05
    question, alice = ask(cup), account("alice")
    overlap(lambda: lock_question(question), lambda: forecast(alice, question, 0.8))
    assert Forecast.objects.count() == 1


def test_a_forecast_that_loses_a_deadlock_is_tried_again(cup, settings):
    settings.LOCK_SECONDS = 5
    if connection.vendor != "postgresql":
        pytest.skip("Only PostgreSQL has row locks: run it through tests.with_services")
    question, alice = ask(cup), account("alice")

    def submit():
        try:
            return forecast(alice, question, 0.8)
        finally:
            connection.close()

    def is_waiting():
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1 FROM pg_locks WHERE NOT granted")
            return cursor.fetchone()

    with ThreadPoolExecutor(1) as pool, transaction.atomic():
        # The one that checks for a deadlock first is the one that loses it.
        connection.cursor().execute("SET LOCAL deadlock_timeout = '60s'")
        lock_tournament(cup.pk)
        sent = pool.submit(submit)
        wait_until(is_waiting, "the forecast to wait for the tournament")
        lock_question(question)
    assert sent.result().stated == (0.8,)
