"""The neighbours of a node through which it is most strongly joined to another."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.paths import FIRST_STEPS, Lists, degree_of, sampled_entry, second_steps

REASONS = 3

_MOST_MARKED = 4096


@kernel
def find_reasons(
    graph: Lists, own: Lists, rows: np.ndarray, selves: np.ndarray, targets: np.ndarray, marked: np.ndarray
) -> np.ndarray:
    """For each pair of a row and a target, the strongest first, and filled up with `NONE`.

    They are common neighbours, if the two have any, and otherwise the first nodes of paths of three steps. A path
    weighs one over the degree of each node between its ends. `marked` has a flag for each node, and is left clear.
    """
    reasons, strengths = np.full((len(rows), REASONS), NONE, np.int32), np.empty(REASONS)
    for pair, row in enumerate(rows):
        stop, steps = graph.starts[targets[pair] + 1], min(degree_of(own, row), FIRST_STEPS)
        around = graph.neighbour[max(graph.starts[targets[pair]], stop - _MOST_MARKED) : stop]
        for node in around:
            marked[node] = node != selves[pair]
        for place in range(REASONS):
            strengths[place] = 0
        for third in range(2):
            work = 0
            for index in range(0 if third and strengths[0] else steps):
                neighbour = own.neighbour[sampled_entry(own, row, index, steps)]
                strength = np.float64(marked[neighbour])
                if third and neighbour != targets[pair]:
                    first, length = (
                        graph.starts[neighbour],
                        second_steps(graph, neighbour, work, steps - index),
                    )
                    for node in graph.neighbour[first : first + length]:
                        if marked[node]:
                            strength += 1 / degree_of(graph, node)
                    work += length
                strength /= degree_of(graph, neighbour)
                for place in range(REASONS):
                    if strength > strengths[place]:
                        strength, strengths[place] = strengths[place], strength
                        neighbour, reasons[pair, place] = reasons[pair, place], neighbour
        for node in around:
            marked[node] = False
    return reasons
