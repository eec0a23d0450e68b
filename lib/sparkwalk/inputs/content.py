"""Hashes of rows, and a fingerprint of a table that ignores their order and how they are cut into parts."""

import hashlib
import json

import numpy as np
import pyarrow as pa

from sparkwalk.kernels.hashing import hash_texts
from sparkwalk.store.sets import sorted_set

_SKETCH = 4096


def hash_rows(columns: list[pa.Array]) -> np.ndarray:
    return _combine(list(map(hash_column, columns)))


def fingerprint(columns: list[pa.Array]) -> int:
    """A sum over rows, so the fingerprints of parts add up to that of the whole."""
    return fingerprint_hashes(list(map(hash_column, columns)))


def fingerprint_hashes(hashes: list[np.ndarray]) -> int:
    rows = _combine(hashes)
    return int(rows.sum()) + (int(mixed(~rows).sum()) << 128)


def sketch(*hashes: np.ndarray) -> np.ndarray:
    """The lowest distinct hashes, from which `distinct` follows. Give the sketch so far first."""
    ceiling = hashes[0][-1] if len(hashes[0]) == _SKETCH else np.iinfo(np.uint64).max
    return sorted_set(np.concatenate([own[own <= ceiling] for own in hashes]))[:_SKETCH].copy()


def distinct(lowest: np.ndarray) -> int:
    """Exact for a few thousand values, and within about 2% for more."""
    return len(lowest) if len(lowest) < _SKETCH else int((_SKETCH - 1) * 2**64 / int(lowest[-1]))


def likeness(one: np.ndarray, other: np.ndarray) -> float:
    """The share of the values in either of two sketches that are in both."""
    either = sketch(one, other)
    return float(np.mean(np.isin(either, one) & np.isin(either, other))) if len(either) else 0


def digest(total: int) -> str:
    """The final form of a sum of fingerprints. Those of release 0.2.0, which hashed text otherwise, have no prefix."""
    return f"x{(total >> 128) % 2**64:016x}{total % 2**64:016x}"


def joint(*contents: object) -> str:
    """One digest for an input of several tables."""
    return "x" + hashlib.sha256(json.dumps(contents, sort_keys=True).encode()).hexdigest()[:32]


def hash_column(column: pa.Array | pa.ChunkedArray) -> np.ndarray:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = np.asarray(column)
        return mixed(values.view(f"u{values.itemsize}").astype(np.uint64, copy=False))
    column = column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column
    texts = column if pa.types.is_binary(column.type) else column.cast(pa.string())
    if not len(texts):
        return np.empty(0, np.uint64)
    _, offsets, data = texts.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(texts) + 1, 4 * texts.offset)
    # Read-only, as some of Arrow's buffers are anyway, so that Numba compiles one version.
    return np.asarray(hash_texts(_read_only(bounds), _read_only(np.frombuffer(data or b"", np.uint8))))


def mixed(words: np.ndarray) -> np.ndarray:
    """The last step of SplitMix64."""
    words = words ^ words >> np.uint64(30)
    words *= np.uint64(0xBF58476D1CE4E5B9)
    words ^= words >> np.uint64(27)
    words *= np.uint64(0x94D049BB133111EB)
    words ^= words >> np.uint64(31)
    return words


def _combine(hashes: list[np.ndarray]) -> np.ndarray:
    rows = np.zeros(len(hashes[0]), np.uint64)
    for column in hashes:
        rows = mixed(rows * np.uint64(3) + column)
    return rows


def _read_only(array: np.ndarray) -> np.ndarray:
    array.flags.writeable = False
    return array
