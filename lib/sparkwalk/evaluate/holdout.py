"""Hide edges at random, but keep a spanning forest; and draw non-edges to set against them.

For links the two arcs of a pair stay or go together, since their scores cannot tell one from the other. For a
ranking each arc is hidden by itself, since a recommender may well suggest an arc back along one that exists.
Of a large graph, links are scored on a sample of the edges, and only that many non-edges are drawn.

In a typed graph the edges are those of the relation in focus. For links, two nodes whose edge is hidden lose those of
the other relations too. For a ranking they keep them, as evidence that a recommender would have, and that is counted.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import Rows, from_files, generated
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate import bounds
from sparkwalk.evaluate.non_edges import PossiblePairs, deal
from sparkwalk.graph.edges import EdgeRows
from sparkwalk.graph.nodes import with_keys, with_numbers
from sparkwalk.graph.partition import partition_whole
from sparkwalk.kernels.links import crossing_pairs, join_trees
from sparkwalk.kernels.random import shuffled_all, stream, uniforms
from sparkwalk.kernels.runs import pieces
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.relations import RELATION
from sparkwalk.store.sets import is_among
from sparkwalk.store.stage import Stage

PAIRS_PER_TASK = 2**21
_PAIRS = pa.schema(
    dict.fromkeys(["low", "high"], pa.int32())
    | dict.fromkeys(["weight", "weight_in"], pa.float64())
    | dict.fromkeys(["edge", "test", "scored"], pa.bool_())
)
_ANY_RANK = np.uint64(2**64 - 1)


class NothingToHideError(InputError):
    """A split would have no edge to test on."""


class Edges(NamedTuple):
    """The pairs whose lower node is in one shard, in order, with their weights up and down; or a row for each arc."""

    pair: np.ndarray
    weight: np.ndarray
    weight_in: np.ndarray
    test: np.ndarray

    @property
    def is_edge(self) -> np.ndarray:
        """A given test may have pairs that are none."""
        return np.asarray((self.weight > 0) | (self.weight_in > 0))


@dataclass(frozen=True)
class Split(Stage):
    """Rows of `_PAIRS`."""

    NAME = "split"

    edges: int
    hidden: int
    non_edges: int
    wanted: int = 0
    """How many would be hidden, if no component had to stay whole."""
    unseen: int = 0
    known: int = 0
    """Of test edges that were never in the graph: those that touch a new node, and those that are not new."""
    latest: bool = False
    """Whether it is a split in time."""
    false: int = 0
    """The non-edges that were given to test on."""
    sampled: bool = False
    """Whether only some of the edges are `scored`."""
    elsewhere: int = 0
    """The hidden edges whose nodes another relation still joins."""


@dataclass(frozen=True)
class Holdout:
    full: Graph
    """Whose numbers the pairs are in."""
    split: Split
    apart: bool = False
    """Whether the hidden edges were never in `full`."""
    ranking: bool = False

    def pairs(self, run: Run, **flags: bool) -> Rows:
        """Rows of `_PAIRS` with the keys of `source` and `target`; of those whose flags are as given."""
        return with_keys(run, self.full, self._rows(flags), source="low", target="high")

    def renumbered(self, run: Run, graph: Graph) -> Rows:
        """The pairs that links are fitted and scored on, with `low` and `high` in another graph's numbers."""
        return self._in_numbers_of(run, graph, scored=True)

    def hidden_edges(self, run: Run, graph: Graph) -> Rows:
        """All of them, likewise."""
        return self._in_numbers_of(run, graph, edge=True, test=True)

    def partition_kept(self, run: Run) -> Graph:
        """The graph that `partition` makes of the kept edges: not even its numbering knows of the others."""
        if self.apart:
            return self.full
        if self.full.relation:
            return partition_whole(run, self._kept_ties(run)).focused(self.full.relation["name"])
        full, key = self.full, self.full.ids.key_type
        ways = [("source", "target", "weight"), ("target", "source", "weight_in")][: 1 + full.directed]
        schema = pa.schema({"source": key, "target": key, "weight": pa.float64()})

        def arcs(table: pa.Table) -> pa.Table:
            return pa.concat_tables(table.select(way).rename_columns(schema.names) for way in ways)

        rows = self.pairs(run, edge=True, test=False).map(arcs, schema)
        size = len(ways) * (self.split.edges - self.split.hidden)
        return partition_whole(run, EdgeRows(rows, size, self.split.key, full.ids, weighted=True))

    def _kept_ties(self, run: Run) -> EdgeRows:
        full, files, ranking = self.full, self.split.files("pairs"), self.ranking
        codes = np.array([relation["code"] for relation in full.relations])

        def kept(task: tuple[Location, range]) -> Iterator[dict[str, np.ndarray]]:
            pairs = read_part(task[0], ["low", "high", "edge", "test"])
            low, high, edge, test = map(to_array, pairs.columns)
            hidden = (low.astype(np.int64) << 32 | high)[edge & test]
            for ties in map(full.ties, task[1]):
                gone = is_among(ties.pairs, hidden[(hidden >> 32) % full.shards == ties.nodes[0]])
                own = ties.where(
                    (ties.nodes[ties.rows] < ties.neighbour)
                    & ~(gone & ((ties.relation == full.focus) | (not ranking)))
                )
                yield {
                    "low": own.nodes[own.rows],
                    "high": own.neighbour,
                    "weight": own.weight,
                    "relation": codes[own.relation],
                }

        schema = pa.schema([*(_PAIRS.field(name) for name in ("low", "high", "weight")), RELATION])
        rows = generated(kept, list(zip(files, _runs_of(full))), schema)
        rows = with_keys(run, full, rows, source="low", target="high").select(
            "source", "target", "weight", "relation"
        )
        return EdgeRows(
            rows, sum(full.relation_edges) - self.split.hidden, self.split.key, full.ids, True, full.relations
        )

    def _rows(self, flags: dict[str, bool]) -> Rows:
        def chosen(table: pa.Table) -> pa.Table:
            for name, value in flags.items():
                table = table.filter(pc.equal(table[name], value))
            return table

        files = self.split.files("pairs")
        return from_files(files, _PAIRS, len(files)).map(chosen)

    def _in_numbers_of(self, run: Run, graph: Graph, **flags: bool) -> Rows:
        if graph.key == self.full.key:
            return self._rows(flags)
        others = _PAIRS.names[2:]
        rows = self.pairs(run, **flags).select("source", "target", *others)
        return with_numbers(run, graph, rows, "inner", low="source", high="target").select(
            "low", "high", *others
        )


def hold_out(run: Run, graph: Graph, share: float, repeat: int, ranking: bool = False) -> Holdout:
    seed = run.settings.run.seed

    def build(folder: Location) -> Split:
        ((forest, sizes, spare),) = run.engine.map(
            lambda key: _survey(graph, key, folder, ranking), [stream(seed, "forest", repeat)]
        )
        wanted, first_spare = int(sum(sizes) * share), list(accumulate(spare, initial=0))
        hidden = min(wanted, sum(spare))
        if not wanted:
            raise NothingToHideError(f"A share of {share} of {sum(sizes)} edges is none. Hide more.")
        if not hidden:
            raise NothingToHideError(
                "No edge can be hidden without splitting a component: the graph has no cycle."
            )

        def edges_of(shard: int) -> Edges:
            edges = pairs_of(graph, shard, ranking)
            in_forest = to_array(read_part(forest, groups=range(shard, shard + 1))["pair"])
            test = np.ones(len(edges.pair), bool)
            test[np.searchsorted(edges.pair, in_forest)] = False
            index = np.arange(first_spare[shard], first_spare[shard + 1])
            test[test] = shuffled_all(stream(seed, "hidden", repeat), index, first_spare[-1]) < hidden
            return edges._replace(test=test)

        split = write_split(run, graph, edges_of, sizes.__getitem__, hidden, repeat, folder, ranking)
        forest.delete()
        return replace(split, wanted=wanted, elsewhere=split.elsewhere * ranking)

    return Holdout(
        graph,
        run.stage(Split, [graph.key, graph.focus, share, seed, repeat, ranking], build),
        ranking=ranking,
    )


def write_split(
    run: Run,
    graph: Graph,
    edges_of: Callable[[int], Edges],
    size_of: Callable[[int], int],
    hidden: int,
    repeat: int,
    folder: Location,
    ranking: bool,
    false: int = 0,
) -> Split:
    """Each shard's `size_of` rows; and for links as many non-edges in all as edges are scored, divided as those are.

    If some of the rows are `false` pairs to test on, no more are drawn for the test.
    """
    seed, runs = run.settings.run.seed, _runs_of(graph)

    def count(own: range) -> list[tuple[int, int]]:
        possible = PossiblePairs(graph)
        return [(size, possible.count(shard) - size) for shard in own for size in [size_of(shard)]]

    sizes, absent = map(list, zip(*chain(*run.engine.map(count, runs))))
    edges = sum(sizes) - false
    kept, sampled = edges - hidden, edges > bounds.MOST_EDGES and not ranking
    fitted, ranked = (min(own, bounds.SAMPLED_EDGES) if sampled else own for own in (kept, hidden))
    drawn = tested = [0] * graph.shards
    if not ranking:
        against = 0 if false else ranked
        if (non_edges := min(fitted + against, sum(absent))) < 2:
            raise InputError(
                "Almost every pair of nodes is an edge, so there are no non-edges to tell them from."
            )
        drawn = deal(non_edges, absent)
        tested = deal(against and max(1, non_edges * against // (fitted + against)), drawn)

    def shard_rows(possible: PossiblePairs, elsewhere: list[int], shard: int) -> dict[str, np.ndarray]:
        edges, key, others = edges_of(shard), stream(seed, "non-edges", repeat, shard), np.empty(0, np.int64)
        if drawn[shard]:
            others = possible.non_edges(
                shard, edges.pair, shuffled_all(key, np.arange(drawn[shard]), absent[shard])
            )
        if len(graph.relations) > 1:
            elsewhere.append(
                int(is_among(edges.pair[edges.test & edges.is_edge], _other_pairs(graph, shard)).sum())
            )
        chance = np.where(edges.test, ranked / hidden, fitted / kept)
        scored = uniforms(stream(seed, "scored", repeat), edges.pair) < chance
        low, high = np.divmod(np.concatenate([edges.pair, others]), 2**32)
        return {
            "low": low.astype(np.int32),
            "high": high.astype(np.int32),
            "weight": np.pad(edges.weight, (0, len(others))),
            "weight_in": np.pad(edges.weight_in, (0, len(others))),
            "edge": np.pad(edges.is_edge, (0, len(others))),
            "test": np.concatenate([edges.test, np.arange(len(others)) < tested[shard]]),
            "scored": np.pad(scored, (0, len(others)), constant_values=True),
        }

    def write(own: range) -> tuple[str, int]:
        elsewhere: list[int] = []
        name = write_part(folder, "pairs", map(partial(shard_rows, PossiblePairs(graph), elsewhere), own))
        return name, sum(elsewhere)

    names, elsewhere = zip(*run.engine.map(write, runs))
    return Split(
        edges,
        hidden,
        sum(drawn),
        false=false,
        sampled=sampled,
        elsewhere=sum(elsewhere),
        names={"pairs": list(names)},
    )


def pairs_of(graph: Graph, shard: int, ranking: bool = False) -> Edges:
    edges = graph.links(shard)
    low = np.repeat(edges.nodes, edges.degree)
    up = np.flatnonzero(low < edges.neighbour)
    pair = low[up].astype(np.int64) << 32 | edges.neighbour[up]
    pairs = Edges(pair, edges.weight[up], edges.weight_in[up], np.zeros(len(up), bool))
    return as_arcs(pairs) if ranking and graph.directed else pairs


def as_arcs(pairs: Edges) -> Edges:
    """A row for each arc. Chance decides which of two comes first, and so is the one that a forest keeps."""
    flipped = uniforms(np.uint64(0), pairs.pair) < 0.5
    is_up = np.column_stack([~flipped, flipped])
    up, down = pairs.weight[:, None] * is_up, pairs.weight_in[:, None] * ~is_up
    row, side = np.nonzero(up + down)
    return Edges(pairs.pair[row], up[row, side], down[row, side], pairs.test[row])


def _runs_of(graph: Graph) -> list[range]:
    """The shards in each file of a split."""
    return pieces(graph.shards, graph.pairs, PAIRS_PER_TASK)


def _other_pairs(graph: Graph, shard: int) -> np.ndarray:
    """Of the relations that are not in focus."""
    ties = graph.ties(shard)
    return np.asarray(ties.pairs[ties.relation != graph.focus])


def _survey(
    graph: Graph, key: np.uint64, folder: Location, ranking: bool
) -> tuple[Location, list[int], list[int]]:
    """A random spanning forest; each shard's count of edges; and of those outside the forest.

    Kruskal's algorithm takes the edges in a random order. Each pass over the shards gives it the next ones that
    would join two trees, about one for each node. After the first, few are left, so two or three passes do.
    """
    root, found, more = np.arange(graph.linked, dtype=np.int32), [], True
    for shard in range(graph.shards if len(graph.relations) > 1 else 0):  # the pairs that stay in any case
        ties = graph.ties(shard)
        join_trees(ties.pairs[ties.firsts][~ties.holds(graph.focus)], root)
    while more:
        pairs, sizes, more = _next_pairs(graph, root, key, ranking)
        found.append(join_trees(pairs, root))
    forest = np.concatenate(found)
    home = (forest >> 32) % graph.shards
    by_shard = np.split(forest[np.argsort(home)], np.cumsum(np.bincount(home, minlength=graph.shards))[:-1])
    name = write_part(folder, "forest", ({"pair": pairs} for pairs in by_shard))
    return folder / name, sizes, [size - len(pairs) for size, pairs in zip(sizes, by_shard)]


def _next_pairs(
    graph: Graph, root: np.ndarray, key: np.uint64, ranking: bool
) -> tuple[np.ndarray, list[int], bool]:
    """The first pairs that join two trees, by rank; each shard's count of edges; and whether any such were left."""
    most, limit, sizes = max(graph.linked // 2, PAIRS_PER_TASK), _ANY_RANK, []
    held: list[tuple[np.ndarray, np.ndarray]] = []
    for shard in range(graph.shards):
        pairs = pairs_of(graph, shard, ranking).pair
        sizes.append(len(pairs))
        held.append(crossing_pairs(pairs, root, key, limit))
        if sum(len(ranks) for _, ranks in held) > 2 * most:
            pairs, ranks = map(np.concatenate, zip(*held))
            limit = np.partition(ranks, most)[most]
            held = [(pairs[ranks <= limit], ranks[ranks <= limit])]
    pairs, ranks = map(np.concatenate, zip(*held))
    return pairs[np.argsort(ranks)], sizes, bool(limit < _ANY_RANK)
