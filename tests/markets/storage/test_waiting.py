"""A forecast that waited for a lock is stored as of its arrival, and nothing done meanwhile changes its fate."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta

import pytest
import time_machine
from django.db import OperationalError, connection
from django.utils import timezone

from accounts.arrival import ARRIVED_AT
from accounts.models import Token
from accounts.services.tokens import revoke_tokens
from markets.domain.times import iso
from markets.models import Forecast, Tournament
from markets.people.participants import add_member, update_participant
from markets.questions.amendments import amend
from markets.questions.asking import update_question
from markets.storage import changes
from markets.storage.changes import lock_tournament
from markets.tournaments.running import update_tournament
from tests.harness.bundles import bundle_of
from tests.harness.factories import account, api, ask, column, days, errors, forecast, rescored, settle


@pytest.fixture
def clock(db):
    with time_machine.travel("2024-01-01 00:00+00:00", tick=False) as traveller:
        yield traveller


@pytest.fixture
def question(clock, cup):
    return ask(cup, opens_at=days(-1), closes_at=timezone.now() + timedelta(seconds=30))


@pytest.fixture
def finish(clock, question):
    """Alice's request arrives now. Calling this gives it its turn, that many seconds after whatever came between."""
    alice, arrived_at = api(account("alice")), timezone.now()
    alice.raise_request_exception = False
    clock.shift(1)

    def send(seconds=60, body=None, **extra):
        clock.shift(seconds)
        body = body or {"question": question.pk, "forecast": 0.8}
        return alice.post("/api/v1/forecasts/", body, **{ARRIVED_AT: arrived_at}, **extra)

    return send


def test_it_outlasts_the_deadline_but_not_ten_minutes(finish):
    assert finish(9 * 60).json()["submitted_at"] == "2024-01-01T00:00:00Z"
    refused = finish(60)
    assert (refused.status_code, refused["Retry-After"], Forecast.objects.count()) == (503, "2", 1)


def test_it_reaches_a_board_that_was_scored_without_it(cup, question, finish):
    settle(question)
    assert rescored(cup)["entries"] == []
    finish()
    assert column(rescored(cup), "own_score") == {"alice": pytest.approx(0.04)}


def test_its_receipt_holds_the_deadline_that_it_met(cup, organiser, question, finish, verify):
    amend(question, organiser, "Postponed.", iso(days(1)))
    reply = finish().json()
    settle(question)
    assert verify(bundle_of(cup), receipt=reply)[::2] == (0, "")


def test_it_does_not_replace_a_later_one(client, cup, question, finish):
    forecast("alice", question, 0.3), forecast("alice", question)
    finish(1)
    assert [each["forecast"] for each in api(account("alice")).get("/api/v1/forecasts/").json()["results"]] == [
        0.8,
        0.3,
        "withdrawn",
    ]
    assert list(cup.questions.unanswered_by(account("alice"))) == [question]


def test_it_is_not_taken_for_an_answer_to_new_wording(question, finish):
    update_question(question, title="Will it stay dry?")
    assert "edited" in errors(finish(), 409)["question"]


def test_its_author_cannot_call_it_back(cup, finish):
    other = {"question": ask(cup).pk, "forecast": 0.5}
    api(account("alice")).post("/api/v1/forecasts/", other, headers={"Idempotency-Key": "key"})
    revoke_tokens(Token.objects.all())
    assert finish(headers={"Idempotency-Key": "key"}).status_code == 201


def test_its_author_cannot_make_a_withdrawal_in_it_valid_afterwards(cup, question, finish):
    decoy = ask(cup)
    forecast("alice", decoy, 0.5)
    batch = [{"question": question.pk, "forecast": 1}, {"question": decoy.pk, "forecast": "withdrawn"}]
    assert list(errors(finish(body=batch))) == ["1.forecast"]


def test_an_organiser_cannot_shut_it_out_afterwards(cup, question, finish):
    update_participant(forecast("alice", question, 0.5).participant, disqualification="Abuse.")
    update_tournament(cup, public=False)
    assert finish(body={"question": question.pk, "forecast": 0.8, "rationale": "Clouds."}).status_code == 201


def test_its_author_cannot_join_afterwards(cup, finish):
    Tournament.objects.update(public=False)
    add_member(cup, account("alice"))
    assert list(errors(finish())) == ["question"]


@pytest.mark.skipif(connection.vendor != "postgresql", reason="Only PostgreSQL can end a client's transaction")
def test_a_process_that_freezes_loses_its_locks_and_is_told_to_try_again(committing_db, cup, monkeypatch):
    monkeypatch.setattr(changes, "LONGEST_PAUSE_SECONDS", 0.2)

    def rename():
        with closing(connection):
            Tournament.objects.update(title="Renamed")

    def freeze_with_the_lock(pool):
        with changes.brief_transaction():
            lock_tournament(cup.pk)
            pool.submit(rename).result()
            Tournament.objects.update(title="Too late")

    with ThreadPoolExecutor(1) as pool, pytest.raises(OperationalError):
        freeze_with_the_lock(pool)
    connection.close()
    assert Tournament.objects.get().title == "Renamed"
