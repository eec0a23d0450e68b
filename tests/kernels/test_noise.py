import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkwalk.kernels.alias import alias_tables
from sparkwalk.kernels.noise import GROUP, NOBODY, Noise, deal_seats, fill_groups
from sparkwalk.kernels.random import stream

WEIGHTS = np.array([[50.0, 3, 1], [4, 2, 0], [3, 3, 3], [0, 1, 9]])
SHARDS, ROWS = WEIGHTS.shape
TABLES = alias_tables(np.arange(SHARDS + 1) * ROWS, WEIGHTS.ravel(), np.tile(np.int32(range(ROWS)), SHARDS))
NOISE = Noise(*(table.reshape(SHARDS, ROWS) for table in TABLES), WEIGHTS.sum(axis=1) / WEIGHTS.sum())


def rounds(positives, own, seed):
    key = stream(seed)
    offsets, centre = seats = deal_seats(np.cumsum(positives, axis=1)[own], NOISE.share, own.start, 2.0, key)
    assert offsets[-1] == len(centre)
    for turn in range(SHARDS):
        here = seats._replace(offsets=offsets[turn * len(own) : (turn + 1) * len(own) + 1])
        yield fill_groups(here, NOISE, own.start, turn, key)


def counts(positives, seed):
    """By (centre shard, centre row, context shard, context row)."""
    found = np.zeros((*positives.shape, SHARDS, ROWS))
    for turn, groups in enumerate(rounds(positives, range(SHARDS), seed)):
        offsets, centre, context = groups.pairs()
        shard = np.repeat(range(SHARDS), np.diff(offsets))
        np.add.at(found, (shard, centre, (shard + turn) % SHARDS, context), 1)
    return found


some_positives = st.lists(st.integers(0, 300), min_size=SHARDS * 20, max_size=SHARDS * 20).map(
    lambda values: np.reshape(values, (SHARDS, 20))
)


def test_each_centre_expects_its_share_of_all_the_noise_even_below_one_seat():
    positives = np.array([[900, 3], [40, 0], [1, 17], [8, 5]])
    mean = np.mean([counts(positives, seed) for seed in range(3000)], axis=0)
    assert mean == pytest.approx(
        np.multiply.outer(2 * positives, WEIGHTS / WEIGHTS.sum()), rel=0.06, abs=0.15
    )
    assert not mean[..., WEIGHTS == 0].any()


@given(some_positives)
def test_a_centre_gets_its_noise_to_within_one_seat(positives):
    assert np.abs(counts(positives, 0).sum(axis=(2, 3)) - 2 * positives).max() < GROUP


@given(some_positives, st.integers(0, SHARDS - 1))
def test_a_block_is_the_same_whoever_draws_it_and_seats_a_centre_once_in_a_group(positives, shard):
    for alone, whole in zip(*(rounds(positives, own, 1) for own in (range(shard, shard + 1), range(SHARDS)))):
        span = slice(*whole.offsets[shard : shard + 2])
        assert np.array_equal(alone[1:], (whole.centre[span], whole.context[span]))
        for group in alone.centre.reshape(-1, GROUP).tolist():
            seated = sorted(set(group) - {NOBODY})
            assert seated
            assert group == seated + [NOBODY] * (GROUP - len(seated))
