"""Count visits and build the noise tables; where asked, also write out the positive and negative sets."""

from dataclasses import asdict, dataclass, replace
from itertools import product

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.engine.team import Team
from sparkwalk.kernels.alias import alias_tables
from sparkwalk.kernels.noise import GROUP
from sparkwalk.kernels.runs import pieces
from sparkwalk.kernels.walks import count_visits
from sparkwalk.settings import Settings
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import open_part, to_array, write_part
from sparkwalk.store.samples import StoredPairs, Visits, write_pairs
from sparkwalk.store.walks import Walks
from sparkwalk.walks.pairs import Explicit, Implicit, Samples

NOISE_POWER = 0.75
STEPS_PER_TASK = 2**27
NODES_PER_TASK = 2**20
PAIRS_PER_TASK = 2**24


@dataclass(frozen=True)
class SampleSets:
    """The positive and negative sets, in either form. Both forms hold the same pairs."""

    graph: Graph
    walks: Walks
    visits: Visits
    settings: Settings
    self_pairs: bool
    """Whether each position is also its own context."""
    stored: StoredPairs | None = None

    @property
    def identity(self) -> list[object]:
        """All that decides the pairs."""
        return [
            self.visits.key,
            asdict(replace(self.settings.samples, store=False)),
            self.self_pairs,
            self.settings.run.seed,
            GROUP,
        ]

    @property
    def episodes(self) -> int:
        return min(self.settings.episodes_for(self.graph.shards), self.walks.count)

    @property
    def positives(self) -> int:
        """About how many."""
        return int(self.visits.visits * self.settings.pairs_per_visit)

    def cut(self, pairs: int) -> list[tuple[range, range]]:
        """Runs of episodes and centre shards, in order, with about so many positives in each."""
        shards = pieces(self.graph.shards, self.positives / self.episodes, pairs)
        return list(product(pieces(self.episodes, self.positives, pairs), shards))

    def open(self, pair_bytes: int | None = None) -> Samples:
        """Call in a task: it loads a few bytes for each node."""
        if self.stored:
            return Explicit(self.stored)
        return Implicit(
            self.walks.read,
            self.walks.count,
            self.episodes,
            self.visits.read_noise(),
            self.settings.samples,
            self.self_pairs,
            self.settings.run.seed,
            pair_bytes or self.settings.cluster.pair_memory * 2**20,
        )


def sample(run: Run, graph: Graph, walks: Walks, self_pairs: bool = False) -> SampleSets:
    visits = run.stage(Visits, [walks.key], lambda folder: _count_visits(run, graph, walks, folder))
    sets = SampleSets(graph, walks, visits, run.settings, self_pairs)
    if not run.settings.samples.store:
        return sets
    return replace(
        sets, stored=run.stage(StoredPairs, sets.identity, lambda folder: _store_pairs(run, sets, folder))
    )


def _count_visits(run: Run, graph: Graph, walks: Walks, folder: Location) -> Visits:
    shards, rows, scratch = graph.shards, graph.rows, folder / "counts"

    def count(wanted: range) -> Location:
        visits = np.zeros(rows * shards, np.int64)
        for group in walks.groups(wanted):
            count_visits(group, visits)
        # Only the nodes that it met, so that no task writes more than it has read.
        met = (
            (np.flatnonzero(own).astype(np.int32), own)
            for shard in range(shards)
            for own in [visits[shard::shards]]
        )
        return scratch / write_part(scratch, "visits", ({"row": row, "visits": own[row]} for row, own in met))

    walk_runs = pieces(walks.count, walks.count * walks.length, STEPS_PER_TASK)
    shard_runs = pieces(shards, graph.nodes, NODES_PER_TASK)
    # Where one task does each half, it is the same task, which saves a job.
    counts = [] if len(walk_runs) == len(shard_runs) == 1 else run.engine.map(count, walk_runs)

    def tabulate(own: range) -> tuple[str, list[float], int]:
        visits = np.zeros(len(own) * rows, np.int64)
        for file in counts or map(count, walk_runs):
            with open_part(file) as part:
                for index, shard in enumerate(own):
                    met = part.read_row_group(shard, use_threads=False)
                    visits[index * rows + to_array(met["row"]).astype(np.int64)] += to_array(met["visits"])
        weights = visits**NOISE_POWER
        values = np.tile(np.arange(rows, dtype=np.int32), len(own))
        keep, other = alias_tables(np.arange(len(own) + 1) * rows, weights, values)
        name = write_part(folder, f"noise-{own.start:04}", [{"visits": visits, "keep": keep, "other": other}])
        return name, weights.reshape(-1, rows).sum(axis=1).tolist(), int(visits.sum())

    names, totals, visits = zip(*run.engine.map(tabulate, shard_runs))
    scratch.delete()
    return Visits(sum(visits), [total for own in totals for total in own], names={"noise": list(names)})


def _store_pairs(run: Run, sets: SampleSets, folder: Location) -> StoredPairs:
    def task(item: tuple[range, range]) -> list[str]:
        samples, names = sets.open(), []
        for number in item[0]:
            episode = samples.episode(number, Team())
            names += [
                write_pairs(folder, number, shard, episode(range(shard, shard + 1))) for shard in item[1]
            ]
        return names

    with run.watching("pairs", folder, sets.episodes * sets.graph.shards):
        names = [name for part in run.engine.map(task, sets.cut(PAIRS_PER_TASK)) for name in part]
    return StoredPairs(sets.episodes, sets.graph.shards, names={"pairs": names})
