"""A fingerprint of a table's rows that ignores their order, and how they are cut into parts."""

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.util import hash_array

_SKETCH = 4096


def hash_rows(columns: list[pa.Array]) -> np.ndarray:
    return _combine(list(map(hash_column, columns)))


def fingerprint(columns: list[pa.Array]) -> int:
    """A sum over rows, so the fingerprints of parts add up to that of the whole."""
    return fingerprint_hashes(list(map(hash_column, columns)))


def fingerprint_hashes(hashes: list[np.ndarray]) -> int:
    rows = _combine(hashes)
    return int(rows.sum()) + (int(hash_array(~rows).sum()) << 128)


def sketch(*hashes: np.ndarray) -> np.ndarray:
    """The lowest distinct hashes, from which `distinct` follows. Give the sketch so far first."""
    ceiling = hashes[0][-1] if len(hashes[0]) == _SKETCH else np.iinfo(np.uint64).max
    return np.sort(pd.unique(np.concatenate([own[own <= ceiling] for own in hashes])))[:_SKETCH]


def distinct(lowest: np.ndarray) -> int:
    """Exact for a few thousand values, and within about 2% for more."""
    return len(lowest) if len(lowest) < _SKETCH else int((_SKETCH - 1) * 2**64 / int(lowest[-1]))


def digest(total: int) -> str:
    """The final form of a sum of fingerprints."""
    return f"{(total >> 128) % 2**64:016x}{total % 2**64:016x}"


def hash_column(column: pa.Array) -> np.ndarray:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(hash_array(np.asarray(column)))
    coded = column.dictionary_encode()
    values = coded.dictionary if pa.types.is_binary(column.type) else coded.dictionary.cast(pa.string())
    return np.asarray(hash_array(np.asarray(values), categorize=False)[np.asarray(coded.indices)])


def _combine(hashes: list[np.ndarray]) -> np.ndarray:
    rows = np.zeros(len(hashes[0]), np.uint64)
    for column in hashes:
        rows = hash_array(rows * np.uint64(3) + column)
    return rows
