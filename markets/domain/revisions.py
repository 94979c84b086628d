"""Which version of an outcome counts, where the data behind it is revised.

A tournament's rule is "latest", "first", a count of days such as "28d", or "" for none. A version is a date.
"""

import re
from datetime import UTC, date, datetime, timedelta

from markets.domain.errors import Refused

LATEST, FIRST = "latest", "first"
DAYS = re.compile("([0-9]{1,4})d")
# The `source_name` of a question that a hub's data settles. It is stored, so it never changes.
HUB_SOURCE = "The hub's target data"
# The evidence of an outcome that was imported with none, into a tournament with no rule for revisions.
FROM_FILE = "Given in the imported file."
EVIDENCE = "The hub's target data, in its version of {}."
VERSION_IN_EVIDENCE = re.compile(re.escape(EVIDENCE).replace(r"\{\}", "([0-9]{4}-[0-9]{2}-[0-9]{2})"))


def read_rule(text: str) -> str:
    rule = text.strip().lower()
    if days := DAYS.fullmatch(rule):
        return f"{int(days[1])}d"
    if rule not in (LATEST, FIRST):
        raise Refused("revisions", f"'{text}' is not latest, first, or a count of days such as 28d.")
    return rule


def days_allowed(rule: str) -> timedelta | None:
    days = DAYS.fullmatch(rule)
    return timedelta(days=int(days[1])) if days else None


def last_version_allowed(rule: str, due_at: datetime | None) -> date:
    """Return the latest version that may revise an outcome. If there is none by then, the first one after it stands."""
    if rule == LATEST:
        return date.max
    days = days_allowed(rule)
    return date.min if days is None or due_at is None else due_at.astimezone(UTC).date() + days


def is_final(rule: str, due_at: datetime | None, newest: date | None) -> bool:
    """Tell whether an outcome may join the claims. `newest` is the newest version that was read for its question.

    Only a count of days makes it wait: until a version from after its limit has been read.
    """
    return days_allowed(rule) is None or (newest is not None and newest > last_version_allowed(rule, due_at))


def evidence_of(version: date) -> str:
    return EVIDENCE.format(version.isoformat())


def version_in(evidence: str) -> date | None:
    """Return the version that a resolution came from, or None if its evidence is not a version."""
    found = VERSION_IN_EVIDENCE.fullmatch(evidence)
    try:
        return date.fromisoformat(found[1]) if found else None
    except ValueError:
        return None


def passes_for_data(evidence: str, rule: str) -> bool:
    """Tell whether this evidence marks an outcome as coming from a hub's data, and not from an organiser.

    It does if it names a version of the data. So does FROM_FILE once there is a `rule` for revisions, since a hub's
    outcomes were stored with it until then.
    """
    return version_in(evidence) is not None or (bool(rule) and evidence == FROM_FILE)


def rule_phrase(rule: str) -> str:
    """Finish the sentence "Each outcome is ..."."""
    if rule in (LATEST, FIRST):
        return f"the {'newest' if rule == LATEST else 'first'} version of the data"
    return f"the newest version of the data up to {rule[:-1]} days after it was due, or else the first one after that"
