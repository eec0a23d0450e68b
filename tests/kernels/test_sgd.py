from functools import partial
from itertools import product

import numpy as np
import pytest

from sparkwalk.kernels.noise import GROUP, NOBODY, Groups
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.rows import tile_of, width_of, zeros
from sparkwalk.kernels.sgd import train_blocks


def block(pairs):
    centre, context = np.array(pairs, np.int32).reshape(-1, 2).T.copy()
    return Pairs(np.array([0, len(pairs)]), centre, context)


def groups(negative):
    """From `[(centres, contexts), …]`."""
    seats = [[*centres, *[NOBODY] * (GROUP - len(centres))] for centres, _ in negative]
    sides = (np.array(side, np.int32).ravel() for side in (seats, [contexts for _, contexts in negative]))
    return Groups(np.array([0, GROUP * len(negative)]), *sides)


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
        groups(negative),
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

    return side(positive, 1) + 2.5 * side([pair for group in negative for pair in product(*group)], -1)


def gradient(function, point):
    slopes = np.zeros_like(point)
    for index in np.ndindex(point.shape):
        nudge = np.zeros_like(point)
        nudge[index] = 1e-6
        slopes[index] = (function(point + nudge) - function(point - nudge)) / 2e-6
    return slopes


@pytest.mark.parametrize(("dimensions", "seated"), [(5, 1), (16, GROUP), (160, 3)])
def test_one_step_matches_finite_differences(dimensions, seated):
    random = np.random.default_rng(0)
    centres, contexts = random.normal(size=(2, GROUP + 1, dimensions)) * 1.5 / dimensions**0.25
    rates, noise = random.uniform(0.5, 2, GROUP + 1), random.integers(GROUP, size=GROUP)
    for pairs in [([(1, 0), (1, 2), (4, 6)], []), ([], [(range(1, 1 + seated), noise)])]:
        after = step(centres, contexts, *pairs, 0.01, rates)
        by_centre = gradient(partial(loss, contexts=contexts, positive=pairs[0], negative=pairs[1]), centres)
        by_context = gradient(partial(loss, centres, positive=pairs[0], negative=pairs[1]), contexts)
        assert after[0] == pytest.approx(centres - 0.01 * rates[:, None] * by_centre, abs=5e-6)
        assert after[1] == pytest.approx(contexts - 0.01 * rates[:, None] * by_context, abs=5e-6)


def test_every_pair_of_a_long_run_counts_once():
    random = np.random.default_rng(1)
    centres, contexts = random.normal(size=(2, 4, 16)) / 4
    positive = sorted(random.integers(4, size=(163, 2)).tolist())
    negative = [(seats, random.integers(4, size=GROUP)) for seats in ([0, 1], [0], [1, 2], [2])]
    after = step(centres, contexts, positive, negative, 2e-5)
    by_centre = gradient(lambda x: loss(x, contexts, positive, negative), centres)
    by_context = gradient(lambda c: loss(centres, c, positive, negative), contexts)
    assert (centres - after[0]) / 2e-5 == pytest.approx(by_centre, abs=0.05)
    assert (contexts - after[1]) / 2e-5 == pytest.approx(by_context, abs=0.05)


def test_a_centre_moves_by_at_most_one_context_in_a_step():
    centres, contexts = np.zeros((1, 16)), np.ones((1, 16))
    for pairs, sign in [(([(0, 0)] * 9, []), 1), (([], [([0], [0] * GROUP)]), -1)]:
        assert step(centres, contexts, *pairs, 5)[0] == pytest.approx(sign * contexts)


def test_huge_scores_saturate_and_frozen_contexts_stay():
    centres, contexts = np.full((2, 16), 100.0), np.array([[100.0] * 16, [-100.0] * 16])
    after = step(centres, contexts, [(0, 0), (1, 1)], [], 0.01, frozen=True)
    assert after[0] == pytest.approx(np.array([[100.0] * 16, [99.0] * 16]))
    assert np.array_equal(after[1], contexts)
