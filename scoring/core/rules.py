"""A board's rules, which are fixed before anyone forecasts, and which kind of board decides."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from markets.domain.errors import Refused
from markets.domain.terms import MOST_TAGS, check_labels, has_tags
from markets.domain.types import QUANTILE_TYPES
from scoring.core.metrics import METRICS
from scoring.core.metrics.base import Metric
from scoring.core.metrics.log import DEFAULT_CLIP
from scoring.core.metrics.transforms import NO_TRANSFORM, TRANSFORMS

CHOICES = {
    "metric": tuple(METRICS),
    "missing": ("baseline", "common", "adjusted"),
    "brier_scale": ("half", "full"),
    "log_base": ("e", "2"),
    "bins": ("deciles", "confidence"),
    "transform": tuple(TRANSFORMS),
}
SMALLEST_CLIP = 1e-15
DEFAULT_MIN_ANSWERED, LARGEST_MIN_ANSWERED = 500, 1_000_000
MICROSECONDS = {"h": 3_600_000_000, "d": 86_400_000_000}
HORIZON = re.compile(r"window|close(?:-([0-9]{1,5})([hd]))?|open(?:\+([0-9]{1,5})([hd]))?")


class RuleError(ValueError):
    def __init__(self, field: str, message: str) -> None:
        super().__init__(message)
        self.field = field


@dataclass(frozen=True)
class Horizon:
    anchor: str
    count: int = 0
    unit: str = "h"

    @classmethod
    def parse(cls, text: str) -> "Horizon":
        match = HORIZON.fullmatch(text)
        if not match:
            raise RuleError(
                "horizon",
                f"'{text}' is not a horizon. Use window, close, open, or an offset in hours or days "
                "such as close-7d or open+24h.",
            )
        return cls(re.split("[-+]", text)[0], int(match[1] or match[3] or 0), match[2] or match[4] or "h")

    @property
    def offset(self) -> int:
        return self.count * MICROSECONDS[self.unit]


@dataclass(frozen=True)
class Rules:
    metric: str = "brier"
    horizon: str = "window"
    missing: str = "baseline"
    min_coverage: float = 0.0
    brier_scale: str = "half"
    log_base: str = "e"
    clip: float | None = DEFAULT_CLIP
    level: float = 0.9
    bins: str = "deciles"
    # The board scores only the questions that have all of these tags.
    tag: tuple[str, ...] = ()
    transform: str = NO_TRANSFORM
    # Leaves out each question on which the reference has no standing forecast.
    needs_price: bool = False
    # On an adjusted board, the share of their own active period that a ranked entrant covers.
    min_active_coverage: float = 0.0
    # On an adjusted board, the answered groups that a rank takes. See `adjusted.answers_needed`.
    min_answered: int | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tag", tuple(self.tag))
        try:
            check_labels("tags", self.tag, MOST_TAGS)
        except Refused as refusal:
            raise RuleError("tag", refusal.message) from None
        for field, allowed in CHOICES.items():
            if getattr(self, field) not in allowed:
                raise RuleError(field, f"'{getattr(self, field)}' is not one of {', '.join(allowed)}.")
        Horizon.parse(self.horizon)
        # Written so that NaN fails each test.
        if not 0 <= self.min_coverage <= 1:
            raise RuleError("min_coverage", "The minimum coverage is a share from 0 to 1, such as 0.5.")
        if not 0 <= self.min_active_coverage <= 1:
            raise RuleError("min_active_coverage", "The minimum active coverage is a share from 0 to 1, such as 0.9.")
        least = self.min_answered
        if least is not None and not (type(least) is int and 0 <= least <= LARGEST_MIN_ANSWERED):
            raise RuleError("min_answered", f"The minimum is a whole number from 0 to {LARGEST_MIN_ANSWERED:,}.")
        if not isinstance(self.needs_price, bool):
            raise RuleError("needs_price", f"'{self.needs_price}' is neither true nor false.")
        if self.clip is not None and not SMALLEST_CLIP <= self.clip < 0.5:
            raise RuleError("clip", f"The clip is at least {SMALLEST_CLIP} and below 0.5, or none.")
        if not 0 < self.level < 1:
            raise RuleError("level", "The level lies strictly between 0 and 1, such as 0.9.")
        if self.missing == "adjusted" and self.scoring_rule.can_be_infinite(self):
            raise RuleError("clip", "The adjusted policy cannot fit an infinite loss, so it needs a clip.")

    @classmethod
    def from_json(cls, rules: dict[str, Any]) -> "Rules":
        """Read a board's rules from its JSON, less the `reference`, which the core gets in a `Roles`."""
        return cls(**{name: value for name, value in rules.items() if name != "reference"})

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"tag": list(self.tag)}

    def check_reference(self, has_reference: bool) -> None:
        if self.needs_price and not has_reference:
            raise RuleError("needs_price", "A board that needs a price needs a reference, whose forecast is the price.")

    def selects(self, tags: Iterable[str]) -> bool:
        return not self.tag or has_tags(tags, self.tag)

    @cached_property
    def timing(self) -> Horizon:
        return Horizon.parse(self.horizon)

    @property
    def scoring_rule(self) -> Metric:
        return METRICS[self.metric]

    @property
    def numeric(self) -> bool:
        return self.scoring_rule.takes_quantiles

    @property
    def is_transformed(self) -> bool:
        return self.numeric and self.transform != NO_TRANSFORM


def add_implied_rules(chosen: Mapping[str, Any], current: Mapping[str, Any]) -> dict[str, Any]:
    """Return the `chosen` rules, plus the defaults that those choices bring.

    A chosen rule overrides a default. Both mappings may name a `reference`.

    These are not defaults of `Rules`, because a stored board that lacks a rule must go on without it.
    """
    merged, implied = {**current, **chosen}, dict[str, Any]()
    has_reference = merged.get("reference") is not None
    if has_reference != (current.get("reference") is not None):
        implied["needs_price"] = has_reference
    is_adjusted = merged.get("missing") == "adjusted"
    if is_adjusted != (current.get("missing") == "adjusted"):
        implied["min_answered"] = DEFAULT_MIN_ANSWERED if is_adjusted else None
    if chosen.get("min_answered") is not None and not is_adjusted:
        raise RuleError("min_answered", "Only an adjusted board has this rule. On others, set the minimum coverage.")
    return {**implied, **chosen}


def is_decided_by_ranges(questions: Iterable[tuple[str, float, str | None]]) -> bool:
    """Tell whether a tournament's main board scores ranges, since probabilities cannot share it.

    It does if every question that counts is numeric or, while none counts, if every question is.
    Each is given as its type, weight and outcome. A practice question, or an annulled one, counts
    on no board.
    """
    kinds = {(kind in QUANTILE_TYPES, weight > 0 and outcome != "annulled") for kind, weight, outcome in questions}
    return all([is_numeric for is_numeric, counts in kinds if counts] or [is_numeric for is_numeric, _ in kinds])


def is_automatic_numeric_board(
    rules: Rules, has_reference: bool, primary_horizon: str, fixed_in_advance: Iterable[Rules]
) -> bool:
    """Tell whether this is the board that a tournament gets with its first numeric question.

    Nobody chooses its rules, so it is never labelled as chosen after the fact. There is only one:
    none of the boards that are `fixed_in_advance` may be numeric already.
    """
    automatic = Rules(metric="wis", horizon=primary_horizon, level=rules.level)
    return rules == automatic and not has_reference and not any(each.numeric for each in fixed_in_advance)
