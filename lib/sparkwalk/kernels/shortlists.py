"""Choose a node's candidates for new links, describe each by some features, and score those."""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import inner, kernel
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.paths import (
    COMMON_NEIGHBOURS,
    PATHS,
    RESOURCE_ALLOCATION,
    SHARP,
    UNIT,
    WALK,
    Lists,
    Reach,
    degree_of,
    forget,
    sampled_entry,
    strongest,
    three_steps,
    two_steps,
    visit,
)
from sparkwalk.kernels.rows import LANES, add_scaled, load, products, store, total, zeros_like

BY_TWO_STEPS, BY_THREE_STEPS, POPULAR, NEAREST, REVERSED = 96, 160, 48, 32, 64
"""The most candidates of each origin. `REVERSED` ones have an arc to the node, and none from it."""
HIDDEN_UNITS = 2 * LANES

_SUMS = 2 * LANES
_SCALES = (COMMON_NEIGHBOURS, RESOURCE_ALLOCATION, LANES + WALK, LANES + SHARP, LANES + PATHS)
THREE_STEPS = LANES + WALK
COSINE = _SUMS + len(_SCALES)
TRAITS = COSINE + 6
"""The features are: the root of each path sum, as a share of its highest among the candidates; the logarithms of some
of those highest; the cosine with the node; of those with its neighbours the mean, the highest, and two power means of
the positive ones; whether the reverse arc exists; and from here on the candidate's traits, and then the node's."""

_COMPARED = 2 * LANES
"""A candidate's vector meets so many at once: the node's, and some of its neighbours'."""
_AVERAGED = 128
_USUAL, _CHOSEN, _REVERSE, _BARRED = 1, 2, 4, 8
_UNITS = (True, True)
_LOWEST, _HIGHEST = -50, 10


class Offer(NamedTuple):
    """What may be suggested. With two rows, the second narrows down the first, and only its nodes are suggested."""

    members: np.ndarray
    """A flag for each node."""
    popular: np.ndarray
    """Some of them, filled up with `NONE`."""


class Asking(NamedTuple):
    """The nodes that want links."""

    lists: Lists
    traits: np.ndarray
    rows: np.ndarray
    """Theirs, in both of those."""
    selves: np.ndarray
    """Their places in the graph; `NONE` for a new node."""
    nearest: np.ndarray
    """A row of further candidates for each, filled up with `NONE`."""


class Shortlists(NamedTuple):
    """A row for each asking node, of which the first `counts` entries are set."""

    counts: np.ndarray
    nodes: np.ndarray
    usual: np.ndarray
    """Whether it is a candidate of the whole offer too. Only those set the scale of features and scores."""
    features: np.ndarray


def new_shortlists(size: int, offer: Offer, traits: int) -> Shortlists:
    width = len(offer.members) * (BY_TWO_STEPS + BY_THREE_STEPS + POPULAR) + NEAREST + REVERSED
    return Shortlists(
        np.zeros(size, np.int32),
        np.zeros((size, width), np.int32),
        np.zeros((size, width), bool),
        np.zeros((size, width, TRAITS + 2 * traits), np.float32),
    )


@inner
def _flag(reach: Reach, count: int, nodes: np.ndarray, flag: int) -> int:
    for node in nodes:
        if node != NONE:
            place, count = visit(reach, count, node)
            reach.flags[place] |= flag
    return count


@inner
def _flag_neighbours(own: Lists, row: int, directed: bool, offer: Offer, reach: Reach, count: int) -> int:
    """The flags of nodes that are not reached fall on place 0, which is never read."""
    reversed_left = REVERSED
    for entry in range(own.starts[row + 1] - 1, own.starts[row] - 1, -1):
        node = own.neighbour[entry]
        if directed and own.marks[entry, 0] == 0:
            if reversed_left and offer.members[len(offer.members) - 1, node]:
                place, count = visit(reach, count, node)
                reach.flags[place] |= _USUAL
                reversed_left -= 1
            reach.flags[reach.place[node]] |= _REVERSE
        else:
            reach.flags[reach.place[node]] |= _BARRED
    return count


@inner
def _flag_by_paths(
    graph: Lists, members: np.ndarray, flag: int, reach: Reach, second: int, count: int
) -> None:
    for place in range(1, second):
        is_open = members[np.uint64(reach.node[place])] & (reach.flags[place] < _BARRED)
        reach.strength[place] = reach.two[place, RESOURCE_ALLOCATION] * np.float32(is_open)
    for index in range(strongest(reach, second, BY_TWO_STEPS)):
        reach.flags[reach.chosen[index]] |= flag
    for place in range(1, count):
        node, paths = np.uint64(reach.node[place]), reach.three[place, SHARP]
        is_open = members[node] & (reach.flags[place] < _BARRED)
        root = np.sqrt(np.float32(max(1, degree_of(graph, node))))
        reach.strength[place] = paths * paths * np.float32(is_open) / root
    for index in range(strongest(reach, count, BY_THREE_STEPS)):
        reach.flags[reach.chosen[index]] |= flag


@inner
def _gather_columns(graph: Lists, own: Lists, row: int, columns: np.ndarray) -> int:
    """The row's vector, and then those of some neighbours. Gives how many those are."""
    compared = min(degree_of(own, row), _COMPARED - 1)
    for index in range(1 + compared):
        neighbour = own.neighbour[sampled_entry(own, row, max(0, index - 1), compared)]
        vector = graph.vectors[neighbour] if index else own.vectors[row]
        for entry in range(len(vector)):
            columns[entry, index] = vector[entry] * np.float32(1 / UNIT**2)
    return compared


@inner
def _compare(vector: np.ndarray, columns: np.ndarray, compared: int, features: np.ndarray) -> None:
    """The last row of `columns` takes the cosines. Two sums keep the processor busier than one."""
    last = len(vector)
    even = odd = zeros_like(load(columns, 0, _UNITS))
    for entry in range(last >> 1):
        even = add_scaled(even, np.float32(vector[np.uint64(2 * entry)]), load(columns, 2 * entry, _UNITS))
        odd = add_scaled(
            odd, np.float32(vector[np.uint64(2 * entry + 1)]), load(columns, 2 * entry + 1, _UNITS)
        )
    if last & 1:
        even = add_scaled(even, np.float32(vector[last - 1]), load(columns, last - 1, _UNITS))
    store(columns, last, add_scaled(even, np.float32(1), odd))
    cosines, highest = columns[last], np.float32(-1)
    plain = squares = eighths = np.float32(0)
    for index in range(1, 1 + compared):
        square = max(cosines[index], np.float32(1e-3)) ** 2
        plain, squares, eighths = plain + cosines[index], squares + square, eighths + square**4
        highest = max(highest, cosines[index])
    each = np.float32(1 / compared)
    features[COSINE], features[COSINE + 1], features[COSINE + 2] = cosines[0], each * plain, highest
    features[COSINE + 3], features[COSINE + 4] = (
        np.sqrt(each * squares),
        np.sqrt(np.sqrt(np.sqrt(each * eighths))),
    )


@kernel
def describe(
    graph: Lists,
    traits: np.ndarray,
    directed: bool,
    offer: Offer,
    asking: Asking,
    reach: Reach,
    result: Shortlists,
) -> None:
    """Fill the first rows of `result`. A node with no edge gets no candidates."""
    own, width = asking.lists, traits.shape[1]
    best, scales = np.empty(_SUMS, np.float32), np.empty(len(_SCALES), np.float32)
    columns = np.zeros((graph.vectors.shape[1] + 1, _COMPARED), np.float32)
    for query in range(len(asking.rows)):
        row, itself, found = asking.rows[query], asking.selves[query], 0
        result.counts[query] = 0
        if not degree_of(own, row):
            continue
        second = two_steps(graph, own, row, reach)
        count = three_steps(graph, own, row, itself, reach, second)
        count = _flag(reach, count, asking.nearest[query], _USUAL)
        for turn in range(len(offer.members)):
            count = _flag(reach, count, offer.popular[turn], _CHOSEN if turn else _USUAL)
        count = _flag_neighbours(own, row, directed, offer, reach, count)
        if itself != NONE:
            reach.flags[reach.place[itself]] |= _BARRED
        for turn in range(len(offer.members)):
            _flag_by_paths(graph, offer.members[turn], _CHOSEN if turn else _USUAL, reach, second, count)

        for lane in range(_SUMS):
            best[lane] = 0
        for place in range(1, count):
            if reach.flags[place] & (_USUAL | _CHOSEN) and reach.flags[place] < _BARRED:
                reach.chosen[found] = place
                found += 1
                for lane in range(LANES if reach.flags[place] & _USUAL else 0):
                    best[lane] = max(best[lane], reach.two[place, lane])
                    best[LANES + lane] = max(best[LANES + lane], reach.three[place, lane])
        for index, lane in enumerate(_SCALES):
            scales[index] = np.log(best[lane] + np.float32(1e-3))
        for lane in range(_SUMS):
            best[lane] = np.float32(1) / (best[lane] + np.float32(1e-30))
        compared = _gather_columns(graph, own, row, columns)

        for index in range(found):
            place, features = reach.chosen[index], result.features[query, index]
            node = reach.node[place]
            for lane in range(LANES):
                features[lane], features[LANES + lane] = reach.two[place, lane], reach.three[place, lane]
            for lane in range(len(best)):
                features[lane] = np.sqrt(min(features[lane] * best[lane], np.float32(1)))
            for scale in range(len(scales)):
                features[_SUMS + scale] = scales[scale]
            _compare(graph.vectors[node], columns, compared, features)
            features[TRAITS - 1] = reach.flags[place] & _REVERSE > 0
            for trait in range(width):
                features[TRAITS + trait] = traits[node, trait]
                features[TRAITS + width + trait] = asking.traits[row, trait]
            result.nodes[query, index], result.usual[query, index] = node, reach.flags[place] & _USUAL > 0
        result.counts[query] = found
        forget(reach, second, count)


@kernel
def score_shortlists(
    shortlists: Shortlists, layer: np.ndarray, output: np.ndarray, expected: np.ndarray, scores: np.ndarray
) -> None:
    """By a network with one hidden `layer`, whose last row is the bias. Scores lie between 0 and 1.

    A softmax divides the links that a node is `expected` to gain among its candidates, and gives each its odds.
    """
    hidden, inputs = np.empty((1, HIDDEN_UNITS), np.float32), len(layer) - 1
    for query in range(len(expected)):
        count, own = shortlists.counts[query], scores[query]
        for index in range(count):
            features, units = shortlists.features[query, index], load(layer, inputs, _UNITS)
            for feature in range(inputs):
                units = add_scaled(units, features[feature], load(layer, feature, _UNITS))
            store(hidden, 0, units)
            for unit in range(HIDDEN_UNITS):
                hidden[0, unit] = max(hidden[0, unit], np.float32(0))
            own[index] = total(products(load(hidden, 0, _UNITS), load(output, 0, _UNITS)))
        highest, whole = np.float32(-np.inf), np.float32(0)
        for index in range(count):
            if shortlists.usual[query, index]:
                highest = max(highest, own[index])
        for index in range(count):
            own[index] = np.exp(min(max(own[index] - highest, np.float32(_LOWEST)), np.float32(_HIGHEST)))
            whole += own[index] * shortlists.usual[query, index]
        for index in range(count):
            odds = np.float64(own[index]) * expected[query] / max(whole, np.float32(1))
            own[index] = odds / (1 + odds)


@kernel
def agreement(graph: Lists, own: Lists, rows: np.ndarray) -> np.ndarray:
    """For each row: the length of its neighbours' mean vector, and the product of that with its own."""
    result, sums = np.zeros((len(rows), 2), np.float32), np.empty(graph.vectors.shape[1], np.int32)
    for index, row in enumerate(rows):
        compared, squares, product = min(degree_of(own, row), _AVERAGED), 0, 0
        for column in range(len(sums)):
            sums[column] = 0
        for number in range(compared):
            vector = graph.vectors[own.neighbour[sampled_entry(own, row, number, compared)]]
            for column in range(len(sums)):
                sums[column] += vector[column]
        for column in range(len(sums)):
            squares += sums[column] * sums[column]
            product += sums[column] * own.vectors[row, column]
        result[index, 0] = np.sqrt(squares) / (UNIT * max(1, compared))
        result[index, 1] = product / (UNIT**2 * max(1, compared))
    return result
