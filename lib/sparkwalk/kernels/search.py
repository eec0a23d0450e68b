"""Look a value up in a sorted run."""

import numpy as np

from sparkwalk.kernels.compiler import choose, inner


@inner
def locate(values: np.ndarray, start: int, count: int, value: int) -> int:
    """The last of `count` entries from `start` that is not above `value`, or else the first."""
    while count > 1:
        half = count >> 1
        start = choose(values[np.uint64(start + half)] <= value, start + half, start)
        count -= half
    return start
