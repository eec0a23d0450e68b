"""Embed new nodes with a trained model's encoder."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import Rows, Tables, from_files, generated
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.edges import copied_rows
from sparkwalk.graph.nodes import matched_rows, with_numbers
from sparkwalk.inputs.content import hash_column
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.kernels.nearest import NONE
from sparkwalk.models.defaults import require_libraries
from sparkwalk.models.model import Arrivals
from sparkwalk.models.table import MODELS
from sparkwalk.store.copies import EdgeCopy, FeatureCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import Ids, as_text, types_in
from sparkwalk.store.location import Location
from sparkwalk.store.parts import (
    VECTOR,
    from_matrix,
    read_matrix,
    read_part,
    to_array,
    write_matrix,
    write_part,
)
from sparkwalk.store.relations import numbers_of
from sparkwalk.store.stage import Stage
from sparkwalk.store.ties import Ties
from sparkwalk.store.vectors import Vectors

_ROWS_PER_GROUP = 2**17


class NewNodes(NamedTuple):
    edges: Adjacency
    """To the nodes that have an edge in the model's graph."""
    vectors: np.ndarray
    links: Adjacency
    """Also to those that have none, but only in the relation in focus. A new node may be one of those nodes itself,
    and then has its number here."""
    in_focus: np.ndarray
    """For each of the `edges`."""


class Arrived(NamedTuple):
    """Some new nodes, embedded."""

    keys: pa.Array
    edges: Adjacency
    in_focus: np.ndarray
    vectors: np.ndarray
    source: np.ndarray
    """Whether each can be the source of a link."""

    def new_nodes(self, graph: Graph, asking: bool) -> tuple[pa.Array, NewNodes]:
        """With `asking`, only the embedded nodes that can be the source of a link."""
        kept = (self.source & self.vectors.any(axis=1)) | (not asking)
        entries = np.repeat(kept, self.edges.degree)
        edges = Adjacency(*(own[kept] for own in self.edges[:2]), *(own[entries] for own in self.edges[2:]))
        linked, in_focus = edges.neighbour < graph.linked, self.in_focus[entries]
        return self.keys.filter(pa.array(kept)), NewNodes(
            _only(edges, linked), self.vectors[kept], _only(edges, in_focus), in_focus[linked]
        )


@dataclass(frozen=True)
class Encoded(Stage):
    """Groups of new nodes, each with their edges and vectors."""

    NAME = "encode"

    nodes: int
    unreached: int
    """Those that have nothing to be embedded from."""
    old_rows: int
    """Edges between two nodes that the model knows."""
    id_type: str
    own_type: str | None
    types: list[str]

    @property
    def ids(self) -> Ids:
        return Ids.stored(self.id_type, self.own_type, self.types)

    def read(self, graph: Graph, group: int, asking: bool = False) -> tuple[pa.Array, NewNodes]:
        nodes, entries = (read_part(self.file(kind, group)) for kind in ("nodes", "edges"))
        *columns, in_focus = map(to_array, entries.columns)
        edges = Adjacency(to_array(nodes["node"]), to_array(nodes["degree"]), *columns)
        keys, vectors = nodes["id"].combine_chunks(), read_matrix(self.file("vectors", group))
        return Arrived(keys, edges, in_focus, vectors, to_array(nodes["source"])).new_nodes(graph, asking)

    def rows(self, graph: Graph) -> Rows:
        """`id, vector, trained`."""

        def columns(group: int) -> Iterator[dict[str, object]]:
            keys, (_, vectors, *_) = self.read(graph, group)
            yield self.ids.columns(keys) | {"vector": from_matrix(vectors), "trained": vectors.any(axis=1)}

        schema = pa.schema([*self.ids.fields(), ("vector", VECTOR), ("trained", pa.bool_())])
        return generated(columns, range(len(self.names["nodes"])), schema)


class _Group(NamedTuple):
    files: dict[str, str]
    nodes: int
    unreached: int
    rows: float


def encode_new(run: Run, vectors: Vectors, edges: EdgeCopy, features: FeatureCopy | None = None) -> Encoded:
    """Each id that has no edge in the model's graph, from its edges to those that have, and from any features."""
    graph, name = vectors.graph, vectors.model.model
    _encoder_of(name)
    width = vectors.dimensions // MODELS[name].width

    def build(folder: Location) -> Encoded:
        def write(_: int, arcs: pa.Table) -> _Group:
            keys, own, in_focus, matrix, source = encode_arcs(vectors, edges, arcs)
            files = {
                "nodes": write_part(
                    folder, "nodes", [{"id": keys, "node": own.nodes, "degree": own.degree, "source": source}]
                ),
                "edges": write_part(
                    folder, "edges", [dict(list(own._asdict().items())[2:]) | {"in_focus": in_focus}]
                ),
                "vectors": write_matrix(folder, "vectors", matrix),
            }
            # A row between two new nodes has an arc for each.
            rows = np.where(_is_linked(arcs["node"], graph), 1, 0.5) @ (to_array(arcs["weight"]) > 0)
            return _Group(files, len(keys), int((~matrix.any(axis=1)).sum()), float(rows))

        rows = with_numbers(run, graph, copied_rows(edges), source_node="source", target_node="target")
        arcs, groups = arcs_of_new_nodes(graph, edges, rows), 1 + edges.rows // _ROWS_PER_GROUP
        if features:
            arcs = run.engine.join(arcs, _reduced(run, vectors, features, width), "text", "left")
        written = run.engine.map_groups(
            arcs, lambda table: (hash_column(table["id"]) % np.uint64(groups)).astype(np.int64), groups, write
        )
        return Encoded(
            sum(own.nodes for own in written),
            sum(own.unreached for own in written),
            edges.usable - round(sum(own.rows for own in written)),
            edges.id_type,
            edges.own_type,
            edges.types,
            names={kind: [own.files[kind] for own in written] for kind in ("nodes", "edges", "vectors")},
        )

    return run.stage(
        Encoded, [vectors.model.key, graph.focus, edges.key, features and features.key], build, long=False
    )


def encode_arcs(vectors: Vectors, edges: EdgeCopy, arcs: pa.Table) -> Arrived:
    """From all the `arcs_of_new_nodes` of some nodes, which may have their reduced features as `vector`."""
    graph, name = vectors.graph, vectors.model.model
    weighted = edges.weight is not None or bool(graph.relations)  # by their shares, at least
    keys = pc.unique(arcs["id"]).sort()
    row, given = to_array(pc.index_in(arcs["id"], keys)), None
    numbered = arcs.append_column("row", pa.array(row))
    if graph.relations:
        ties = _ties(numbered, len(keys), graph)
        own, steps, in_focus = graph.merged(ties), graph.balanced(ties), ties.holds(graph.focus)
    else:
        own = steps = _adjacency(numbered, len(keys), graph, weighted)
        in_focus = np.ones(len(own.neighbour), bool)
    if "vector" in arcs.column_names:
        given = matched_rows(
            arcs["vector"].take(np.unique(row, return_index=True)[1]),
            vectors.dimensions // MODELS[name].width,
        )[0]
    matrix = _encoder_of(name)(
        vectors,
        Arrivals(
            _only(own if MODELS[name].walk is None else steps, own.neighbour < graph.linked),
            weighted,
            given,
        ),
    ).astype(np.float32)
    source = _can_ask(graph, keys, np.bincount(row, to_array(arcs["outward"])) > 0)
    return Arrived(keys, own, in_focus, matrix, source)


def _encoder_of(name: str) -> Callable[[Vectors, Arrivals], np.ndarray]:
    if not (encoder := MODELS[name].encoder):
        able = ", ".join(other for other, model in MODELS.items() if model.encoder)
        raise InputError(f"The published model is {name}, which cannot embed new nodes. These can: {able}.")
    require_libraries(name)
    return encoder


def arcs_of_new_nodes(graph: Graph, edges: EdgeCopy, rows: Rows) -> Rows:
    """The `rows` of the edges also have `source_node` and `target_node`."""

    def arcs(tables: Tables) -> Iterator[dict[str, object]]:
        for table in tables:
            for end, other in (("source", "target"), ("target", "source")):
                own = table.filter(~_is_linked(table[f"{end}_node"], graph))
                ends = {
                    "id": own[end],
                    "text": as_text(own[end].combine_chunks()),
                    "itself": own[f"{end}_node"],
                    "node": own[f"{other}_node"],
                }
                yield (
                    ends
                    | {name: own[name] for name in carried}
                    | {"outward": np.full(len(own), end == "source")}
                )

    carried = {field.name: field.type for field in edges.schema if field.name not in ("source", "target")}
    ends = {"id": edges.ids.key_type, "text": pa.string(), "itself": pa.int32(), "node": pa.int32()}
    return rows.stream(arcs, pa.schema(ends | carried | {"outward": pa.bool_()}))


def _reduced(run: Run, vectors: Vectors, features: FeatureCopy, width: int) -> Rows:
    """By the model's own vocabulary and axes."""
    from sparkwalk.features.reduce import reduce_features  # SciPy is slow to import
    from sparkwalk.features.weigh import weigh_features

    run = run.with_settings(replace(run.settings, train=replace(run.settings.train, dimensions=width)))
    parts = reduce_features(run, weigh_features(run, features, vectors.model), vectors.model).files("reduced")
    return from_files(parts, pa.schema({"id": pa.string(), "vector": VECTOR}), len(parts)).select(
        "vector", text="id"
    )


def _adjacency(arcs: pa.Table, count: int, graph: Graph, weighted: bool) -> Adjacency:
    """Repeated rows are added in ascending order, as in partitioning."""
    nodes = _own_numbers(arcs, count)
    arcs = arcs.select(["row", "node", "weight", "outward"])
    arcs = arcs.filter(pc.and_(pc.greater(arcs["weight"], 0), pc.is_valid(arcs["node"]))).sort_by("weight")
    row, node, weight, outward = map(to_array, arcs.columns)
    pairs, index = np.unique(row.astype(np.int64) << 32 | node, return_inverse=True)
    sums = (
        np.bincount(index, weight * (way | (not graph.directed)), len(pairs)) for way in (outward, ~outward)
    )
    return Adjacency(
        nodes,
        np.bincount(pairs >> 32, minlength=count).astype(np.int32),
        pairs.astype(np.int32),
        *(own.astype(float) if weighted else (own > 0).astype(float) for own in sums),
    )


def _ties(arcs: pa.Table, count: int, graph: Graph) -> Ties:
    """From the edges of each relation."""
    numbers, parts = numbers_of(arcs["relation"], graph.relations), []
    for number in np.unique(numbers).tolist():
        own = _adjacency(
            arcs.filter(numbers == number), count, graph, bool(graph.relations[number]["weight"])
        )
        parts.append((own.rows, own.neighbour, own.weight, np.full(len(own.weight), number, np.int8)))
    row, neighbour, weight, relation = map(np.concatenate, zip(*parts))
    order, degree = np.lexsort((neighbour, row)), np.bincount(row, minlength=count).astype(np.int32)
    return Ties(_own_numbers(arcs, count), degree, neighbour[order], weight[order], relation[order])


def _own_numbers(arcs: pa.Table, count: int) -> np.ndarray:
    nodes = np.empty(count, np.int32)
    nodes[to_array(arcs["row"])] = arcs["itself"].fill_null(NONE)
    return nodes


def _can_ask(graph: Graph, keys: pa.Array, has_arc_out: np.ndarray) -> np.ndarray:
    """Whether each new node can be the source of a link."""
    if not graph.relations:
        return np.asarray(has_arc_out | (not (graph.directed or graph.bipartite)))
    wanted = graph.relation["source_type"] if graph.relation else ""
    return to_array(pc.equal(types_in(keys), wanted))


def _is_linked(numbers: pa.ChunkedArray, graph: Graph) -> np.ndarray:
    return to_array(numbers.fill_null(graph.linked)) < graph.linked


def _only(edges: Adjacency, kept: np.ndarray) -> Adjacency:
    degree = np.bincount(edges.rows[kept], minlength=len(edges.nodes)).astype(np.int32)
    return Adjacency(edges.nodes, degree, edges.neighbour[kept], edges.weight[kept], edges.weight_in[kept])
