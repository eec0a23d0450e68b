import numpy as np
import pytest

from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.rows import tile_of, width_of, zeros
from sparkwalk.kernels.sgd import BATCH, train_blocks


def block(pairs):
    centre, context = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
    return Pairs(np.array([0, len(pairs)]), centre, context)


def step(centres, contexts, positive, negative, rate, rates=None, frozen=False):
    """The rows after one block."""
    rows = [zeros(1, *side.shape) for side in (centres, contexts)]
    for padded, side in zip(rows, (centres, contexts)):
        padded[0, :, : side.shape[1]] = side
    rates = np.ones((1, len(centres)), np.float32) if rates is None else rates[None].astype(np.float32)
    first = np.zeros(1, int)
    train_blocks(
        *rows,
        first,
        rates,
        rates,
        first,
        block(positive),
        block(negative),
        np.float32(2.5),
        np.float32(rate),
        frozen,
        width_of(rows[0]),
        tile_of(rows[0]),
    )
    assert not rows[0][0, :, centres.shape[1] :].any()
    return [padded[0, :, : centres.shape[1]] for padded in rows]


def loss(centres, contexts, positive, negative):
    def side(pairs, sign):
        return sum(np.logaddexp(0, -sign * centres[i] @ contexts[j]) for i, j in pairs)

    return side(positive, 1) + 2.5 * side(negative, -1)


def gradient(function, point):
    slopes = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = 1e-6
        slopes[index] = (function(point + nudge) - function(point - nudge)) / 2e-6
    return slopes


@pytest.mark.parametrize("dimensions", [5, 16, 128])
def test_one_step_matches_finite_differences(dimensions):
    random = np.random.default_rng(0)
    centres, contexts = random.normal(size=(2, 8, dimensions)) * 1.5 / dimensions**0.25
    positive, negative = [(1, 0), (1, 2), (4, 6)], [(1, 3), (1, 5), (6, 7)]
    rates = random.uniform(0.5, 2, 8)
    after = step(centres, contexts, positive, negative, 0.1, rates)
    by_centre = gradient(lambda x: loss(x, contexts, positive, negative), centres)
    by_context = gradient(lambda c: loss(centres, c, positive, negative), contexts)
    assert after[0] == pytest.approx(centres - 0.1 * rates[:, None] * by_centre, abs=5e-6)
    assert after[1] == pytest.approx(contexts - 0.1 * rates[:, None] * by_context, abs=5e-6)


def test_every_pair_of_a_long_run_counts_once():
    random = np.random.default_rng(1)
    centres, contexts = random.normal(size=(2, 4, 16)) / 4
    positive, negative = (
        sorted(random.integers(4, size=(count * BATCH + 3, 2)).tolist()) for count in (5, 9)
    )
    moved = (centres - step(centres, contexts, positive, negative, 2e-5)[0]) / 2e-5
    assert moved == pytest.approx(
        gradient(lambda x: loss(x, contexts, positive, negative), centres), abs=0.08
    )


def test_huge_scores_saturate_and_frozen_contexts_stay():
    centres, contexts = np.full((2, 16), 100.0), np.array([[100.0] * 16, [-100.0] * 16])
    after = step(centres, contexts, [(0, 0), (1, 1)], [], 0.01, frozen=True)
    assert after[0] == pytest.approx(np.array([[100.0] * 16, [99.0] * 16]))
    assert np.array_equal(after[1], contexts)
