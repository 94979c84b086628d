"""A whole distribution over ordered options, from a low, a middle and a high guess."""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise

from markets.domain.errors import Refused

# The low and high guesses are the 10th and 90th percentiles, whose log odds are -ln 9 and ln 9.
TAIL_LOG_ODDS = math.log(9)
# Probabilities are whole millionths.
PARTS = 10**6


def from_guesses(cuts: Sequence[float], low: float, middle: float, high: float) -> list[float]:
    """Return the probability of each of the len(cuts) + 1 options, from guesses on the cuts' axis.

    The curve is a two-piece logistic, whose tails leave more room for surprise than a normal's.
    With r the reach from the middle to the outer guess on x's side, the log odds of being at or
    below x are

        L(x) = ln 9 * (x - middle) / r.
    """
    _check_order(low, middle, high)
    if middle in (low, high):
        raise Refused("middle", "The three guesses must differ, if only a little. For a count, halves will do.")
    return _option_probabilities(
        cuts, lambda cut: TAIL_LOG_ODDS * (cut - middle) / (middle - low if cut < middle else high - middle)
    )


def from_guessed_count(edges: Iterable[float], low: int, middle: int, high: int) -> list[float]:
    """Return the options' probabilities for a whole number: a count, a day or an option's index.

    The number n takes up the curve from n - 1/2 to n + 1/2. So that fewer than the middle guess is
    as likely as more, the log odds are -a and a at its two ends, where a is the mean of what
    `from_guesses` would have there. From those they run straight through the outer guesses:

        |L(x)| = a + (ln 9 - a) * (|x - middle| - 1/2) / (r - 1/2),
        a = ln 9 * (1 / (middle - low) + 1 / (high - middle)) / 4.
    """
    _check_order(low, middle, high)
    cuts = [math.floor(edge) + 0.5 for edge in edges]
    if middle in (low, high):
        # At most 10% lies on that side, so the sides cannot be even.
        return from_guesses(cuts, low - 0.25, middle, high + 0.25)
    at_ends = TAIL_LOG_ODDS * (1 / (middle - low) + 1 / (high - middle)) / 4

    def log_odds(cut: float) -> float:
        reach = middle - low if cut < middle else high - middle
        size = at_ends + (TAIL_LOG_ODDS - at_ends) * (abs(cut - middle) - 0.5) / (reach - 0.5)
        return math.copysign(size, cut - middle)

    return _option_probabilities(cuts, log_odds)


def is_count(edges: Sequence[float], guesses: Sequence[float]) -> bool:
    """Say whether the question and the guesses are about a whole number.

    The guesses must be whole, and the edges all halves, or all whole with two of them one apart.
    """
    fractions = {edge % 1 for edge in edges}
    singles_out_a_number = fractions == {0} and any(high - low == 1 for low, high in pairwise(edges))
    return (fractions == {0.5} or singles_out_a_number) and all(guess % 1 == 0 for guess in guesses)


def _option_probabilities(cuts: Sequence[float], log_odds: Callable[[float], float]) -> list[float]:
    """Return each option's probability, from the log odds of being at or below each cut.

    The running total is rounded, and not each share, so that a guess on an edge stays exactly at
    its percentile.
    """
    totals = [0]
    for place, cut in enumerate(cuts):
        # The logistic function, written with tanh, which cannot overflow.
        total = round(PARTS * (1 + math.tanh(log_odds(cut) / 2)) / 2)
        # No option gets exactly 0, which nobody who only gave three guesses has claimed.
        totals.append(min(max(total, totals[-1] + 1), PARTS - (len(cuts) - place)))
    return [(upper - lower) / PARTS for lower, upper in pairwise([*totals, PARTS])]


def _check_order(low: float, middle: float, high: float) -> None:
    if not low <= middle <= high:
        raise Refused("middle", "The middle guess must lie between the low and the high one.")
