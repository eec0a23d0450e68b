"""Stochastic gradient descent on the skip-gram loss, one block at a time."""

import numpy as np

from sparkwalk.kernels.compiler import inner, kernel, prefetch
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.rows import LANES, add_product, add_scaled, dot, load, sigmoid, store, zeros_like

BATCH = 2 * LANES
"""At most this many of a centre's pairs share one step."""

_AHEAD = 8
_CACHED_FLOATS = 2**17
"""A shard of up to this size stays near the core, and needs no prefetching."""
_BATCH_WIDTH = (True,) * (BATCH // LANES)


@kernel
def _batch_tables(rate: np.float32, noise_weight: np.float32) -> np.ndarray:
    """Row `k` of each serves a batch whose first `k` pairs are positive: `pull = aim + slope * σ(score)`."""
    tables = np.empty((3, BATCH + 1, BATCH), np.float32)
    for ones in range(BATCH + 1):
        for i in range(BATCH):
            tables[0, ones, i] = rate if i < ones else 0
            tables[1, ones, i] = -rate if i < ones else -rate * noise_weight
            tables[2, ones, i] = 1 if i < ones else -1
    return tables


@inner
def _prefetch_row(rows: np.ndarray, row: int, width: tuple[bool, ...]) -> None:
    for line in range(len(width)):
        prefetch(rows, (row * len(width) + line) * LANES)


@inner
def _prefetch_centre(
    rows: np.ndarray, centres: np.ndarray, entry: int, end: int, width: tuple[bool, ...]
) -> None:
    if entry + _AHEAD // 2 < end:
        _prefetch_row(rows, centres[np.uint64(entry + _AHEAD // 2)], width)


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
    tile: tuple[bool, ...],
) -> None:
    """Train block `i` on `centres[i]` and `contexts[slots[i]]`, in place.

    A row moves at `rate` times its own entry of `centre_rates[i]` or `context_rates[met[i]]`.
    """
    batch, tiles = np.zeros(BATCH, np.int64), len(width) // len(tile)
    pull, row_rate = np.zeros(BATCH, np.float32), np.zeros(BATCH, np.float32)
    unused = np.full(BATCH, -np.inf, np.float32)
    tables = _batch_tables(rate, noise_weight)
    aims, slopes, signs = tables[0], tables[1], tables[2]
    for block in range(len(slots)):
        x_rows, c_rows = centres[block], contexts[slots[block]]
        x_rates, c_rates = centre_rates[block], context_rates[met[block]]
        p, p_end = positive.offsets[block], positive.offsets[block + 1]
        n, n_end = negative.offsets[block], negative.offsets[block + 1]
        far = c_rows.size > _CACHED_FLOATS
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

            if far:
                _prefetch_centre(x_rows, positive.centre, p_stop, p_end, width)
                _prefetch_centre(x_rows, negative.centre, n_stop, n_end, width)
            x_rate = x_rates[np.uint64(centre)]
            while p < p_stop or n < n_stop:
                # Each batch takes positives and negatives in the proportion that is left.
                left = p_stop - p + n_stop - n
                size = min(left, BATCH)
                ones = p_stop - p if left <= BATCH else ((p_stop - p) * BATCH + left // 2) // left

                # All scores first: they wait neither for each other nor for the sigmoid.
                store(pull, 0, load(unused, 0, _BATCH_WIDTH))
                whole = load(x_rows, centre, width)
                for i in range(size):
                    if i < ones:
                        batch[i] = positive.context[np.uint64(p + i)]
                        later = positive.context[np.uint64(min(p + i + _AHEAD, p_end - 1))]
                    else:
                        batch[i] = negative.context[np.uint64(n + i - ones)]
                        later = negative.context[np.uint64(min(n + i - ones + _AHEAD, n_end - 1))]
                    if far:
                        _prefetch_row(c_rows, later, width)
                    pull[i] = dot(whole, load(c_rows, batch[i], width))
                    row_rate[i] = c_rates[np.uint64(batch[i])]
                chances = sigmoid(load(pull, 0, _BATCH_WIDTH))
                pulls = add_product(load(aims, ones, _BATCH_WIDTH), load(slopes, ones, _BATCH_WIDTH), chances)
                # Many pairs that are wrong in the same way would overshoot together, as in a tiny
                # component. So the centre never moves by more than the length of one context.
                force = x_rate * dot(pulls, load(signs, ones, _BATCH_WIDTH))
                if force > 1:
                    pulls = add_scaled(zeros_like(pulls), np.float32(1) / force, pulls)
                store(pull, 0, pulls)

                # A tile at a time, so that the centre and its step both stay in registers.
                for part in range(tiles):
                    x = load(x_rows, centre * tiles + part, tile)
                    step = zeros_like(x)
                    if frozen:  # a test inside the loop would cost it the registers that it needs
                        for i in range(size):
                            step = add_scaled(step, pull[i], load(c_rows, batch[i] * tiles + part, tile))
                    else:
                        for i in range(size):
                            c = load(c_rows, batch[i] * tiles + part, tile)
                            step = add_scaled(step, pull[i], c)
                            store(c_rows, batch[i] * tiles + part, add_scaled(c, pull[i] * row_rate[i], x))
                    store(x_rows, centre * tiles + part, add_scaled(x, x_rate, step))
                p += ones
                n += size - ones
