"""Stochastic gradient descent on the skip-gram loss, one block at a time."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.rows import LANES, add_product, add_scaled, dot, load, sigmoid, store, zeros_like

BATCH = LANES
"""At most this many of a centre's pairs share one step."""


@kernel
def train_blocks(
    centres: np.ndarray,
    contexts: np.ndarray,
    slots: np.ndarray,
    centre_rates: np.ndarray,
    context_rates: np.ndarray,
    met: np.ndarray,
    positive: Pairs,
    negative: Pairs,
    noise_weight: np.float32,
    rate: np.float32,
    frozen: bool,
    width: tuple[bool, ...],
) -> None:
    """Train block `i` on `centres[i]` and `contexts[slots[i]]`, in place.

    A row moves at `rate` times its own entry of `centre_rates[i]` or `context_rates[met[i]]`.
    """
    batch = np.zeros(BATCH, np.uint64)
    pull = np.zeros(BATCH, np.float32)
    # Row k serves a batch whose first k pairs are positive: pull = aim + weight * sigmoid(score).
    aims, weights = np.empty((BATCH + 1, BATCH), np.float32), np.empty((BATCH + 1, BATCH), np.float32)
    for ones in range(BATCH + 1):
        for i in range(BATCH):
            aims[ones, i] = rate if i < ones else 0
            weights[ones, i] = -rate if i < ones else -rate * noise_weight
    for block in range(len(slots)):
        x_rows, c_rows = centres[block], contexts[slots[block]]
        x_rates, c_rates = centre_rates[block], context_rates[met[block]]
        p, p_end = positive.offsets[block], positive.offsets[block + 1]
        n, n_end = negative.offsets[block], negative.offsets[block + 1]
        while p < p_end or n < n_end:
            if n == n_end or (p < p_end and positive.centre[p] < negative.centre[n]):
                centre = positive.centre[p]
            else:
                centre = negative.centre[n]
            p_stop, n_stop = p, n
            while p_stop < p_end and positive.centre[np.uint64(p_stop)] == centre:
                p_stop += 1
            while n_stop < n_end and negative.centre[np.uint64(n_stop)] == centre:
                n_stop += 1

            x = load(x_rows, centre, width)
            while p < p_stop or n < n_stop:
                # Each batch takes positives and negatives in the proportion that is left.
                left = p_stop - p + n_stop - n
                size = min(left, BATCH)
                ones = p_stop - p if left <= BATCH else ((p_stop - p) * BATCH + left // 2) // left
                # All scores first: they do not wait for each other, nor for the sigmoid.
                for i in range(size):
                    if i < ones:
                        batch[i] = positive.context[np.uint64(p + i)]
                    else:
                        batch[i] = negative.context[np.uint64(n + i - ones)]
                    pull[i] = dot(x, load(c_rows, batch[i], width))
                chance = sigmoid(load(pull, 0, (True,)))
                store(pull, 0, add_product(load(aims, ones, (True,)), load(weights, ones, (True,)), chance))
                step = zeros_like(x)
                if frozen:
                    for i in range(size):
                        step = add_scaled(step, pull[i], load(c_rows, batch[i], width))
                else:
                    for i in range(size):
                        context = batch[i]
                        c = load(c_rows, context, width)
                        step = add_scaled(step, pull[i], c)
                        store(c_rows, context, add_scaled(c, pull[i] * c_rates[context], x))
                x = add_scaled(x, x_rates[centre], step)
                p += ones
                n += size - ones
            store(x_rows, centre, x)
