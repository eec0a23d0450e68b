"""Cut a range of shards, walks or bytes into even runs."""

import math
from itertools import pairwise


def even_runs(whole: range, number: int) -> list[range]:
    bounds = [whole.start + len(whole) * index // number for index in range(number + 1)]
    return [range(start, stop) for start, stop in pairwise(bounds)]


def pieces(count: int, work: float, per_piece: float) -> list[range]:
    """Cut `range(count)` so that each run has about `per_piece` of the work."""
    return even_runs(range(count), max(1, min(count, math.ceil(work / per_piece))))


def filled_runs(sizes: list[int], most: int) -> list[range]:
    """Cut the items into runs, each as long as it can be with its sizes adding up to at most `most`, or of one."""
    bounds, total = [], math.inf
    for index, size in enumerate(sizes):
        total += size
        if total > most:
            bounds.append(index)
            total = size
    return [range(start, stop) for start, stop in pairwise([*bounds, len(sizes)])]
