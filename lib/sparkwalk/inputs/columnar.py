"""Parquet, ORC and Feather files, read in tasks by PyArrow.

Spark's own reader passes over nested folders and over columns that only some files have, and refuses a whole file
for one column of nanosecond timestamps.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import TypeVar

import pyarrow as pa
import pyarrow.dataset as ds

from sparkwalk.engine.base import Engine
from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import SAMPLE_ROWS, ArrowTable, as_sample, plain_type
from sparkwalk.inputs.files import folder_values, reading_input
from sparkwalk.inputs.spelling import as_longs
from sparkwalk.inputs.table import SEVERAL_KINDS, Chunk
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.location import Location

R = TypeVar("R")

TASK_BYTES = 2**26
_FORMATS = {"Parquet": "ParquetFileFormat", "ORC": "OrcFileFormat", "Feather": "IpcFileFormat"}
"""By name, since some builds of PyArrow lack ORC."""


class ColumnarTable(ArrowTable):
    """Folders named `column=value` below the root add a column, unless the files hold it too."""

    def __init__(self, name: str, root: Location, files: dict[Location, int], form: str) -> None:
        self._root, self._form = root, form
        self._files = {file: size for file, size in files.items() if size}
        self._first = next(iter(self._files))
        with self._open(self._first) as dataset:
            schema = dataset.schema
        folders = [folder_values(root, file) for file in self._files]
        for column in folders[0]:
            if column not in schema.names:
                schema = schema.append(pa.field(column, _folder_type([own.get(column) for own in folders])))
        super().__init__(name, schema)
        self._names = schema.names

    @cached_property
    def sample(self) -> list[list[str]]:
        for file in self._files:
            with self._open(file) as dataset:
                if len(rows := dataset.head(SAMPLE_ROWS)):
                    return as_sample(self._columns(file, rows, self._names))
        return []

    def scan(
        self, engine: Engine, columns: list[int], ids: int, work: Callable[[Iterator[Chunk]], R]
    ) -> list[R]:
        names = [self._names[index] for index in columns]
        slices = [
            (file, slice(first, None, count))
            for file, size in self._files.items()
            for count in [-(-size // TASK_BYTES) if self._form == "Parquet" else 1]
            for first in range(count)
        ]

        def chunks(own: range) -> Iterator[Chunk]:
            for file, groups in (slices[index] for index in own):
                with self._open(file) as dataset:
                    self._require_alike(file, dataset.schema, columns)
                    whole = next(dataset.get_fragments())
                    stored = [name for name in names if name in dataset.schema.names]
                    for group in whole.split_by_row_group()[groups] if self._form == "Parquet" else [whole]:
                        for batch in group.to_batches(
                            schema=dataset.schema, columns=stored, use_threads=False
                        ):
                            yield self._chunk(str(file), self._columns(file, batch, names), columns, ids)

        return engine.map(
            lambda own: work(chunks(own)), pieces(len(slices), sum(self._files.values()), TASK_BYTES)
        )

    def _columns(self, file: Location, rows: pa.RecordBatch, names: list[str]) -> list[pa.Array]:
        folders, stored = folder_values(self._root, file), set(rows.schema.names)
        return [
            rows[name] if name in stored else pa.repeat(pa.scalar(folders.get(name), pa.string()), len(rows))
            for name in names
        ]

    def _require_alike(self, file: Location, schema: pa.Schema, columns: list[int]) -> None:
        found = {field.name: plain_type(field.type) for field in schema}
        if {*found, *folder_values(self._root, file)} != set(self._names) or any(
            found.get(self._names[index], self._types[index]) != self._types[index] for index in columns
        ):
            raise InputError(
                f"{file} and {self._first} have different columns or types. Make them alike.{SEVERAL_KINDS}"
            )

    @contextmanager
    def _open(self, file: Location) -> Iterator[ds.Dataset]:
        form = getattr(ds, _FORMATS[self._form])()
        with reading_input(
            file, lambda stream: form.make_fragment(stream).to_table(), f"cannot be read as {self._form}"
        ):
            yield ds.dataset([file.path], filesystem=file.fs, format=form)


def _folder_type(values: list[str | None]) -> pa.DataType:
    """Arrow's own choice would read `007` as 7, and long numbers as text."""
    longs = as_longs(pa.array(values, pa.string()).drop_null())
    if longs is None or not len(longs):
        return pa.string()
    return pa.int32() if all(abs(value) < 2**31 for value in longs.to_pylist()) else pa.int64()
