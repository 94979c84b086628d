"""The least time that a benchmark's round gives entrants. The scheduler and `verify` both run this.

A rule's time holds for every round, however it is chosen, until one full round after another rule replaces it.
Stopping a rule replaces nothing. So whoever has read the rule within the last round cannot be caught out.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple

from markets.domain.draw import Rule


class StatedRule(NamedTuple):
    stated_at: datetime
    rule: Rule


class Notice(NamedTuple):
    """An earlier rule's longer time to answer, which rounds that open before `until` still give."""

    time: timedelta
    until: datetime


def running_notices(rules: Sequence[StatedRule], moment: datetime) -> list[Notice]:
    """Return the longer times that still hold at the moment, longest first. The rules are given oldest first."""
    notices = [
        Notice(earlier.time_to_answer, replaced_at + max(earlier.interval, earlier.time_to_answer))
        for (_, earlier), (replaced_at, _) in pairwise(rules)
        if earlier.time_to_answer > rules[-1].rule.time_to_answer
    ]
    running: list[Notice] = []
    for notice in sorted(notices, reverse=True):
        if notice.until > (running[-1].until if running else moment):
            running.append(notice)
    return running


def least_time(rules: Sequence[StatedRule], opens_at: datetime) -> timedelta:
    """Return the time owed to a round that opens under these rules, which is zero if there are none."""
    if notices := running_notices(rules, opens_at):
        return notices[0].time
    return rules[-1].rule.time_to_answer if rules else timedelta(0)
