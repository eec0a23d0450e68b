"""Rank candidates by score. A key is a score's bits above a hash of the pair, so ties fall at random."""

import numpy as np

from sparkwalk.kernels.compiler import inner, kernel
from sparkwalk.kernels.search import locate

LEFT_OUT = (0x807FFFFF - 2**32) << 32 | 0xFFFFFFFF
"""The highest key of a score of −∞."""

_FEW = 24


def ordered_bits(scores: np.ndarray) -> np.ndarray:
    """Whole numbers that sort as the scores do."""
    raw = (scores.astype(np.float32, copy=False) + np.float32(0)).view(np.int32)  # adding turns −0 into 0
    return np.asarray(raw ^ (raw >> 31 & 0x7FFFFFFF))


@inner
def _mixed(word: np.uint32) -> np.uint32:
    """Half of MurmurHash3's last step. In 32 bits, a loop over it becomes vector instructions."""
    word = np.uint32((word ^ word >> np.uint32(16)) * np.uint32(0x85EBCA6B))
    return np.uint32((word ^ word >> np.uint32(13)) * np.uint32(0xC2B2AE35))


@inner
def _key(score: np.float32, query: int, candidate: int) -> int:
    raw = np.float32(score + np.float32(0)).view(np.int32)
    low, high = np.uint32(min(query, candidate)), np.uint32(max(query, candidate))
    pair = _mixed(np.uint32(_mixed(low) + high))
    return int(np.int64(np.int32(raw ^ (raw >> 31 & 0x7FFFFFFF))) << 32 | np.int64(pair))


@kernel
def pair_keys(scores: np.ndarray, queries: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    keys = np.empty(len(scores), np.int64)
    for i in range(len(scores)):
        keys[i] = _key(scores[i], queries[i], candidates[i])
    return keys


@inner
def _count_above(keys: np.ndarray, floor: int) -> int:
    count = 0
    for column in range(len(keys)):
        count += keys[column] > floor
    return count


@kernel
def count_rivals(
    scores: np.ndarray,
    queries: np.ndarray,
    candidates: np.ndarray,
    offsets: np.ndarray,
    true_keys: np.ndarray,
    beaten: np.ndarray,
    floor: int,
) -> np.ndarray:
    """Set a block of false pairs against each query's true ones, whose keys ascend from `offsets[row]`.

    Adds 1 to `beaten` at the best true pair that each rival outranks, and gives the rivals' keys above `floor`. A pair
    that scores −∞ is no rival.
    """
    keys, best, found = np.empty(len(candidates), np.int64), np.empty(scores.size, np.int64), 0
    for row in range(len(queries)):
        first, own, query = offsets[row], true_keys[offsets[row] : offsets[row + 1]], queries[row]
        for column in range(len(keys)):
            keys[column] = _key(scores[row, column], query, candidates[column])
        if len(own) > _FEW:
            for key in keys:
                if key > own[0]:
                    beaten[first + locate(own, 0, len(own), key - 1)] += 1
        else:  # a pass of vector instructions for each is quicker than a search
            before = 0
            for index in range(len(own) - 1, -1, -1):
                above = _count_above(keys, own[index])
                beaten[first + index] += above - before
                before = above
        if _count_above(keys, floor):
            for key in keys:
                if key > floor:
                    best[found] = key
                    found += 1
    return best[:found].copy()
