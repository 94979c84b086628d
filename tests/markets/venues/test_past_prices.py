"""The price at an instant, from each venue's history."""

from datetime import timedelta

import pytest

from markets.models import Source
from markets.venues.connectors import VENUES
from markets.venues.connectors.base import EmptyHistory, SourceError
from markets.venues.connectors.outbound import FetchError
from tests.harness.factories import days

every_venue = pytest.mark.parametrize("venue", VENUES)
DEADLINE = days(-2).replace(second=30, microsecond=0)


def price_at(market, moment=DEADLINE, **fields):
    try:
        past = VENUES[market.venue].price_at(Source(kind=market.venue, market=market.id, **fields), moment)
    except EmptyHistory:
        return None
    assert past is None or past.set_at <= moment
    return past and past.price


def priced(venues, venue, *points, id="1", **fields):
    market = venues.add(venue, id, price=0.9, **fields)
    for before, price in points:
        venues.set_price(venue, market.id, price, at=DEADLINE - before)
    return market


@every_venue
@pytest.mark.parametrize("quiet_for", [timedelta(minutes=2), timedelta(days=5), timedelta(days=90)])
def test_it_is_the_last_price_before_and_never_one_just_after(venues, venue, quiet_for):
    market = priced(venues, venue, (timedelta(days=99), 0.2), (quiet_for, 0.3), (timedelta(seconds=-1), 0.8))
    venues.settle(venue, market.id, "yes")
    assert [price_at(market, DEADLINE - timedelta(days=back)) for back in (0, 95, 200)] == [0.3, 0.2, None]


@every_venue
def test_one_answer_of_several(venues, venue):
    markets = [
        priced(venues, venue, (timedelta(days=1), 0.5), (timedelta(hours=1), price), id=id, event="RACE")
        for id, price in [("1", 0.3), ("2", 0.7)]
    ]
    assert [price_at(market) for market in markets] == [0.3, 0.7]


@every_venue
def test_a_failure_is_never_taken_for_no_price(venues, venue):
    market = priced(venues, venue)
    with pytest.raises(FetchError, match="404"):
        VENUES[venue].price_at(Source(kind=venue, market="2"), DEADLINE)
    for status, error in [(503, FetchError), (200, SourceError)]:
        venues.fail(venue, status)
        with pytest.raises(error):
            price_at(market)


def test_kalshi_s_archive_and_its_empty_books(venues):
    traded = priced(venues, "kalshi", (timedelta(days=9), 0.05), (timedelta(hours=1), None), id="A")
    never = priced(venues, "kalshi", (timedelta(hours=1), None), id="B")
    assert (price_at(traded), price_at(never)) == (0.05, None)
    traded.is_archived = True
    assert price_at(traded) == 0.05


def test_polymarket_s_newer_markets_other_labels_and_empty_books(venues):
    market = priced(venues, "polymarket", (timedelta(hours=1), 0.3), version="v2", outcomes='["Up", "Down"]')
    assert (price_at(market, yes_means="Up"), price_at(market, yes_means="Down")) == (0.3, 0.7)
    assert price_at(venues.add("polymarket", 2, price=None), days(0)) is None
    assert price_at(venues.add("polymarket", 3, price=0.5), days(0)) == 0.5


def test_a_polymarket_period_that_ends_too_late_is_passed_over(venues, monkeypatch):
    start = int(DEADLINE.timestamp()) - 600

    def hourly(query):
        at, price = (start, 0.8) if int(query["as_of"][0]) >= start else (start - 3600, 0.3)
        return {"data": [{"timestamp": at, "price": price, "resolution_seconds": 3600}]}

    monkeypatch.setattr(venues.servers["polymarket"].api, "history", hourly)
    assert price_at(priced(venues, "polymarket")) == 0.3


@pytest.mark.parametrize("event", [None, "RACE"])
@pytest.mark.parametrize(("makers", "per_millisecond"), [(1, 1), (40, 40), (700, 1)])
def test_manifold_s_redemptions_do_not_set_the_price(venues, event, makers, per_millisecond):
    market = priced(venues, "manifold", (timedelta(days=2), 0.4), (timedelta(hours=1), 0.7), event=event)
    traded_at = DEADLINE - timedelta(hours=1)
    market.redemptions = [(traded_at + timedelta(milliseconds=n // per_millisecond + 1), 0.4) for n in range(makers)]
    assert price_at(market) == 0.7
    market.redemptions = [(traded_at, 0.2)] * min(makers, 400)
    assert [price_at(market, traded_at + timedelta(seconds=step)) for step in (-1, 0)] == [0.4, 0.7]
