"""The few operations that an engine offers, and what follows from them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import chain
from operator import itemgetter
from typing import Literal, TypeVar

import numpy as np
import pyarrow as pa

from sparkwalk.engine.rows import Rows, Tables, by_group, joined
from sparkwalk.engine.shape import Resources, Shape
from sparkwalk.engine.transport import Transport
from sparkwalk.kernels.runs import pieces
from sparkwalk.settings import ClusterSettings
from sparkwalk.store.location import Location

T = TypeVar("T")
R = TypeVar("R")

Join = Literal["inner", "left", "semi", "anti"]
Order = Sequence[tuple[str, Literal["ascending", "descending"]]]
Pieces = Callable[[], Iterator[tuple[str, np.ndarray]]]
"""Gives consecutive pieces of some named arrays."""

GROUP = "_group"
FLOATS_PER_TASK = 2**24


class Engine(ABC):
    """Functions run on one BLAS thread, so that no sum depends on the cores.

    They are tried again after a `StorageError`. Their results come to the driver, and so must be small.
    """

    name: str

    @abstractmethod
    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        """Apply `work` to each item, in a task of its own."""

    @abstractmethod
    def group(self, rows: Rows, column: str, tasks: int) -> Rows:
        """Bring the rows that have the same whole number in `column` into one task, one after the other."""

    @abstractmethod
    def sort(self, rows: Rows, order: Order, tasks: int) -> Rows:
        """The first task gets the first rows, and so on."""

    @abstractmethod
    def join(self, left: Rows, right: Rows, on: str, how: Join, small: bool = False) -> Rows:
        """Look up each left row in `right`, which has at most one match if it adds columns. It may be `small`."""

    @abstractmethod
    def launch(self, shape: Shape, scratch: Location, work: Callable[[Transport], R]) -> list[R]:
        """Call `work` on all the workers at once, and give the results by rank."""

    @abstractmethod
    def replicate(self, kind: str, key: str, arrays: Pieces) -> Callable[[], dict[str, np.ndarray]]:
        """A way for tasks to get arrays that are built once on each machine. They replace others of their `kind`."""

    @abstractmethod
    def survey(self, settings: ClusterSettings, mark: Location | None) -> Resources:
        """`mark` is a file that every task must be able to see."""

    def slots(self) -> int:
        """How many tasks could run at once now; 0 if that cannot be told, or never changes."""
        return 0

    @abstractmethod
    def working_on(self, what: str) -> AbstractContextManager[None]:
        """Around any use: gets the engine ready, and turns its own failures into sparkwalk's."""

    def map_parts(self, rows: Rows, work: Callable[[Tables], R]) -> list[R]:
        """Apply `work` to each task's rows, and give the results in their order."""
        return self.map(lambda part: work(part()), rows.tasks())

    def map_whole(self, rows: Rows, work: Callable[[pa.Table], R]) -> R:
        """Apply `work` to all the rows, in one task."""
        schema = rows.schema
        return self.map(
            lambda parts: work(joined(chain(*(part() for part in parts)), schema)), [rows.tasks()]
        )[0]

    def map_shards(self, work: Callable[[int], R], shards: int, floats: float) -> list[R]:
        """Apply `work` to each shard, in as many tasks as suit that many numbers in all."""
        runs = pieces(shards, floats, FLOATS_PER_TASK)
        return list(chain(*self.map(lambda run: list(map(work, run)), runs)))

    def grouped(self, rows: Rows, number: Callable[[pa.Table], np.ndarray], tasks: float) -> Rows:
        """The rows with their group's `number` as the column `GROUP`, ready for `by_group`."""
        numbered = rows.map(
            lambda table: table.append_column(GROUP, pa.array(number(table), pa.int64())),
            rows.schema.append(pa.field(GROUP, pa.int64())),
        )
        return self.group(numbered, GROUP, max(1, math.ceil(tasks)))

    def map_streamed_groups(
        self,
        rows: Rows,
        number: Callable[[pa.Table], np.ndarray],
        tasks: float,
        work: Callable[[int, Tables], R],
    ) -> list[R]:
        """Apply `work` to each group's number and rows, which come in no fixed order. Results are in group order."""
        results = self.map_parts(
            self.grouped(rows, number, tasks),
            lambda tables: [(group, work(group, own)) for group, own in by_group(tables, GROUP)],
        )
        return [result for _, result in sorted(chain(*results), key=itemgetter(0))]

    def map_groups(
        self,
        rows: Rows,
        number: Callable[[pa.Table], np.ndarray],
        tasks: float,
        work: Callable[[int, pa.Table], R],
    ) -> list[R]:
        """The same, for groups that a task can hold."""
        return self.map_streamed_groups(
            rows, number, tasks, lambda group, own: work(group, pa.concat_tables(own))
        )


def joined_schema(left: Rows, right: Rows, on: str, how: Join) -> pa.Schema:
    added = [field for field in right.schema if field.name != on] if how in ("inner", "left") else []
    return pa.schema([*left.schema, *added])
