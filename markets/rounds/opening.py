"""Opening a round, in two steps that each happen once: record its pool, and ask what was drawn."""

import logging
from collections.abc import Mapping
from datetime import datetime, timedelta
from functools import partial
from typing import Any

from django.conf import settings
from django.db import transaction
from django.db.models import QuerySet
from django.utils import timezone

from markets.domain.errors import Refused
from markets.domain.listings import Listing
from markets.domain.rounds import DEADLINE_STEP, MOST_PER_ROUND, Rule, draw, least_time
from markets.domain.times import EPOCH
from markets.models import PriceLookup, Round
from markets.models.rounds import stated_rules
from markets.rounds.pools import Pool, PoolSearch, fetch_details, pool_by_rule, pool_from_addresses
from markets.storage.changes import lock_tournament
from markets.storage.jobs import LeasedJob, lease_length, retry_time
from markets.venues.connectors import VENUES
from markets.venues.connectors.base import storable
from markets.venues.connectors.outbound import FetchError
from markets.venues.sources import asked_markets, questions_from_listings

logger = logging.getLogger(__name__)

# Searching three venues can take minutes.
search_lease = partial(lease_length, 6)
# After this, a round goes ahead without a venue that keeps failing, and says so.
WAIT_FOR_A_VENUE = timedelta(hours=6)
# How long after a deadline its price is looked up, since a venue's history can lag its trading.
LONGEST_LAG = timedelta(minutes=2)
UNEXPECTED = "Something went wrong here. The operator can find it in the log."


def open_round(round_id: int) -> None:
    """Take the remaining steps to open a round. A failure is stored on it, for its organisers."""
    unopened = Round.objects.filter(pk=round_id, opens_at=None, next_try_at__isnull=False)
    tried_at = timezone.now()
    try:
        if without_pool := unopened.filter(pooled_at=None).first():
            _record_pool(without_pool, unopened.filter(pooled_at=None))
        if pooled := unopened.defer("pool").first():
            _create_questions(unopened, _drawn_in_detail(pooled))
    except (FetchError, Refused) as error:
        _record_failure(unopened, error, tried_at)
    except Exception:
        _record_failure(unopened, Refused(None, UNEXPECTED), tried_at)
        raise


def price_lag() -> timedelta:
    return min(LONGEST_LAG, timedelta(seconds=settings.POLL_SECONDS))


def _record_pool(round: Round, still_waiting: QuerySet[Round]) -> None:
    searched = PoolSearch.resume(round.search)
    if round.rule:
        pool = pool_by_rule(round.rule.rule, round.tournament, searched)
    else:
        pool = pool_from_addresses(
            round.addresses, _deadline(round, searched.began_at), asked_markets(round.tournament)
        )
    if pool.failures and not (_has_waited_enough(round) and pool.listings):
        still_waiting.update(search=searched.to_json() if round.rule else {})
        raise _venue_error(pool.failures)
    if round.rule:
        if not pool.listings:
            still_waiting.update(search={})
            raise Refused(None, f"No market that has not been asked yet meets the rule. {_join_problems(pool.skipped)}")
        candidates = pool.candidates
        drawn = [pool.listings[each.market] for each in draw(candidates, round.rule.rule, round.rule.seed, round.name)]
    else:
        candidates, drawn = [], list(pool.listings.values())
        _check_picked(pool)
    with transaction.atomic():
        lock_tournament(round.tournament_id)
        still_waiting.update(
            pooled_at=searched.began_at,
            search={},
            pool=[candidate.to_json() for candidate in candidates],
            pool_size=len(candidates),
            drawn=[listing.to_json() for listing in drawn],
            left_out={storable(where): storable(why) for where, why in (pool.problems | pool.skipped).items()},
        )


def _venue_error(failures: Mapping[str, Exception]) -> FetchError:
    """Join the failures into one that names each venue, and asks for the longest of their waits."""
    waits = [error.retry_after or 0 for error in failures.values() if isinstance(error, FetchError)]
    return FetchError(_join_problems(failures), retry_after=max(waits, default=0))


def _waits_until(round: Round) -> datetime:
    """Return when a round stops waiting for a failing venue."""
    longest = min(WAIT_FOR_A_VENUE, round.rule.rule.interval / 2) if round.rule else WAIT_FOR_A_VENUE
    return round.scheduled_at + longest


def _has_waited_enough(round: Round) -> bool:
    return round.failures > 0 and timezone.now() >= _waits_until(round)


def _drawn_in_detail(round: Round) -> list[Listing]:
    """Return the drawn markets, with the details that a search leaves out.

    Once the round has waited long enough, a failing venue's markets are returned as they were
    listed, because no later round opens before this one.
    """
    listings, failing = [], set()
    for listing in map(Listing.from_json, round.drawn):
        try:
            listings.append(listing if listing.venue in failing else fetch_details(listing))
        except FetchError as error:
            if not _has_waited_enough(round):
                raise _venue_error({VENUES[listing.venue].name: error}) from None
            failing.add(listing.venue)
            listings.append(listing)
    return listings


def _check_picked(pool: Pool) -> None:
    if not pool.listings:
        raise Refused(None, f"None of those markets can be asked. {_join_problems(pool.skipped)}")
    if len(pool.listings) > MOST_PER_ROUND:
        raise Refused(None, f"Those addresses hold more than the {MOST_PER_ROUND:,} markets that a round can have.")


@transaction.atomic
def _create_questions(unopened: QuerySet[Round], listings: list[Listing]) -> None:
    """Create a round's questions from its listings, and mark it as open."""
    tournament_id = unopened.values_list("tournament", flat=True).first()
    tournament = tournament_id and lock_tournament(tournament_id)
    round = unopened.defer("pool").first()
    if not tournament or round is None:
        return
    now, asked = timezone.now(), asked_markets(tournament)
    deadline = _deadline(round, now)
    if deadline <= now:
        raise Refused(None, "Its deadline passed before it could be opened.")
    round.left_out |= {each.key: "Another question already asks it." for each in listings if each.key in asked}
    terms = partial(_question_terms, round, opens_at=now, deadline=deadline)
    usable = [listing for listing in listings if listing.key not in asked]
    questions = questions_from_listings(tournament, usable, terms, auto_confirm=True)
    PriceLookup.objects.bulk_create(
        PriceLookup(question=question, next_try_at=deadline + price_lag()) for question in questions
    )
    unopened.update(opens_at=now, closes_at=deadline, left_out=round.left_out, drawn=[], next_try_at=None, error="")


def _question_terms(round: Round, listing: Listing, opens_at: datetime, deadline: datetime) -> dict[str, Any]:
    return {
        "round": round,
        "opens_at": opens_at,
        "closes_at": deadline,
        "due_at": listing.settles_at if listing.settles_at and listing.settles_at > deadline else None,
        "baseline_source": f"The price at {VENUES[listing.venue].name} on {round.pooled_at:%Y-%m-%d at %H:%M} UTC.",
        "tags": [round.tag],
    }


def _deadline(round: Round, opens_at: datetime) -> datetime:
    """Return a deadline that gives entrants their whole time, however late the round opens."""
    time = least_time(stated_rules(round.tournament), opens_at)
    if round.rule:
        time = max(time, round.rule.rule.time_to_answer)
    if round.closes_at and (not time or round.closes_at >= opens_at + time):
        return round.closes_at
    earliest = opens_at + (time or timedelta(hours=Rule.hours_to_answer))
    # Kalshi's history has a price only for the end of each minute.
    step = min(DEADLINE_STEP, timedelta(seconds=settings.POLL_SECONDS))
    return earliest + (EPOCH - earliest) % step


def _record_failure(unopened: QuerySet[Round], error: FetchError | Refused, tried_at: datetime) -> None:
    round = unopened.defer(*Round.LARGE_FIELDS).select_related("tournament").first()
    if round is None:
        return
    logger.warning("%s of %s could not be opened: %s", round, round.tournament.slug, error)
    next_try_at = retry_time(round.failures, error)
    if tried_at < _waits_until(round):
        next_try_at = min(next_try_at, _waits_until(round))
    # Someone is waiting for a hand-picked round, and would rather correct it than have it open days later.
    is_hopeless = round.tournament.finished_at or (round.is_hand_picked and isinstance(error, Refused))
    message = storable(str(error)).strip()[:5000]
    unopened.update(
        failures=round.failures + 1,
        error=message,
        is_dismissed=round.is_dismissed and message == round.error,
        next_try_at=None if is_hopeless else next_try_at,
    )


def _join_problems(problems: Mapping[str, object]) -> str:
    return " ".join(f"{where}: {why}" for where, why in problems.items())


ROUNDS = LeasedJob(Round, "next_try_at", search_lease, lambda due: due.values_list("pk", flat=True), open_round)
