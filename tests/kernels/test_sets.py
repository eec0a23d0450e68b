import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sparkwalk.store.sets import is_among, sorted_set

NUMBERS = st.lists(st.integers(0, 9) | st.integers(2**64 - 9, 2**64 - 1))


@given(NUMBERS, NUMBERS)
def test_sets_are_pythons(values, others):
    arrays = [np.array(own, np.uint64) for own in (values, others)]
    assert sorted_set(arrays[0]).tolist() == sorted(set(values))
    assert is_among(*arrays).tolist() == [value in others for value in values]
