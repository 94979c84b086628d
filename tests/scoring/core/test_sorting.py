import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from scoring.core.arrays import order_by

CELLS = st.sampled_from([-(2**63), -(2**40), -1, 0, 1, 2, 2**31, 2**45, 2**62, 2**63 - 1]) | st.integers(0, 3)


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=30), st.integers(1, 3))
def test_it_is_the_stable_order_however_wide_the_columns(rows, width):
    columns = np.array(rows, dtype=np.int64).reshape(-1, 3).T[:width]
    assert order_by(*columns).tolist() == sorted(range(len(rows)), key=lambda number: rows[number][:width])
