"""The interval against a plain computation: no sums multiplied out, no quadratic formula, nothing from the core."""

from math import fsum
from random import Random

import numpy as np
import pytest
from scipy import stats
from scipy.optimize import brentq

from scoring.core.claims.intervals import estimate_differences
from scoring.core.claims.moments import Groups, Moments
from tests.scoring.core.builders import board, question


def plainly(groups, numeric=False):
    """Each group is (its difference, its difference had things gone the other way, its weight)."""
    weight = fsum(w for _, _, w in groups)
    total = fsum(w * actual for actual, _, w in groups)
    residuals = [w * (actual - total / weight) for actual, _, w in groups]
    jumps = [w * (other - actual) for actual, other, w in groups]
    size = weight**2 / fsum(w**2 for _, _, w in groups)
    variance = fsum(r**2 for r in residuals) * size / (size - 1)
    t, z = stats.t.ppf(0.975, size - 1), stats.norm.ppf(0.975)

    def slack(distance):
        chances = [distance * jump / fsum(j**2 for j in jumps) for jump in jumps]
        from_jumps = fsum(p * jump**2 for p, jump in zip(chances, jumps, strict=True))
        from_skew = distance * fsum(r**3 for r in residuals) / variance
        used_up = 0 if numeric else fsum((p * jump) ** 2 for p, jump in zip(chances, jumps, strict=True))
        return t**2 * variance + z**2 * (max(from_jumps, from_skew) - used_up) - distance**2

    low, high = total + brentq(slack, -1e4, 0), total + brentq(slack, 0, 1e4)
    if total**2 <= t**2 * fsum(-w * actual * w * other for actual, other, w in groups):
        low, high = min(low, 0), max(high, 0)
    return [low / weight, high / weight]


def judged(groups, numeric=False):
    actual, other, weight = np.array(groups, dtype=float).T
    arrays = Groups(weight * actual, weight * other, weight)
    [judgement] = estimate_differences(
        Moments(lambda term: term(arrays).sum(keepdims=True), np.array([len(groups)]), numeric)
    )
    return judgement


def brier_group(stated, baseline, outcome, weight=1):
    return (*((stated - y) ** 2 - (baseline - y) ** 2 for y in (outcome, 1 - outcome)), weight)


@pytest.mark.parametrize("numeric", [False, True])
@pytest.mark.parametrize("seed", range(10))
def test_on_random_groups(seed, numeric):
    random = Random(seed)
    stated = [random.random() for _ in range(random.randint(5, 80))]
    groups = [brier_group(p, 0.4, random.random() < p, random.choice([0.5, 1, 3])) for p in stated]
    assert judged(groups, numeric)["interval"] == pytest.approx(plainly(groups, numeric), abs=1e-10)


@pytest.mark.parametrize(
    ("stated", "baseline", "yeses", "count", "interval", "verdict"),
    [
        (0.8, 0.5, 85, 100, [-0.1549355, -0.06959084], "better"),
        # Only the variance between equals keeps 0 in this one.
        (0.9, 0.5, 19, 21, [-0.22755146, 0.0], "unclear"),
        (0.8, 0.5, 32, 40, [-0.150448, 0.00167842], "unclear"),
        (0.8, 0.5, 20, 40, [-0.00281239, 0.18281239], "unclear"),
        (0.8, 0.5, 8, 10, [-0.20529887, 0.12168768], "too_few"),
        (0.001, 0.03, 1, 100, [-0.000814, 0.00227534], "unclear"),
        (0.9, 0.5, 26, 30, [-0.20357887, 0.00275099], "unclear"),
        (0.1, 0.5, 20, 30, [0.14249783, 0.41434776], "worse"),
    ],
)
def test_a_board_gives_these_numbers(stated, baseline, yeses, count, interval, verdict):
    outcomes = [n < yeses for n in range(count)]
    questions = [question(str(n), outcome, baseline=(baseline,)) for n, outcome in enumerate(outcomes)]
    [entry] = board(questions, [(n, 1, 0, stated) for n in range(count)])["entries"]
    assert plainly([brier_group(stated, baseline, y) for y in outcomes]) == pytest.approx(interval, abs=1e-8)
    assert (entry["interval"], entry["verdict"]) == (pytest.approx(interval, abs=1e-8), verdict)


def test_with_nothing_at_risk_and_no_skew_it_is_the_t_interval():
    differences = np.linspace(-0.3, 0.1, 25)
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert judged([(each, each, 1) for each in differences])["interval"] == pytest.approx(list(expected))


def test_with_no_miss_yet_it_is_wilsons_interval_for_the_rate_of_misses():
    expected = stats.binomtest(0, 30).proportion_ci(method="wilson")
    assert judged([(0, 1, 1)] * 30)["interval"] == pytest.approx(list(expected))
