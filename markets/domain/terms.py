"""What a question fixes before anyone forecasts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from zoneinfo import ZoneInfo

from markets.domain.errors import Refused

NON_OUTCOMES = ("annulled", "disputed")
TIME_TERMS = ("opens_at", "closes_at", "due_at")
# The release time is typed like the others but is not a term, since nobody forecasts before it.
TYPED_TIMES = ("release_at", *TIME_TERMS)
MOST_TAGS = 20
# What to ask for to get the tags that have no prefix, and the bands of lead time.
PLAIN_TAGS, LEAD = "tag", "lead"
# The prefix of the tag that names the place of a hub's question.
PLACE_NAME = "location_name"
LONGEST_LABEL = 200
LONGEST_NAME = 200
LONGEST_REASON = 500
# The `baseline_source` of a question whose baseline was to be someone's forecast. It is stored, so it never changes.
SKIPPED_BY_BASELINE = "The baseline's forecaster skipped this question, so no board scores it."
TEXT_LIMITS = {
    "key": 300,
    "title": 1000,
    "criteria": 20_000,
    "source_name": 200,
    "source_url": 1000,
    "source_instructions": 2000,
    "source_fallback": 2000,
    "unit": 50,
    "baseline_source": 1000,
    "weight_reason": 1000,
    "group": 200,
}


@dataclass(frozen=True, slots=True)
class Terms:
    """What a question asks, the same from a file, a form or the API.

    `type` names an entry of `markets.domain.types.TYPES`, which says what the other terms mean for
    it.
    """

    key: str
    title: str = ""
    criteria: str = ""
    source_name: str = ""
    source_url: str = ""
    source_instructions: str = ""
    source_fallback: str = ""
    type: str = "binary"
    options: tuple[str, ...] = ()
    # Numbers, or instants in ISO 8601.
    edges: tuple[float | str, ...] = ()
    quantiles: tuple[float, ...] = ()
    unit: str = ""
    scale: float | None = None
    opens_at: datetime | None = None
    closes_at: datetime | None = None
    # When the answer is due, if that is after the deadline.
    due_at: datetime | None = None
    baseline: tuple[float, ...] = ()
    baseline_source: str = ""
    weight: float = 1.0
    weight_reason: str = ""
    group: str = ""
    tags: tuple[str, ...] = ()
    # The zone in which the question's dates are read and shown. It is not a term.
    zone: ZoneInfo = field(default=ZoneInfo("UTC"), compare=False)

    @property
    def scheduled_end(self) -> datetime | None:
        """The deadline, or the time when the answer is due if that is later."""
        return max(filter(None, (self.closes_at, self.due_at)), default=None)

    @property
    def lacks_baseline(self) -> bool:
        """Whether the forecaster who was to give the baseline skipped this question.

        Not even a coin flip stands in, since the other questions are measured against something
        better.
        """
        return not self.baseline and self.baseline_source == SKIPPED_BY_BASELINE


TERM_NAMES = tuple(term.name for term in fields(Terms) if term.compare)


def check_labels(field: str, labels: tuple[str, ...], most: int) -> None:
    if len(labels) > most:
        raise Refused(field, f"There can be at most {most} {field}.")
    if any(not label or len(label) > LONGEST_LABEL or "|" in label for label in labels):
        raise Refused(field, f"Each of the {field} has 1 to {LONGEST_LABEL} characters, and no '|'.")
    if len({label.casefold() for label in labels}) < len(labels):
        raise Refused(field, f"Two of the {field} are the same.")


def has_tags(tags: Iterable[str], wanted: Iterable[str]) -> bool:
    return {tag.casefold() for tag in wanted} <= {tag.casefold() for tag in tags}


def tag_prefix(tag: str) -> str:
    prefix, colon, _ = tag.partition(":")
    return prefix.strip().casefold() if colon and prefix.strip() else PLAIN_TAGS


def asked_prefix(text: str) -> str:
    """Read a prefix as someone typed it, such as "Source:"."""
    return text.strip().removesuffix(":").strip().casefold()


def changed_tags(before: Sequence[str], after: Sequence[str], among: Iterable[str]) -> list[str]:
    return [tag for tag in among if has_tags(before, [tag]) != has_tags(after, [tag])]


def only_names_place(before: Sequence[str], after: Sequence[str]) -> bool:
    """Tell whether the only change to these tags is one more at their end, which is the first to name a place."""
    is_one_more = len(after) > 0 and tuple(after[:-1]) == tuple(before)
    return is_one_more and tag_prefix(after[-1]) == PLACE_NAME and PLACE_NAME not in map(tag_prefix, before)


def split_list(text: str) -> tuple[str, ...]:
    """Split a list as files and forms write it: a|b|c."""
    return tuple(part.strip() for part in text.split("|")) if text else ()
