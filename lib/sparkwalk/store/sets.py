"""Large sets of integers. From NumPy 2.3 on, a plain `unique`, and so `isin`, is many times as slow as a sort."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc


def sorted_set(values: np.ndarray) -> np.ndarray:
    values = np.sort(values)
    return np.append(values[:1], values[1:][values[1:] != values[:-1]])


def is_among(values: np.ndarray, others: np.ndarray) -> np.ndarray:
    return np.asarray(pc.is_in(pa.array(values), pa.array(others)))
