from hypothesis import given
from hypothesis import strategies as st

from markets.domain.log import cut_into_batches


@given(st.lists(st.integers(0, 15)))
def test_batches_hold_everything_in_order_and_are_as_full_as_they_may_be(sizes):
    places = list(cut_into_batches(sizes, 10))
    assert [size for place in places for size in sizes[place]] == sizes
    assert all(sum(sizes[place]) <= 10 or len(sizes[place]) == 1 for place in places)
    assert all(sum(sizes[place.start : place.stop + 1]) > 10 for place in places[:-1])
