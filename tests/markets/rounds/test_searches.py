"""A round's search of the venues, when they lack a topic, hold a great deal, or fail."""

import random
from datetime import timedelta

import pytest
from django.utils import timezone

from markets.rounds.rules import checked_rule, request_round, state_rule
from markets.venues.connectors import VENUES, venue_api
from tests.harness.benchmarks import run_scheduler, stock
from tests.harness.bundles import bundle_of
from tests.harness.factories import days

HOUR = timedelta(hours=1)


def start(tournament, **terms):
    state_rule(tournament, checked_rule(**{"venues": list(VENUES)} | terms))
    run_scheduler()
    return tournament.rounds.first()


def pooled(round):
    return {candidate.market for candidate in round.candidates}


def try_again(round, clock):
    clock.move_to(round.next_try_at)
    run_scheduler()
    round.refresh_from_db()


def test_a_topic_that_a_venue_lacks_is_skipped_there_in_public(cup, venues, client, verify):
    topics = {"manifold": "politics-default", "polymarket": "politics", "kalshi": "Sports"}
    markets = [venues.add(venue, 1, volume=5000, topics=[topic]) for venue, topic in topics.items()]
    round = start(cup, topics=["politics-default", "politics"])
    assert (round.status, pooled(round)) == ("open", {market.key for market in markets[:2]})
    skipped = ["Manifold's topic “politics”", "Polymarket's topic “politics-default”", "Kalshi's topic “politics”"]
    assert set(round.left_out) == {*skipped, "Kalshi's topic “politics-default”"}
    assert "topic “politics”: There is no such topic" in client.get("/t/cup/rounds/").text
    assert f"Round 1 went without {skipped[0]}" in verify(bundle_of(cup)).out


def test_a_mistyped_topic_is_named_and_an_outage_is_not_taken_for_one(cup, venues):
    stock(venues, 1, topics=["sport"])
    assert "Kalshi's topic “sprot”" in start(cup, topics=["sprot"]).error
    venues.fail("manifold", 500)
    assert start(cup, topics=["sport"]).error == "Manifold: It answered with HTTP 500."


@pytest.mark.parametrize("topics", [[], ["economics"], ["World"]])
def test_a_kalshi_category_is_read_from_the_series(cup, venues, topics):
    market = venues.add("kalshi", "KXFED-27-Y", event="KXFED-27", volume=5000, topics=["Economics", "World"])
    venues.add("kalshi", "KXGAME-27-Y", event="KXGAME-27", volume=5000, topics=["Sports"])
    assert start(cup, venues=["kalshi"], topics=topics).pool_size == (1 if topics else 2)
    assert f"topic:{topics[0] if topics else 'Economics'}" in cup.questions.get(key=market.key).tags


def test_the_end_of_the_year_at_manifold_fails_no_rule(cup, venues):
    venues.servers["manifold"].api.page_size = 200
    for number in range(510):
        venues.add("manifold", "a", event=f"race{number}", volume=5000)
    assert start(cup, venues=["manifold"], count=1).pool_size == 510


@pytest.mark.parametrize("order", ["obeyed", "ignored", "refused"])
def test_polymarket_s_overdue_markets_neither_fail_a_search_nor_cut_it_short(cup, venues, monkeypatch, order):
    api = venues.servers["polymarket"].api
    keyset = api.keyset
    if order == "obeyed":
        monkeypatch.setattr(venue_api, "MOST_PAGES", 3)
    elif order == "ignored":
        api.keyset = lambda query: keyset(query | {"order": ["id"]})
    else:
        api.keyset = lambda query: (422, {}, b"{}") if "order" in query else keyset(query)
    for number in range(20):
        venues.add("polymarket", number, volume=5000, settles_at=days(-50 + number // 3))
    wanted = [venues.add("polymarket", 100 + number, volume=5000, settles_at=days(3 + number)) for number in range(5)]
    assert pooled(start(cup, venues=["polymarket"])) == {market.key for market in wanted}


@pytest.mark.parametrize("seed", range(6))
def test_a_search_resumes_at_the_request_that_failed(cup, venues, clock, verify, seed):
    chance = random.Random(seed)
    markets = stock(venues, 13) + [venues.add("manifold", "a", event=f"race{n}", volume=5000) for n in range(3)]
    venue = list(VENUES)[seed % 3]
    venues.fail(venue, 503, times=1, after=chance.randrange(2, 5))
    round = start(cup, count=1)
    sent = {name: venues.requests(name) for name in VENUES}
    assert round.status == "retrying"
    try_again(round, clock)
    assert (pooled(round), round.left_out) == ({market.key for market in markets}, {})
    assert venues.requests(venue)[len(sent[venue])] == sent[venue][-1]
    # Only the drawn market's wording is still to be fetched.
    assert sum(len(venues.requests(name)) - len(sent[name]) for name in VENUES if name != venue) <= 1
    assert verify(bundle_of(cup)).status == 0


@pytest.mark.parametrize("retry_after", [None, 80_000])
@pytest.mark.parametrize("by_addresses", [False, True])
def test_a_round_waits_six_hours_for_a_venue_and_names_it(cup, venues, clock, retry_after, by_addresses):
    markets = stock(venues, 1)
    venues.fail("kalshi", 503, retry_after=retry_after)
    round = request_round(cup, [market.url for market in markets]) if by_addresses else start(cup)
    venues.set_price("polymarket", 1, 0.7)
    round.refresh_from_db()
    while not round.opens_at:
        try_again(round, clock)
        assert round.opens_at or round.error.startswith("Kalshi: ")
        assert timezone.now() < round.scheduled_at + 6.01 * HOUR
    assert (round.opens_at - round.scheduled_at >= 6 * HOUR, len(round.left_out)) == (True, 1)
    assert cup.questions.get(key="polymarket:1").baseline == [0.7]


def test_a_failure_after_the_draw_names_its_venue(cup, venues):
    market = venues.add("manifold", "m1", volume=5000)
    venues.servers["manifold"].replies[f"/market/{market.id}"] = (503, {}, b"{}")
    assert start(cup).error == "Manifold: It answered with HTTP 503."
