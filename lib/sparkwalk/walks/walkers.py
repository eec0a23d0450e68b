"""What a task of the partitioned route does: move the walkers that have come to its part of the graph."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkwalk.kernels import walkers as kernels
from sparkwalk.kernels.walks import Steps
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, to_array
from sparkwalk.store.walks import Layout

STEPS = pa.schema({"file": pa.int32(), "steps": pa.binary()})
"""Rows of steps, bound for one file of walks. Each is its place in that file, above 32 bits of its node."""

_STEPS_PER_ROW = 1024


class Moved(NamedTuple):
    walkers: pa.Table
    """`number, node`, and for node2vec `previous` and perhaps the tries."""
    bound_for: np.ndarray
    """The node whose part each goes to next."""
    steps: list[tuple[np.ndarray, int, np.ndarray]]
    """Those taken: the walks' numbers, a position, and the nodes there."""


@dataclass(frozen=True)
class Mover:
    tables: list[Location]
    """Of each part."""
    starts: int
    p: float
    q: float
    key: np.uint64

    @property
    def biased(self) -> bool:
        return (self.p, self.q) != (1, 1)

    def load(self, part: int) -> Steps:
        return Steps(**dict(read_arrays(self.tables[part])))

    def start(self, wanted: range) -> Moved:
        numbers = np.arange(wanted.start, wanted.stop)
        nodes = kernels.first_nodes(numbers, self.starts, self.key)
        return Moved(pa.table({"number": numbers, "node": nodes}), nodes, [])

    def move(self, steps: Steps, walkers: pa.Table, position: int) -> Moved:
        """Towards `position`. node2vec takes two exchanges: its tries go to the previous node's part."""
        if "tries" in walkers.column_names:
            return self._decide(steps, walkers, position)
        ended = steps.dead_end[to_array(walkers["node"]) // len(self.tables)]
        going = walkers.filter(~ended) if position > 1 and ended.any() else walkers
        numbers, nodes = to_array(going["number"]), to_array(going["node"])
        rows = nodes // len(self.tables)

        if self.biased and position > 1:
            previous = to_array(going["previous"])
            sure, *doubtful = kernels.propose(
                steps, rows, numbers, previous, position, self.p, self.q, self.key
            )
            going = going.append_column("sure", pa.array(sure))
            return Moved(going.append_column("tries", pa.ListArray.from_arrays(*doubtful)), previous, [])

        reached = kernels.plain_steps(steps, rows, numbers, position, self.key)
        if position > 1:
            return self._arrive(numbers, nodes, reached, position)
        # A dead end's own walk is an arc into it, which then stops there.
        nodes, reached = np.where(ended, reached, nodes), np.where(ended, nodes, reached)
        moved = self._arrive(numbers, nodes, reached, position)
        return moved._replace(steps=[(numbers, 0, nodes), *moved.steps])

    def _decide(self, behind: Steps, walkers: pa.Table, position: int) -> Moved:
        parts, tries = len(self.tables), walkers["tries"].combine_chunks()
        numbers, nodes, previous, sure = (
            to_array(walkers[name]) for name in ("number", "node", "previous", "sure")
        )
        reached = kernels.decide(
            behind, previous // parts, sure, to_array(tries.offsets), to_array(tries.values), self.q
        )
        undecided = np.flatnonzero(reached == kernels.UNDECIDED)
        for part in np.unique(nodes[undecided] % parts):
            some = undecided[nodes[undecided] % parts == part]
            state = numbers[some], previous[some], nodes[some]
            reached[some] = kernels.settle(
                self.load(part), behind, parts, *state, position, self.p, self.q, self.key
            )
        return self._arrive(numbers, nodes, reached, position)

    def _arrive(self, numbers: np.ndarray, left: np.ndarray, reached: np.ndarray, position: int) -> Moved:
        state = {"number": numbers, "node": reached} | ({"previous": left} if self.biased else {})
        return Moved(pa.table(state), reached, [(numbers, position, reached)])


def step_rows(moved: Moved, layout: Layout) -> Iterator[pa.Table]:
    """Rows of `STEPS`. Spark moves a few long values far faster than many short ones."""
    for numbers, position, nodes in moved.steps:
        if not len(numbers):
            continue
        file, row = np.divmod(numbers, layout.walks_per_file)
        order = np.argsort(file.astype(np.min_scalar_type(layout.files)), kind="stable")
        file, values = file[order], ((row * layout.length + position) << 32 | nodes.view(np.uint32))[order]
        cuts = np.union1d(np.flatnonzero(np.diff(file)) + 1, np.arange(0, len(file), _STEPS_PER_ROW))
        buffers = [
            None,
            pa.py_buffer((8 * np.append(cuts, len(file))).astype(np.int32)),
            pa.py_buffer(values),
        ]
        yield pa.table(
            {
                "file": file[cuts].astype(np.int32),
                "steps": pa.Array.from_buffers(pa.binary(), len(cuts), buffers),
            }
        )


def put_steps(rows: pa.Array, walks: np.ndarray) -> None:
    """Write the `steps` of one file's rows into its flattened walks."""
    values = np.frombuffer(b"".join(rows.to_pylist()), np.int64)
    walks[values >> 32] = values & 0xFFFFFFFF
