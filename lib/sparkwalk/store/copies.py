"""The copies of a run's inputs, with what was found as they were read."""

from dataclasses import dataclass, field
from typing import Literal, TypedDict

import pyarrow as pa

from sparkwalk.store.ids import Ids
from sparkwalk.store.relations import RELATION, Relation
from sparkwalk.store.stage import Facts, Stage


class Times(TypedDict):
    column: str
    kind: Literal["numbers", "moments"]
    first: float
    last: float
    content: str


@dataclass(frozen=True)
class EdgeCopy(Stage):
    """Rows of `source, target, weight` and any `time`. One that weighs 0 only declares its nodes."""

    NAME = "read"

    rows: int
    usable: int
    self_loops: int
    zero_weights: int
    declared: int
    """Nodes that the input lists apart from its edges."""
    bad_rows: int
    about_nodes: int
    skipped_lines: int
    header: bool
    weight: str | None
    times: Times | None
    unused_columns: list[str]
    stored_type: str
    id_type: str
    own_type: str | None
    content: str
    odd_id: str | None = None
    arcs: Facts | None = None
    """The facts that differ under `--directed`, as a Pajek file's do. None in a copy by release 0.2.0."""
    one_way: bool = False
    """Whether the input itself says that its edges have a direction."""
    ends: list[str] = field(default_factory=list)
    """The names of the source and the target column."""
    types: list[str] = field(default_factory=list)
    relations: list[Relation] = field(default_factory=list)
    """Of a typed graph, whose rows also have the code of their `relation`."""

    @property
    def ids(self) -> Ids:
        return Ids.stored(self.id_type, self.own_type, self.types)

    @property
    def schema(self) -> pa.Schema:
        key = self.ids.key_type
        plain = pa.schema({"source": key, "target": key, "weight": pa.float64()})
        return plain.append(RELATION) if self.relations else plain


@dataclass(frozen=True)
class HeldOutCopy(EdgeCopy):
    """Edges to test on."""

    NAME = "read-test"

    labelled: bool = False
    """Whether the weights are labels: 1 for an edge, and 0 for a pair that is none."""


@dataclass(frozen=True)
class IdCopy(Stage):
    """Rows of `IDS`."""

    NAME = "read-ids"

    content: str
    rows: int


@dataclass(frozen=True)
class FeatureCopy(Stage):
    """Rows of `ENTRIES`."""

    NAME = "read-features"

    rows: int
    entries: int
    bad_rows: int
    id_column: str
    origins: list[str]
    columns: dict[str, int]
    unused_columns: list[str]
    content: str
    saw_labels: bool
    saw_edges: bool
    """What the table has seen, if its columns show it to be sparkwalk's own output."""
    typed: bool = False
    """Whether each type of node has features of its own, whose names are spelt as keys are."""


@dataclass(frozen=True)
class InitialCopy(FeatureCopy):
    """Vectors for a model to refine."""

    NAME = "read-initial"


@dataclass(frozen=True)
class LabelCopy(Stage):
    """Rows of `LABELS`."""

    NAME = "read-labels"

    content: str
    bad_rows: int
    blank: int
    origins: list[str]
    unused_columns: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class SplitCopy(LabelCopy):
    """A node's label is the part of the split that it is in."""

    NAME = "read-split"


ENTRIES = pa.schema({"id": pa.string(), "feature": pa.string(), "value": pa.float64()})
LABELS = pa.schema({"id": pa.string(), "label": pa.string(), "parent": pa.string(), "depth": pa.int32()})
IDS = pa.schema({"id": pa.string()})
"""What every table about nodes has: their keys, as text."""
