"""Random walks: RW, MHRW and RLP-MHRW (Wang et al. 2019), and node2vec (Grover and Leskovec 2016)."""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import choose, kernel
from sparkwalk.kernels.random import bits, shuffled, uniform
from sparkwalk.kernels.search import locate

END = -1
"""Fills the rest of the row of a walk that met a dead end."""

_ABREAST = 32
_TRIES = 64


class Steps(NamedTuple):
    """Every node's possible steps, as one alias table each. Nodes are numbered from 0."""

    start: np.ndarray
    """Where the node's entries begin."""
    size: np.ndarray
    dead_end: np.ndarray
    """Whether no arc leaves the node. Its entries are then the arcs into it."""
    target: np.ndarray
    keep: np.ndarray
    other: np.ndarray
    share: np.ndarray
    """Each entry's probability; node2vec alone needs it, and needs `target` sorted."""


@kernel
def _step(steps: Steps, node: int, number: float) -> int:
    """The whole part of the scaled number picks the entry, and its fraction tosses the coin."""
    scaled = number * steps.size[node]
    whole = np.int64(scaled)
    entry = steps.start[node] + whole
    return choose(scaled - whole < steps.keep[entry], steps.target[entry], steps.other[entry])


@kernel
def _arc(steps: Steps, source: int, target: int) -> int:
    """The entry of an arc, or -1."""
    entry = locate(steps.target, steps.start[source], np.int64(steps.size[source]), target)
    return entry if steps.target[entry] == target else -1


@kernel
def _bias(steps: Steps, previous: int, candidate: int, p: float, q: float) -> float:
    if candidate == previous:
        return 1 / p
    return 1.0 if _arc(steps, previous, candidate) >= 0 else 1 / q


@kernel
def _biased_step(steps: Steps, previous: int, node: int, p: float, q: float, key: np.uint64) -> int:
    """One node2vec step, by rejection sampling from the plain step."""
    ceiling, floor = max(1.0, 1 / q), min(1.0, 1 / q)
    # The part of the return edge that stands above the ceiling is a case of its own.
    overhang = 0.0
    if 1 / p > ceiling:
        back = _arc(steps, node, previous)
        if back >= 0:
            overhang = steps.share[back] * (1 / p - ceiling)
    for attempt in range(_TRIES):
        height = uniform(key, 2 * attempt) * (ceiling + overhang)
        if height >= ceiling:
            return previous
        candidate = _step(steps, node, uniform(key, 2 * attempt + 1))
        if candidate != previous and height < floor:
            return candidate
        if height < _bias(steps, previous, candidate, p, q):
            return candidate

    # An extreme p or q can reject almost everything. Weighing all neighbours is just as exact.
    first, last = steps.start[node], steps.start[node] + steps.size[node] - 1
    total = 0.0
    for entry in range(first, last + 1):
        total += steps.share[entry] * _bias(steps, previous, steps.target[entry], p, q)
    left = uniform(key, 2 * _TRIES) * total
    for entry in range(first, last):
        left -= steps.share[entry] * _bias(steps, previous, steps.target[entry], p, q)
        if left < 0:
            return steps.target[entry]
    return steps.target[last]


@kernel
def walk(
    steps: Steps, starts: int, first: int, stop: int, length: int, p: float, q: float, key: np.uint64
) -> np.ndarray:
    """Walks `first` to `stop`, one in each row.

    Each run of `starts` walks begins once at each of the nodes below `starts`, in an order of its
    own, so the walks are shuffled as they are made.
    """
    walks = np.full((stop - first, length), END, np.int32)
    keys = np.empty(_ABREAST, np.uint64)
    order_key, step_key = bits(key, 0), bits(key, 1)
    # Several walks advance abreast, so that their cache misses overlap.
    for top in range(0, len(walks), _ABREAST):
        rows = min(_ABREAST, len(walks) - top)
        for i in range(rows):
            number = first + top + i
            keys[i] = bits(step_key, number)
            walks[top + i, 0] = shuffled(bits(order_key, number // starts), number % starts, starts)
        for position in range(1, length):
            for i in range(rows):
                node = walks[top + i, position - 1]
                if node == END or steps.dead_end[node]:
                    continue
                if position == 1 or (p == 1 and q == 1):
                    walks[top + i, position] = _step(steps, node, uniform(keys[i], position))
                else:
                    previous = walks[top + i, position - 2]
                    walks[top + i, position] = _biased_step(
                        steps, previous, node, p, q, bits(keys[i], position)
                    )
        for i in range(rows):
            node = walks[top + i, 0]
            if steps.dead_end[node]:
                walks[top + i, 0] = _step(steps, node, uniform(keys[i], 1))
                walks[top + i, 1] = node
    return walks


@kernel
def count_visits(walks: np.ndarray, visits: np.ndarray) -> None:
    """Add to each node's count."""
    for row in range(walks.shape[0]):
        for position in range(walks.shape[1]):
            if walks[row, position] != END:
                visits[walks[row, position]] += 1
