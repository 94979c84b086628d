"""Searching the venues, reading their pages, and making questions of what is found."""

import time
from dataclasses import replace
from datetime import timedelta

import pytest

from markets.domain.errors import Conflict, Refused
from markets.domain.listings import Listing, Search
from markets.models import Source
from markets.venues.connectors import VENUES, rate_limit, venue_api
from markets.venues.connectors.base import SourceError
from markets.venues.connectors.outbound import FetchError
from markets.venues.connectors.venue_api import search_venue
from markets.venues.polling import poll
from markets.venues.sources import (
    asked_markets,
    drafts_from_market,
    fetch_listings,
    questions_from_listings,
    save_source,
)
from tests.harness.factories import ask, days

every_venue = pytest.mark.parametrize("venue", VENUES)


def search(venue, **fields):
    return search_venue(VENUES[venue], Search(days(1), days(20), **fields))


def ids(listings):
    return sorted(listing.market for listing in listings)


@every_venue
def test_a_search_pages_through_all_that_meet_it(venues, venue):
    wanted = [venues.add(venue, number, topics=["sport"], title="Will Rain win?").id for number in range(10, 17)]
    wanted += [venues.add(venue, 17, topics=["art"], title="Rain, will it WIN?").id]
    venues.add(venue, 20, topics=["sport"], title="Will Rain win?", volume=5)
    venues.add(venue, 21, topics=["sport"], title="Will Rain win?", settles_at=days(22))
    venues.add(venue, 22, topics=["sport"], title="Will Rainbow win?")
    venues.add(venue, 23, topics=["law"], title="Will Rain win?")
    venues.settle(venue, venues.add(venue, 24, topics=["sport"], title="Will Rain win?").id, "yes")
    found = search(venue, topics=("sport", "art"), words="rain win", min_volume=100)
    assert ids(found) == wanted
    assert {(each.topics, each.price, each.volume) for each in found} == {
        (("sport",), 0.5, 1000),
        (("art",), 0.5, 1000),
    }
    assert len(search(venue)) == 11
    assert VENUES[venue].details(found[0]).criteria == "By the rules."
    assert ids(fetch_listings(found[0].url)) == [found[0].market]


@every_venue
def test_a_search_past_the_limit_is_refused_and_not_cut_short(venues, venue, monkeypatch):
    monkeypatch.setattr(venue_api, "MOST_PAGES", 2)
    for number in range(7):
        venues.add(venue, number)
    with pytest.raises(SourceError, match="Narrow the rule"):
        search(venue)


@every_venue
def test_a_malformed_market_spoils_nothing_unless_all_are(venues, venue):
    venues.add(venue, 1).fields = {"question": 7, "title": 7}
    with pytest.raises(SourceError, match="shape"):
        search(venue)
    venues.add(venue, 2, title="Nul\0 and \ud800?", padding="x" * 3 * 2**20)
    assert [each.title for each in search(venue)] == ["Nul and ??"]


@every_venue
def test_each_open_answer_is_a_question_that_settles_by_itself(venues, cup, venue):
    markets = [venues.add(venue, number, price=number / 10, event="RACE") for number in range(1, 5)]
    venues.settle(venue, markets.pop().id, "no")
    listings = sorted(search(venue), key=lambda each: each.market)
    assert (ids(listings), len({each.title for each in listings})) == ([market.id for market in markets], 3)
    questions = questions_from_listings(cup, listings, auto_confirm=True)
    assert [(each.group, each.baseline) for each in questions] == [(f"{venue}:RACE", [p]) for p in (0.1, 0.2, 0.3)]
    for market, outcome in zip(markets, ["no", "yes", None], strict=True):
        venues.settle(venue, market.id, outcome)
    for question in questions:
        poll(question.connected_source.pk)
        question.refresh_from_db()
    assert [question.outcome for question in questions] == ["no", "yes", ""]


@pytest.mark.parametrize("venue", ["polymarket", "kalshi"])
def test_an_empty_book_has_no_price(venues, cup, venue):
    market = venues.add(venue, 1, price=None)
    assert [each.price for each in search(venue)] == [None]
    with pytest.raises(Refused, match="needs a price"):
        drafts_from_market(cup, market.url)


@every_venue
def test_a_short_wait_is_sat_out_and_a_long_one_pauses_the_host(venues, venue):
    market = venues.add(venue, 1)
    venues.fail(venue, 429, times=1, retry_after=0)
    assert ids(search(venue)) == ["1"]
    venues.fail(venue, 429, times=1, retry_after=600)
    sent = len(venues.requests(venue))
    for request in (lambda: search(venue), lambda: VENUES[venue].price_at(Source(market="1"), days(0))):
        with pytest.raises(FetchError) as refused:
            request()
        assert refused.value.retry_after == pytest.approx(600, abs=60)
    with pytest.raises(Refused, match="cannot be asked again"):
        fetch_listings(market.url)
    assert len(venues.requests(venue)) == sent + 1


def test_polymarket_s_newer_markets_are_found(venues):
    venues.add("polymarket", 1, version="v2")
    assert ids(search("polymarket")) == ["1"]


def test_a_kalshi_series_is_a_topic(venues):
    venues.add("kalshi", "KXRAIN-1-Y", event="KXRAIN-1"), venues.add("kalshi", "KXSUN-1-Y", event="KXSUN-1")
    assert [(each.market, each.topics) for each in search("kalshi", topics=("kxrain",))] == [
        ("KXRAIN-1-Y", ("kxrain",))
    ]
    assert ["series_ticker=KXRAIN" in path for path in venues.requests("kalshi") if "events" in path] == [True]


@pytest.mark.parametrize(
    ("venue", "market", "closes"),
    [
        ("kalshi", {"expected_expiration_time": "2900-01-05T00:00:00Z", "close_time": "2900-01-19T00:00:00Z"}, 5),
        ("kalshi", {"expected_expiration_time": "2900-01-19T00:00:00Z", "close_time": "2900-01-06T00:00:00Z"}, 6),
        (
            "polymarket",
            {"sportsMarketType": "totals", "gameStartTime": "2900-01-05 00:00:00+00", "endDate": "2900-01-12"},
            5,
        ),
    ],
)
def test_a_game_closes_when_it_is_played(venues, cup, venue, market, closes):
    [question] = drafts_from_market(cup, venues.add(venue, 1, **market).url)
    assert (question.closes_at.day, question.due_at.day) == (closes, closes)


def test_both_sides_of_a_kalshi_game_are_told_apart(venues):
    for side in ("Ayr", "Bath"):
        venues.add("kalshi", side.upper(), event="GAME", title="Ayr vs Bath: winner?", yes_sub_title=side)
    assert [each.title for each in search("kalshi")] == ["Ayr vs Bath: winner? (Ayr)", "Ayr vs Bath: winner? (Bath)"]


def test_an_open_market_past_its_end_date_is_drafted(venues, cup):
    [question] = drafts_from_market(cup, venues.add("polymarket", 1, settles_at=days(-3)).url)
    assert (days(6) < question.closes_at < days(8), question.due_at) == (True, None)


@pytest.mark.parametrize("path", ["event/cup", "de/event/cup/", "sports/nba/games/week/3/cup", "sports/nba/cup?tid=1"])
def test_a_polymarket_event_gives_all_its_open_markets(venues, path):
    for number in range(100, 140):
        venues.add("polymarket", number, event="cup")
    venues.settle("polymarket", 100, "no")
    assert ids(fetch_listings(f"https://polymarket.com/{path}")) == [str(number) for number in range(101, 140)]


def test_kalshi_s_pages(venues):
    series = "https://kalshi.com/markets/kxrain/rain-in-ayr"
    first = venues.add("kalshi", "KXRAIN-1-Y", event="KXRAIN-1")
    assert ids(fetch_listings(series)) == ids(fetch_listings("https://kalshi.com/markets/kxrain")) == [first.id]
    second = venues.add("kalshi", "KXRAIN-2-Y", event="KXRAIN-2")
    with pytest.raises(Refused, match=r"a series, with 2 open events.*#KXRAIN-1, #KXRAIN-2"):
        fetch_listings(series)
    assert ids(fetch_listings(f"{series}#KXRAIN-2")) == ids(fetch_listings(f"{series}/kxrain-2")) == [second.id]
    first.is_archived = True
    with pytest.raises(Refused, match="archived"):
        fetch_listings(f"{series}/kxrain-1")


@pytest.mark.parametrize("page", ["manifold.markets/a/b", "polymarket.com/event/b", "kalshi.com/markets/a/b/c"])
def test_an_address_with_no_market_says_so(venues, page):
    with pytest.raises(Refused, match="It has no market"):
        fetch_listings(f"https://{page}")


def test_questions_are_made_in_bulk_and_all_or_none(cup, django_assert_max_num_queries):
    first = Listing("kalshi", "K0", "E", "Rain?", "https://kalshi.com/", price=0.3, settles_at=days(9), topics=("a|b",))
    listings = [replace(first, market=f"K{number}") for number in range(2000)]
    with pytest.raises(Conflict, match="already asks") as refused:
        questions_from_listings(cup, [*listings[:2], first])
    assert (refused.value.item, asked_markets(cup)) == (2, set())
    deadline = days(1)
    with django_assert_max_num_queries(150):
        questions = questions_from_listings(cup, listings, lambda each: {"closes_at": deadline, "tags": ["round:1"]})
    made = cup.questions.get(key="kalshi:K0")
    assert (made, made.closes_at, made.due_at, made.status) == (questions[0], deadline, first.settles_at, "open")
    assert (made.tags, made.connected_source.market) == (["round:1", "venue:kalshi", "topic:a b"], "K0")
    assert asked_markets(cup) == {listing.key for listing in listings}


def test_a_market_is_asked_once_however_it_is_added_or_spelt(venues, cup):
    first, second = (venues.add("kalshi", f"KXRAIN-1-{side}", event="KXRAIN-1") for side in "AB")
    source = save_source(Source(question=ask(cup)), kind="kalshi", market=" kxrain-1-a")
    assert save_source(source, auto_confirm=True).market == first.id
    with pytest.raises(Conflict, match="already asks"):
        drafts_from_market(cup, first.url)
    assert [each.key for each in drafts_from_market(cup, "https://kalshi.com/markets/a/b/kxrain-1")] == [second.key]
    for taken in (Source(question=ask(cup)), source):
        with pytest.raises(Conflict, match="already asks"):
            save_source(taken, kind="kalshi", market=second.id.lower())


def test_the_admin_drafts_all_of_an_event_and_then_says_that_it_is_asked(venues, cup, client, organiser):
    venues.add("polymarket", 1, event="cup"), venues.add("polymarket", 2, event="cup")
    client.force_login(organiser)
    form = {"tournament": cup.pk, "url": "https://polymarket.com/event/cup"}
    assert "That event has 2 open markets" in client.post("/admin/scoring/marketquestion/", form, follow=True).text
    assert "already asks" in client.post("/admin/scoring/marketquestion/", form).text
    assert [question.status for question in cup.questions.all()] == ["draft", "draft"]


def test_a_429_that_names_no_wait_is_retried_with_backoff(venues, monkeypatch):
    monkeypatch.setattr(rate_limit, "FIRST_BACKOFF", timedelta(milliseconds=20))
    venues.add("kalshi", 1)
    venues.fail("kalshi", 429, times=4)
    began = time.monotonic()
    assert ids(search("kalshi")) == ["1"]
    assert time.monotonic() - began > 0.02 + 0.04 + 0.08 + 0.16
    venues.fail("kalshi", 429, times=5)
    with pytest.raises(FetchError, match="429"):
        search("kalshi")
    assert ids(search("kalshi")) == ["1"]
