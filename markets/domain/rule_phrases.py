"""A benchmark's rule, and how a round was chosen, in words."""

from datetime import timedelta

from markets.domain.draw import Rule
from markets.domain.numbers import amount, percent

HOW_CHOSEN = {
    "by_rule": "Drawn by the rule",
    "by_hand": "Hand-picked: opened by hand",
    "addresses": "Hand-picked: from addresses",
}


def rule_phrase(rule: Rule) -> str:
    about = f", on {' or '.join(rule.topics)}" if rule.topics else ""
    matching = f", matching “{rule.search}”" if rule.search else ""
    return (
        f"Every {_counted(rule.every_days, 'day')}, draw {_counted(rule.count, 'market')} from "
        f"{', '.join(venue.capitalize() for venue in rule.venues)}{about}{matching}, and at most {rule.per_event:,} "
        f"from one event. Each has a volume of at least {amount(rule.min_volume)} and a price from "
        f"{percent(rule.min_price)} to {percent(rule.max_price)}, and is expected to settle within "
        f"{_counted(rule.settles_within_days, 'day')}. Entrants get {_counted(rule.hours_to_answer, 'hour')}."
    )


def hours_phrase(time: timedelta) -> str:
    return _counted(time / timedelta(hours=1), "hour")


def _counted(number: float, noun: str) -> str:
    return f"{amount(number)} {noun}{'' if number == 1 else 's'}"
