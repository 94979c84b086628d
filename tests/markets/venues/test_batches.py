"""Many markets at once, with requests counted at the stand-ins."""

import json
from datetime import timedelta

import pytest
import time_machine
from django.utils import timezone

from markets.domain.listings import Listing
from markets.models import Forecast, Proposal, Round, Source
from markets.venues.connectors import VENUES
from markets.venues.polling import POLLS, poll
from markets.venues.sources import questions_from_listings
from tests.harness.factories import days

every_venue = pytest.mark.parametrize("venue", VENUES)
SWEEP = timedelta(seconds=10)


@pytest.fixture
def run_for():
    def run(minutes):
        for _ in range(int(timedelta(minutes=minutes) / SWEEP)):
            for job in json.loads(json.dumps(list(POLLS.claim()))):
                poll(job)
            clock.shift(SWEEP)

    with time_machine.travel(timezone.now(), tick=False) as clock:
        yield run


@pytest.fixture
def connect(venues, cup, run_for):
    def add(venue, count, **fields):
        markets = [venues.add(venue, number, **fields) for number in range(count)]
        listings = [Listing(venue, each.id, each.event, each.title, each.url, settles_at=days(9)) for each in markets]
        return markets, questions_from_listings(cup, listings, auto_confirm=True)

    return add


def outcomes(questions):
    for question in questions:
        question.refresh_from_db()
    return [question.outcome for question in questions]


@pytest.mark.parametrize(("venue", "most_requests"), [("manifold", 220), ("polymarket", 40), ("kalshi", 40)])
def test_two_thousand_markets_are_each_read_every_interval(venues, connect, run_for, venue, most_requests):
    markets, _ = connect(venue, 2000)
    run_for(minutes=5)
    sent = len(venues.requests(venue))
    for market in markets:
        venues.set_price(venue, market.id, 0.6)
    run_for(minutes=5)
    assert Forecast.objects.count() == 2 * 2000
    assert sent <= 40
    assert len(venues.requests(venue)) - sent <= most_requests


@every_venue
def test_a_settlement_is_seen_and_its_evidence_is_that_market_alone(venues, connect, run_for, venue):
    markets, questions = connect(venue, 3)
    run_for(minutes=5)
    venues.settle(venue, markets[1].id, "no")
    run_for(minutes=5)
    assert outcomes(questions) == ["", "no", ""]
    evidence = Proposal.objects.get().raw_reply
    assert [market.title in evidence for market in markets] == [False, True, False]


@every_venue
@pytest.mark.parametrize("change", ["yes", None])
def test_a_changed_answer_is_seen_once(venues, connect, run_for, settings, venue, change):
    settings.POLL_SECONDS = 10
    markets, questions = connect(venue, 3)
    for market in markets:
        venues.settle(venue, market.id, "no")
    run_for(minutes=1)
    venues.settle(venue, markets[0].id, change)
    run_for(minutes=4)
    assert [alert.question for alert in Proposal.objects.filter(is_alert=True)] == questions[:1]
    assert outcomes(questions) == ["no"] * 3


def test_a_manifold_settlement_that_no_list_shows_is_seen_within_twelve_intervals(venues, connect, run_for, settings):
    settings.POLL_SECONDS = 10
    markets, questions = connect("manifold", 30, event="race")
    venues.settle("manifold", markets[0].id, "yes")
    run_for(minutes=13 / 6)
    assert outcomes(questions)[:2] == ["yes", ""]


@every_venue
def test_an_outage_costs_one_request_and_an_unknown_market_fails_alone(venues, connect, run_for, venue):
    markets, questions = connect(venue, 3)
    venues.fail(venue, 503)
    run_for(minutes=5)
    assert (len(venues.requests(venue)), {source.failures for source in Source.objects.all()}) == (1, {1})
    venues.recover()
    del venues.markets[venue][markets[0].id]
    run_for(minutes=5)
    assert list(Source.objects.order_by("id").values_list("failures", flat=True)) == [2, 0, 0]
    assert [question.forecasts.count() for question in questions] == [0, 1, 1]


def test_an_archived_kalshi_market_is_read_from_the_archive(venues, connect, run_for):
    markets, questions = connect("kalshi", 2)
    venues.settle("kalshi", markets[0].id, "yes")
    markets[0].is_archived = True
    run_for(minutes=1)
    assert outcomes(questions) == ["yes", ""]


def test_a_round_s_questions_get_no_polled_price(connect, run_for, cup):
    _, questions = connect("kalshi", 2)
    opened = Round.objects.create(tournament=cup, number=1, is_hand_picked=True, scheduled_at=days(0))
    cup.questions.filter(pk=questions[0].pk).update(round=opened)
    run_for(minutes=1)
    assert [question.forecasts.count() for question in questions] == [0, 1]
