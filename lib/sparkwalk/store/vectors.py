"""A trained model: for each shard, its nodes' vectors in the published form, and what else its trainer learned."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa

from sparkwalk.store.folder import FORMAT, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, read_part, row_groups, to_array, to_matrix, write_part


@dataclass(frozen=True)
class Vectors:
    manifest: Manifest
    graph: Graph

    @property
    def dimensions(self) -> int:
        return int(self.manifest.facts["dimensions"])

    def read(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        """A shard's vectors, and whether each was trained."""
        table = read_part(self.manifest.file("vectors", shard), ["vector", "trained"])
        return to_matrix(table["vector"], self.dimensions), to_array(table["trained"])


def write_vectors(
    folder: Location,
    shard: int,
    ids: pa.Array,
    vectors: np.ndarray,
    trained: np.ndarray,
    extra: dict[str, Any] | None = None,
) -> str:
    columns, metadata = {"id": ids, "trained": trained, **(extra or {})}, {"sparkwalk.format": str(FORMAT)}
    rest = pa.table(columns, metadata=metadata)
    groups = (rest[rows].add_column(1, "vector", from_matrix(vectors[rows])) for rows in row_groups(vectors))
    return write_part(folder, f"part-{shard:04}", groups, compress=False)
