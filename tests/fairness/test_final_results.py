"""Nothing is final while an input is pending."""

from datetime import timedelta

import pytest
import time_machine
from django.test import Client
from django.utils import timezone

from markets.domain.errors import Conflict
from markets.models import Tournament
from markets.people.model_entrants import enter_models
from markets.people.participants import update_participant
from markets.questions.asking import update_question
from markets.rounds.rules import checked_rule, state_rule
from markets.storage.changes import record_change
from markets.tournaments.running import finish_tournament
from scoring.services.boards import create_board
from tests.harness.benchmarks import run_scheduler, stock
from tests.harness.bundles import bundle_of, load
from tests.harness.factories import api, ask, errors, forecast, rescored, settle
from tests.harness.venues import Venues

FINISH = "/api/v1/tournaments/cup/finish/"


@pytest.fixture
def unpriced(cup, organiser):
    """A round of two resolved questions, with the venue down since before their deadline. Calling it recovers."""
    with time_machine.travel(timezone.now()) as clock, Venues(minute=60) as venues, venues.in_process():
        stock(venues, 2)
        [(model, _)] = enter_models(cup, organiser, [{"name": "model"}])
        state_rule(cup, checked_rule(venues=["manifold"], count=2, every_days=30))
        run_scheduler()
        for question in cup.questions.all():
            forecast(model.user, question, 0.9)
        venues.fail("manifold", 503)
        clock.shift(timedelta(days=2))
        run_scheduler()
        for question in cup.questions.all():
            settle(question)

        def recover():
            venues.recover()
            clock.shift(timedelta(days=1))
            run_scheduler()

        yield recover


def test_a_tournament_cannot_finish_until_its_prices_are_read(cup, organiser, unpriced, verify):
    assert "price at the deadline for 2 questions" in errors(api(organiser).post(FINISH), 409)[None]
    assert (rescored(cup)["provisional"], verify(bundle_of(cup)).status) == (True, 0)
    settle(cup.questions.first(), "annulled")
    assert "for 1 question." in errors(api(organiser).post(FINISH), 409)[None]
    unpriced()
    assert api(organiser).post(FINISH).status_code == 200
    assert rescored(cup)["provisional"] is False


def test_one_that_had_finished_is_not_final_until_then(cup, unpriced):
    Tournament.objects.update(finished_at=timezone.now())
    record_change(cup.pk)
    rescored(cup)
    page = Client().get("/t/cup/results/").text
    assert ("Prices at the deadline are still to be read" in page, "Final results" in page) == (True, False)
    unpriced()
    rescored(cup)
    assert "Final results" in Client().get("/t/cup/results/").text


def test_nobody_wins_while_a_change_waits_to_be_scored(cup):
    question = ask(cup)
    ann = forecast("ann", question, 0.9).participant
    settle(question)
    rescored(finish_tournament(cup))
    update_participant(ann, disqualification="Peeked.")
    assert "ann is first, for now" in Client().get("/t/cup/results/").text


@pytest.mark.parametrize(("weight", "is_warned"), [(0, True), (1, False)])
def test_finishing_warns_if_there_would_be_no_winner(cup, organiser, client, weight, is_warned):
    question = ask(cup, weight=weight, weight_reason="Practice.")
    forecast("ann", question, 0.9)
    settle(question)
    rescored(cup)
    client.force_login(organiser)
    assert ("there will be no winner" in client.get("/t/cup/manage/finish/").text) == is_warned


def test_no_question_is_moved_onto_any_board_after_the_finish(cup):
    question = ask(cup)
    forecast("ann", question, 0.9)
    settle(question)
    create_board(cup, tag=["rain"])
    finish_tournament(cup)
    with pytest.raises(Conflict, match="selects questions by the tag 'rain'"):
        update_question(question, tags=["rain"])


def test_a_markets_prices_alone_do_not_freeze_a_copy(cup):
    with time_machine.travel(timezone.now()) as clock, Venues(minute=60) as venues, venues.in_process():
        stock(venues, 2)
        state_rule(cup, checked_rule(venues=["manifold"], count=2, every_days=30))
        run_scheduler()
        clock.shift(timedelta(days=2))
        run_scheduler()
        copy, _ = load(bundle_of(cup), "copy")
    assert copy.questions.filter(has_imported_forecasts=True, frozen_at=None).count() == 2
    assert copy.boards_frozen_at is None
