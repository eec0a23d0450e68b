"""A fitted ranker, and its scores for some nodes' candidates."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.kernels.nearest import NONE
from sparkwalk.kernels.shortlists import score_shortlists
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.ranker.candidates import Candidates, prepare_candidates
from sparkwalk.predict.ranker.examples import read_examples
from sparkwalk.predict.ranker.lists import Neighbourhoods
from sparkwalk.predict.ranker.network import Network, best_plain, fit_network, plain_network
from sparkwalk.predict.scorers import Scorer
from sparkwalk.predict.search import Found, Queries
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, write_arrays
from sparkwalk.store.stage import Stage

FEWEST_EDGES = 200
"""To learn from."""

_NEW_LINKS_PER_EDGE = 0.1


@dataclass(frozen=True)
class Ranker(Stage):
    """The arrays of a `Network`, unless its score is the cosine."""

    NAME = "ranker"

    score: str
    """`ranker`; or, with too few edges to learn from, the best plain score."""
    edges: int
    """The hidden ones that it learned from."""
    in_time: bool = False
    """Whether those were the latest."""
    without: str | None = None
    """Why it does without the vectors, if it does."""


def fit_ranker(run: Run, examples: list[Location], folder: Location) -> Ranker:
    seed = run.settings.run.seed

    def fit(files: list[Location]) -> Ranker:
        groups = read_examples(files)
        score = "ranker" if groups.edges >= FEWEST_EDGES else best_plain(groups)
        if score == "cosine":
            return Ranker(score, int(groups.edges))
        network = (
            fit_network(groups, seed) if score == "ranker" else plain_network(score, groups.features.shape[2])
        )
        return Ranker(
            score, int(groups.edges), names={"network": [write_arrays(folder, "network", network._asdict())]}
        )

    return run.engine.map(fit, [examples])[0] if examples else Ranker("cosine", 0)


@dataclass(frozen=True)
class Ranking:
    """Gives some queries at a time their candidates, in no order, with scores between 0 and 1."""

    candidates: Candidates
    network: Network

    def __call__(self, queries: Queries) -> Iterator[tuple[slice, Found]]:
        offered = self.candidates.offer.members[-1]
        for some, asking, shortlists in self.candidates.shortlists(queries):
            starts, scores = asking.lists.starts, np.empty(shortlists.nodes.shape, np.float32)
            expected = _NEW_LINKS_PER_EDGE * (starts[asking.rows + 1] - starts[asking.rows])
            score_shortlists(shortlists, *self.network, expected, scores)
            width = shortlists.counts.max()
            slots = shortlists.nodes[:, :width]
            kept = (np.arange(width) < shortlists.counts[:, None]) & offered[slots]
            nodes = np.where(kept, self.candidates.around.nodes(slots), np.int32(NONE))
            yield some, Found(np.where(kept, scores[:, :width], np.float32(-np.inf)), nodes)


def ranking_scorer(run: Run, ranker: Ranker, around: Neighbourhoods, pool: Pool) -> Scorer:
    """`pool` is by cosine, which ranks all that is no candidate."""
    if ranker.score == "cosine":
        return pool.scorer
    network = Network(**dict(read_arrays(ranker.file("network"))))
    return replace(
        pool.scorer, name=ranker.score, first=Ranking(prepare_candidates(run, around, pool), network)
    )
