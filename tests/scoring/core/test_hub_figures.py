"""The log scale, relative skill, the split of a loss and the coverage of quantiles."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.inputs import Roles
from scoring.core.metrics.transforms import log1p
from tests.scoring.core.builders import board, by_entrant, ledger, question

LEVELS = (0.05, 0.25, 0.5, 0.75, 0.95)
PARTS = ("spread", "overprediction", "underprediction")
amounts = st.floats(-1e4, 1e4)


def numeric(key="q", outcome=0, levels=(0.5,), baseline=8, **terms):
    return question(
        key, outcome, type="numeric", width=len(levels), levels=levels, baseline=(baseline,) * len(levels), **terms
    )


def test_the_log_scale_is_finite_and_rising_everywhere():
    values = np.array([-1e15, -5, -1.001, -1, -0.9995, -0.999, -0.5, 0, 3, 1e15])
    assert np.isfinite(log1p(values)).all()
    assert (np.diff(log1p(values)) > 0).all()
    assert log1p(values[5:]).tolist() == np.log1p(values[5:]).tolist()


def test_the_log_scale_applies_to_forecasts_baselines_and_outcomes():
    asked = [numeric(outcome=9, levels=(0.05, 0.95), baseline=99)]
    scored = board(asked, [(0, 1, 0, [4, 19]), (0, 2, 0, [-3, 19])], metric="interval", transform="log1p")
    first, second = scored["entries"]
    assert (first["score"], first["mean_width"]) == pytest.approx((math.log(4), math.log(4)))
    assert scored["baseline"]["score"] == pytest.approx(20 * math.log(10))
    assert first["score"] < second["score"] < math.inf


@given(st.lists(amounts, min_size=5, max_size=5).map(sorted), amounts)
def test_the_split_is_the_hubs(stated, outcome):
    [entry] = board([numeric(outcome=outcome, levels=LEVELS)], [(0, 1, 0, stated)], metric="wis")["entries"]
    intervals = [(0.1, stated[0], stated[4]), (0.5, stated[1], stated[3])]
    spread = sum(alpha / 2 * (high - low) for alpha, low, high in intervals)
    over = sum(max(low - outcome, 0) for _, low, _ in intervals) + max(stated[2] - outcome, 0) / 2
    under = sum(max(outcome - high, 0) for _, _, high in intervals) + max(outcome - stated[2], 0) / 2
    assert [entry[part] * 2.5 for part in PARTS] == pytest.approx([spread, over, under], abs=1e-8)


@pytest.mark.parametrize("levels", [(0.1, 0.6), (0.7, 0.9), (0.05, 0.95)])
def test_the_split_adds_up_whatever_the_levels_weights_and_gaps(levels):
    asked = [numeric("a", 1, levels, weight=3, scale=2), numeric("b", 20, levels), numeric("c", 5, levels)]
    [entry] = board(asked, [(0, 1, 2, [3, 7]), (0, 1, 6, [0, 2]), (1, 1, 0, [4, 6])], metric="wis")["entries"]
    assert min(entry[part] for part in PARTS) > 0
    assert sum(entry[part] for part in PARTS) == pytest.approx(entry["own_score"])


def test_relative_skill_compares_the_pairs_that_overlap():
    asked = [numeric("a"), numeric("b")]
    rows = [(0, 1, 0, 1), (1, 1, 0, 3), (0, 2, 0, 4), (1, 3, 0, 6)]
    baseline = (8 / 2 * 8 / 4 * 8 / 6) ** (1 / 4)
    thetas = {1: (2 / 8 * 1 / 4 * 3 / 6) ** (1 / 4), 2: (4 / 8 * 4 / 1) ** (1 / 3), 3: (6 / 8 * 6 / 3) ** (1 / 3)}
    expected = {entrant: theta / baseline for entrant, theta in thetas.items()}
    assert by_entrant(board(asked, rows, metric="wis"), "relative") == pytest.approx(expected)
    with_others = board(asked, [*rows, (0, 4, 0, 50), (0, 5, 0, 0)], Roles({4: "disqualified"}), metric="wis")
    relative = by_entrant(with_others, "relative")
    assert relative.pop(4) > 1
    assert relative == pytest.approx(expected | {5: 0})


def test_relative_skill_is_for_up_to_500_entrants():
    rows = [(0, entrant, 0, 8) for entrant in range(501)]
    assert set(by_entrant(board([numeric()], rows[1:], metric="wis"), "relative").values()) == {1}
    assert set(by_entrant(board([numeric()], rows, metric="wis"), "relative").values()) == {None}


def test_coverage_is_weighted_as_on_the_board():
    asked = [numeric("a", 5, (0.25, 0.5)), numeric("b", 5, (0.5, 0.75), weight=3), numeric("skipped")]
    rows = [(0, 1, 0, [4, 5]), (1, 1, 0, [1, 6]), (1, 1, 5, [6, 7]), (2, 2, 0, 1)]
    levels = ledger(asked, rows, metric="wis").quantile_coverage(1)
    assert [(each["level"], each["count"]) for each in levels] == [(0.25, 1), (0.5, 2), (0.75, 1)]
    assert [each["observed"] for each in levels] == pytest.approx([0, 2.5 / 4, 1])
