"""Which kind of board decides a tournament, since probabilities and ranges cannot share one."""

from collections.abc import Iterable

from markets.domain.types import QUANTILE_TYPES


def is_decided_by_ranges(questions: Iterable[tuple[str, float, str | None]]) -> bool:
    """Tell whether a tournament's main board scores ranges, since probabilities cannot share it.

    It does if every question that counts is numeric or, while none counts, if every question is.
    Each is given as its type, weight and outcome. A practice question, or an annulled one, counts
    on no board.
    """
    kinds = {(kind in QUANTILE_TYPES, weight > 0 and outcome != "annulled") for kind, weight, outcome in questions}
    return all([is_numeric for is_numeric, counts in kinds if counts] or [is_numeric for is_numeric, _ in kinds])
