"""The connector for Kalshi.

A series has events, and an event has markets. About three months after it settles, a market is
archived.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import SplitResult, parse_qs, unquote

from django.conf import settings
from django.utils.text import slugify

from markets.domain.listings import Listing, PastPrice, Search
from markets.models import Source
from markets.venues.connectors import base, rate_limit, venue_api
from markets.venues.connectors.base import Found, Reading, SourceError, Step
from markets.venues.connectors.outbound import FetchError
from markets.venues.connectors.venue_api import segment

NOT_TRADING = ("initialized", "inactive", "closed", "determined")
PAGE_SIZE = 200
OPEN_EVENTS = {"status": "open", "with_nested_markets": "true"}
# Minutes in a candle, and how far back to look. There is no candle for a period in which nothing changed.
LOOKBACKS = [(1, timedelta(hours=3)), (60, timedelta(days=30)), (1440, timedelta(days=3000))]
MOST_EVENTS_NAMED = 10


class Kalshi:
    name, site = "Kalshi", "kalshi.com"
    batch_size, batch_shows_settlement = 50, True

    def market_id(self, typed: str) -> str:
        return typed.strip().upper()

    def address(self, source: Source) -> str:
        return _ticker_url("markets", source.market)

    def fetch(self, source: Source) -> bytes:
        try:
            return rate_limit.get(self.address(source))
        except FetchError as error:
            if error.status != 404:
                raise
            return rate_limit.get(_ticker_url("historical/markets", source.market))

    def read(self, source: Source, reply: Any) -> Reading:
        market = reply["market"]
        status, result = market["status"], market.get("result")
        if status == "finalized" and result in ("yes", "no"):
            return base.settled(f"It was finalized as {result}.", result, base.moment(market.get("settlement_ts")))
        if status == "finalized" and result == "scalar":
            return base.needs_decision("It was finalized with a partial payout.")
        if status in ("disputed", "amended"):
            return base.needs_decision(f"Its result is {status}, and not final.")
        if status in NOT_TRADING:
            return base.waiting(f"It is {status}, and not final.")
        return base.waiting("It is not resolved.", _price(market)) if status == "active" else base.UNKNOWN_SHAPE

    @base.known_shape()
    def fetch_batch(self, sources: Sequence[Source]) -> dict[str, Any]:
        tickers = {source.market: self.market_id(source.market) for source in sources}
        markets = _all_items("markets", tickers=",".join(sorted(set(tickers.values()))))
        found = dict(venue_api.readable(markets, lambda market: [(market["ticker"].upper(), market)]))
        return {typed: {"market": found[ticker]} for typed, ticker in tickers.items() if ticker in found}

    @base.known_shape()
    def search_step(self, search: Search, step: Step) -> Found:
        return _search_page(search, step) if step else _plan_search(search.topics)

    def details(self, listing: Listing) -> Listing:
        return listing

    @base.known_shape()
    def find(self, page: SplitResult) -> list[Listing]:
        """Return the open markets on one of Kalshi's pages.

        Pages are /markets/SERIES/TITLE/EVENT, which may name a market after it, or only
        /markets/SERIES/TITLE.
        """
        parts = unquote(page.path).strip("/").split("/")
        ticker = parse_qs(page.query).get("op_market_ticker", [page.fragment])[0] or parts[-1]
        if (reply := venue_api.get_if_found(_ticker_url("markets", ticker))) is not None:
            event = _event(reply["market"]["event_ticker"]) or {}
            return _listings(reply["market"], event, _primary_category(event))
        series = parts[1] if parts[0] == "markets" and len(parts) > 1 else ticker
        event = _event(ticker) or _only_open_event(series, parts)
        if not event["markets"]:
            raise SourceError("That event has no markets now. Those that settled months ago are archived.")
        topics = _primary_category(event)
        return venue_api.readable(event["markets"], lambda market: _listings(market, event, topics))

    @base.known_shape()
    def price_at(self, source: Source, moment: datetime) -> PastPrice | None:
        # A ticker nearly always starts with its series, which saves looking that up.
        guessed = _ticker_url("series", source.market.partition("-")[0])
        addresses = [
            f"{guessed}/markets/{segment(self.market_id(source.market))}",
            _ticker_url("historical/markets", source.market),
        ]
        is_known = False
        for address in addresses:
            candles = _candles(address, moment)
            if candles:
                return _closing_price(candles)
            is_known = is_known or candles is not None
        if is_known:
            return None
        market = base.parsed(self.fetch(source))["market"]
        series = venue_api.get_json(_ticker_url("events", market["event_ticker"]))["event"]["series_ticker"]
        candles = _candles(f"{_ticker_url('series', series)}/markets/{segment(market['ticker'])}", moment)
        if candles is None:
            raise SourceError("Its price history was not found.")
        return _closing_price(candles) if candles else None


def _api_url(path: str) -> str:
    return f"{settings.MARKET_APIS['kalshi']}/{path}"


def _ticker_url(collection: str, ticker: str) -> str:
    return _api_url(f"{collection}/{segment(ticker.strip().upper())}")


def _page(collection: str, step: Step, **query: Any) -> tuple[list, list[Step]]:
    """Return a page's items, and the step for the next page if there is one."""
    page = venue_api.get_json(_api_url(collection), **query, limit=PAGE_SIZE, cursor=step.get("cursor"))
    return base.array(page[collection]), [venue_api.next_page(step, cursor=page["cursor"])] if page.get(
        "cursor"
    ) else []


def _all_items(collection: str, **query: Any) -> Iterator[Any]:
    steps: list[Step] = [{}]
    while steps:
        items, steps = _page(collection, steps[0], **query)
        yield from items


def _categories(tickers: Sequence[str] = ()) -> dict[str, list[str]]:
    """Return the categories of these series, or of all, by ticker. The primary one is first."""
    if tickers:
        series = [
            reply["series"] for ticker in tickers if (reply := venue_api.get_if_found(_ticker_url("series", ticker)))
        ]
    else:
        series = base.array(venue_api.get_json(_api_url("series"))["series"])

    def named(each: dict) -> list:
        names = [each.get("category"), *(each.get("categories") or [])]
        return [(each["ticker"].upper(), [name.strip() for name in names if name])]

    return dict(venue_api.readable(series, named))


def _primary_category(event: dict) -> tuple[str, ...]:
    """Look up the category of an event that lacks its own, which is deprecated."""
    series = None if event.get("category") else event.get("series_ticker")
    return tuple(_categories([series]).get(series.upper(), [])[:1]) if series else ()


def _plan_search(topics: tuple[str, ...]) -> Found:
    """Find each topic's series. Events cannot be filtered by category, so a category means reading them all."""
    if not topics:
        return Found([], [{"series": None}])
    categories = _categories(topics if all(topic.upper().startswith("KX") for topic in topics) else ())
    by_series = {}
    for ticker, names in categories.items():
        if matched := [each for each in topics if each.casefold() in map(str.casefold, [ticker, *names])]:
            by_series[ticker] = matched
    known = {topic for matched in by_series.values() for topic in matched}
    searched = list(by_series) if all(topic.upper() in by_series for topic in known) else [None]
    steps = [{"series": series, "topics_by_series": by_series} for series in searched]
    return Found([], steps, [topic for topic in topics if topic not in known])


def _search_page(search: Search, step: Step) -> Found:
    soonest = int(search.settles_after.timestamp())
    events, steps = _page("events", step, **OPEN_EVENTS, series_ticker=step["series"], min_close_ts=soonest)
    by_series = step.get("topics_by_series")
    if by_series is None and any(isinstance(event, dict) and not event.get("category") for event in events):
        by_series = {ticker: names[:1] for ticker, names in _categories().items()}
    listings = venue_api.read_page_items(step, events, lambda event: _event_listings(event, search, by_series or {}))
    return Found(listings, [each | {"topics_by_series": by_series} for each in steps])


def _event(ticker: str) -> dict | None:
    reply = venue_api.get_if_found(_ticker_url("events", ticker), with_nested_markets="true")
    if reply is None:
        return None
    return reply["event"] | {"markets": reply["event"].get("markets") or reply.get("markets") or []}


def _only_open_event(series: str, path: list[str]) -> dict:
    names_an_event = len(path) > 3
    events = (
        list(_all_items("events", **OPEN_EVENTS, series_ticker=series.upper())) if series and not names_an_event else []
    )
    if not events:
        raise SourceError("It has no market, event or series with open events at that address.")
    if len(events) > 1:
        tickers = ", ".join(f"#{event['event_ticker']}" for event in events[:MOST_EVENTS_NAMED])
        raise SourceError(
            f"That is a series, with {len(events)} open events. "
            f"Paste the address of one, or add its ticker to this address, such as {tickers}."
        )
    return events[0]


def _event_listings(event: dict, search: Search, topics_by_series: dict[str, list[str]]) -> list[Listing]:
    topics = tuple(topics_by_series.get(event["series_ticker"].upper(), ()))
    if search.topics and not topics:
        return []
    try:
        return venue_api.readable(event.get("markets") or [], lambda market: _listings(market, event, topics))
    except SourceError:
        raise ValueError("None of the event's markets can be read.") from None


def _listings(market: dict, event: dict, topics: tuple[str, ...]) -> list[Listing]:
    if market["status"] != "active" or market.get("market_type", "binary") != "binary":
        return []
    ticker, event_ticker = market["ticker"], market["event_ticker"]
    title, side = market.get("title") or event.get("title") or ticker, market.get("yes_sub_title") or ""
    series, price = event.get("series_ticker") or ticker.partition("-")[0], None
    with suppress(SourceError):
        price = _price(market)
    path = "/".join(
        segment(part.lower()) for part in (series, slugify(event.get("title") or title) or series, event_ticker)
    )
    listing = Listing(
        venue="kalshi",
        market=ticker.upper(),
        event=event_ticker,
        # Both sides of a game have the same title, which names both.
        title=title if side in ("", "Yes", title) else f"{title} ({side})",
        url=f"https://kalshi.com/markets/{path}?op_market_ticker={segment(ticker)}",
        criteria="\n\n".join(filter(None, [market.get("rules_primary"), market.get("rules_secondary")])),
        price=price,
        volume=base.number(market.get("volume_fp")) or base.number(market.get("volume")) or 0.0,
        # A game's market stays open for up to two weeks after the game.
        settles_at=base.earliest(market.get("close_time"), market.get("expected_expiration_time")),
        topics=topics or (event.get("category") or "",),
    )
    return [venue_api.checked(listing)]


def _price(market: dict[str, Any]) -> float | None:
    """Return the middle of a narrow book, or else the last trade's price, or None.

    A market that never traded has a last price of 0.
    """
    bid, ask = (base.price(market.get(field), field) for field in ("yes_bid_dollars", "yes_ask_dollars"))
    if base.is_narrow(bid, ask):
        return round((bid + ask) / 2, 6)
    return base.price(market.get("last_price_dollars"), "last_price_dollars") or None


def _candles(address: str, moment: datetime) -> list[dict] | None:
    """Return the latest candles that had ended by the moment, oldest first.

    Return None if there is no such market at the address.
    """
    end = int(moment.timestamp())
    for minutes, lookback in LOOKBACKS:
        start = end - int(lookback.total_seconds())
        reply = venue_api.get_if_found(f"{address}/candlesticks", start_ts=start, end_ts=end, period_interval=minutes)
        if reply is None:
            return None
        if ended := [candle for candle in base.array(reply["candlesticks"]) if candle["end_period_ts"] <= end]:
            return sorted(ended, key=lambda candle: candle["end_period_ts"])
    return []


def _closing_price(candles: list[dict]) -> PastPrice | None:
    last = candles[-1]
    ended_at = base.required_moment(last["end_period_ts"])
    bid, ask = _dollars(last["yes_bid"], "close"), _dollars(last["yes_ask"], "close")
    if bid is not None and ask is not None and base.is_narrow(bid, ask):
        return PastPrice(round((bid + ask) / 2, 6), ended_at)
    trades = (_dollars(candle["price"], field) for candle in reversed(candles) for field in ("close", "previous"))
    traded = next(filter(None, trades), None)
    return PastPrice(traded, ended_at) if traded else None


def _dollars(prices: dict, field: str) -> float | None:
    """Read one of a candle's prices, in dollars.

    The archive drops the field's `_dollars` suffix. Its dollars are text, which tells them from the
    whole cents of older replies.
    """
    value = prices.get(f"{field}_dollars", prices.get(field))
    if value is None:
        return None
    return base.price(value / 100 if isinstance(value, int) else value, field)
