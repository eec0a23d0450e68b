"""Each asking node's shortlist, with the features of each pair."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.paths import Lists, Reach, new_reach
from sparkwalk.kernels.shortlists import NEAREST, POPULAR, Asking, Offer, Shortlists, describe, new_shortlists
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.ranker.lists import Neighbourhoods
from sparkwalk.predict.ranker.traits import NodeTraits, find_traits, is_thin, replicate_traits, traits_of
from sparkwalk.predict.search import Queries
from sparkwalk.predict.searching import Search, rough_search

_AT_ONCE = 64


@dataclass(frozen=True)
class Candidates:
    around: Neighbourhoods
    lists: Callable[[], Lists]
    traits: Callable[[], NodeTraits]
    thin: int
    """How many nodes have few paths."""
    search: Search | None
    """By cosine, for those; unless the ranker does without vectors."""
    pool: Pool | None
    """What may be suggested, if that is less than every node of the targets' type."""

    def shortlists(self, queries: Queries) -> Iterator[tuple[slice, Asking, Shortlists]]:
        """For some queries at a time. Nodes are slots here, and each result is overwritten by the next."""
        lists, nodes, offer, asking = self.lists(), self.traits(), self.offer, self._asking(queries)
        result = new_shortlists(min(_AT_ONCE, len(queries.nodes)), offer, nodes.traits.shape[1])
        try:
            reach = self._spare.pop()
        except IndexError:
            reach = new_reach(self.around.size, result.nodes.shape[1])
        for first in range(0, len(queries.nodes), _AT_ONCE):
            some = slice(first, first + _AT_ONCE)
            own = asking._replace(
                rows=asking.rows[some], selves=asking.selves[some], nearest=asking.nearest[some]
            )
            describe(lists, nodes.traits, self.around.has_non_links, offer, own, reach, result)
            yield some, own, Shortlists(*(array[: len(own.rows)] for array in result))
        self._spare.append(reach)

    @cached_property
    def _spare(self) -> list[Reach]:
        """Working memory that no thread is using. Making it anew would take longer than one query does."""
        return []

    @cached_property
    def offer(self) -> Offer:
        nodes = self.traits()
        members = [nodes.node_type == self.around.graph.end_types[1]]
        if self.pool and self.pool.listed:
            members.append(np.zeros_like(members[0]))
            members[1][self.around.slots(self.pool.listed.numbers())] = True
            members[1] &= members[0]
        return Offer(np.array(members), np.array([_most_popular(nodes.popularity, own) for own in members]))

    def _asking(self, queries: Queries) -> Asking:
        around, (own, rows, selves) = self.around, rows_of(self.around, self.lists(), queries)
        traits = self.traits().traits
        if queries.new:
            traits = traits_of(self.lists(), own, range(len(rows)), around.inward_mark, _now(around, queries))
        nearest, thin = np.full((len(rows), NEAREST), NONE, np.int32), is_thin(traits[rows])
        if self.search and thin.any():
            nearest[thin] = around.slots(self.search.find(queries.some(thin), NEAREST).nodes)
        return Asking(own, traits, rows, selves, nearest)


def rows_of(around: Neighbourhoods, lists: Lists, queries: Queries) -> tuple[Lists, np.ndarray, np.ndarray]:
    """The lists that have the queries' edges, their rows there, and their slots in the graph."""
    selves = around.slots(queries.nodes)
    if not queries.new:
        return lists, selves, selves
    own = around.lists_of(queries.new.edges, _now(around, queries), queries.new.vectors, queries.new.in_focus)
    return own, np.arange(len(selves), dtype=np.int32), selves


def prepare_candidates(run: Run, around: Neighbourhoods, pool: Pool | None, share: float = 1) -> Candidates:
    """`pool` is by cosine. That `share` of the nodes will ask."""
    lists = around.replicate(run)
    traits = find_traits(run, around, lists)
    search = rough_search(run, pool, share * traits.thin) if pool and around.vectors else None
    return Candidates(around, lists, replicate_traits(run, traits), traits.thin, search, pool)


def _now(around: Neighbourhoods, queries: Queries) -> np.ndarray | None:
    """The ages of new nodes' edges."""
    return np.zeros((2, len(queries.new.edges.neighbour))) if around.timeline and queries.new else None


def _most_popular(popularity: np.ndarray, members: np.ndarray) -> np.ndarray:
    slots = np.flatnonzero(members)
    if len(slots) > POPULAR:
        slots = slots[popularity[slots] >= np.partition(popularity[slots], -POPULAR)[-POPULAR]]
    best = slots[np.argsort(-popularity[slots], kind="stable")[:POPULAR]]
    return np.pad(best, (0, POPULAR - len(best)), constant_values=NONE).astype(np.int32)
