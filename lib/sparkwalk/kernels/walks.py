"""Random walks: RW, MHRW and RLP-MHRW (Wang et al. 2019), and node2vec (Grover and Leskovec 2016)."""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import choose, inner, kernel, prefetch, wide_product
from sparkwalk.kernels.random import bits, shuffled, uniform
from sparkwalk.kernels.search import locate

END = -1
"""Fills the rest of the row of a walk that met a dead end."""

TRIES = 64
TAKEN, REFUSED, DOUBTFUL = range(3)

_ABREAST = 64


class Steps(NamedTuple):
    """Some nodes' possible steps, as one alias table for each, by row."""

    start: np.ndarray
    """Where the node's entries begin."""
    size: np.ndarray
    dead_end: np.ndarray
    """Whether no arc leaves the node. Its entries are then the arcs into it."""
    alias: np.ndarray
    """Each entry's `keep`, `own` and `other`, side by side, so that one read from memory gives all."""
    target: np.ndarray
    """`own` alone, for even steps and for node2vec, which needs it sorted. The MHRW walks have none."""
    share: np.ndarray
    """Each entry's probability, for node2vec."""
    even: np.ndarray
    """For each shard, whether `target` is enough, as in a plain walk with no weights."""
    ending: np.ndarray
    """For each shard, whether it has a dead end."""


@inner
def start_of(number: int, starts: int, key: np.uint64) -> int:
    """Each run of `starts` walks begins once at each node below `starts`, in an order of its own."""
    return shuffled(bits(bits(key, 0), number // starts), number % starts, starts)


@inner
def walk_key(number: int, key: np.uint64) -> np.uint64:
    return bits(bits(key, 1), number)


@inner
def _pick(steps: Steps, row: int, number: np.uint64) -> tuple[np.uint64, np.uint64]:
    """The random bits are a fraction. Scaled, its whole part picks the entry, and the rest is the coin."""
    at = np.uint32(row)
    whole, coin = wide_product(number, np.uint64(np.uint32(steps.size[at])))
    return np.uint64(steps.start[at]) + whole, coin


@inner
def _toss(steps: Steps, entry: np.uint64, coin: np.uint64) -> int:
    kept = np.int64(coin >> np.uint64(1)) * 2.0**-63 < steps.alias[entry].keep
    return choose(kept, steps.alias[entry].own, steps.alias[entry].other)


@inner
def step(steps: Steps, row: int, number: np.uint64) -> int:
    entry, coin = _pick(steps, row, number)
    return _toss(steps, entry, coin)


@kernel
def _walk_plainly(steps: Steps, even: bool, ending: bool, walks: np.ndarray, own_keys: np.ndarray) -> None:
    """`step` for a few walks abreast: all aim, so that their entries load together, and then all move."""
    going, length = walks.shape
    flat, firsts, nodes = walks.ravel(), np.empty(going, np.uint64), np.empty(going, np.int32)
    keys, entries, coins = np.empty(going, np.uint64), np.empty(going, np.uint64), np.empty(going, np.uint64)
    for i in range(going):
        firsts[i], nodes[i], keys[i] = i * length, walks[i, 0], own_keys[i]
    for position in range(1, length):
        if ending:
            for i in range(going - 1, -1, -1):
                if steps.dead_end[np.uint32(nodes[i])]:  # the last walk takes its place
                    for rest in range(position, length):
                        flat[firsts[i] + np.uint64(rest)] = END
                    going -= 1
                    firsts[i], nodes[i], keys[i] = firsts[going], nodes[going], keys[going]
        if even:
            for i in range(going):
                entries[i], _ = _pick(steps, nodes[i], bits(keys[i], position))
                prefetch(steps.target, entries[i])
            for i in range(going):
                nodes[i] = flat[firsts[i] + np.uint64(position)] = steps.target[entries[i]]
        else:
            for i in range(going):
                entries[i], coins[i] = _pick(steps, nodes[i], bits(keys[i], position))
                prefetch(steps.alias, entries[i])
            for i in range(going):
                nodes[i] = flat[firsts[i] + np.uint64(position)] = _toss(steps, entries[i], coins[i])


@inner
def _arc(steps: Steps, row: int, target: int) -> int:
    """The entry of an arc, or -1."""
    entry = locate(steps.target, steps.start[row], np.int64(steps.size[row]), target)
    return entry if steps.target[entry] == target else -1


# node2vec samples by rejection from the plain step. The parts below each need one node's table, the current
# node's or the previous one's, so that two machines can share a step.


@inner
def overhang_of(steps: Steps, row: int, previous: int, p: float, q: float) -> float:
    """The part of the return edge that stands above all other biases, and is a case of its own."""
    above = 1 / p - max(1.0, 1 / q)
    back = _arc(steps, row, previous) if above > 0 else -1
    return steps.share[back] * above if back >= 0 else 0.0


@inner
def try_step(
    steps: Steps, row: int, previous: int, overhang: float, p: float, q: float, key: np.uint64, attempt: int
) -> tuple[int, int]:
    """A candidate, and whether it is `TAKEN`, `REFUSED` or, until `passes` has seen it, `DOUBTFUL`."""
    ceiling = max(1.0, 1 / q)
    height = uniform(key, 2 * attempt) * (ceiling + overhang)
    if height >= ceiling:
        return previous, TAKEN
    candidate = step(steps, row, bits(key, 2 * attempt + 1))
    if candidate == previous:
        return candidate, TAKEN if height < 1 / p or steps.size[row] == 1 else REFUSED
    return candidate, TAKEN if height < min(1.0, 1 / q) else DOUBTFUL


@inner
def passes(behind: Steps, previous_row: int, candidate: int, q: float) -> bool:
    return (_arc(behind, previous_row, candidate) >= 0) == (q > 1)


@inner
def weigh_all(
    steps: Steps,
    row: int,
    behind: Steps,
    previous_row: int,
    previous: int,
    p: float,
    q: float,
    key: np.uint64,
) -> int:
    """An extreme p or q can refuse all `TRIES`. Weighing every neighbour is just as exact."""
    first, last = steps.start[row], steps.start[row] + steps.size[row] - 1
    total, left = 0.0, np.inf
    for _ in range(2):  # the first pass only adds up
        for entry in range(first, last + 1):
            target = steps.target[entry]
            bias = 1 / p if target == previous else 1.0 if _arc(behind, previous_row, target) >= 0 else 1 / q
            total += steps.share[entry] * bias
            left -= steps.share[entry] * bias
            if left < 0:
                return target
        left = uniform(key, 2 * TRIES) * total
    return steps.target[last]


@inner
def _biased_step(steps: Steps, previous: int, node: int, p: float, q: float, key: np.uint64) -> int:
    overhang = overhang_of(steps, node, previous, p, q)
    for attempt in range(TRIES):
        candidate, verdict = try_step(steps, node, previous, overhang, p, q, key, attempt)
        if verdict == TAKEN or (verdict == DOUBTFUL and passes(steps, previous, candidate, q)):
            return candidate
    return weigh_all(steps, node, steps, previous, previous, p, q, key)


@inner
def _walk_with_bias(steps: Steps, walks: np.ndarray, keys: np.ndarray, p: float, q: float) -> None:
    for position in range(1, walks.shape[1]):
        for i in range(len(walks)):
            node = walks[i, position - 1]
            if node == END or steps.dead_end[np.uint64(node)]:
                walks[i, position] = END
            elif position == 1:
                walks[i, 1] = step(steps, node, bits(keys[i], 1))
            else:
                previous = walks[i, position - 2]
                walks[i, position] = _biased_step(steps, previous, node, p, q, bits(keys[i], position))


def walk(
    steps: Steps, starts: int, first: int, stop: int, length: int, p: float, q: float, key: np.uint64
) -> np.ndarray:
    """Walks `first` to `stop`, one in each row, on the tables of all nodes. They are shuffled as they are made."""
    walks = np.empty((stop - first, length), np.int32)  # by NumPy, which asks for huge pages
    # With None, the code of node2vec is not even compiled.
    _fill_walks(steps, starts, first, None if p == q == 1 else (p, q), key, walks)
    return walks


@kernel
def _fill_walks(
    steps: Steps, starts: int, first: int, bias: tuple[float, float] | None, key: np.uint64, walks: np.ndarray
) -> None:
    even, ending, keys = steps.even.all(), steps.ending.any(), np.empty(_ABREAST, np.uint64)
    for top in range(0, len(walks), _ABREAST):
        abreast = walks[top : top + _ABREAST]
        for i in range(len(abreast)):
            keys[i], abreast[i, 0] = walk_key(first + top + i, key), start_of(first + top + i, starts, key)
        if bias is None:
            _walk_plainly(steps, even, ending, abreast, keys)
        else:
            _walk_with_bias(steps, abreast, keys, bias[0], bias[1])
        for i in range(len(abreast)):
            node = abreast[i, 0]
            if steps.dead_end[node]:
                abreast[i, 0] = step(steps, node, bits(keys[i], 1))
                abreast[i, 1] = node


@kernel
def count_visits(walks: np.ndarray, visits: np.ndarray) -> None:
    """Add to each node's count."""
    for row in range(walks.shape[0]):
        for position in range(walks.shape[1]):
            if walks[row, position] != END:
                visits[walks[row, position]] += 1
