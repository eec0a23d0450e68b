"""Bring each visit of an episode's walks, with its window, to the centre shard that it belongs to.

Whoever deals a run of walks touches only those, and whoever sorts a run of shards only their visits. So the work of a
thread falls with its share. Node `n` is row `n // shards` of shard `n % shards`, and `shards` is a power of two.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.compiler import inner, kernel, prefetch
from sparkwalk.kernels.random import uniform
from sparkwalk.kernels.walks import END

VISIT = np.dtype([("row", np.int32), ("before", np.int16), ("after", np.int16)])
"""The centre's row in its shard, and how many positions its window holds on either side."""

_AHEAD = 8


class Visits(NamedTuple):
    nodes: np.ndarray
    """What the windows lie in: the flattened walks, or the windows alone, end to end."""
    position: np.ndarray
    """Of each visit's centre, in `nodes`."""
    visit: np.ndarray
    bounds: np.ndarray
    """For each worker that dealt some, where those of each shard begin, and then end. They are in the walks' order."""


class Windows(NamedTuple):
    """Every visit to a run of centre shards, ordered by shard, row, walk and position."""

    offsets: np.ndarray
    """Where each node's visits begin; the index is `shard * rows + row`, from the run's first shard."""
    position: np.ndarray
    before: np.ndarray
    after: np.ndarray


@inner
def log2(shards: int) -> int:
    shift = 0
    while 1 << shift < shards:
        shift += 1
    return shift


@inner
def prefetch_window(nodes: np.ndarray, position: np.ndarray, visit: int) -> None:
    """Once sorted, the visits jump all over the walks."""
    at = position[np.uint64(min(visit + _AHEAD, len(position) - 1))]
    prefetch(nodes, at - 7)
    prefetch(nodes, at + 7)


@kernel
def count_by_shard(nodes: np.ndarray, shards: int) -> np.ndarray:
    counts = np.zeros(shards, np.int64)
    for node in nodes:
        counts[np.uint64(node & (shards - 1))] += node != END
    return counts


@kernel
def deal_visits(
    walks: np.ndarray,
    first: int,
    stop: int,
    first_number: int,
    window: int,
    key: np.uint64,
    cursors: np.ndarray,
    position: np.ndarray,
    visit: np.ndarray,
) -> None:
    """Draw the reach of each centre on some `walks`, and put it at its shard's cursor. Row 0 is walk `first_number`."""
    shards, length = len(cursors), walks.shape[1]
    shift = log2(shards)
    for walk in range(first, stop):
        size = length
        while size and walks[walk, size - 1] == END:
            size -= 1
        for place in range(size):
            node = walks[walk, place]
            at = np.uint64(cursors[np.uint64(node & (shards - 1))])
            cursors[np.uint64(node & (shards - 1))] += 1
            reach = 1 + np.int64(uniform(key, (first_number + walk) * length + place) * window)
            position[at] = walk * length + place
            visit[at].row = node >> shift
            visit[at].before = min(reach, place)
            visit[at].after = min(reach, size - 1 - place)


@kernel
def cut_windows(nodes: np.ndarray, position: np.ndarray, visit: np.ndarray, windows: np.ndarray) -> None:
    """Fill `windows` with those of the visits, end to end."""
    filled = np.uint64(0)
    for index in range(len(visit)):
        prefetch_window(nodes, position, index)
        for place in range(position[index] - visit[index].before, position[index] + visit[index].after + 1):
            windows[filled] = nodes[np.uint64(place)]
            filled += np.uint64(1)


def sort_windows(visits: Visits, shards: range, rows: int) -> Windows:
    """Of a run of the shards that `visits.bounds` has. The arrays come from NumPy, which asks for huge pages."""
    bounds = np.ascontiguousarray(visits.bounds[:, shards.start : shards.stop + 1])
    count = int((bounds[:, -1] - bounds[:, 0]).sum())
    offsets = np.zeros(len(shards) * rows + 2, np.int64)
    windows = Windows(offsets, *(np.empty(count, kind) for kind in (np.int64, np.int16, np.int16)))
    _sort_by_row(visits.position, visits.visit, bounds, rows, windows)
    return windows._replace(offsets=offsets[:-1])


@kernel
def _sort_by_row(
    position: np.ndarray, visit: np.ndarray, bounds: np.ndarray, rows: int, windows: Windows
) -> None:
    """By counting, a shard at a time, so that its counts stay in the cache."""
    total = 0
    for shard in range(bounds.shape[1] - 1):
        cursors = windows.offsets[shard * rows + 1 :]
        for dealer in range(len(bounds)):
            for index in range(bounds[dealer, shard], bounds[dealer, shard + 1]):
                cursors[np.uint64(visit[index].row)] += 1
        for row in range(rows):
            cursors[row], total = total, total + cursors[row]
        for dealer in range(len(bounds)):
            for index in range(bounds[dealer, shard], bounds[dealer, shard + 1]):
                at = np.uint64(cursors[np.uint64(visit[index].row)])
                cursors[np.uint64(visit[index].row)] += 1
                windows.position[at] = position[index]
                windows.before[at] = visit[index].before
                windows.after[at] = visit[index].after
