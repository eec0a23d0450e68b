"""Rank candidates by score. A key is a score's bits above a hash of the pair, so ties fall at random."""

import numpy as np

from sparkwalk.kernels.compiler import kernel
from sparkwalk.kernels.random import bits
from sparkwalk.kernels.search import locate

LEFT_OUT = np.iinfo(np.int64).min


def ordered_bits(scores: np.ndarray) -> np.ndarray:
    """Whole numbers that sort as the scores do."""
    raw = (scores.astype(np.float32, copy=False) + np.float32(0)).view(np.int32)  # adding turns −0 into 0
    return np.asarray(raw ^ (raw >> 31 & 0x7FFFFFFF))


@kernel
def _key(score: int, query: int, candidate: int) -> int:
    pair = np.int64(min(query, candidate)) << 32 | max(query, candidate)
    return int(np.int64(score) << 32 | np.int64(bits(np.uint64(0), pair) >> np.uint64(32)))


@kernel
def pair_keys(scores: np.ndarray, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    keys = np.empty(len(scores), np.int64)
    for i in range(len(scores)):
        keys[i] = _key(scores[i], queries[i], candidates[i])
    return keys


@kernel
def count_rivals(
    scores: np.ndarray,
    rivals: np.ndarray,
    queries: np.ndarray,
    candidates: np.ndarray,
    offsets: np.ndarray,
    true_keys: np.ndarray,
    beaten: np.ndarray,
    floor: int,
) -> np.ndarray:
    """Set a block of false pairs against each query's true ones, whose keys ascend from `offsets[row]`.

    Adds 1 to `beaten` at the best true pair that each rival outranks, and gives the rivals' keys above `floor`.
    """
    best, found = np.empty(scores.size, np.int64), 0
    for row in range(len(queries)):
        own = true_keys[offsets[row] : offsets[row + 1]]
        lowest = min(floor, own[0]) >> 32 if len(own) else floor >> 32
        for column in range(len(candidates)):
            if scores[row, column] >= lowest and rivals[row, column]:
                key = _key(scores[row, column], queries[row], candidates[column])
                if len(own) and key > own[0]:
                    beaten[offsets[row] + locate(own, 0, len(own), key - 1)] += 1
                if key > floor:
                    best[found] = key
                    found += 1
    return best[:found].copy()
