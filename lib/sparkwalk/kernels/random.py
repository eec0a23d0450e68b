"""Counter-based random numbers: each is a function of a key and a counter, with no state.

That is what makes a result independent of which task, thread or retry computed it.
"""

import hashlib

import numpy as np

from sparkwalk.kernels.compiler import kernel

GOLDEN = np.uint64(0x9E3779B97F4A7C15)
"""2⁶⁴ over the golden ratio."""


def stream(seed: int, *purpose: object) -> np.uint64:
    """The key of the numbers that `seed` gives for one purpose."""
    digest = hashlib.sha256("/".join(map(str, (seed, *purpose))).encode()).digest()
    return np.uint64(int.from_bytes(digest[:8], "little"))


@kernel
def bits(key: np.uint64, counter: int) -> np.uint64:
    """64 random bits (SplitMix64), which also serve as the key of a further stream."""
    z = np.uint64(key) + (np.uint64(counter) + np.uint64(1)) * GOLDEN
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(key: np.uint64, counter: int) -> float:
    """A number in [0, 1)."""
    return np.int64(bits(key, counter) >> np.uint64(11)) * 2.0**-53


@kernel
def uniforms(key: np.uint64, counters: np.ndarray) -> np.ndarray:
    result = np.empty(len(counters))
    for i in range(len(counters)):
        result[i] = uniform(key, counters[i])
    return result


@kernel
def shuffled(key: np.uint64, index: int, count: int) -> int:
    """Where `index` lands in a random permutation of `range(count)` that is never stored.

    A Feistel network permutes the next power of four, and is applied until it lands in range.
    """
    half = 2
    while (count - 1) >> (2 * half) > 0:
        half += 1
    mask = (1 << half) - 1
    while True:
        left, right = index >> half, index & mask
        for turn in range(6):
            left, right = right, left ^ (int(np.int64(bits(key, right * 8 + turn))) & mask)
        index = (left << half) | right
        if index < count:
            return index


@kernel
def shuffled_all(key: np.uint64, indices: np.ndarray, count: int) -> np.ndarray:
    result = np.empty(len(indices), np.int64)
    for i in range(len(indices)):
        result[i] = shuffled(key, indices[i], count)
    return result
