from types import SimpleNamespace

import numpy as np
import pytest

from scoring.core.claims import rank_ranges


@pytest.mark.parametrize("cells_per_block", [12, 60, 10**6])
@pytest.mark.parametrize("dense_from", [0, 2])
def test_the_sums_equal_those_of_whole_matrices(monkeypatch, cells_per_block, dense_from):
    monkeypatch.setattr(rank_ranges, "CELLS_PER_BLOCK", cells_per_block)
    monkeypatch.setattr(rank_ranges, "DENSE_FROM", dense_from)
    random, cohort, leaders = np.random.default_rng(1), np.arange(12) % 3, np.array([7, 0, 5])
    cohort_sees = random.random((3, 40)) < 0.6
    cohort_sees[0, -1] = True
    slot_cohort, slot_group = np.nonzero(cohort_sees)
    sees, weight = cohort_sees[cohort], random.random(40)
    answered = sees & (random.random((12, 40)) < 0.5)
    a, o = random.normal(size=(2, 12, 40)) * answered
    row, group = np.nonzero(answered)
    observations = SimpleNamespace(
        entrants=12,
        cohort=cohort,
        slot_cohort=slot_cohort,
        slot_group=slot_group,
        slot_size=np.ones(len(slot_group)),
        whole_sizes=np.ones(40),
        slot_weight=weight[slot_group],
        row=row,
        slot=(cohort_sees.cumsum().reshape(3, 40) - 1)[cohort[row], group],
        actual=a[answered],
        counterfactual=o[answered],
    )
    found = rank_ranges.Pairs(observations, leaders)
    np.testing.assert_allclose(found.products(), [a[leaders] @ a.T, a[leaders] @ o.T + o[leaders] @ a.T], atol=1e-12)
    np.testing.assert_allclose(found.sides(found.actual), [a[leaders] @ sees.T, sees[leaders] @ a.T], atol=1e-12)
    np.testing.assert_allclose(found.shared(found.weight), (sees[leaders] * weight) @ sees.T)
