"""A table that may be larger than a machine: a description of its rows, which an engine computes when asked."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, groupby, pairwise
from operator import itemgetter
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa

from sparkwalk.kernels.runs import pieces
from sparkwalk.store.location import Location
from sparkwalk.store.parts import Columns, open_part, to_array

T = TypeVar("T")

Tables = Iterator[pa.Table]
Part = Callable[[], Tables]
"""Gives the rows of one task."""
Step = Callable[[Tables], Tables]


@dataclass(frozen=True)
class Rows:
    """Each task takes one of the `parts`, or a partition of Spark's `frame`, and passes it through the `steps`."""

    schema: pa.Schema
    parts: Sequence[Part] = ()
    frame: Any = None
    steps: tuple[Step, ...] = ()

    def stream(self, step: Callable[[Tables], Iterable[Columns]], schema: pa.Schema) -> "Rows":
        """`step` sees all of a task's rows."""
        return replace(
            self, schema=schema, steps=(*self.steps, lambda tables: _conform(step(tables), schema))
        )

    def map(self, change: Callable[[pa.Table], Columns], schema: pa.Schema | None = None) -> "Rows":
        """`change` sees some rows at a time. Columns that the schema lacks are dropped."""
        return self.stream(partial(map, change), self.schema if schema is None else schema)

    def select(self, *names: str, **renamed: str) -> "Rows":
        """`renamed` gives the old column for each new name, after the `names` that stay."""
        sources = dict(zip(names, names)) | renamed
        schema = pa.schema([(new, self.schema.field(old).type) for new, old in sources.items()])
        return self.map(lambda table: {new: table[old] for new, old in sources.items()}, schema)

    def plus(self, other: "Rows") -> "Rows":
        """The rows of both, which must come from files or functions."""
        return Rows(self.schema, [*self.tasks(), *other.tasks()])

    def tasks(self) -> list[Part]:
        """The parts, with the steps taken."""
        assert self.frame is None
        return [partial(_run, part, self.steps) for part in self.parts]


def generated(work: Callable[[T], Iterable[Columns]], items: Sequence[T], schema: pa.Schema) -> Rows:
    """The rows that `work` yields for each item."""
    return Rows(schema, [partial(lambda item: _conform(work(item), schema), item) for item in items])


def from_files(files: Sequence[Location], schema: pa.Schema, tasks: float = 1) -> Rows:
    """The schema's columns of some Parquet files. With more tasks than files, each takes a share of a file's groups."""
    shares = math.ceil(tasks / max(1, len(files)))
    slices = [(file, slice(first, None, shares)) for file in files for first in range(shares)]

    def read(own: list[tuple[Location, slice]]) -> Tables:
        for file, groups in own:
            with open_part(file) as part:
                for group in range(part.num_row_groups)[groups]:
                    yield part.read_row_group(group, schema.names, use_threads=False)

    return generated(read, [slices[run.start : run.stop] for run in pieces(len(slices), tasks, 1)], schema)


def through(steps: Sequence[Step], tables: Tables) -> Tables:
    for step in steps:
        tables = step(tables)
    return tables


def by_group(tables: Tables, column: str) -> Iterator[tuple[int, Tables]]:
    """Each group's number and its other columns, from rows in which those of a group are consecutive."""

    def runs() -> Iterator[tuple[int, pa.Table]]:
        for table in filter(len, tables):
            numbers, rest = to_array(table[column]), table.drop_columns(column)
            cuts = [0, *(np.flatnonzero(np.diff(numbers)) + 1).tolist(), len(table)]
            yield from ((int(numbers[start]), rest[start:stop]) for start, stop in pairwise(cuts))

    return ((number, (rows for _, rows in own)) for number, own in groupby(runs(), itemgetter(0)))


def at_least(rows: int, tables: Tables) -> Tables:
    """The same rows, in tables of at least that many, but for the last."""
    held, count = [], 0
    for table in tables:
        held.append(table)
        count += len(table)
        if count >= rows:
            yield pa.concat_tables(held)
            held, count = [], 0
    if count:
        yield pa.concat_tables(held)


def in_order_of(numbers: np.ndarray, table: pa.Table) -> pa.Table:
    """With no copy if the rows are so already."""
    return table.take(np.argsort(numbers, kind="stable")) if (numbers[1:] < numbers[:-1]).any() else table


def joined(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    """One table, even of none."""
    return pa.concat_tables(chain([schema.empty_table()], tables))


def _run(part: Part, steps: Sequence[Step]) -> Tables:
    return through(steps, part())


def _conform(items: Iterable[Columns], schema: pa.Schema) -> Tables:
    for item in items:
        table = pa.table({name: item[name] for name in schema.names})
        yield table if table.schema == schema else table.cast(schema)
