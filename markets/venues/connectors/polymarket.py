"""The connector for Polymarket.

Markets come from its Gamma API, and their price history from its data API.
"""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import SplitResult, unquote

from django.conf import settings

from markets.domain.listings import Listing, PastPrice, Search
from markets.models import Source
from markets.venues.connectors import base, rate_limit, venue_api
from markets.venues.connectors.base import EmptyHistory, Found, Reading, SourceError, Step
from markets.venues.connectors.outbound import FetchError
from markets.venues.connectors.venue_api import segment

PAGE_SIZE = 100
# Unless both are asked for, V2 markets are hidden.
VERSIONS = ["v1", "v2"]
# A game's market can end this long after the game.
GAME_SLACK = timedelta(days=8)
UNDECIDED = (None, "requested", "proposed", "inactive", "active")
FINAL = ("resolved", "settled")
# Where the middle of an empty book falls.
EMPTY_MIDDLE = (0.49, 0.51)


class Polymarket:
    name, site = "Polymarket", "polymarket.com"
    batch_size, batch_shows_settlement = 50, True

    def market_id(self, typed: str) -> str:
        return typed.strip()

    def address(self, source: Source) -> str:
        return _api_url(f"markets/{segment(source.market)}")

    def fetch(self, source: Source) -> bytes:
        return rate_limit.get(self.address(source))

    def read(self, source: Source, reply: Any) -> Reading:
        outcomes = _read_list(reply["outcomes"])
        yes = _index_of_yes(reply, source.yes_means)
        if yes is None:
            return base.needs_decision(
                f"Its outcomes are {', '.join(outcomes)[:200]}, and it is not set which means yes."
            )
        prices = [base.number(each) for each in _read_list(reply.get("outcomePrices") or [])]
        status = _status(reply)
        if status in FINAL and prices in ([1, 0], [0, 1]):
            known_at = base.moment(reply.get("closedTime")) or base.moment(reply.get("umaEndDate"))
            return base.settled(f"It resolved {outcomes[prices.index(1)]}.", "yes" if prices[yes] else "no", known_at)
        if status in FINAL:
            return base.needs_decision("It resolved without paying one side in full.")
        if status == "disputed":
            return base.needs_decision("Its outcome is disputed.")
        if status not in UNDECIDED:
            return base.UNKNOWN_SHAPE
        if reply["closed"] and status:
            return base.waiting("It has closed, and its outcome is not final.")
        if reply["closed"]:
            return base.needs_decision("It closed with no resolution status.")
        return base.waiting("It is not resolved.", _price(reply, yes))

    @base.known_shape()
    def fetch_batch(self, sources: Sequence[Source]) -> dict[str, Any]:
        # An id that is no number would have the whole request refused.
        ids = {source.market for source in sources if source.market.isascii() and source.market.isdecimal()}
        found: dict[str, Any] = {}
        for closed in ("false", "true"):
            if missing := sorted(ids - found.keys()):
                markets = _markets(id=missing, closed=closed)
                found.update(venue_api.readable(markets, lambda market: [(str(market["id"]), market)]))
        return found

    @base.known_shape()
    def search_step(self, search: Search, step: Step) -> Found:
        if step:
            return _search_page(search, step)
        tags = {
            topic: venue_api.get_if_found(_api_url(f"tags/slug/{segment(topic.lower())}")) for topic in search.topics
        }
        steps = [{"topic": topic, "tag_id": tag["id"]} for topic, tag in tags.items() if tag is not None]
        missing = [topic for topic, tag in tags.items() if tag is None]
        return Found([], steps if tags else [{"topic": "", "tag_id": None}], missing)

    def details(self, listing: Listing) -> Listing:
        return listing

    @base.known_shape()
    def find(self, page: SplitResult) -> list[Listing]:
        """Return the open markets on one of Polymarket's pages.

        Pages are /event/EVENT, /event/EVENT/MARKET, /market/MARKET or /sports/…/EVENT, perhaps
        after a language.
        """
        *before, slug = ["", *unquote(page.path).strip("/").split("/")]
        is_event = before[-1] == "event" or "sports" in before
        for kind in ("events", "markets") if is_event else ("markets", "events"):
            if (found := venue_api.get_if_found(_api_url(f"{kind}/slug/{segment(slug)}"))) is not None:
                if kind == "markets":
                    return _listings(found)
                return venue_api.readable(found["markets"], lambda market: _listings(market | {"events": [found]}))
        raise SourceError("It has no market or event at that address.")

    @base.known_shape()
    def price_at(self, source: Source, moment: datetime) -> PastPrice | None:
        market = venue_api.get_json(self.address(source))
        yes = _index_of_yes(market, source.yes_means)
        if yes is None:
            raise SourceError("It is not set which of its outcomes means yes.")
        fields = ("positionIds", "clobTokenIds") if market.get("version") == "v2" else ("clobTokenIds", "positionIds")
        tokens = _read_list(market.get(fields[0]) or []) or _read_list(market[fields[1]])
        past = _last_point(tokens[yes], int(moment.timestamp()))
        # The history has no book, so only one that is still empty can be told from even odds.
        is_empty = not market["closed"] and _has_narrow_book(market) is False
        return None if is_empty and EMPTY_MIDDLE[0] <= past.price <= EMPTY_MIDDLE[1] else past


def _api_url(path: str) -> str:
    return f"{settings.MARKET_APIS['polymarket']}/{path}"


def _data_api_url(path: str) -> str:
    """Return a URL in the data API. Any other address that the operator gives serves both APIs."""
    return _api_url(path).replace("//gamma-api.", "//data-api.", 1)


def _read_list(value: Any) -> list:
    """Read a list, which the API may send as JSON inside a string."""
    return list(json.loads(value) if isinstance(value, str) else value)


def _index_of_yes(market: dict, yes_means: str) -> int | None:
    labels, yes = [label.casefold() for label in _read_list(market["outcomes"])], (yes_means or "Yes").casefold()
    return labels.index(yes) if len(labels) == 2 and labels.count(yes) == 1 else None


def _status(market: dict) -> str | None:
    """Return a market's resolution status.

    V2 markets have their own, which decides. The plural umaResolutionStatuses can lag, so it is not
    read.
    """
    own, oracle = market.get("resolutionStatus") or None, market.get("umaResolutionStatus") or None
    return oracle if own is None or (oracle == "disputed" and own != "resolved") else own


def _has_narrow_book(market: dict) -> bool | None:
    """Say whether the bid and the ask are close, or return None if the reply shows no book."""
    bid, ask = base.number(market.get("bestBid")), base.number(market.get("bestAsk"))
    return None if bid is None and ask is None else base.is_narrow(bid or 0, ask or 1)


def _price(market: dict, yes: int) -> float | None:
    """Return the price of yes: the middle of a narrow book, or else the last trade's, or None.

    outcomePrices is the middle of the book, however wide. The book and the last trade are the first
    outcome's.
    """
    stated = [base.price(each, "outcomePrices") for each in _read_list(market.get("outcomePrices") or [])]
    if len(stated) != 2 or abs(sum(stated) - 1) > 0.1:
        raise SourceError("The price, outcomePrices, is missing or does not add up to 1.")
    is_narrow = _has_narrow_book(market)
    if is_narrow or (is_narrow is None and stated[yes] != 0.5):
        return stated[yes]
    traded = base.price_or_none(market.get("lastTradePrice"))
    return (round(1 - traded, 6) if yes else traded) if traded else None


def _last_point(token: str, seconds: int) -> PastPrice:
    as_of = seconds
    for _ in range(2):
        points = base.array(venue_api.get_json(_data_api_url("v2/prices-history"), token_id=token, as_of=as_of)["data"])
        if not points:
            raise EmptyHistory("Its price history is empty up to that time.")
        last = max(points, key=lambda point: point["timestamp"])
        if last["timestamp"] + (last.get("resolution_seconds") or 0) <= seconds:
            return PastPrice(base.price(last["price"], "price"), base.required_moment(last["timestamp"]))
        # The point stands for a period that ends too late, so the one before it is taken.
        as_of = min(last["timestamp"], seconds) - 1
    raise SourceError("Its history gives only prices from after that time.")


def _page(step: Step, **query: Any) -> tuple[list, str | None]:
    """Return a page's markets, and the cursor of the next page if there is one."""
    paging = {"limit": PAGE_SIZE, "after_cursor": step.get("cursor")}
    page = venue_api.get_json(_api_url("markets/keyset"), **query, version=VERSIONS, **paging)
    return base.array(page["markets"]), page.get("next_cursor")


def _markets(**query: Any) -> Iterator[Any]:
    step: Step = {}
    while True:
        markets, cursor = _page(step, **query)
        yield from markets
        if not cursor:
            return
        step = venue_api.next_page(step, cursor=cursor)


def _search_page(search: Search, step: Step) -> Found:
    """Read a page, latest end first. end_date_min may be ignored, so the search stops by itself on passing it."""
    query = {
        "closed": "false",
        "tag_id": step["tag_id"],
        "include_tag": "true",
        "end_date_min": search.settles_after.isoformat(timespec="seconds"),
        "end_date_max": (search.settles_before + GAME_SLACK).isoformat(timespec="seconds"),
        "volume_num_min": f"{search.min_volume:f}" if search.min_volume else None,
    }
    order = {} if step.get("is_order_refused") else {"order": "endDate", "ascending": "false"}
    try:
        markets, cursor = _page(step, **query, **order)
    except FetchError as error:
        if error.status not in (400, 422) or not order or "page" in step:
            raise
        return Found([], [step | {"is_order_refused": True}])
    listings = venue_api.read_page_items(step, markets, lambda market: _listings(market, step["topic"]))
    dated = venue_api.read_page_items(step, markets, lambda market: [base.moment(market.get("endDate"))])
    ends = step.get("ends", []) + [end.timestamp() for end in dated if end]
    # The order is believed only while every page has kept to it, and once it has been seen to fall.
    is_in_order = step.get("is_in_order", bool(order)) and ends == sorted(ends, reverse=True)
    if not cursor or (is_in_order and ends and ends[-1] < min(ends[0], search.settles_after.timestamp())):
        return Found(listings)
    return Found(
        listings, [venue_api.next_page(step, cursor=cursor, is_in_order=is_in_order, ends=ends[:1] + ends[-1:])]
    )


def _listings(market: dict, topic: str = "") -> list[Listing]:
    """Return a market's listing, or [] if it is not trading or its outcome has been proposed."""
    is_trading = not market["closed"] and market.get("active") is not False and not market.get("archived")
    if not is_trading or _status(market) not in (None, "requested", "active"):
        return []
    if market.get("umaResolutionStatus") == "proposed" or len(outcomes := _read_list(market["outcomes"])) != 2:
        return []
    event, title, yes_means = (market.get("events") or [{}])[0], market["question"], ""
    is_game = bool(market.get("sportsMarketType"))
    if is_game and (event.get("title") or "") not in title:
        title = f"{event['title']}: {title}"
    if {label.casefold() for label in outcomes} != {"yes", "no"}:
        yes_means = outcomes[0]
        title = f"{title} (yes means {outcomes[0]}; no means {outcomes[1]})"
    yes, price = _index_of_yes(market, yes_means), None
    if yes is None:
        return []
    with suppress(SourceError):
        price = _price(market, yes)
    path = f"event/{segment(event['slug'])}" if event.get("slug") else "market"
    listing = Listing(
        venue="polymarket",
        market=str(int(market["id"])),
        event=event.get("slug") or str(market["id"]),
        title=title,
        url=f"https://polymarket.com/{path}/{segment(market['slug'])}",
        criteria=market.get("description") or "",
        price=price,
        volume=base.number(market.get("volumeNum")) or base.number(market.get("volume")) or 0.0,
        settles_at=base.earliest(market.get("endDate"), market.get("gameStartTime") if is_game else None),
        topics=(topic,) if topic else tuple(tag.get("slug") for tag in market.get("tags") or event.get("tags") or []),
        yes_means=yes_means,
    )
    return [venue_api.checked(listing)]
