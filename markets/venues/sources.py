"""Setting a source up, trying it, and making questions from markets."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from typing import Any
from urllib.parse import urlsplit

import jmespath
from django.db import transaction
from django.db.models import Q, QuerySet
from django.utils import timezone

from markets.domain.errors import Conflict, Refused, batch_item
from markets.domain.listings import Listing
from markets.domain.terms import LONGEST_LABEL, TEXT_LIMITS
from markets.domain.times import read_moment
from markets.domain.types import BINARY
from markets.domain.validity import is_web_address
from markets.models import Participant, Question, Source, Tournament
from markets.people.naming import MARKET_NAME, TakenNames
from markets.questions.asking import create_questions
from markets.questions.releases import check_time_to_answer
from markets.storage.changes import lock_question, lock_tournament
from markets.venues.connectors import CONNECTORS, VENUES, base
from markets.venues.connectors.base import Reading, SourceError, Venue, storable
from markets.venues.connectors.outbound import FetchError, host_and_port

WHICH_MARKET = ("kind", "market", "yes_means")
MOST_TOPICS = 5
# For a market that still trades after its own end date, or has none.
OPEN_WHEN_OVERDUE = timedelta(days=7)


def take_reading(source: Source) -> tuple[Reading, str]:
    """Fetch and read a source, and return the reading with the raw reply.

    It raises FetchError or SourceError. Call it outside any transaction.
    """
    raw = CONNECTORS[source.kind].fetch(source)
    return read_reply(source, base.parsed(raw)), storable(raw.decode(errors="replace"))


def read_reply(source: Source, reply: Any) -> Reading:
    try:
        return CONNECTORS[source.kind].read(source, reply)
    except base.WRONG_SHAPE:
        return base.UNKNOWN_SHAPE


def checked_source(source: Source, **fields: Any) -> Source:
    for name, value in fields.items():
        setattr(source, name, value)
    question = source.question
    if source.kind in VENUES:
        source.market = VENUES[source.kind].market_id(source.market)
    if isinstance(source.read_from, str):
        zone = question.tournament.zone
        source.read_from = (
            read_moment(source.read_from, "read_from", zone, question.closes_at) if source.read_from else None
        )
    if source.is_market and question.kind is not BINARY:
        raise Refused("kind", "A market can settle only a yes-or-no question.")
    for name in ["market"] if source.is_market else ["url", "expression", "read_from"]:
        if not getattr(source, name):
            raise Refused(name, "This kind of source needs this.", "required")
    if not source.is_market:
        _check_json_source(source)
    return source


@transaction.atomic
def save_source(source: Source, **fields: Any) -> Source:
    source.question = lock_question(source.question)
    before = _market_fields(source) if source.pk else {}
    checked_source(source, **fields)
    # Its price decides whether a board against the market scores the question, and how well everyone did.
    after = _market_fields(source)
    if changed := next((name for name in WHICH_MARKET if before.get(name) != after.get(name)), None):
        if source.question.is_frozen:
            raise Conflict(changed, "The market, or having none, was fixed by the question's first forecast.", "frozen")
        check_time_to_answer(source.question)
    if Source.objects.filter(question=source.question).exclude(pk=source.pk).exists():
        raise Refused("question", "This question already has a source.")
    if source.is_market:
        _check_not_asked(source)
    source.failures, source.next_poll_at = 0, timezone.now()
    source.save()
    if source.is_market:
        market_forecaster(source.question.tournament_id)
    return source


def _market_fields(source: Source) -> dict[str, Any]:
    return {name: getattr(source, name) for name in WHICH_MARKET} if source.is_market else {}


@transaction.atomic(savepoint=False)
def market_forecaster(tournament_id: int) -> Participant:
    """Return the participant under which market prices are stored, creating it if need be."""
    markets = Participant.objects.filter(tournament=tournament_id, kind=Participant.Kind.MARKET).order_by("id")
    if found := markets.first():
        return found
    lock_tournament(tournament_id)
    name = TakenNames(tournament_id).first_free(MARKET_NAME)
    return markets.first() or markets.create(tournament_id=tournament_id, kind=Participant.Kind.MARKET, name=name)


def venue_for_url(url: str) -> Venue:
    host = (urlsplit(url).hostname or "").removeprefix("www.") if is_web_address(url) else ""
    venue = next((venue for venue in VENUES.values() if venue.site == host), None)
    if venue is None or not urlsplit(url).path.strip("/"):
        raise Refused("url", f"Paste the address of a market at {', '.join(venue.site for venue in VENUES.values())}.")
    return venue


def fetch_listings(url: str) -> list[Listing]:
    """Return the open markets at a pasted address. Call it outside any transaction."""
    url = url.strip()
    venue = venue_for_url(url)
    try:
        listings = venue.find(urlsplit(url))
    except (FetchError, SourceError) as error:
        raise Refused("url", f"{venue.name}: {error}") from None
    if not listings:
        raise Refused("url", f"{venue.name}: No yes-or-no market at that address is open.")
    return listings


def asked_markets(tournament: Tournament) -> set[str]:
    """Return the listing key of each market that the tournament has a question about."""
    return _markets_named_by(tournament.questions.all()) | _connected_markets(tournament.pk)


def frozen_markets(tournament: Tournament) -> set[str]:
    """Return the listing key of each market that the tournament has a frozen question about.

    Only these are kept out of a pool. A draft could be added to steer a draw, and then deleted
    without trace.
    """
    frozen = Q(round__isnull=False) | Q(frozen_at__isnull=False) | Q(first_resolved_at__isnull=False)
    return _markets_named_by(tournament.questions.filter(frozen, published=True))


@transaction.atomic
def questions_from_listings(
    tournament: Tournament,
    listings: Sequence[Listing],
    terms: Callable[[Listing], dict[str, Any]] | None = None,
    auto_confirm: bool = False,
) -> list[Question]:
    """Create a question and a source for all of the listings, or for none.

    What `terms` gives for a listing overrides the usual terms, except that its tags are added.
    """
    asked, now, drafts = asked_markets(lock_tournament(tournament.pk)), timezone.now(), []
    for index, listing in enumerate(listings):
        with batch_item(index):
            if listing.key in asked:
                raise Conflict("url", f"This tournament already asks '{listing.title}'.", "unique")
        asked.add(listing.key)
        usual, given = _usual_terms(listing, now), terms(listing) if terms else {}
        tags = {tag.casefold(): tag for tag in [*given.get("tags", ()), *usual["tags"]]}
        drafts.append(usual | given | {"tags": list(tags.values())})
    if not drafts:
        return []
    questions = create_questions(tournament, drafts)
    sources = (
        Source(
            question=question, kind=each.venue, market=each.market, yes_means=each.yes_means, auto_confirm=auto_confirm
        )
        for question, each in zip(questions, listings, strict=True)
    )
    Source.objects.bulk_create(sources, batch_size=500)
    market_forecaster(tournament.pk)
    return questions


def drafts_from_market(tournament: Tournament, url: str) -> list[Question]:
    """Create a draft for each open market at the address that has a price, and is not asked yet."""
    priced = [listing for listing in fetch_listings(url) if listing.price is not None]
    if not priced:
        raise Refused("url", "That market needs a price. Its book is empty, and it has not traded.")
    asked = asked_markets(tournament)
    # If none is new, the refusal names one.
    new = [listing for listing in priced if listing.key not in asked] or priced
    return questions_from_listings(tournament, new, lambda listing: {"published": False})


def _usual_terms(listing: Listing, now: datetime) -> dict[str, Any]:
    venue = VENUES[listing.venue].name
    due_at = listing.settles_at if listing.settles_at and listing.settles_at > now else None
    topics = [f"topic:{topic.replace('|', ' ')}"[:LONGEST_LABEL] for topic in listing.topics[:MOST_TOPICS]]
    terms: dict[str, Any] = {
        "key": listing.key,
        "title": listing.title,
        "criteria": listing.criteria,
        "closes_at": due_at or now + OPEN_WHEN_OVERDUE,
        "due_at": due_at,
        "source_name": venue,
        "source_url": listing.url,
        "source_instructions": "The market's final settlement.",
        "source_fallback": "If it is cancelled or pays out in part, an organiser decides by the criteria, or annuls.",
        "group": f"{listing.venue}:{listing.event}"[: TEXT_LIMITS["group"]],
        "tags": [f"venue:{listing.venue}", *topics],
    }
    if listing.price is not None:
        terms["baseline"] = [listing.price]
        terms["baseline_source"] = f"The price at {venue} on {now:%Y-%m-%d at %H:%M} UTC."
    return terms


def _markets_named_by(questions: QuerySet[Question]) -> set[str]:
    """Return the questions' keys that name a market.

    A question keeps its key when its source is removed, or when it comes in a bundle.
    """
    return {key for key in questions.values_list("key", flat=True) if key.partition(":")[0] in VENUES}


def _connected_markets(tournament_id: int) -> set[str]:
    sources = Source.objects.filter(question__tournament=tournament_id, kind__in=VENUES)
    return {_market_key(kind, market) for kind, market in sources.values_list("kind", "market")}


def _market_key(kind: str, market: str) -> str:
    return f"{kind}:{VENUES[kind].market_id(market)}"


def _check_not_asked(source: Source) -> None:
    """Refuse a source whose market another question of the tournament already asks.

    A source that keeps its market passes, so that a duplicate stored by an earlier release can
    still be edited.
    """
    key, stored = _market_key(source.kind, source.market), Source.objects.filter(pk=source.pk, kind=source.kind).first()
    if stored and _market_key(stored.kind, stored.market) == key:
        return
    tournament = lock_tournament(source.question.tournament_id)
    if key in (_connected_markets(tournament.pk) if key == source.question.key else asked_markets(tournament)):
        raise Conflict("market", "Another question of this tournament already asks this market.", "unique")


def _check_json_source(source: Source) -> None:
    host = ""
    with suppress(ValueError):
        host = host_and_port(source.url) if is_web_address(source.url) else ""
    if not 0 < len(host) < 300:
        raise Refused("url", "Give a whole address, starting with http:// or https://.")
    for name in ("expression", "time_expression"):
        try:
            jmespath.compile(getattr(source, name) or "@")
        except (ValueError, RecursionError):
            raise Refused(name, "This is not a JMESPath expression.") from None
    if source.question.kind is BINARY:
        if not source.comparison or not source.threshold:
            raise Refused("comparison", "A yes-or-no question needs a comparison and a threshold.")
        if source.comparison not in ("=", "!=") and base.number(source.threshold) is None:
            raise Refused("threshold", f"'{source.comparison}' needs a number.")
