"""When an evaluation takes a sample, and how large. Each bound depends on the data alone, so that results repeat."""

MOST_EDGES = 2**19
"""Up to so many, links are fitted and scored on all."""
SAMPLED_EDGES = 2**17
"""Beyond, on about so many kept edges, so many hidden ones, and as many non-edges."""

MOST_LABELLED = 2**19
SAMPLED_NODES = 2**17
"""To train on, and as many to test on."""

MOST_RANKED_PAIRS = 1_500_000_000
FEWEST_QUERIES = 1000
RANKED_PAIRS_PER_TASK = 2**30
"""Of a sample. It is high, since each task reads all the candidates for only a few queries."""


def queries_for(targets: int) -> int:
    """How many nodes, at most, rank so many targets each."""
    return max(FEWEST_QUERIES, MOST_RANKED_PAIRS // targets)


INNER_SHARE = 0.1
"""Of the edges, which the ranker hides to learn from."""
_MOST_ROUNDS = 3
_FEWEST_FOR_ROUNDS, _FEWEST_FOR_ONE = 300, 20_000


def inner_rounds(edges: int) -> int:
    """A small graph is split several times, unless it is too small to learn from anyway."""
    return 1 if edges < _FEWEST_FOR_ROUNDS else min(_MOST_ROUNDS, -(-_FEWEST_FOR_ONE // edges))


def class_repeats(learns_labels: bool) -> int:
    """By default. A model that learns from the labels is trained anew for each."""
    return 5 if learns_labels else 10
