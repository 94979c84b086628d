import pytest

from markets.venues.connectors import VENUES
from tests.harness.factories import days


@pytest.fixture
def stocked(venues, monkeypatch):
    # The command would otherwise leave its own settings module named in this process.
    monkeypatch.setenv("DJANGO_SETTINGS_MODULE", "tests.settings")
    for venue in VENUES:
        venues.add(venue, 1, settles_at=days(3))
        venues.add(venue, 2, price=0.3, volume=5000, settles_at=days(3), title="Rain\x1b[2J?")
    return venues


def test_it_says_what_it_read_at_each_venue(stocked, command):
    status, out, _ = command("check-venues")
    assert (status, out.splitlines()[-1], "\x1b" in out) == (0, "OK", False)
    for said in ("2, of which 2 with", "singly: Its price is 30%", "batch: Its price is 30%", "ago it was 30%"):
        assert out.count(said) == 3


def test_a_failure_is_named_and_the_rest_is_still_tried(stocked, command):
    stocked.fail("manifold", 503)
    stocked.servers["polymarket"].replies["/v2/prices-history"] = {"history": []}
    status, out, _ = command("check-venues")
    assert (status, out.splitlines()[-1]) == (1, "FAILED: Manifold, Polymarket")
    assert "Search: FAILED. It answered with HTTP 503." in out
    assert "Price history: FAILED. The reply is not in a shape" in out
    assert [command("check-venues", name).status for name in ("Kalshi", "betfair")] == [0, 2]
