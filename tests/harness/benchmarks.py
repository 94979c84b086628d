"""The scheduler's work on rounds, done in process."""

from markets.rounds import closing_prices, pool_previews
from markets.rounds import opening as rounds
from markets.rounds import rules as round_rules
from markets.venues import polling


def run_scheduler():
    round_rules.schedule_due_rounds()
    for round_id in rounds.claim_due_rounds():
        rounds.open_round(round_id)
    for preview_id in pool_previews.claim_due_previews():
        pool_previews.run_preview(preview_id)
    for question_id in closing_prices.claim_due_lookups():
        closing_prices.look_up_price(question_id)


def poll_sources():
    while jobs := polling.claim_due_sources():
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
