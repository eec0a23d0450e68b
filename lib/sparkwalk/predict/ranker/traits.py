"""What describes a node by itself: its degree, its neighbours', how well they agree, and how recent its edges are."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.paths import Lists
from sparkwalk.kernels.shortlists import agreement
from sparkwalk.predict.ranker.lists import Neighbourhoods
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, write_arrays
from sparkwalk.store.stage import Stage

POPULARITY = 0
"""The trait that is the logarithm of the edges into a node; of the recent ones, if edges have times."""

_DEGREE, _NEIGHBOURS_DEGREE = 1, 2
_FEW_PATHS = 32
_LATELY = (0.04, 0.01)


@dataclass(frozen=True)
class Traits(Stage):
    NAME = "traits"

    thin: int
    """How many of the nodes that may ask for links are so."""


class NodeTraits(NamedTuple):
    """By slot."""

    traits: np.ndarray
    popularity: np.ndarray
    """A copy of that trait, to be read without the others."""
    node_type: np.ndarray
    """Or −1 for a node that is not trained."""


def is_thin(traits: np.ndarray) -> np.ndarray:
    """Whether so few paths leave a node that its nearest vectors should be candidates too."""
    return np.asarray(traits[:, _DEGREE] + traits[:, _NEIGHBOURS_DEGREE] < np.log(_FEW_PATHS))


def traits_of(
    graph: Lists, own: Lists, rows: range, inward_mark: int | None, ages: np.ndarray | None
) -> np.ndarray:
    """Of some rows of `own`. `ages` are those of their entries."""
    starts = own.starts[rows.start : rows.stop + 1]
    neighbour, marks = own.neighbour[starts[0] : starts[-1]], own.marks[starts[0] : starts[-1]] / 255
    degree = np.diff(starts)
    owner, divisor = np.repeat(np.arange(len(degree)), degree), np.maximum(degree, 1)
    theirs, inward = (
        graph.starts[neighbour + 1] - graph.starts[neighbour],
        1 if inward_mark is None else marks[:, inward_mark],
    )

    def total(values: np.ndarray | int) -> np.ndarray:
        return np.bincount(owner, np.broadcast_to(values, owner.shape), len(degree))

    def extreme(which: np.ufunc, values: np.ndarray) -> np.ndarray:
        result = np.zeros(len(degree))
        result[degree > 0] = which.reduceat(values, starts[:-1][degree > 0] - starts[0])
        return result

    pulls = [1] if ages is None else [np.exp(-ages[1] / scale) for scale in _LATELY]
    popularity, *lately = (0.1 + total(inward * pull) for pull in pulls)
    amounts = [
        popularity,
        divisor,
        np.maximum(total(theirs) / divisor, 1),
        1e-9 + total(1 / theirs) / divisor,
    ]
    amounts += [*lately, *(0.2 + total(column) for column in marks.T)]
    if ages is not None:
        amounts += [0.003 + extreme(np.minimum, ages[1]), 0.01 + extreme(np.maximum, ages[0])]
    agreeing = agreement(graph, own, np.arange(rows.start, rows.stop))
    return np.column_stack([*np.log(amounts), agreeing]).astype(np.float32)


def find_traits(run: Run, around: Neighbourhoods, lists: Callable[[], Lists]) -> Traits:
    graph = around.graph

    def build(folder: Location) -> Traits:
        def write(shard: int) -> tuple[str, int]:
            rows = range(shard * graph.rows, (shard + 1) * graph.rows)
            traits = traits_of(lists(), lists(), rows, around.inward_mark, around.ages(shard))
            trained = (
                around.vectors.trained(shard) if around.vectors else graph.nodes_of(shard) < graph.linked
            )
            types = np.full(graph.rows, -1, np.int8)
            types[: len(trained)][trained] = graph.types_of(shard)[trained]
            own = NodeTraits(traits, traits[:, POPULARITY], types)
            thin = is_thin(traits) & (types == graph.end_types[0])
            return write_arrays(folder, "traits", own._asdict()), int(thin.sum())

        names, thin = zip(*run.engine.map_shards(write, graph.shards, 16 * graph.pairs))
        return Traits(sum(thin), names={"traits": list(names)})

    return run.stage(Traits, [around.key], build, long=False)


def replicate_traits(run: Run, traits: Traits) -> Callable[[], NodeTraits]:
    def pieces() -> Iterator[tuple[str, np.ndarray]]:
        for file in traits.files("traits"):
            yield from ((name, values.ravel()) for name, values in read_arrays(file))

    arrays = run.engine.replicate("nodes", traits.key, pieces)

    def by_slot() -> NodeTraits:
        own = NodeTraits(**arrays())
        return own._replace(traits=own.traits.reshape(len(own.popularity), -1))

    return by_slot
