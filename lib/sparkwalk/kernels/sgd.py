"""Stochastic gradient descent on the skip-gram loss, one block at a time.

A step takes all its scores, then all its sigmoids, then all its updates, so that none waits for the one before.
Many pairs that are wrong in the same way would overshoot together, as in a tiny component. So a centre
never moves by more than the length of one context in a step.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import inner, kernel, prefetch
from sparkwalk.kernels.noise import GROUP, NOBODY, Groups
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.rows import (
    LANES,
    add_scaled,
    line_totals,
    load,
    products,
    scaled,
    sigmoid,
    store,
    total,
    zeros_like,
)

_PIECE = 16
"""At most this many of a centre's positives share one step."""

_BATCH = 48
"""The most positives in a step. Their contexts stay in the nearest cache."""
_LINE = (True,)
_ONE = np.float32(1)

Width = tuple[bool, ...]


class _Side(NamedTuple):
    """A block's centres, or its contexts."""

    rows: np.ndarray
    rates: np.ndarray
    positive: np.ndarray
    negative: np.ndarray
    held: np.ndarray
    """A group's rows, as they were before its step."""


class _Step(NamedTuple):
    rate: np.float32
    noise_rate: np.float32
    frozen: bool
    width: Width
    tile: Width
    lines: np.ndarray
    """For each pair, the parts of its score."""
    pull: np.ndarray
    """For each pair, the factor by which each of its rows is added to the other."""


@kernel
def train_blocks(
    centres: np.ndarray,
    contexts: np.ndarray,
    slots: np.ndarray,
    centre_rates: np.ndarray,
    context_rates: np.ndarray,
    met: np.ndarray,
    positive: Pairs,
    negative: Groups,
    noise_weight: np.float32,
    rate: np.float32,
    frozen: bool,
    width: Width,
    tile: Width,
) -> None:
    """Train block `i` on `centres[i]` and `contexts[slots[i]]`, in place.

    A row moves at `rate` times its own entry of `centre_rates[i]` or `context_rates[met[i]]`.
    Before each group of noise come the positives of all centres up to its last.
    """
    step = _Step(rate, rate * noise_weight, frozen, width, tile, _lines(_BATCH), _lines(GROUP + 1))
    held = _lines(GROUP * len(width)), _lines(GROUP * len(width))
    for block in range(len(slots)):
        x = _Side(centres[block], centre_rates[block], positive.centre, negative.centre, held[0])
        c = _Side(
            contexts[slots[block]], context_rates[met[block]], positive.context, negative.context, held[1]
        )
        starts = _pieces(positive.centre, positive.offsets[block], positive.offsets[block + 1])
        piece, pieces, end = 0, len(starts) - 1, negative.offsets[block + 1]
        for group in range(negative.offsets[block], end + 1, GROUP):
            size, stop = 0, pieces
            if group < end:
                for entry in range(group, group + GROUP):
                    size += x.negative[np.uint64(entry)] != NOBODY
                    _prefetch_row(c.rows, c.negative[np.uint64(entry)], width)
                    _prefetch_row(x.rows, x.negative[np.uint64(entry)], width)
                stop = piece
                while stop < pieces and x.positive[starts[np.uint64(stop)]] <= x.negative[group + size - 1]:
                    stop += 1
            while piece < stop:
                piece = _attract(x, c, starts, piece, stop, step)
            if size:
                _repel(x, c, group, size, step)


@kernel
def _lines(count: int) -> np.ndarray:
    """Room that starts on a cache line."""
    memory = np.zeros((count + 1) * LANES, np.float32)
    return memory[-np.int64(memory.ctypes.data) // 4 % LANES :]


@kernel
def _pieces(centres: np.ndarray, first: int, stop: int) -> np.ndarray:
    """Where each run of up to `_PIECE` pairs with one centre starts, and then `stop`."""
    starts, count, last, run = np.empty(stop - first + 1, np.uint64), 0, NOBODY, 0
    for entry in range(first, stop):
        run = (run + 1) * (centres[np.uint64(entry)] == last)
        last = centres[np.uint64(entry)]
        starts[np.uint64(count)] = entry
        count += run & (_PIECE - 1) == 0
    starts[count] = stop
    return starts[: count + 1]


@inner
def _prefetch_row(rows: np.ndarray, row: int, width: Width) -> None:
    for line in range(len(width)):
        prefetch(rows, (row * len(width) + line) * LANES)


@inner
def _attract(x: _Side, c: _Side, starts: np.ndarray, first: int, most: int, step: _Step) -> int:
    """One step on the positives of distinct centres, from piece `first` on. Gives the piece that comes next."""
    stop, base, last = first, starts[np.uint64(first)], NOBODY
    while stop < most:
        begin, end = starts[np.uint64(stop)], starts[np.uint64(stop + 1)]
        if end - base > _BATCH or x.positive[begin] == last:
            break
        last = x.positive[begin]
        centre = load(x.rows, last, step.width)
        for pair in range(begin, end):
            store(step.lines, pair - base, products(centre, load(c.rows, c.positive[pair], step.width)))
        stop += 1
    for line in range((np.int64(starts[np.uint64(stop)] - base) + LANES - 1) // LANES):
        store(step.pull, line, scaled(step.rate, sigmoid(scaled(-_ONE, line_totals(step.lines, line)))))

    tile, tiles = step.tile, len(step.width) // len(step.tile)
    for piece in range(first, stop):
        begin, end = starts[np.uint64(piece)], starts[np.uint64(piece + 1)]
        row = x.positive[begin]
        # A tile at a time, so that the centre and its change both stay in registers.
        for part in range(tiles):
            centre = load(x.rows, row * tiles + part, tile)
            change, force = zeros_like(centre), np.float32(0)
            for pair in range(begin, end):
                later = min(pair + np.uint64(_BATCH - _PIECE), np.uint64(len(c.positive) - 1))
                _prefetch_row(c.rows, c.positive[later] * tiles + part, tile)
                at, pull = c.positive[pair] * tiles + part, step.pull[pair - base]
                context = load(c.rows, at, tile)
                change, force = add_scaled(change, pull, context), force + pull
                if not step.frozen:
                    store(
                        c.rows, at, add_scaled(context, pull * c.rates[np.uint64(c.positive[pair])], centre)
                    )
            rate = min(x.rates[np.uint64(row)], _ONE / force)
            store(x.rows, row * tiles + part, add_scaled(centre, rate, change))
    return stop


@inner
def _repel(x: _Side, c: _Side, group: int, size: int, step: _Step) -> None:
    """One step on a group that has `size` centres: three small matrix products, two rows at a time."""
    for j in range(GROUP):
        store(c.held, j, load(c.rows, _seated(c, group + j), step.width))
    for i in range(0, size, 2):
        one = load(x.rows, _seated(x, group + i), step.width)
        two = load(x.rows, _seated(x, group + i + 1), step.width)
        store(x.held, i, one)
        store(x.held, i + 1, two)
        for j in range(GROUP):
            context = load(c.held, j, step.width)
            store(step.lines, j, products(one, context))
            store(step.lines, GROUP + j, products(two, context))
        store(step.pull, i, line_totals(step.lines, 0))
        store(step.pull, i + 1, line_totals(step.lines, 1))
    for i in range(size):
        chances = sigmoid(load(step.pull, i, _LINE))
        most = _ONE / (x.rates[np.uint64(_seated(x, group + i))] * total(chances))
        store(step.pull, i, scaled(-min(step.noise_rate, most), chances))
    store(step.pull, size, zeros_like(load(step.pull, 0, _LINE)))
    _move(x, group, size, GROUP, c.held, GROUP, 1, step)
    if not step.frozen:
        _move(c, group, GROUP, 1, x.held, size, GROUP, step)


@inner
def _seated(side: _Side, entry: int) -> int:
    """Row 0 stands in for `NOBODY`, with no pull."""
    return max(0, side.negative[np.uint64(entry)])


@inner
def _move(
    side: _Side,
    group: int,
    size: int,
    stride: int,
    others: np.ndarray,
    count: int,
    their_stride: int,
    step: _Step,
) -> None:
    """Add to each of a group's rows its pulls times the `others`. The strides are those of the pulls."""
    tile, tiles = step.tile, len(step.width) // len(step.tile)
    for i in range(0, size, 2):
        for part in range(tiles):
            one = two = zeros_like(load(others, 0, tile))
            for j in range(count):
                other, at = load(others, j * tiles + part, tile), i * stride + j * their_stride
                one = add_scaled(one, step.pull[np.uint64(at)], other)
                two = add_scaled(two, step.pull[np.uint64(at + stride)], other)
            for row, change in ((_seated(side, group + i), one), (_seated(side, group + i + 1), two)):
                before = load(side.rows, row * tiles + part, tile)
                store(side.rows, row * tiles + part, add_scaled(before, side.rates[np.uint64(row)], change))
