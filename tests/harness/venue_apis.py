"""What each stand-in of tests.harness.venues replies, in the shapes that its venue documents."""

import json
import math
from collections import defaultdict
from datetime import datetime
from itertools import pairwise

from tests.harness.mock_server import NOT_FOUND

BAD_REQUEST = (400, {}, b"{}")
SERVER_ERROR = (500, {}, b"{}")


def milliseconds(moment):
    return int(moment.timestamp() * 1000)


def one(query, name, default=None):
    return query.get(name, [default])[0]


class Api:
    def __init__(self, markets, page_size, minute):
        self.markets, self.page_size, self.minute = markets, page_size, minute

    @staticmethod
    def name_of(id, event):
        return id

    def events(self):
        found = defaultdict(list)
        for market in self.markets.values():
            found[market.event].append(market)
        return found

    def has_topic(self, topic):
        return any(topic in market.topics for market in self.markets.values())

    def page(self, items, cursor):
        start = int(cursor or 0)
        end = start + self.page_size
        return items[start:end], str(end) if end < len(items) else ""


class ManifoldApi(Api):
    @staticmethod
    def name_of(id, event):
        return f"{event}:{id}" if event else id

    @staticmethod
    def page_of(market):
        return f"https://manifold.markets/someone/{market.event}"

    def reply(self, path, query):
        events = self.events()
        match path:
            case ["market" | "slug", id] if id in events:
                return self.full(events[id])
            case ["market-probs"] if 1 < len(query["ids"]) <= 100:
                return {id: self.quote(events[id]) for id in query["ids"] if id in events}
            case ["market-probs"]:
                return BAD_REQUEST
            case ["search-markets"]:
                return self.search(list(events.values()), query)
            case ["group", slug] if self.has_topic(slug):
                return {"slug": slug}
            case ["bets"]:
                return self.bets(query)
        return NOT_FOUND

    def state(self, market):
        state = {"probability": market.price, "volume": market.volume, "createdTime": milliseconds(market.created_at)}
        if market.outcome:
            resolution = "CANCEL" if market.outcome == "cancelled" else market.outcome.upper()
            state |= {"resolution": resolution, "resolutionTime": milliseconds(market.settled_at)}
        return state

    def lite(self, markets):
        first = markets[0]
        shown = {"id": first.event, "url": first.url, "closeTime": milliseconds(first.settles_at)}
        shown["isResolved"] = all(market.outcome for market in markets)
        if first.id == first.event:
            return shown | {"outcomeType": "BINARY", "question": first.title} | self.state(first) | first.fields
        shown |= {"outcomeType": "MULTIPLE_CHOICE", "question": f"Which of {first.event}?"}
        shown |= {"volume": sum(market.volume for market in markets), "createdTime": milliseconds(first.created_at)}
        shown["answers"] = [{"id": market.id.partition(":")[2], "text": market.title} for market in markets]
        if shown["isResolved"]:
            shown |= {"resolution": "MKT", "resolutionTime": max(milliseconds(each.settled_at) for each in markets)}
        return shown

    def full(self, markets):
        shown = self.lite(markets) | {"textDescription": "By the rules.", "groupSlugs": list(markets[0].topics)}
        for answer, market in zip(shown.get("answers", []), markets, strict=False):
            answer |= self.state(market) | market.fields
        return shown

    def quote(self, markets):
        if markets[0].id == markets[0].event:
            return {"prob": markets[0].price}
        return {"answerProbs": {market.id.partition(":")[2]: market.price for market in markets}}

    def search(self, events, query):
        topic = one(query, "topicSlug")
        if topic and not self.has_topic(topic):
            return SERVER_ERROR
        if one(query, "filter") == "resolved":
            resolved = [self.lite(markets) for markets in events if all(market.outcome for market in markets)]
            return sorted(resolved, key=lambda each: -each["resolutionTime"])[: int(one(query, "limit"))]
        shown = [self.lite(markets) for markets in events if not topic or topic in markets[0].topics]
        before = float(one(query, "beforeTime", "inf"))
        shown = [each for each in shown if not each["isResolved"] and each["createdTime"] < before]
        return sorted(shown, key=lambda each: -each["createdTime"])[: self.page_size]

    def bets(self, query):
        market = self.markets.get(":".join(query["contractId"] + query.get("answerId", [])))
        history = market.history if market else []
        bets = [
            {"createdTime": milliseconds(at), "probBefore": before, "probAfter": after}
            # A bet on another answer moves this one through a redemption.
            | {"isRedemption": "answerId" in query}
            for (_, before), (at, after) in pairwise(history)
        ]
        for at, stale in market.redemptions if market else []:
            bets += [
                {"createdTime": milliseconds(at), "probBefore": stale, "probAfter": stale, "isRedemption": True}
            ] * 2
        bets.sort(key=lambda bet: bet["createdTime"])
        after, before = float(one(query, "afterTime", 0)), float(one(query, "beforeTime", "inf"))
        bets = [bet for bet in bets if after < bet["createdTime"] < before]
        return (bets if one(query, "order") == "asc" else bets[::-1])[: int(one(query, "limit"))]


class PolymarketApi(Api):
    @staticmethod
    def name_of(id, event):
        assert id.isdecimal(), "Polymarket's ids are digits."
        return id

    @staticmethod
    def page_of(market):
        return f"https://polymarket.com/event/{market.event}/market-{market.id}"

    def reply(self, path, query):
        match path:
            case ["markets", "keyset"]:
                return self.keyset(query)
            case ["markets", id] if id in self.markets:
                return self.shown(self.markets[id])
            case ["markets", "slug", slug] if slug.startswith("market-") and slug[7:] in self.markets:
                return self.shown(self.markets[slug[7:]])
            case ["events", "slug", slug] if slug in self.events():
                return {"slug": slug, "markets": [self.shown(market) for market in self.events()[slug]]}
            case ["tags", "slug", slug] if self.has_topic(slug):
                return {"id": f"tag-{slug}", "slug": slug}
            case ["v2", "prices-history"]:
                return self.history(query)
        return NOT_FOUND

    def shown(self, market):
        price = 0.5 if market.price is None else market.price
        shown = {"id": market.id, "slug": f"market-{market.id}", "question": market.title, "active": True}
        shown |= {"description": "By the rules.", "outcomes": '["Yes", "No"]', "closed": bool(market.outcome)}
        shown |= {"endDate": market.settles_at.isoformat(), "volumeNum": market.volume}
        shown |= {"events": [{"slug": market.event}], "tags": [{"slug": topic} for topic in market.topics]}
        shown |= {"bestAsk": 1} if market.price is None else {"bestBid": price - 0.01, "bestAsk": price + 0.01}
        is_v2 = market.fields.get("version") == "v2"
        shown["positionIds" if is_v2 else "clobTokenIds"] = json.dumps([f"yes-{market.id}", f"no-{market.id}"])
        if is_v2:
            shown["resolutionStatus"] = "active"
        if market.outcome:
            price = {"yes": 1, "no": 0, "cancelled": 0.5}[market.outcome]
            shown["resolutionStatus" if is_v2 else "umaResolutionStatus"] = "resolved"
            shown["closedTime"] = market.settled_at.isoformat()
        return shown | {"outcomePrices": json.dumps([str(price), str(round(1 - price, 6))])} | market.fields

    def keyset(self, query):
        """It ignores end_date_min, as the real one is reported to."""
        markets = (
            [self.markets[id] for id in query["id"] if id in self.markets] if "id" in query else self.markets.values()
        )
        latest = datetime.fromisoformat(one(query, "end_date_max", "2900-01-01T00:00Z"))
        found = [
            market
            for market in markets
            if bool(market.outcome) == (one(query, "closed") == "true")
            and market.fields.get("version", "v1") in query.get("version", ["v1"])
            and market.settles_at <= latest
            and market.volume >= float(one(query, "volume_num_min", 0))
            and ("tag_id" not in query or one(query, "tag_id").removeprefix("tag-") in market.topics)
        ]
        if one(query, "order") == "endDate":
            found.sort(key=lambda market: market.settles_at, reverse=one(query, "ascending") == "false")
        page, cursor = (found, "") if "id" in query else self.page(found, one(query, "after_cursor"))
        return {"markets": [self.shown(market) for market in page]} | ({"next_cursor": cursor} if cursor else {})

    def history(self, query):
        side, _, id = one(query, "token_id").partition("-")
        points = [
            (math.ceil(at.timestamp()), 0.5 if price is None else price) for at, price in self.markets[id].history
        ]
        data = [
            {"timestamp": at, "price": price if side == "yes" else round(1 - price, 6), "resolution_seconds": 0}
            for at, price in points
            if at <= int(one(query, "as_of"))
        ]
        return {"data": data[-1:], "pagination": {"has_more": False, "next_cursor": None}}


class KalshiApi(Api):
    """A market's topics are its series' categories. Events have none, since that field is deprecated."""

    @staticmethod
    def name_of(id, event):
        assert f"{id}{event or ''}" == f"{id}{event or ''}".upper(), "Kalshi's tickers are in capitals."
        return id

    @staticmethod
    def page_of(market):
        return f"https://kalshi.com/markets/series/title/{market.event.lower()}?op_market_ticker={market.id}"

    def reply(self, path, query):
        is_archive = path[0] == "historical"
        markets = {id: market for id, market in self.markets.items() if market.is_archived == is_archive}
        match path[is_archive:]:
            case ["markets"]:
                tickers = one(query, "tickers").split(",")
                return {"markets": [self.shown(markets[id]) for id in tickers if id in markets], "cursor": ""}
            case ["markets", id] if id in markets:
                return {"market": self.shown(markets[id])}
            case ["series"]:
                return {"series": list(self.all_series().values())}
            case ["series", ticker] if ticker in self.all_series():
                return {"series": self.all_series()[ticker]}
            case ["events"]:
                return self.open_events(query)
            case ["events", id] if id in self.events():
                return {"event": self.event(self.events()[id]), "markets": []}
            case ["series", series, "markets", id, "candlesticks"] if id in markets and series == self.series(
                markets[id]
            ):
                return self.candles(markets[id], query, "_dollars")
            case ["markets", id, "candlesticks"] if is_archive and id in markets:
                return self.candles(markets[id], query, "")
        return NOT_FOUND

    def series(self, market):
        return market.event.partition("-")[0]

    def all_series(self):
        topics = {self.series(market): market.topics for market in self.markets.values()}
        return {
            ticker: {"ticker": ticker, "category": names[0] if names else "", "categories": names}
            for ticker, names in topics.items()
        }

    def book(self, price):
        return ("0.0000", "1.0000") if price is None else (f"{max(price - 0.01, 0):.4f}", f"{min(price + 0.01, 1):.4f}")

    def shown(self, market):
        bid, ask = self.book(market.price)
        traded = [price for _, price in market.history if price is not None] or [0]
        shown = {"ticker": market.id, "event_ticker": market.event, "title": market.title, "market_type": "binary"}
        shown |= {"rules_primary": "By the rules.", "close_time": market.settles_at.isoformat(), "status": "active"}
        shown |= {"yes_bid_dollars": bid, "yes_ask_dollars": ask, "last_price_dollars": f"{traded[-1]:.4f}"}
        shown |= {"volume_fp": f"{market.volume:.2f}", "result": ""}
        if market.outcome:
            shown |= {"status": "finalized", "settlement_ts": market.settled_at.isoformat()}
            shown["result"] = "scalar" if market.outcome == "cancelled" else market.outcome
        return shown | market.fields

    def event(self, markets):
        first = markets[0]
        shown = {"event_ticker": first.event, "series_ticker": self.series(first), "title": f"About {first.event}"}
        live = [self.shown(market) for market in markets if not market.is_archived]
        return shown | {"markets": live}

    def open_events(self, query):
        series = one(query, "series_ticker")
        found = [
            markets
            for markets in self.events().values()
            if not all(market.outcome for market in markets) and series in (None, self.series(markets[0]))
        ]
        page, cursor = self.page(found, one(query, "cursor"))
        return {"events": [self.event(markets) for markets in page], "cursor": cursor}

    def candles(self, market, query, suffix):
        """One for each period in which something changed, with the one that `end_ts` falls in."""
        period = int(one(query, "period_interval")) * self.minute
        start, end = int(one(query, "start_ts")), int(one(query, "end_ts"))
        candles, traded = {}, None
        for at, price in market.history:
            ends = math.ceil(at.timestamp() / period) * period
            bid, ask = self.book(price)
            close = None if price is None else f"{price:.4f}"
            candles[ends] = {
                "end_period_ts": ends,
                "yes_bid": {f"close{suffix}": bid},
                "yes_ask": {f"close{suffix}": ask},
                "price": {f"close{suffix}": close, f"previous{suffix}": traded},
            }
            traded = close or traded
        return {"candlesticks": [candle for ends, candle in candles.items() if start <= ends < end + period]}
