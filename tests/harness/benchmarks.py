"""The scheduler's work on rounds, done in process."""

from markets.rounds import closing_prices, pool_previews
from markets.rounds import opening as rounds
from markets.rounds import rules as round_rules
from markets.venues import polling


def run_scheduler():
    pool_previews.delete_old_previews()
    round_rules.schedule_due_rounds()
    for job in (rounds.ROUNDS, pool_previews.PREVIEWS, closing_prices.PRICE_LOOKUPS):
        for key in job.claim():
            job.run(key)


def poll_sources():
    while jobs := list(polling.POLLS.claim()):
        for job in jobs:
            polling.poll(job)


def stock(venues, per_venue, first=1, **terms):
    """Markets that meet the default rule."""
    names = {"manifold": "m{}", "polymarket": "{}", "kalshi": "KX{0}-27-Y"}
    return [
        venues.add(venue, name.format(number), **{"price": 0.4, "volume": 5000} | terms)
        for venue, name in names.items()
        for number in range(first, first + per_venue)
    ]
