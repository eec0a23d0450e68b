"""Add up the paths of two and of three steps from one node to each node that they reach.

A path weighs less the better linked the nodes on it are. Which weighting predicts links depends on the graph, so a
reached node has a row of 16 sums for each length, and one vector instruction adds a path to them all.

The work for one node is bounded, whatever the degrees. Lists are read from their best-linked node on, and cut where the
work runs out. So a hub passes on only its best-linked neighbours, and a path through a hub weighs little anyway.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import choose, inner, prefetch
from sparkwalk.kernels.rows import LANES, add_scaled, load, store, zeros, zeros_like

COMMON_NEIGHBOURS, SALTON, RESOURCE_ALLOCATION = 0, 1, 2
"""The places of some sums over two steps."""
WALK, SHARP, PATHS = 0, 2, 4
"""And over three."""
UNIT = 127
"""The length of a node's vector."""

FIRST_STEPS = 512
MIDDLES = 512
"""A third step is taken only from so many nodes: those that are most like the first."""
_TWO_STEP_WORK, _THREE_STEP_WORK = 2**15, 5 * 2**13
_LONGEST_SECOND, _LONGEST_THIRD = 1024, 256
_MOST_MARKS = 4
_MARK = np.float32(1 / 255)
_BIN_BITS = 19
"""Of a float's bits, those above tell its bin."""
_AHEAD = 4
_ROW = (True,)


class Lists(NamedTuple):
    """Some nodes' neighbours as CSR arrays, each list by falling degree; and the nodes' vectors."""

    starts: np.ndarray
    neighbour: np.ndarray
    marks: np.ndarray
    """For each entry, up to four bytes that describe its edge. In a directed graph the first is 0 for no arc."""
    vectors: np.ndarray
    """Bytes. They may have no columns."""


class Reach(NamedTuple):
    """A thread's working memory. The reached nodes get places from 1, in the order in which they are met."""

    place: np.ndarray
    """For each node of the graph; 0 unless it is reached."""
    node: np.ndarray
    two: np.ndarray
    three: np.ndarray
    """The sums for each place. They and the flags are 0 where none is taken."""
    flags: np.ndarray
    strength: np.ndarray
    strength_bits: np.ndarray
    chosen: np.ndarray
    bins: np.ndarray
    places: np.ndarray
    """Those of one list."""
    terms: np.ndarray
    """What a path adds: a row in any case, and one for each mark of its last edge."""


def new_reach(nodes: int, spare: int) -> Reach:
    """With room for `spare` nodes that no path reaches."""
    most = 2 + min(nodes, _TWO_STEP_WORK + _THREE_STEP_WORK + spare)
    strength, (two, three) = np.zeros(most, np.float32), zeros(2, most, LANES)
    return Reach(
        np.zeros(nodes, np.int32),
        np.zeros(most, np.int32),
        two,
        three,
        np.zeros(most, np.uint8),
        strength,
        strength.view(np.int32),
        np.zeros(most, np.int32),
        np.zeros(2 ** (31 - _BIN_BITS), np.int32),
        np.zeros(_LONGEST_SECOND, np.int32),
        np.zeros((1 + _MOST_MARKS, LANES), np.float32),
    )


@inner
def degree_of(lists: Lists, node: int) -> int:
    return int(lists.starts[np.uint64(node) + np.uint64(1)] - lists.starts[np.uint64(node)])


@inner
def sampled_entry(lists: Lists, node: int, index: int, count: int) -> int:
    """One of `count` entries that are spread evenly over a node's list, from its least-linked neighbour on."""
    return int(lists.starts[node + 1] - 1 - index * degree_of(lists, node) // count)


@inner
def cosine(vectors: np.ndarray, row: int, others: np.ndarray, other: int) -> np.float32:
    """In whole numbers, so the compiler may add in any order."""
    total = np.int32(0)
    for column in range(vectors.shape[1]):
        product = np.int32(vectors[np.uint64(row), column]) * np.int32(others[np.uint64(other), column])
        total = np.int32(total + product)
    return np.float32(total) * np.float32(1 / UNIT**2)


@inner
def visit(reach: Reach, count: int, node: int) -> tuple[int, int]:
    """The node's place, and the count of places that are then taken. A branch would be mispredicted half the time."""
    met = np.int64(reach.place[np.uint64(node)])
    place = choose(met == 0, np.int64(count), met)
    reach.place[np.uint64(node)], reach.node[np.uint64(count)] = place, node
    return place, count + int(met == 0)


@inner
def forget(reach: Reach, second: int, count: int) -> None:
    """Of the places, those before `second` were reached in two steps."""
    nothing = zeros_like(load(reach.terms, 0, _ROW))
    for place in range(count):
        reach.place[np.uint64(reach.node[place])], reach.flags[place] = 0, 0
        store(reach.three, place, nothing)
    for place in range(second):
        store(reach.two, place, nothing)


@inner
def strongest(reach: Reach, count: int, wanted: int) -> int:
    """Put the places of the greatest positive `strength` into `chosen`, to within 6%. Gives their number."""
    bins, last, spare, found = reach.bins, len(reach.bins) - 1, wanted, 0
    for place in range(1, count):
        if reach.strength_bits[np.uint64(place)] > 0:
            bins[np.uint64(reach.strength_bits[np.uint64(place)] >> _BIN_BITS)] += 1
    while last and bins[np.uint64(last)] <= spare:
        spare -= bins[np.uint64(last)]
        last -= 1
    for index in range(len(bins)):
        bins[index] = 0
    lowest, sure = max(1, last << _BIN_BITS), last + 1 << _BIN_BITS
    for place in range(1, count):
        bits = reach.strength_bits[np.uint64(place)]
        if bits >= lowest and (bits >= sure or spare > 0):
            reach.chosen[found] = place
            found += 1
            spare -= bits < sure
    return found


@inner
def second_steps(graph: Lists, neighbour: int, work: int, lists_left: int) -> int:
    """How much of a neighbour's list to read. What the short lists leave of the work goes to the longer ones."""
    return min(degree_of(graph, neighbour), _LONGEST_SECOND, (_TWO_STEP_WORK - work) // lists_left)


@inner
def _step(graph: Lists, node: int, length: int, sums: np.ndarray, reach: Reach, count: int) -> int:
    """Add the `terms` to the sums of the node's first neighbours."""
    first, always = np.uint64(graph.starts[node]), load(reach.terms, 0, _ROW)
    for index in range(np.uint64(length)):  # apart, so that the sums need not wait for their places
        reach.places[index], count = visit(reach, count, graph.neighbour[first + index])
    for index in range(np.uint64(length)):
        place, entry = reach.places[index], first + index
        row = add_scaled(load(sums, place, _ROW), np.float32(1), always)
        for mark in range(graph.marks.shape[1]):
            row = add_scaled(row, np.float32(graph.marks[entry, mark]), load(reach.terms, 1 + mark, _ROW))
        store(sums, place, row)
    return count


@inner
def _clear_terms(reach: Reach) -> None:
    for row in range(1 + _MOST_MARKS):
        store(reach.terms, row, zeros_like(load(reach.terms, 0, _ROW)))


@inner
def two_steps(graph: Lists, own: Lists, row: int, reach: Reach) -> int:
    """From a row of `own`, whose neighbours are nodes of the graph. Gives the count of places."""
    terms, steps, count, work = reach.terms, min(degree_of(own, row), FIRST_STEPS), 1, 0
    _clear_terms(reach)
    for index in range(steps):
        entry = sampled_entry(own, row, index, steps)
        neighbour = own.neighbour[entry]
        share = np.float32(1) / np.float32(degree_of(graph, neighbour))
        likeness = np.exp(np.float32(3) * cosine(own.vectors, row, graph.vectors, neighbour))
        terms[0, COMMON_NEIGHBOURS] = 1
        terms[0, SALTON] = np.sqrt(share)
        terms[0, RESOURCE_ALLOCATION] = share
        terms[0, 3] = np.sqrt(share) * likeness
        for mark in range(
            own.marks.shape[1]
        ):  # resource allocation again: by the first edge, the second, and both
            first = own.marks[entry, mark] * _MARK
            terms[0, 4 + 3 * mark] = share * first
            terms[1 + mark, 5 + 3 * mark] = share * _MARK
            terms[1 + mark, 6 + 3 * mark] = share * first * _MARK
        length = second_steps(graph, neighbour, work, steps - index)
        count = _step(graph, neighbour, length, reach.two, reach, count)
        work += length
    return count


@inner
def three_steps(graph: Lists, own: Lists, row: int, itself: int, reach: Reach, count: int) -> int:
    """On from `two_steps`. In a graph of users and items, the middle nodes are the users who are most alike."""
    terms, sums, work = reach.terms, reach.two, 0
    for place in range(1, count):
        node = reach.node[place]
        overlap = sums[place, SALTON] / np.sqrt(np.float32(degree_of(graph, node)))
        reach.strength[place] = overlap * np.float32(node != itself)
    middles = strongest(reach, count, MIDDLES)
    _clear_terms(reach)
    for index in range(middles):
        place, ahead = (
            reach.chosen[index],
            np.int64(reach.node[reach.chosen[min(index + _AHEAD, middles - 1)]]),
        )
        for line in range(2):
            prefetch(graph.neighbour, graph.starts[ahead] + 16 * line)
            prefetch(graph.vectors, ahead * graph.vectors.shape[1] + 64 * line)
        node, overlap, allocated = reach.node[place], reach.strength[place], sums[place, RESOURCE_ALLOCATION]
        degree = degree_of(graph, node)
        root = np.float32(1) / np.sqrt(np.float32(degree))
        likeness = np.exp(np.float32(5) * cosine(own.vectors, row, graph.vectors, node))
        terms[0, WALK] = allocated * root * root
        terms[0, 1] = overlap
        terms[0, SHARP] = overlap**2
        terms[0, 3] = (allocated * root) ** 2
        terms[0, PATHS] = sums[place, COMMON_NEIGHBOURS]
        terms[0, 5] = 1
        terms[0, 6] = overlap * likeness
        terms[0, 7] = overlap**4
        if own.marks.shape[1] <= 2:  # these places are free
            terms[0, 12] = overlap * (sums[place, COMMON_NEIGHBOURS] - 1)
            terms[0, 13] = overlap**2 * root
            terms[0, 14] = likeness**2
            terms[0, 15] = sums[place, SALTON] ** 2
        for mark in range(own.marks.shape[1]):  # by the first edge, and by all three
            terms[0, 8 + 2 * mark] = sums[place, 4 + 3 * mark] * root
            terms[1 + mark, 9 + 2 * mark] = sums[place, 6 + 3 * mark] * root * _MARK
        left = _THREE_STEP_WORK - work
        length = min(degree, _LONGEST_THIRD, left, 2 * left // (middles - index))
        count = _step(graph, node, length, reach.three, reach, count)
        work += length
    return count
