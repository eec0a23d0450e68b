import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sparkwalk.kernels.alias import alias_tables
from sparkwalk.kernels.random import bits, shuffled_all, stream, uniforms


def test_bits_are_splitmix64():
    # The reference generator's first outputs for the seed 1234567.
    assert [bits(np.uint64(1234567), i) for i in range(2)] == [6457827717110365317, 3203168211198807973]


def test_numbers_are_uniform_and_streams_are_unrelated():
    first, second = (uniforms(stream(0, purpose), np.arange(100_000)) for purpose in "ab")
    assert stats.kstest(first, "uniform").pvalue > 0.001
    assert abs(np.corrcoef(first, second)[0, 1]) < 0.01
    assert abs(np.corrcoef(first[1:], first[:-1])[0, 1]) < 0.01


@given(st.integers(1, 3000), st.integers(0, 1000))
def test_a_shuffle_is_a_permutation(count, seed):
    assert sorted(shuffled_all(stream(seed), np.arange(count), count)) == list(range(count))


@pytest.mark.parametrize("count", [3, 10, 37])
def test_a_shuffle_sends_an_index_anywhere(count):
    landings = [shuffled_all(stream(seed), np.arange(1), count)[0] for seed in range(4000)]
    assert stats.chisquare(np.bincount(landings, minlength=count)).pvalue > 0.001


def test_a_shuffle_covers_counts_past_32_bits():
    landings = shuffled_all(stream(0), np.arange(5000), 2**61 + 5)
    assert stats.kstest(landings / 2**61, "uniform").pvalue > 0.001


weights = st.lists(st.one_of(st.just(0.0), st.floats(1e-9, 1e9)), min_size=1, max_size=40).filter(any)


@given(st.lists(weights, min_size=1, max_size=4))
def test_an_alias_table_holds_exactly_its_weights(runs):
    offsets = np.cumsum([0, *map(len, runs)])
    values = np.concatenate([np.arange(len(run), dtype=np.int32) for run in runs])
    keep, other = alias_tables(offsets, np.concatenate(runs), values)
    for run, start, stop in zip(runs, offsets, offsets[1:]):
        own = keep[start:stop].astype(float)
        chance = (own + np.bincount(other[start:stop], 1 - own, len(run))) / len(run)
        assert chance == pytest.approx(np.array(run) / sum(run), abs=1e-7)
        assert not chance[np.array(run) == 0].any()
