"""The engine for a job that fits this machine: threads and Arrow, with no Java."""

import math
import mmap
import tempfile
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache, partial
from itertools import chain
from typing import TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine, Join, Order, Pieces, joined_schema
from sparkwalk.engine.blas import one_thread
from sparkwalk.engine.machine import LIBRARY_BYTES, machine_cores, machine_memory
from sparkwalk.engine.rows import Rows, Tables, at_least, in_order_of, joined
from sparkwalk.engine.shape import Resources, Shape
from sparkwalk.engine.transport import Alone, Transport
from sparkwalk.errors import SparkwalkError
from sparkwalk.kernels.runs import even_runs
from sparkwalk.settings import ClusterSettings
from sparkwalk.store.failures import accessing, retried
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array

T = TypeVar("T")
R = TypeVar("R")

SPILL_BYTES = 2**25
_ROWS_AT_ONCE = 2**20


class LocalEngine(Engine):
    name = "local"

    def map(self, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
        with one_thread():
            if len(items) <= 1:  # on this thread, where Ctrl-C reaches a long task
                return [retried(work)(item) for item in items]
            with ThreadPoolExecutor(machine_cores()) as pool:
                return list(pool.map(retried(work), items))

    def group(self, rows: Rows, column: str, tasks: int) -> Rows:
        def deal(tables: Tables) -> list[tuple[int, pa.Table]]:
            runs = []
            for table in _in_bulk(tables):
                numbers = to_array(table[column])
                table = in_order_of(numbers.astype(np.min_scalar_type(numbers.max())), table)
                table, (groups, counts) = _spilled(table), np.unique(numbers, return_counts=True)
                starts = np.cumsum(counts) - counts
                runs += [
                    (group, table.slice(start, count)) for group, start, count in zip(groups, starts, counts)
                ]
            return runs

        groups = defaultdict(list)
        for group, table in chain(*self.map_parts(rows, deal)):
            groups[group].append(table)
        held = list(groups.values())
        runs = even_runs(range(len(held)), max(1, min(tasks, len(held))))
        return Rows(rows.schema, [partial(chain, *held[run.start : run.stop]) for run in runs])

    def sort(self, rows: Rows, order: Order, tasks: int) -> Rows:
        table = self._collect(rows).sort_by(list(order))
        runs = even_runs(range(len(table)), tasks)
        return Rows(rows.schema, [partial(iter, [table[run.start : run.stop]]) for run in runs])

    def join(self, left: Rows, right: Rows, on: str, how: Join, small: bool = False) -> Rows:
        """Arrow's own join cannot carry a column of vectors."""
        table = self._collect(right).combine_chunks()
        keys, others = table[on].combine_chunks(), table.drop_columns(on)

        def look_up(tables: Tables) -> Tables:
            # Each look-up hashes the keys anew.
            for own in at_least(max(len(keys), _ROWS_AT_ONCE), tables):
                places = pc.index_in(own[on], keys, skip_nulls=True)
                if how != "left":
                    kept = pc.is_null(places) if how == "anti" else pc.is_valid(places)
                    own, places = own.filter(kept), places.filter(kept)
                for name in others.column_names if how in ("inner", "left") else ():
                    own = own.append_column(name, others[name].take(places))
                yield own

        return left.stream(look_up, joined_schema(left, right, on, how))

    def launch(self, shape: Shape, scratch: Location, work: Callable[[Transport], R]) -> list[R]:
        return self.map(work, [Alone()])

    def replicate(self, kind: str, key: str, arrays: Pieces) -> Callable[[], dict[str, np.ndarray]]:
        lock, build = threading.Lock(), cache(partial(concatenated, arrays))

        def replica() -> dict[str, np.ndarray]:
            with lock:
                return build()

        return replica

    def survey(self, settings: ClusterSettings, mark: Location | None) -> Resources:
        cores, memory = machine_cores(), machine_memory()
        usable = settings.memory * 1e9 if settings.memory else max(memory - LIBRARY_BYTES, memory / 4)
        return Resources(True, 1, cores, cores, False, usable, math.inf, memory, stage_seconds=0.05)

    @contextmanager
    def working_on(self, what: str) -> Iterator[None]:
        try:
            yield
        except MemoryError:
            raise SparkwalkError(
                f"This machine ran out of memory in {what}. See --dry-run and --worker-memory, or use a cluster."
            ) from None

    def _collect(self, rows: Rows) -> pa.Table:
        return joined(chain(*self.map_parts(rows, list)), rows.schema)


def concatenated(arrays: Pieces) -> dict[str, np.ndarray]:
    by_name = defaultdict(list)
    for name, values in arrays():
        by_name[name].append(values)
    return {name: np.concatenate(by_name.pop(name)) for name in list(by_name)}


def _in_bulk(tables: Tables) -> Tables:
    """Tables that are large enough to spill, but for the last."""
    held, size = [], 0
    for table in filter(len, tables):
        held.append(table)
        size += table.nbytes
        if size >= 2 * SPILL_BYTES:
            yield pa.concat_tables(held)
            held, size = [], 0
    if held:
        yield pa.concat_tables(held)


def _spilled(table: pa.Table) -> pa.Table:
    """A large table moves to a file with no name, so that the system can page it out, and a kill leaves nothing."""
    if table.nbytes < SPILL_BYTES:
        return table
    with accessing("write to", tempfile.gettempdir()), tempfile.TemporaryFile() as file:
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)
        file.flush()
        return pa.ipc.open_stream(
            pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        ).read_all()
