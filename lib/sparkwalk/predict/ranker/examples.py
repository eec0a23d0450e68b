"""What the ranker learns from: hidden edges that made a shortlist, each in a group with rivals from that list."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.random import stream, uniforms
from sparkwalk.kernels.runs import pieces
from sparkwalk.kernels.shortlists import Shortlists
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.ranker.candidates import Candidates, prepare_candidates
from sparkwalk.predict.ranker.lists import Neighbourhoods
from sparkwalk.predict.search import Arcs, Queries, queries_of
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, write_arrays

RIVALS = 15

_MOST_GROUPS = 32_000
_MOST_COPIES = 4
_MOST_FOR_A_NODE = 16
_MOST_QUERIES = 16_000
_QUERIES_PER_TASK = 2500


class Groups(NamedTuple):
    features: np.ndarray
    """By (group, candidate, feature). The first candidate is the true one."""
    weights: np.ndarray
    """Lower where a node has many hidden edges, since each node's list counts the same."""
    edges: np.ndarray
    """One number: of distinct hidden edges. Where they are few, each is in several groups."""


def write_examples(
    run: Run,
    around: Neighbourhoods,
    pool: Pool | None,
    hidden: Callable[[int], Arcs],
    count: int,
    rounds: int,
    folder: Location,
) -> list[Location]:
    """`hidden` gives a shard's part of about `count` arcs. This is one of so many `rounds`, each with its own split."""
    graph, key = around.graph, stream(run.settings.run.seed, "examples", count)
    asking = min(count, graph.count_of(graph.end_types[0]))
    # About half of the hidden edges make a shortlist.
    share = min(1, 2 * _MOST_GROUPS / count, _MOST_QUERIES / asking)
    copies = int(np.clip(2 * _MOST_GROUPS / (rounds * share * count), 1, _MOST_COPIES))
    candidates = prepare_candidates(run, around, pool, share * asking / graph.count_of(graph.end_types[0]))

    def write(shards: range) -> list[Location]:
        parts, true = [], []
        for shard in shards:
            (rows, targets), nodes = hidden(shard), graph.nodes_of(shard)
            chosen = np.unique(rows)
            asks = candidates.traits().node_type[around.slots(nodes[chosen])] == graph.end_types[0]
            chosen = chosen[asks & (uniforms(key, nodes[chosen].astype(np.int64)) < share)]
            parts.append(queries_of(graph, pool.scorer if pool else None, shard, chosen))
            true.append(around.slots(nodes[rows]).astype(np.int64) << 32 | around.slots(targets))
        random = np.random.default_rng([int(key), shards.start])
        groups = list(
            _groups(candidates, Queries.together(parts), np.sort(np.concatenate(true)), copies, random)
        )
        if not groups:
            return []
        return [folder / write_arrays(folder, "examples", _joined(groups)._asdict())]

    runs = pieces(graph.shards, share * asking, _QUERIES_PER_TASK)
    return [file for files in run.engine.map(write, runs) for file in files]


def read_examples(files: list[Location]) -> Groups:
    return _joined([Groups(**dict(read_arrays(file))) for file in files])


def _joined(parts: list[Groups]) -> Groups:
    features, weights, edges = zip(*parts)
    return Groups(np.concatenate(features), np.concatenate(weights), np.sum(edges))


def _groups(
    candidates: Candidates, queries: Queries, true: np.ndarray, copies: int, random: np.random.Generator
) -> Iterator[Groups]:
    """`true` has the hidden arcs in order, each as two slots in one number."""
    for _, asking, shortlists in candidates.shortlists(queries):
        firsts = asking.selves.astype(np.int64)[:, None] << 32
        counts = np.diff(np.searchsorted(true, firsts + np.array([0, 2**32])))[:, 0]
        pairs, listed = (
            firsts | shortlists.nodes,
            np.arange(shortlists.nodes.shape[1]) < shortlists.counts[:, None],
        )
        hits = listed & (true[np.searchsorted(true, pairs).clip(max=len(true) - 1)] == pairs)
        groups = _with_rivals(shortlists, hits, listed & ~hits, counts**-0.5, copies, random)
        if groups.edges:
            yield groups


def _with_rivals(
    shortlists: Shortlists,
    hits: np.ndarray,
    misses: np.ndarray,
    weights: np.ndarray,
    copies: int,
    random: np.random.Generator,
) -> Groups:
    """The rivals are spread evenly over the list, at a random offset each."""
    kept = np.minimum(1, _MOST_FOR_A_NODE / np.maximum(1, hits.sum(axis=1)))
    query, column = np.nonzero(hits & misses.any(axis=1, keepdims=True))
    drawn = random.random(len(query)) < kept[query]
    query, column = np.repeat(query[drawn], copies), np.repeat(column[drawn], copies)
    counts, shares = misses.sum(axis=1), (np.arange(RIVALS) + random.random((len(query), RIVALS))) / RIVALS
    places = (np.cumsum(counts) - counts)[query, None] + (shares * counts[query, None]).astype(int)
    columns = np.column_stack([column, np.nonzero(misses)[1][places]])
    return Groups(
        shortlists.features[query[:, None], columns], (weights / kept)[query], np.asarray(drawn.sum())
    )
