"""The connector for Manifold. One answer of a market with several is named MARKET:ANSWER."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any, Literal
from urllib.parse import SplitResult, unquote

from django.conf import settings
from django.utils import timezone

from markets.domain.listings import Listing, PastPrice, Search
from markets.models import Source
from markets.venues.connectors import base, rate_limit, venue_api
from markets.venues.connectors.base import Found, PriceOnly, Reading, SourceError, Step
from markets.venues.connectors.venue_api import segment

PAGE_SIZE = 200
FIRST_BETS, MOST_BETS = 20, 1000
CLOSING_WITHIN = {"closing-week": 7, "closing-month": 30, "closing-90-days": 90}


class Manifold:
    name, site = "Manifold", "manifold.markets"
    batch_size, batch_shows_settlement = 100, False

    def market_id(self, typed: str) -> str:
        return typed.strip()

    def address(self, source: Source) -> str:
        return _market_url(source.market)

    def fetch(self, source: Source) -> bytes:
        return rate_limit.get(self.address(source))

    def read(self, source: Source, reply: Any) -> Reading:
        _, answer_id = _split_name(source.market)
        if reply["outcomeType"] != ("MULTIPLE_CHOICE" if answer_id else "BINARY"):
            return base.UNKNOWN_SHAPE
        if not isinstance(reply["isResolved"], bool):
            return base.UNKNOWN_SHAPE
        if answer_id:
            return _read_answer(reply, answer_id)
        return _settlement(reply["resolution"], reply) if reply["isResolved"] else _unresolved(reply)

    @base.known_shape()
    def fetch_batch(self, sources: Sequence[Source]) -> dict[str, Any]:
        """Fetch many markets' prices, with no word on whether they have settled.

        The markets that resolved most recently are left out, and so are read in full.
        """
        latest = venue_api.get_json(_api_url("search-markets"), filter="resolved", sort="resolve-date", limit=PAGE_SIZE)
        resolved = set(venue_api.readable(base.array(latest), lambda market: [market["id"]]))
        ids = sorted({_split_name(source.market)[0] for source in sources} - resolved)
        # A lone id is refused, as not being a list.
        quotes = venue_api.get_json(_api_url("market-probs"), ids=ids * 2 if len(ids) == 1 else ids) if ids else {}
        prices = {source.market: _quoted_price(quotes, source.market) for source in sources}
        # Trading never takes a price to 0 or 1, so such a market has probably resolved.
        return {market: PriceOnly(price) for market, price in prices.items() if price is not None and 0 < price < 1}

    @base.known_shape()
    def search_step(self, search: Search, step: Step) -> Found:
        if step:
            return _answers_of_market(step) if "market" in step else _search_page(search, step)
        # A search of an unknown topic answers 500, as an outage does.
        missing = [
            each for each in search.topics if not venue_api.get_if_found(_api_url(f"group/{segment(each.lower())}"))
        ]
        return Found([], [{"topic": topic} for topic in search.topics or [""] if topic not in missing], missing)

    @base.known_shape()
    def details(self, listing: Listing) -> Listing:
        if listing.criteria:
            return listing
        market = venue_api.get_json(_market_url(listing.market))
        topics = listing.topics or tuple(market.get("groupSlugs") or ())
        return venue_api.checked(replace(listing, criteria=market.get("textDescription") or "", topics=topics))

    @base.known_shape()
    def find(self, page: SplitResult) -> list[Listing]:
        slug = unquote(page.path.rstrip("/").rpartition("/")[2])
        market = venue_api.get_if_found(_api_url(f"slug/{segment(slug)}"))
        if market is None:
            raise SourceError("It has no market at that address.")
        if market["outcomeType"] not in ("BINARY", "MULTIPLE_CHOICE"):
            raise SourceError("Only yes-or-no and multiple-choice markets can be used.")
        return _listings(market)

    @base.known_shape()
    def price_at(self, source: Source, moment: datetime) -> PastPrice | None:
        milliseconds = int(moment.timestamp() * 1000)
        if bets := [bet for bet in _nearest_bets(source, milliseconds, "desc") if bet["createdTime"] <= milliseconds]:
            # Several can share an instant, and one that only places an order moves nothing.
            last = max(bets, key=lambda bet: (bet["createdTime"], bet.get("probBefore") != bet["probAfter"]))
            return PastPrice(base.price(last["probAfter"], "probAfter"), base.required_moment(last["createdTime"]))
        # With no bet yet, its market maker was still quoting the price that it opened with.
        market, answer_id = venue_api.get_json(self.address(source)), _split_name(source.market)[1]
        asked = _answers(market)[answer_id] if answer_id else market
        opened_at = base.required_moment(asked["createdTime"])
        later = _nearest_bets(source, milliseconds, "asc")
        if opened_at > moment or (not later and (market["isResolved"] or asked.get("resolution"))):
            return None
        return PastPrice(
            base.price(later[0]["probBefore"] if later else asked["probability"], "probability"), opened_at
        )


def _api_url(path: str) -> str:
    return f"{settings.MARKET_APIS['manifold']}/{path}"


def _split_name(name: str) -> tuple[str, str]:
    market_id, _, answer_id = name.partition(":")
    return market_id, answer_id


def _market_url(name: str) -> str:
    return _api_url(f"market/{segment(_split_name(name)[0])}")


def _answers(market: dict) -> dict[str, dict]:
    return {answer["id"]: answer for answer in market["answers"]}


def _unresolved(asked: dict) -> Reading:
    return base.waiting("It is not resolved.", base.price(asked.get("probability"), "probability"))


def _settlement(resolution: str, asked: dict) -> Reading:
    # resolutionProbability comes with every kind of resolution, so it says nothing of the outcome.
    if resolution in ("YES", "NO"):
        return base.settled(f"It resolved {resolution}.", resolution.lower(), base.moment(asked.get("resolutionTime")))
    if resolution in ("MKT", "CHOOSE_MULTIPLE"):
        return base.needs_decision("It resolved to a partial payout.")
    return base.needs_decision("It was cancelled.") if resolution == "CANCEL" else base.UNKNOWN_SHAPE


def _read_answer(market: dict, answer_id: str) -> Reading:
    """Read one answer of a market with several.

    Independent answers resolve one by one. Where only one can win, the market's resolution is its
    id.
    """
    answers = _answers(market)
    answer, resolution = answers[answer_id], market["resolution"] if market["isResolved"] else None
    if resolution in answers:
        return _settlement("YES" if resolution == answer_id else "NO", market)
    if answer.get("resolution") and resolution != "CANCEL":
        return _settlement(answer["resolution"], answer)
    if resolution is None:
        return _unresolved(answer)
    return base.UNKNOWN_SHAPE if resolution in ("YES", "NO") else _settlement(resolution, market)


def _quoted_price(quotes: dict, name: str) -> float | None:
    market_id, answer_id = _split_name(name)
    try:
        quote = quotes[market_id]
        return base.price_or_none(quote["answerProbs"][answer_id] if answer_id else quote["prob"])
    except base.WRONG_SHAPE:
        return None


def _nearest_bets(source: Source, milliseconds: int, order: Literal["asc", "desc"]) -> list[dict]:
    """Return the bets that show the price, nearest first: those up to the moment, or with "asc" those after it."""
    market_id, answer_id = _split_name(source.market)
    # A bet on one answer moves the others through redemptions of no shares.
    query = {"contractId": market_id, "answerId": answer_id or None, "includeZeroShareRedemptions": "true"}
    name, bound, overlap = ("beforeTime", milliseconds + 1, 1) if order == "desc" else ("afterTime", milliseconds, -1)
    for number in range(venue_api.MOST_PAGES):
        paging = {name: bound, "order": order, "limit": MOST_BETS if number else FIRST_BETS}
        page = base.array(venue_api.get_json(_api_url("bets"), **query, **paging))
        # A redemption that moves nothing can carry the price from when a resting order was placed.
        bets = [bet for bet in page if not (bet.get("isRedemption") and bet["probBefore"] == bet["probAfter"])]
        if bets or not page:
            return bets
        # Pages overlap by a millisecond, since a trade can share one with its redemptions.
        furthest = int(page[-1]["createdTime"])
        bound = furthest if number and bound == furthest + overlap else furthest + overlap
    raise SourceError("Its bets around that time are all redemptions.")


def _search_page(search: Search, step: Step) -> Found:
    """Read a page of markets, newest first, which is the only order that can be followed past 1,000."""
    topic, before, ahead = step["topic"], step.get("before"), search.settles_before - timezone.now()
    closing = next((name for name, days in CLOSING_WITHIN.items() if ahead <= timedelta(days=days)), "open")
    query = {"filter": closing, "sort": "newest", "topicSlug": topic.lower() or None, "includeLiteAnswers": "true"}
    page = base.array(venue_api.get_json(_api_url("search-markets"), **query, limit=PAGE_SIZE, beforeTime=before))
    if not page:
        return Found()
    markets = venue_api.read_page_items(
        step, page, lambda market: _keep_if_matching(market | {"groupSlugs": [topic]}, search)
    )
    listings = venue_api.read_page_items(step, [each for each in markets if each["outcomeType"] == "BINARY"], _listings)
    # A page does not say which answers are open, so each market with several costs a request.
    steps = [{"topic": topic, "market": each["id"]} for each in markets if each["outcomeType"] != "BINARY"]
    oldest = min(venue_api.readable(page, lambda market: [int(market["createdTime"])]))
    # Pages overlap by a millisecond, in case two markets were made in it.
    return Found(listings, [*steps, venue_api.next_page(step, before=oldest if before == oldest + 1 else oldest + 1)])


def _answers_of_market(step: Step) -> Found:
    market = venue_api.get_if_found(_market_url(step["market"]))
    # One that has vanished, or is malformed, is passed over.
    with suppress(*base.WRONG_SHAPE):
        return Found(_listings(market | {"groupSlugs": [step["topic"]]}))
    return Found()


def _keep_if_matching(market: dict, search: Search) -> list[dict]:
    """Return the market in a list if, taken whole, it meets the search, and otherwise [].

    That saves spending a request on its answers.
    """
    if market["outcomeType"] not in ("BINARY", "MULTIPLE_CHOICE"):
        return []
    wording = " ".join([market["question"], *(answer["text"] for answer in market.get("answers") or [])])
    return [market] if venue_api.meets(search, replace(_market_listing(market), title=wording)) else []


def _listings(market: dict) -> list[Listing]:
    whole = _market_listing(market)
    if market["isResolved"] or (whole.settles_at and whole.settles_at <= timezone.now()):
        return []
    if market["outcomeType"] == "BINARY":
        return [whole]
    return venue_api.readable(market["answers"], lambda answer: _answer_listings(whole, answer))


def _market_listing(market: dict) -> Listing:
    listing = Listing(
        venue="manifold",
        market=market["id"],
        event=market["id"],
        title=market["question"],
        url=market["url"],
        criteria=market.get("textDescription") or "",
        price=base.price_or_none(market.get("probability")),
        volume=base.number(market.get("volume")) or 0.0,
        settles_at=base.moment(market.get("closeTime")),
        topics=tuple(market.get("groupSlugs") or ()),
    )
    return venue_api.checked(listing)


def _answer_listings(whole: Listing, answer: dict) -> list[Listing]:
    # "Other" changes its meaning whenever an answer is added.
    if answer.get("resolution") or answer.get("isOther"):
        return []
    volume = base.number(answer.get("volume"))
    listing = replace(
        whole,
        market=f"{whole.market}:{answer['id']}",
        title=f"{whole.title} ({answer['text']})",
        price=base.price_or_none(answer.get("probability")),
        volume=whole.volume if volume is None else volume,
    )
    return [venue_api.checked(listing)]
