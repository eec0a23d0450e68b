"""When each edge of a graph was first and last seen."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import generated
from sparkwalk.engine.run import Run
from sparkwalk.graph.edges import ROWS_PER_TASK, EdgeRows
from sparkwalk.graph.nodes import with_keys, with_numbers
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, read_part, to_array, write_arrays, write_part
from sparkwalk.store.relations import MOST_RELATIONS, RELATION, numbers_of
from sparkwalk.store.sets import is_among
from sparkwalk.store.stage import Stage

_MARKS = 512
_ENDS = pa.schema(
    {
        "node": pa.int32(),
        "other": pa.int32(),
        "weight": pa.float64(),
        "time": pa.float64(),
        "outward": pa.bool_(),
    }
)


@dataclass(frozen=True)
class Timeline(Stage):
    """For each shard, the rows that made each `entry` of its adjacency, in order; and quantiles of the times."""

    NAME = "timeline"

    rows: int

    def moment(self, share: float) -> float | None:
        """Before it, the nearest to that share of the edges is first seen. None if hardly any follows the first."""
        moments, below = np.unique(self._quantiles()[0], return_index=True)
        return float(moments[1:][np.argmin(abs(below[1:] / _MARKS - share))]) if len(moments) > 1 else None

    def ages(self, shard: int) -> np.ndarray:
        """Two rows, for when each entry was first and last seen: the share of the edges that were seen after that.

        So the unit of the times does not matter, nor how busy each period was.
        """
        marks, spans = self._quantiles()[1], _spans(read_part(self.files("rows")[shard], ["entry", "time"]))
        return np.asarray(
            1 - sum(np.searchsorted(marks, spans, side) for side in ("left", "right")) / (2 * len(marks))
        )

    def edge_rows(self, run: Run, graph: Graph, like: EdgeRows) -> EdgeRows:
        """Those of the timed rows `like` that it was made from."""

        schema = _ends_schema(graph)

        def read(shards: range) -> Iterator[dict[str, np.ndarray]]:
            for shard in shards:
                edges, rows = graph.adjacency(shard), read_part(self.file("rows", shard))
                rows = rows.filter(rows["outward"])
                entry = to_array(rows["entry"])
                ends = {"node": edges.nodes[edges.rows[entry]], "other": edges.neighbour[entry]}
                yield ends | {name: rows[name] for name in schema.names[2:]}

        rows = generated(read, pieces(graph.shards, self.rows, ROWS_PER_TASK), schema)
        rows = with_keys(run, graph, rows, source="node", target="other").select(*like.rows.schema.names)
        return replace(like, rows=rows, size=self.rows, content=self.key)

    def _quantiles(self) -> np.ndarray:
        return dict(read_arrays(self.file("quantiles")))["times"]


def before(timed: EdgeRows, moment: float) -> EdgeRows:
    rows = timed.rows.map(lambda table: table.filter(pc.less(table["time"], moment)))
    return replace(timed, rows=rows, content=f"{timed.content} before {moment!r}")


def match_times(run: Run, graph: Graph, timed: EdgeRows) -> Timeline:
    """Every edge of the graph must be among the rows. The other rows are left out.

    In a typed graph the quantiles are those of the relation in focus, or if that has no times, of all that have.
    """
    schema = _ends_schema(graph)
    carried = schema.names[2:-1]

    def both_ends(table: pa.Table) -> pa.Table:
        table = table.filter(pc.greater(table["weight"], 0))
        return pa.concat_tables(
            table.select([*ends, *carried])
            .rename_columns(schema.names[:-1])
            .append_column("outward", pa.array(np.full(len(table), ends[0] == "source_node")))
            for ends in (("source_node", "target_node"), ("target_node", "source_node"))
        )

    def build(folder: Location) -> Timeline:
        def write(shard: int, table: pa.Table) -> tuple[int, tuple[str, int, list[np.ndarray]]]:
            rows = _matched(graph, shard, table)
            name = write_part(folder, "rows", [rows])
            marks = [_marks(_spans(own)) for own in _dated(graph, rows)]
            return shard, (name, int(to_array(rows["outward"]).sum()), marks)

        rows = with_numbers(run, graph, timed.rows, "inner", source_node="source", target_node="target")
        shards, tasks = graph.shards, 2 * timed.size / ROWS_PER_TASK
        written = dict(
            run.engine.map_groups(
                rows.map(both_ends, schema), lambda table: to_array(table["node"]) % shards, tasks, write
            )
        )
        names, counts, marks = zip(
            *(written.get(shard) or write(shard, schema.empty_table())[1] for shard in range(shards))
        )
        choices = [np.hstack(own) for own in zip(*marks)]
        times = next((own for own in choices if own.size), np.zeros((2, 1)))
        quantiles = write_arrays(folder, "quantiles", {"times": _marks(times)})
        return Timeline(sum(counts), names={"rows": list(names), "quantiles": [quantiles]})

    return run.stage(Timeline, [graph.key, graph.focus, timed.content], build, long=False)


def _matched(graph: Graph, shard: int, ends: pa.Table) -> pa.Table:
    """The rows whose arc is in the graph, each with its entry."""
    edges = graph.adjacency(shard)
    known = np.append(
        edges.nodes[edges.rows].astype(np.int64) << 32 | edges.neighbour, np.iinfo(np.int64).max
    )
    pair = to_array(ends["node"]).astype(np.int64) << 32 | to_array(ends["other"])
    entry = np.searchsorted(known, pair)
    weight, weight_in = (np.append(own, 0)[entry] for own in (edges.weight, edges.weight_in))
    present = (known[entry] == pair) & (np.where(to_array(ends["outward"]), weight, weight_in) > 0)
    if graph.relations:  # a hidden edge's row must not pass for that of another relation between its nodes
        ties, relation = graph.ties(shard), numbers_of(ends["relation"], graph.relations)
        present &= is_among(
            entry * MOST_RELATIONS + relation, (np.cumsum(ties.firsts) - 1) * MOST_RELATIONS + ties.relation
        )
    rows = (
        ends.select(["time", "weight", "outward", *["relation"] * bool(graph.relations)])
        .add_column(0, "entry", pa.array(entry))
        .filter(present)
    )
    return rows.sort_by([(name, "ascending") for name in rows.column_names])


def _ends_schema(graph: Graph) -> pa.Schema:
    return _ENDS.insert(4, RELATION) if graph.relations else _ENDS


def _dated(graph: Graph, rows: pa.Table) -> list[pa.Table]:
    """The rows to take quantiles of, with the first choice first."""
    rows = rows.filter(pc.is_finite(rows["time"]))
    return (
        [rows.filter(pc.equal(rows["relation"], graph.relation["code"])), rows] if graph.relation else [rows]
    )


def _spans(rows: pa.Table) -> np.ndarray:
    """Each entry's first time, and its last."""
    entry, time = to_array(rows["entry"]), to_array(rows["time"])
    return np.array([time[np.diff(entry, prepend=-1) != 0], time[np.diff(entry, append=-1) != 0]])


def _marks(times: np.ndarray) -> np.ndarray:
    """Evenly spaced quantiles of each row."""
    places = ((np.arange(_MARKS) + 0.5) / _MARKS * times.shape[1]).astype(int)
    return np.sort(times)[:, places] if times.size else times
