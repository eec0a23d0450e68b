"""A fingerprint of a table's rows that ignores their order, and how they are cut into parts."""

import numpy as np
import pyarrow as pa
from pandas.util import hash_array


def hash_rows(columns: list[pa.Array]) -> np.ndarray:
    rows = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        rows = hash_array(rows * np.uint64(3) + _hash(column))
    return rows


def fingerprint(columns: list[pa.Array]) -> int:
    """A sum over rows, so the fingerprints of parts add up to that of the whole."""
    rows = hash_rows(columns)
    return int(rows.sum()) + (int(hash_array(~rows).sum()) << 128)


def digest(total: int) -> str:
    """The final form of a sum of fingerprints."""
    return f"{(total >> 128) % 2**64:016x}{total % 2**64:016x}"


def _hash(column: pa.Array) -> np.ndarray:
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        return np.asarray(hash_array(np.asarray(column)))
    coded = column.dictionary_encode()
    values = coded.dictionary if pa.types.is_binary(column.type) else coded.dictionary.cast(pa.string())
    return np.asarray(hash_array(np.asarray(values), categorize=False)[np.asarray(coded.indices)])
