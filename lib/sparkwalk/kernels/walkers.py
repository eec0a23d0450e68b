"""One step of many walkers, on the tables of a part of the graph. They go just where `walks.walk` would.

A part holds the nodes that are equal modulo `parts`, and node `n` is its row `n // parts`.
"""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.random import bits
from sparkwalk.kernels.walks import (
    DOUBTFUL,
    TAKEN,
    TRIES,
    Steps,
    overhang_of,
    passes,
    start_of,
    step,
    try_step,
    walk_key,
    weigh_all,
)

UNDECIDED = -2


@kernel
def first_nodes(numbers: np.ndarray, starts: int, key: np.uint64) -> np.ndarray:
    nodes = np.empty(len(numbers), np.int32)
    for i in range(len(numbers)):
        nodes[i] = start_of(numbers[i], starts, key)
    return nodes


@kernel
def plain_steps(
    steps: Steps, rows: np.ndarray, numbers: np.ndarray, position: int, key: np.uint64
) -> np.ndarray:
    nodes = np.empty(len(rows), np.int32)
    for i in range(len(rows)):
        nodes[i] = step(steps, rows[i], bits(walk_key(numbers[i], key), position))
    return nodes


@kernel
def propose(
    steps: Steps,
    rows: np.ndarray,
    numbers: np.ndarray,
    previous: np.ndarray,
    position: int,
    p: float,
    q: float,
    key: np.uint64,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """node2vec's tries, up to the first that is taken whatever the previous node's neighbours are.

    Gives that one, or `UNDECIDED`; and the doubtful ones before it, as offsets and values.
    """
    sure, offsets = np.full(len(rows), UNDECIDED, np.int32), np.zeros(len(rows) + 1, np.int32)
    doubtful, count = np.empty(len(rows) * TRIES, np.int32), 0  # only the pages that are written take memory
    for i in range(len(rows)):
        overhang = overhang_of(steps, rows[i], previous[i], p, q)
        step_key = bits(walk_key(numbers[i], key), position)
        for attempt in range(TRIES):
            candidate, verdict = try_step(steps, rows[i], previous[i], overhang, p, q, step_key, attempt)
            if verdict == TAKEN:
                sure[i] = candidate
                break
            doubtful[count] = candidate
            count += verdict == DOUBTFUL
        offsets[i + 1] = count
    return sure, offsets, doubtful[:count]


@kernel
def decide(
    behind: Steps,
    previous_rows: np.ndarray,
    sure: np.ndarray,
    offsets: np.ndarray,
    doubtful: np.ndarray,
    q: float,
) -> np.ndarray:
    """The first of each walker's doubtful tries that passes, or else its sure one."""
    nodes = sure.copy()
    for i in range(len(nodes)):
        for entry in range(offsets[i], offsets[i + 1]):
            if passes(behind, previous_rows[i], doubtful[entry], q):
                nodes[i] = doubtful[entry]
                break
    return nodes


@kernel
def settle(
    steps: Steps,
    behind: Steps,
    parts: int,
    numbers: np.ndarray,
    previous: np.ndarray,
    current: np.ndarray,
    position: int,
    p: float,
    q: float,
    key: np.uint64,
) -> np.ndarray:
    """For the walkers that stay undecided, which takes the tables of both parts."""
    nodes = np.empty(len(numbers), np.int32)
    for i in range(len(nodes)):
        step_key = bits(walk_key(numbers[i], key), position)
        nodes[i] = weigh_all(
            steps, current[i] // parts, behind, previous[i] // parts, previous[i], p, q, step_key
        )
    return nodes
