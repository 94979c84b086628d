"""Stand-ins for the three venues, on loopback, whose markets a test adds, moves and settles.

with Venues() as venues, venues.in_process():    # or instance_in(folder, **venues.environment)
    rain = venues.add("kalshi", "KXRAIN-27-Y", price=0.4)
    venues.set_price("kalshi", rain.id, 0.6)
    venues.settle("kalshi", rain.id, "yes")
"""

import threading
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from unittest import mock
from urllib.parse import parse_qs, unquote, urlsplit

from django.test import override_settings

from markets.venues.connectors import rate_limit
from tests.harness.mock_server import MockServer
from tests.harness.venue_apis import KalshiApi, ManifoldApi, PolymarketApi

APIS = {"manifold": ManifoldApi, "polymarket": PolymarketApi, "kalshi": KalshiApi}


def now():
    return datetime.now(UTC)


@dataclass
class Market:
    venue: str
    # As `Source.market` holds it.
    id: str
    event: str
    title: str
    volume: float
    settles_at: datetime
    topics: tuple
    created_at: datetime
    # Pairs of a time and a price, oldest first. A price of None is an empty book.
    history: list
    # Laid over the venue's description of it.
    fields: dict = field(default_factory=dict)
    outcome: str | None = None
    settled_at: datetime | None = None
    is_archived: bool = False
    # At Manifold: pairs of a time and the stale price that a redemption of shares carries.
    redemptions: list = field(default_factory=list)

    @property
    def key(self):
        return f"{self.venue}:{self.id}"

    @property
    def price(self):
        return self.history[-1][1]

    @property
    def url(self):
        return APIS[self.venue].page_of(self)


class StandIn(MockServer):
    def __init__(self, api, lock):
        super().__init__()
        self.api, self.lock, self.failure, self.failures_left = api, lock, None, 0
        self.fails_after = 0

    def reply_to(self, path):
        with self.lock:
            if self.failures_left and len(self.requests) > self.fails_after:
                self.failures_left -= 1
                return self.failure
            address = urlsplit(path)
            if address.path in self.replies:
                return self.replies[address.path]
            return self.api.reply(unquote(address.path).strip("/").split("/"), parse_qs(address.query))


class Venues(ExitStack):
    """Searches come `page_size` to a page. Kalshi's minute lasts `minute` seconds, so that a season can be short."""

    def __init__(self, page_size=3, minute=1):
        super().__init__()
        self.lock, self.markets = threading.Lock(), {venue: {} for venue in APIS}
        self.servers = {
            venue: self.enter_context(StandIn(api(self.markets[venue], page_size, minute), self.lock))
            for venue, api in APIS.items()
        }
        self.hosts = [server.url.removeprefix("http://") for server in self.servers.values()]

    @property
    def environment(self):
        apis = {f"BRIERBOARD_{venue.upper()}_API": server.url for venue, server in self.servers.items()}
        return apis | {"BRIERBOARD_ALLOW_HOSTS": ",".join(self.hosts)}

    @contextmanager
    def in_process(self):
        """With no pause between requests."""
        apis = {venue: server.url for venue, server in self.servers.items()}
        with (
            override_settings(MARKET_APIS=apis, ALLOWED_OUTBOUND_HOSTS=self.hosts),
            mock.patch.object(rate_limit, "SPACING", timedelta(0)),
        ):
            yield self

    def add(self, venue, id, price=0.5, volume=1000, settles_at=None, event=None, topics=(), title=None, **fields):
        """It opened a day ago, at this price. Polymarket's ids are digits, and Kalshi's are in capitals.

        At Manifold, one with an `event` is an answer of that market, and its id becomes EVENT:ID.
        """
        id = APIS[venue].name_of(str(id), event)
        with self.lock:
            opened = now() - timedelta(days=1) + timedelta(milliseconds=len(self.markets[venue]))
            settles_at = (settles_at or now() + timedelta(days=10)).replace(microsecond=0)
            title = title or f"Will {id} happen?"
            history = [(opened, price)]
            market = Market(venue, id, event or id, title, volume, settles_at, tuple(topics), opened, history, fields)
            self.markets[venue][id] = market
        return market

    def set_price(self, venue, id, price, at=None):
        with self.lock:
            market = self.markets[venue][str(id)]
            market.history = sorted([*market.history, (at or now(), price)], key=lambda point: point[0])
            market.created_at = min(market.created_at, market.history[0][0])

    def forget_history(self, venue, id):
        """Its price stays, but the venue has none for any time up to tomorrow."""
        with self.lock:
            market = self.markets[venue][str(id)]
            market.created_at = now() + timedelta(days=1)
            market.history = [(market.created_at, market.price)]

    def settle(self, venue, id, outcome, at=None):
        """As "yes", "no" or "cancelled". Again to change the answer, or with None to take it back."""
        with self.lock:
            market = self.markets[venue][str(id)]
            market.outcome, market.settled_at = outcome, (at or now()) if outcome else None

    def fail(self, venue, status, times=None, retry_after=None, after=0):
        """Once `after` more are answered, requests get this status: so many of them, or all until `recover`."""
        headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
        with self.lock:
            self.servers[venue].fails_after = len(self.servers[venue].requests) + after
            self.servers[venue].failure = (status, headers, b"{}")
            self.servers[venue].failures_left = float("inf") if times is None else times

    def recover(self, venue=None):
        with self.lock:
            for name in [venue] if venue else APIS:
                self.servers[name].failures_left = 0

    def requests(self, venue):
        """The path and query of each, oldest first."""
        return [request.path for request in self.servers[venue].requests]
