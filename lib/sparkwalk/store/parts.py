"""Parquet files that a task writes once, under a name of its own."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import chain
from typing import Any, TypeAlias
from zipfile import BadZipFile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from sparkwalk.errors import DamagedError, MissingFileError
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.failures import accessing
from sparkwalk.store.location import Location, unique

Columns: TypeAlias = Mapping[str, Any] | pa.Table

VECTOR = pa.list_(pa.float32())
FLOATS_PER_GROUP = 2**23

_FLAT = "rows_of_"
_PAGE_CHECKSUMS = int(pa.__version__.partition(".")[0]) >= 15  # Databricks 15.4 has 14
_BAD_BYTES = (OSError, EOFError, ValueError, BadZipFile)


def write_part(folder: Location, stem: str, groups: Iterable[Columns], compress: bool = True) -> str:
    """Write one row group for each item, even an empty one. Gives the file's name, or "" for no items."""
    tables = (group if isinstance(group, pa.Table) else pa.table(group) for group in groups)
    if (first := next(tables, None)) is None:
        return ""
    name = f"{stem}-{unique()}.parquet"
    with (
        (folder / name).create() as stream,
        pq.ParquetWriter(
            stream, first.schema, use_dictionary=False, write_statistics=False, **_page_options(compress)
        ) as writer,
    ):
        for table in chain([first], tables):
            writer.write_table(table, row_group_size=max(1, len(table)))
    return name


def _page_options(compress: bool) -> dict[str, Any]:
    """Each page gets a CRC-32. Where PyArrow cannot write Parquet's own, gzip's serves, though slowly."""
    if _PAGE_CHECKSUMS:
        return {"compression": "snappy" if compress else "none", "write_page_checksum": True}
    return {"compression": "gzip"}


@contextmanager
def open_part(file: Location) -> Iterator[pq.ParquetFile]:
    with _opened(file, lambda stream: _parquet(stream).read()) as stream:
        yield _parquet(stream)


def _parquet(stream: pa.NativeFile) -> pq.ParquetFile:
    return pq.ParquetFile(stream, **{"page_checksum_verification": True} if _PAGE_CHECKSUMS else {})


@contextmanager
def _opened(file: Location, parse: Callable[[pa.NativeFile], object]) -> Iterator[pa.NativeFile]:
    try:
        with reading(file, parse), file.fs.open_input_file(file.path) as stream:
            yield stream
    except DamagedError as error:
        raise damaged(file, str(error)) from None
    except MissingFileError as error:
        raise MissingFileError(f"{error} If it was deleted, {_remedy(file)}.") from None


@contextmanager
def reading(file: Location, parse: Callable[[pa.NativeFile], object]) -> Iterator[None]:
    """Arrow reports bad bytes as it does a failing disk. So the file is damaged only if `parse` fails in memory too."""
    with accessing("read", file):
        try:
            yield
        except _BAD_BYTES as error:
            if getattr(error, "errno", None) or isinstance(error, UnicodeError):
                raise
            content = pa.BufferReader(file.read_bytes())
            try:
                parse(content)
            except _BAD_BYTES:
                raise DamagedError(str(error).strip().rstrip(".")) from None
            raise OSError(str(error)) from None


def damaged(file: Location, sign: str) -> DamagedError:
    return DamagedError(f"Cannot read {file}: {sign}. The file is damaged: {_remedy(file)}.")


def _remedy(file: Location) -> str:
    holder = re.match(r".*/(stages/[^/]+|checkpoints)/[^/]+", str(file))
    return f"delete {holder[0] if holder else file} and run again"


def read_part(file: Location, columns: list[str] | None = None, groups: range | None = None) -> pa.Table:
    with open_part(file) as part:
        chosen = range(part.num_row_groups) if groups is None else groups
        return part.read_row_groups(chosen, columns, use_threads=False)


def to_array(column: pa.ChunkedArray | pa.Array) -> np.ndarray:
    """A writable array: to Numba a read-only one is another type, and would be compiled for again."""
    return np.require(np.asarray(column), requirements=["C", "W"])


def from_matrix(matrix: np.ndarray) -> pa.Array:
    offsets = np.arange(len(matrix) + 1) * matrix.shape[1]
    return pa.ListArray.from_arrays(pa.array(offsets, pa.int32()), pa.array(matrix.ravel()))


def to_matrix(column: pa.ChunkedArray, width: int) -> np.ndarray:
    return to_array(pc.list_flatten(column)).reshape(-1, width)


def row_groups(matrix: np.ndarray) -> list[slice]:
    """Runs of rows that Arrow's 32-bit offsets, and the memory of Spark's reader, can hold."""
    return [slice(run.start, run.stop) for run in pieces(len(matrix), matrix.size, FLOATS_PER_GROUP)]


def write_matrix(folder: Location, stem: str, matrix: np.ndarray) -> str:
    """As one flat column, named for the width: Parquet takes several times as long over lists."""
    schema = pa.schema(
        [pa.field(f"{_FLAT}{matrix.shape[1]}", pa.from_numpy_dtype(matrix.dtype), nullable=False)]
    )
    groups = (pa.table([matrix[rows].ravel()], schema=schema) for rows in row_groups(matrix))
    return write_part(folder, stem, groups, compress=False)


def read_matrix(file: Location) -> np.ndarray:
    """What `write_matrix` wrote, or the `vector` column of a file that has at least one row."""
    with open_part(file) as part:
        name = next((name for name in part.schema_arrow.names if name.startswith(_FLAT)), "vector")
        column = part.read([name], use_threads=False)[name]
    if name == "vector":
        return to_matrix(column, len(column[0]))
    return to_array(column).reshape(-1, int(name.removeprefix(_FLAT)))


def write_arrays(folder: Location, stem: str, arrays: Mapping[str, np.ndarray]) -> str:
    name = f"{stem}-{unique()}.npz"
    save_arrays(folder / name, arrays)
    return name


def save_arrays(file: Location, arrays: Mapping[str, np.ndarray]) -> None:
    """Named arrays of any shape, as an .npz file, which has checksums and can run no code."""
    with file.create() as stream:
        np.savez(stream, **arrays)  # type: ignore[arg-type]


def read_arrays(file: Location) -> Iterator[tuple[str, np.ndarray]]:
    """One at a time."""
    with _opened(file, lambda stream: dict(np.load(stream))) as stream, np.load(stream) as arrays:
        yield from arrays.items()
