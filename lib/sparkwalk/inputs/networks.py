"""NetworkX graphs and sparse matrices as tables of edges. Nothing here imports either library unless it is given."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa

from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import MemoryTable
from sparkwalk.inputs.kinds import Held, library_of
from sparkwalk.inputs.table import Chunk, word
from sparkwalk.settings import Changes, EdgeSettings


class NetworkTable(MemoryTable):
    """Its first two columns are the ends. Chunks of one column hold the nodes that have no edge."""

    def __init__(self, source: Held, rows: pa.Table, lone: list[pa.Array], one_way: bool | None) -> None:
        """`lone` has those nodes for each side. `one_way` is None if the source does not say."""
        super().__init__(source.name, rows)
        self._lone, self._from_text, self.one_way = lone, source.from_text, one_way

    def id_type(self, columns: list[int]) -> str | None:
        return None if self._from_text else super().id_type(columns)

    def _chunks(self, columns: list[int], ids: int) -> Iterator[Chunk]:
        yield from super()._chunks(columns, ids)
        for side, nodes in enumerate(self._lone):
            if len(nodes):
                yield Chunk(self.name, [nodes], [], side=side)


def declared_settings(source: Held, given: Changes) -> Changes:
    """Those that the graph itself decides, where the user has not."""
    declared: Changes = {}
    if library_of(source.value) == "scipy" and len(set(source.value.shape)) > 1:
        declared["edges.bipartite"] = True
    if library_of(source.value) == "networkx" and source.says_direction and not given.get("edges.bipartite"):
        declared["graph.directed"] = source.value.is_directed()
    return {key: value for key, value in declared.items() if value and key not in given}


def network_table(source: Held, settings: EdgeSettings, directed: bool) -> NetworkTable:
    """If `directed`, an edge that the source calls undirected is two arcs."""
    rows, lone, one_way = (_of_matrix if library_of(source.value) == "scipy" else _of_graph)(source, settings)
    if directed and one_way is False:
        back = rows.select([1, 0, *range(2, rows.num_columns)]).rename_columns(rows.column_names)
        rows = pa.concat_tables([rows, back.filter(np.asarray(rows[0]) != np.asarray(rows[1]))])
    return NetworkTable(source, rows, lone if source.lone_nodes else [], one_way)


def node_rows(source: Held) -> pa.Table:
    """A graph's nodes in its own order, with their attributes."""
    graph = source.value
    columns = _attributes([own for _, own in graph.nodes(data=True)], graph.graph.get("node_default", {}))
    return pa.table({"id": node_ids(source)} | {name: own for name, own in columns.items() if name != "id"})


def node_ids(source: Held) -> pa.Array:
    """Whole numbers stay so. Any other node, such as a tuple, is known by its text."""
    nodes = source.row_ids or list(source.value)
    whole = all(isinstance(node, int | np.integer) and -(2**63) <= int(node) < 2**63 for node in nodes)
    if whole and not source.from_text:
        return pa.array(list(map(int, nodes)), pa.int64())
    texts = list(map(str, nodes))
    if len(set(texts)) < len(texts):
        raise InputError(f"Two nodes of {source.name} are spelt alike, as 1 and '1' are. Rename one.")
    return pa.array(texts, pa.string())


def column_of(values: Any) -> pa.Array:
    """Python objects of several types become text, as they would in a file."""
    try:
        return pa.array(values, from_pandas=True)
    except (pa.ArrowException, OverflowError):
        return pa.array([None if own is None or str(own) in ("nan", "<NA>") else str(own) for own in values])


def _of_graph(source: Held, settings: EdgeSettings) -> tuple[pa.Table, list[pa.Array], bool | None]:
    graph, ids = source.value, node_ids(source)
    place = {node: index for index, node in enumerate(graph)}
    edges = list(graph.edges(data=True))
    ends = np.array([(place[one], place[other]) for one, other, _ in edges], np.int64).reshape(-1, 2)
    lone = np.setdiff1d(np.arange(len(ids)), ends)
    sides, one_way = np.zeros(len(ids), bool), graph.is_directed() if source.says_direction else None
    if settings.bipartite and source.says_direction:
        marks = [side for _, side in graph.nodes(data="bipartite")]
        sides, one_way = np.array([side == 1 for side in marks]), None
        if not set(marks) <= {0, 1} or (sides[ends[:, 0]] == sides[ends[:, 1]]).any():
            raise InputError(
                f"In {source.name} an id already means one node. Drop --bipartite, or give each node the attribute "
                "`bipartite`: 0 at one end of every edge, and 1 at the other."
            )
        ends = np.where(sides[ends[:, :1]], ends[:, ::-1], ends)

    attributes = [own for _, _, own in edges]
    weights = {
        name: 1
        for own in attributes
        for name in own
        if str(name) == settings.weight or word(str(name)) == "weight"
    }
    columns = _attributes(attributes, weights | graph.graph.get("edge_default", {}))
    rows = pa.table(
        [ids.take(ends[:, 0]), ids.take(ends[:, 1]), *columns.values()], ["source", "target", *columns]
    )
    return rows, [ids.take(lone[sides[lone] == side]) for side in (False, True)], one_way


def _attributes(items: list[dict[Any, Any]], defaults: dict[Any, Any]) -> dict[str, pa.Array]:
    names = dict.fromkeys(name for own in (*items, defaults) for name in own)
    return {str(name): column_of([own.get(name, defaults.get(name)) for own in items]) for name in names}


def _of_matrix(source: Held, settings: EdgeSettings) -> tuple[pa.Table, list[pa.Array], bool | None]:
    from scipy import sparse

    matrix = real_rows(source)
    height, width = matrix.shape
    if height != width and settings.bipartite is None:
        raise InputError(f"{source.name} has {height:,} rows and {width:,} columns. Add --bipartite.")
    one_way = None if settings.bipartite or height != width else bool((matrix != matrix.T).nnz)
    entries = (sparse.triu(matrix) if one_way is False else matrix).tocoo()
    ends = [own.astype(np.int64) for own in (entries.row, entries.col)]
    columns = {"source": ends[0] + source.first, "target": ends[1] + source.first}
    if (entries.data != 1).any():
        columns["weight"] = entries.data
    sides = zip(ends, matrix.shape) if settings.bipartite else [(np.concatenate(ends), max(height, width))]
    lone = [np.flatnonzero(np.bincount(own, minlength=size) == 0) + source.first for own, size in sides]
    return pa.table(columns), list(map(pa.array, lone)), one_way


def real_rows(source: Held) -> Any:
    """A copy by rows, with each entry once."""
    from scipy import sparse

    if source.value.dtype.kind == "c" or source.value.ndim != 2:
        raise InputError(f"{source.name} must have real numbers, in rows and columns.")
    matrix = sparse.csr_array(source.value.astype(np.float64), copy=True)
    matrix.sum_duplicates()
    return matrix
