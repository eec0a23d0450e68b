"""What a program holds, as an Arrow table: pandas and Polars tables, and arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import MemoryTable
from sparkwalk.inputs.kinds import Held, held, library_of
from sparkwalk.inputs.networks import column_of, node_ids, node_rows, real_rows

_VALUES = {"features": "features", "labels": "label", "split": "split"}
"""What a table about nodes may hold, and the name of that column."""


def object_table(source: Held, holds: str) -> MemoryTable:
    """`holds` is as in `Hints`."""
    value, library = source.value, library_of(source.value)
    if library == "networkx":
        return MemoryTable(source.name, node_rows(source))
    if library == "pandas":
        return _of_pandas(source, holds)
    if library in ("numpy", "scipy"):
        return _of_rows(source, holds) if holds in _VALUES else _of_columns(source, holds)
    if library == "polars":
        value = (value.to_frame() if hasattr(value, "to_frame") else value).lazy().collect().to_arrow()
    elif isinstance(value, pa.Array | pa.ChunkedArray):
        value = {"id": value}
    return MemoryTable(source.name, value.to_table() if hasattr(value, "to_table") else pa.table(value))


def in_node_order(array: Any, graph: Held) -> Any:
    """Beside a NetworkX graph, an array has a row for each of its nodes in turn."""
    if library_of(array) not in ("numpy", "scipy") or not (source := held(array)):
        return array
    nodes = list(graph.value)
    if array.shape[:1] != (len(nodes),):
        raise InputError(
            f"{source.name} has the shape {array.shape}, but {graph.name} has {len(nodes):,} nodes."
        )
    if set(nodes) == set(range(len(nodes))) and nodes != sorted(nodes):
        raise InputError(
            f"The nodes of {graph.name} are 0 to {len(nodes) - 1:,} in another order, so the rows of {source.name} "
            "could follow either. Add the nodes to the graph in order, or give a table with a column of ids."
        )
    return replace(source, row_ids=nodes)


def _of_pandas(source: Held, holds: str) -> MemoryTable:
    """An index with a name is a column. One with none may hold the ids of a table about nodes."""
    import pandas as pd

    frame = source.value
    if isinstance(frame, pd.Index) or (isinstance(frame, pd.Series) and holds not in (*_VALUES, "edges")):
        frame = pd.DataFrame({"id": frame.array})
    elif isinstance(frame, pd.Series):
        frame = frame.rename_axis("id") if frame.index.nlevels == 1 else frame
        frame = frame.to_frame(_VALUES.get(holds, frame.name or "weight"))
    index = frame.index
    keeps_unnamed = index.nlevels > 1 or (holds in _VALUES and not index.equals(pd.RangeIndex(len(index))))
    levels = [
        (level, "" if name is None else str(name))
        for level, name in enumerate(index.names)
        if (keeps_unnamed if name is None else name not in frame.columns)
    ]
    columns = [index.get_level_values(level) for level, _ in levels] + [own for _, own in frame.items()]
    arrays = [
        column_of(own.sparse.to_dense() if isinstance(own.dtype, pd.SparseDtype) else own) for own in columns
    ]
    rows = pa.table(arrays, [name for _, name in levels] + list(map(str, frame.columns)))
    return MemoryTable(source.name, rows, named=bool(levels) or not isinstance(frame.columns, pd.RangeIndex))


def _of_columns(source: Held, holds: str) -> MemoryTable:
    """An array of ids, or of edges. Two long rows are the two ends, as in PyTorch Geometric's `edge_index`."""
    array = np.asarray(source.value)
    if array.ndim == 1:
        names = array.dtype.names
        columns = {name: column_of(array[name]) for name in names} if names else {"id": column_of(array)}
        return MemoryTable(source.name, pa.table(columns))
    if array.ndim != 2 or (array.shape == (2, 3) and holds == "edges"):
        raise InputError(
            f"{source.name} has the shape {array.shape}, which may be read in two ways. Give a table."
        )
    columns = {
        str(place): column_of(own.astype(np.int64) if _is_whole(own) else own)
        for place, own in enumerate(array if len(array) == 2 < array.shape[1] else array.T)
    }
    return MemoryTable(source.name, pa.table(columns), named=False)


def _is_whole(values: np.ndarray) -> bool:
    """Ids are floats in an array that holds weights too."""
    if values.dtype.kind != "f":
        return False
    return bool(np.all((values == np.floor(values)) & (np.abs(values) < 2.0 ** np.finfo(values.dtype).nmant)))


def _of_rows(source: Held, holds: str) -> MemoryTable:
    """An array with no ids: a row for each node. Labels in several columns are marks of 0 and 1."""
    array = source.value
    is_sparse = library_of(array) == "scipy"
    array = real_rows(source) if is_sparse else np.asarray(array)
    if array.dtype.names:
        return _of_columns(source, holds)
    if array.ndim not in (1, 2) or not array.shape[0]:
        raise InputError(f"{source.name} has the shape {array.shape}. Give a row for each node.")
    numbers = range(source.first, source.first + array.shape[0])
    ids = node_ids(source) if source.row_ids else pa.array(np.arange(numbers.start, numbers.stop))
    if holds == "features" and is_sparse:
        values = _sparse_vectors(array)
    elif holds == "features" and array.ndim == 2:
        values = pa.FixedSizeListArray.from_arrays(column_of(array.ravel()), array.shape[1])
    elif not is_sparse and array.size == len(array):
        values = column_of(array.ravel())
    else:
        if holds != "labels" or not np.isin(array.data if is_sparse else array, (0, 1)).all():
            raise InputError(
                f"{source.name} has {array.shape[1]} columns. Give one value for each node, or a table."
            )
        row, column = array.nonzero()
        ids, values = ids.take(row), pa.array(column + source.first)
    rows = pa.table({"id": ids, _VALUES[holds]: values})
    return MemoryTable(source.name, rows, numbered=None if source.row_ids else numbers)


def _sparse_vectors(matrix: Any) -> pa.Array:
    """As Spark ML stores them."""
    offsets, nothing = pa.array(matrix.indptr, pa.int32()), pa.nulls(matrix.shape[0], pa.int32())
    indices, values = (pa.ListArray.from_arrays(offsets, own) for own in (matrix.indices, matrix.data))
    return pa.StructArray.from_arrays(
        [nothing, nothing, indices, values], ["type", "size", "indices", "values"]
    )
