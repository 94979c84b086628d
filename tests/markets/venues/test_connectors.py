"""Each trap in the venues' replies, with the reading that it must get."""

from datetime import UTC, datetime

import pytest

from markets.domain.errors import Refused
from markets.models import Source
from markets.venues.connectors.base import SourceError
from markets.venues.sources import checked_source, drafts_from_market, take_reading
from tests.harness.factories import ask, days
from tests.harness.venue_replies import CLOSE, MARKETS, PAGES, REPLIES, kalshi, manifold, polymarket

THEN = datetime(2025, 3, 1, 12, 0, 0, 250_000, tzinfo=UTC)
PERSON, WAIT, ERROR = "a person decides", "not yet", "an error"
WIDE = {"bestBid": 0.01, "bestAsk": 0.99, "outcomePrices": '["0.495", "0.505"]'}


def verdict(source):
    try:
        reading, _ = take_reading(source)
    except SourceError:
        return ERROR
    if reading.outcome:
        assert reading.known_at == THEN
        return reading.outcome
    return PERSON if reading.has_answered else WAIT if reading.price is None else reading.price


def read(server, venue, replies, **fields):
    server.replies = replies
    return verdict(Source(kind=venue, market=MARKETS[venue], **fields))


@pytest.mark.parametrize(
    ("settled", "changes", "expected"),
    [
        (None, {}, 0.4),
        (None, {"probability": None}, ERROR),
        (None, {"probability": 40}, ERROR),
        (THEN, {}, "yes"),
        (THEN, {"resolution": "NO", "resolutionProbability": 0.99}, "no"),
        (THEN, {"resolution": "MKT", "resolutionProbability": 0}, PERSON),
        (THEN, {"resolution": "CANCEL"}, PERSON),
        (THEN, {"resolution": "SOMETHING"}, PERSON),
        (THEN, {"outcomeType": "MULTIPLE_CHOICE"}, PERSON),
        (THEN, {"isResolved": False}, 0.4),
    ],
)
def test_manifold(server, settled, changes, expected):
    assert read(server, "manifold", manifold(settled_at=settled, **changes)) == expected


@pytest.mark.parametrize(
    ("settled", "changes", "expected"),
    [
        (None, {}, 0.4),
        (None, {"outcomePrices": None}, ERROR),
        (None, {"outcomePrices": '["0", "0"]'}, ERROR),
        (None, {"umaResolutionStatuses": '["resolved"]', "outcomePrices": '["1", "0"]'}, 1),
        (THEN, {"umaResolutionStatuses": '["proposed"]'}, "yes"),
        (THEN, {"outcomePrices": '["0", "1"]'}, "no"),
        (THEN, {"outcomes": '["No", "Yes"]'}, "no"),
        (THEN, {"outcomes": '["Up", "Down"]'}, PERSON),
        (THEN, {"outcomePrices": '["0.5", "0.5"]'}, PERSON),
        (THEN, {"outcomePrices": '["0", "0"]'}, PERSON),
        (THEN, {"outcomePrices": '["0.0000001", "0.9999999"]'}, PERSON),
        (THEN, {"outcomePrices": "[oops"}, PERSON),
        (THEN, {"umaResolutionStatus": None}, PERSON),
        (THEN, {"umaResolutionStatus": "disputed"}, PERSON),
        (THEN, {"umaResolutionStatus": "proposed"}, WAIT),
        (None, {"umaResolutionStatus": "requested"}, 0.4),
        (THEN, {"umaResolutionStatus": "requested"}, WAIT),
        (THEN, {"umaResolutionStatus": "settled"}, "yes"),
        (THEN, {"umaResolutionStatus": "settled", "outcomePrices": '["0.5", "0.5"]'}, PERSON),
        (THEN, {"umaResolutionStatus": "something"}, PERSON),
        (None, {"resolutionStatus": "active"}, 0.4),
        (THEN, {"resolutionStatus": "resolved", "umaResolutionStatus": None}, "yes"),
        (THEN, {"resolutionStatus": "active", "umaResolutionStatus": None}, WAIT),
        (THEN, {"resolutionStatus": "inactive"}, WAIT),
        (THEN, {"resolutionStatus": "active", "umaResolutionStatus": "disputed"}, PERSON),
        (None, {"bestBid": 0.39, "bestAsk": 0.41, "lastTradePrice": 0.05}, 0.4),
        (None, WIDE | {"lastTradePrice": 0.05}, 0.05),
        (None, WIDE | {"lastTradePrice": 0.05, "outcomes": '["No", "Yes"]'}, 0.95),
        (None, WIDE | {"lastTradePrice": 0}, WAIT),
        (None, WIDE | {"bestBid": None}, WAIT),
        (None, {"outcomePrices": '["0.5", "0.5"]'}, WAIT),
    ],
)
def test_polymarket(server, settled, changes, expected):
    assert read(server, "polymarket", polymarket(settled_at=settled, **changes)) == expected


@pytest.mark.parametrize(
    ("settled", "changes", "expected"),
    [
        (None, {}, 0.4),
        (None, {"yes_bid_dollars": None}, ERROR),
        (None, {"yes_bid_dollars": "0.0000", "yes_ask_dollars": "1.0000"}, 0.1),
        (None, {"yes_bid_dollars": "0.0000", "yes_ask_dollars": "1.0000", "last_price_dollars": "0.0000"}, WAIT),
        (THEN, {}, "yes"),
        (THEN, {"result": "no"}, "no"),
        (THEN, {"result": "scalar", "settlement_value_dollars": "0.4900"}, PERSON),
        (THEN, {"result": ""}, PERSON),
        (THEN, {"status": "determined"}, WAIT),
        (THEN, {"status": "disputed"}, PERSON),
        (THEN, {"status": "amended"}, PERSON),
    ],
)
def test_kalshi(server, settled, changes, expected):
    assert read(server, "kalshi", kalshi(settled_at=settled, **changes)) == expected


@pytest.mark.parametrize(
    ("resolution", "own", "expected"),
    [
        (None, None, 0.3),
        ("a", None, "yes"),
        ("b", None, "no"),
        (None, "NO", "no"),
        ("MKT", "YES", "yes"),
        (None, "MKT", PERSON),
        ("MKT", None, PERSON),
        ("CHOOSE_MULTIPLE", None, PERSON),
        ("CANCEL", "YES", PERSON),
        ("YES", None, PERSON),
        ("unheard-of", None, PERSON),
    ],
)
def test_one_answer_of_a_manifold_market(server, resolution, own, expected):
    answers = [
        {"id": "a", "probability": 0.3, "resolution": own, "resolutionTime": THEN.timestamp() * 1000},
        {"id": "b"},
    ]
    server.replies = manifold(
        settled_at=resolution and THEN, outcomeType="MULTIPLE_CHOICE", resolution=resolution, answers=answers
    )
    assert verdict(Source(kind="manifold", market="m1:a")) == expected


def test_a_kalshi_ticker_stored_in_lower_case_is_sent_in_capitals(server):
    server.replies = kalshi()
    assert verdict(Source(kind="kalshi", market=MARKETS["kalshi"].lower())) == 0.4


def test_an_old_kalshi_market_is_found_in_the_archive(server):
    moved = {f"/historical{path}": reply for path, reply in kalshi(settled_at=THEN).items()}
    assert read(server, "kalshi", moved) == "yes"


@pytest.mark.parametrize("venue", REPLIES)
@pytest.mark.parametrize("reply", [{}, [], "no", {"market": None}])
def test_an_unknown_shape_is_never_a_no(server, venue, reply):
    assert read(server, venue, dict.fromkeys(REPLIES[venue](), reply)) == PERSON


@pytest.mark.parametrize(
    ("value", "comparison", "threshold", "expected"),
    [
        (21, ">", "20", "yes"),
        ("20.0", ">", "20", "no"),
        (0, "<=", "0", "yes"),
        ("Passed", "=", "passed", "yes"),
        (False, "=", "true", "no"),
        (None, ">", "20", PERSON),
        ("n/a", ">", "20", PERSON),
        (True, ">", "0", PERSON),
        ([], "=", "passed", PERSON),
        ("", "=", "passed", PERSON),
        (0, "=", "true", PERSON),
    ],
)
def test_json_comparisons(server, cup, value, comparison, threshold, expected):
    server.replies = {"/data": {"days": [{"rain": value}]}}
    fields = {"kind": "json", "url": f"{server.url}/data", "expression": "days[0].rain", "read_from": THEN}
    assert (
        verdict(checked_source(Source(question=ask(cup)), comparison=comparison, threshold=threshold, **fields))
        == expected
    )


def test_a_json_value_with_its_own_time(server, cup):
    server.replies = {"/data": {"total": 12.5, "at": THEN.isoformat()}}
    source = Source(question=ask(cup, type="numeric", baseline=[0, 9]), kind="json", url=f"{server.url}/data")
    assert verdict(checked_source(source, expression="total", time_expression="at", read_from=days(0))) == "12.5"
    assert verdict(checked_source(source, expression="absent")) == WAIT
    with pytest.raises(Refused, match="JMESPath"):
        checked_source(source, expression="total[")


@pytest.mark.parametrize("venue", REPLIES)
def test_a_pasted_address_drafts_the_question(server, cup, venue):
    server.replies = REPLIES[venue]()
    [question] = drafts_from_market(cup, PAGES[venue])
    assert (question.title, question.criteria, question.closes_at) == ("Will it rain?", "Any rain counts.", CLOSE)
    assert (question.baseline, question.status, question.key) == ([0.4], "draft", f"{venue}:{MARKETS[venue]}")
    assert question.source_url.startswith(f"https://{venue}.")
    assert venue in question.baseline_source.lower()
    server.replies = REPLIES[venue](settled_at=THEN)
    with pytest.raises(Refused, match="is open"):
        drafts_from_market(cup, PAGES[venue])


def test_polymarket_outcomes_with_other_names(server, cup):
    server.replies = polymarket(outcomes='["Up", "Down"]')
    [question] = drafts_from_market(cup, "https://polymarket.com/event/weather")
    assert "yes means Up" in question.title
    server.replies = polymarket(settled_at=THEN, outcomes='["Down", "Up"]')
    assert verdict(question.connected_source) == "no"
