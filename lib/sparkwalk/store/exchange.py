"""An all-to-all exchange through files: each sender writes one, with a row group for each receiver."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, write_part


def scatter(folder: Location, table: pa.Table, home: np.ndarray, homes: int) -> Location:
    return folder / write_part(
        folder, "rows", split_rows(table.combine_chunks(), home, homes), compress=False
    )


def gather(files: Iterable[Location], home: int, columns: list[str] | None = None) -> pa.Table:
    tables = (read_part(file, columns, range(home, home + 1)) for file in files)
    return pa.concat_tables(tables, promote_options="default").combine_chunks()


def split_rows(table: pa.Table, home: np.ndarray, homes: int) -> Iterator[pa.Table]:
    """The rows of each of up to 32,767 homes, in their order."""
    ends = np.cumsum(np.bincount(home, minlength=homes))
    return map(table.take, np.split(np.argsort(home.astype(np.int16), kind="stable"), ends[:-1]))
