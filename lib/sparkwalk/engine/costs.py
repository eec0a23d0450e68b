"""The terms in which each stage gives its expected cost.

The stages' constants are fitted to the runs of `benchmarks/scale.py`; docs/sizing.md sets the two side by side.
"""

from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

from sparkwalk.printing import Printable, Printout
from sparkwalk.settings import Settings
from sparkwalk.store.graph import Graph, default_shards


class Size(NamedTuple):
    nodes: int
    edges: int
    shards: int

    @staticmethod
    def of(graph: Graph) -> "Size":
        return Size(graph.nodes, graph.pairs, graph.shards)

    @staticmethod
    def about(nodes: int, edges: int, settings: Settings) -> "Size":
        return Size(nodes, edges, settings.graph.shards or default_shards(nodes))

    def vector_bytes(self, settings: Settings) -> float:
        return 4 * self.nodes * settings.train.dimensions

    def steps(self, settings: Settings) -> float:
        return self.nodes * settings.walk.per_node * settings.walk.length

    def positives(self, settings: Settings) -> float:
        return self.steps(settings) * settings.pairs_per_visit


class Cost(NamedTuple):
    stage: str
    seconds: float
    memory: float
    """Bytes of data on the fullest executor."""
    disk: float
    """Bytes in `OUT`, at most."""
    remedy: str
    """For a lack of memory."""


@dataclass(frozen=True, repr=False)
class Forecast(Printable):
    """What the stages are expected to take. The times hold within a factor of about two."""

    nodes: int
    edges: int
    cores: int
    workers: int
    route: str | None
    costs: list[Cost]
    memory: float
    """Bytes that an executor has."""
    free_disk: float | None
    """None on an object store."""

    def printout(self) -> Printout:
        rows = [
            [cost.stage, _duration(cost.seconds), in_bytes(cost.memory), in_bytes(cost.disk)]
            for cost in self.costs
        ]
        free = "" if self.free_disk is None else in_bytes(self.free_disk)
        return Printout(
            ["stage", "time", "memory", "disk"], [*rows, ["at hand", "", in_bytes(self.memory), free]]
        )

    def in_words(self) -> str:
        costs = self.costs
        seconds = max(1, sum(cost.seconds for cost in costs))
        parts = [
            f"{_duration(seconds)} on {self.cores} core{'s' * (self.cores > 1)}",
            f"{in_bytes(max((cost.memory for cost in costs), default=0))} of data on a machine",
            f"{in_bytes(sum(cost.disk for cost in costs))} of disk",
            *([f"the {self.route} route"] if self.route else []),
            *([f"{self.workers} workers"] if self.workers > 1 else []),
        ]
        return f"For about {self.nodes:,} nodes and {self.edges:,} rows, expect {', '.join(parts)}."

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"costs": self._records()}

    def _records(self) -> list[dict[str, Any]]:
        return [
            {name: getattr(cost, name) for name in ("stage", "seconds", "memory", "disk")}
            for cost in self.costs
        ]


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def in_bytes(number: float) -> str:
    power = min(4, max(2, (len(str(int(number))) - 1) // 3))
    return f"{number / 1000**power:,.1f} {'MGT'[power - 2]}B"
