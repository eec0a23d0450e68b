"""What makes a model: what it needs, what it costs, and how it trains."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources, Shape
from sparkwalk.kernels.adjacency import Adjacency
from sparkwalk.settings import Settings
from sparkwalk.store.copies import EdgeCopy, HeldOutCopy, LabelCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import Labels, Selection
from sparkwalk.store.vectors import Earlier, Vectors

if TYPE_CHECKING:  # some import SciPy, which is slow
    from sparkwalk.features.match import Attributes, Features
    from sparkwalk.features.reduce import Reduced
    from sparkwalk.features.weigh import Weighted
    from sparkwalk.models.start import Start
    from sparkwalk.models.warm import Warm
    from sparkwalk.walks.samples import SampleSets


@dataclass(frozen=True)
class Inputs:
    """What has been read, weighed and partitioned, and may serve several models."""

    graph: Graph
    edges: EdgeCopy
    features: "Weighted | None" = None
    labels: LabelCopy | None = None
    initial: "Weighted | None" = None
    """A table of vectors to refine, weighted as features are."""
    earlier: Earlier | None = None
    """The model to warm-start from."""
    held_out: HeldOutCopy | None = None
    """Edges to test on, which no model may see."""


class Initial(NamedTuple):
    key: str
    read: Callable[[int], np.ndarray]
    """A shard's vectors."""


class Arrivals(NamedTuple):
    """Nodes that a model has not seen."""

    edges: Adjacency
    """To those that it has."""
    weighted: bool
    features: np.ndarray | None
    """Reduced, and zero for a node that has none."""


@dataclass
class Materials:
    """What a model trains on. It gets those that its record asks for."""

    graph: Graph
    samples: "SampleSets | None" = None
    start: "Start | None" = None
    warm: "Warm | None" = None
    features: "Features | None" = None
    basis: "tuple[Weighted, Reduced] | None" = None
    """How the `features` were weighed and reduced."""
    attributes: "Attributes | None" = None
    labels: Labels | None = None
    seen: Selection | None = None
    """The nodes whose labels it may learn from; by default all."""
    initial: Initial | None = None


@dataclass(frozen=True)
class Model:
    train: Callable[[Run, Materials], Vectors]
    cost: Callable[[Size, Settings, Resources], Cost]
    shape: Callable[[Size, Settings, Resources], Shape]
    """Its workers and threads."""
    settings: tuple[str, ...] = ()
    """The beginnings of the keys that it uses, and not every model does."""
    walk: str | None = None
    """Its default walk, if it learns from walks."""
    walk_from_random: str | None = None
    """Its default under `--start random`, if that is another."""
    starts: bool = False
    """Whether its vectors can start from the graph."""
    self_pairs: bool = False
    """Whether each position on a walk is also its own context."""
    features: Literal["reduced", "sparse"] | None = None
    labels: bool = False
    """Whether it learns from them."""
    refines: bool = False
    """Whether it starts from the vectors of `--initial`."""
    needs_torch: bool = False
    width: int = 1
    """Of its vectors, in multiples of `--dimensions`."""
    parameters: Callable[[Vectors, int], dict[str, np.ndarray]] | None = None
    """A shard's matrices that a warm start goes on from, if it can."""
    encoder: Callable[[Vectors, Arrivals], np.ndarray] | None = None
    """Gives new nodes' vectors; zeros where it has nothing to go by."""
    score: str = "cosine"
    """What scores a pair by its two nodes alone."""

    def starts_cold(self, settings: Settings) -> bool:
        """Whether it needs the start stage."""
        return self.starts and settings.train.start == "graph" and not settings.warm.start
