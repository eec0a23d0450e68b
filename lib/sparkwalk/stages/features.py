"""Give each node of a graph its reduced features, or an estimate from its neighbours'."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.matching import by_shard, matched_rows, refuse_no_match
from sparkwalk.stages.run import Run
from sparkwalk.stages.spread import spread, write_known
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_matrix


@dataclass(frozen=True)
class Features:
    manifest: Manifest

    def read(self, shard: int) -> np.ndarray:
        """A row of length 1 for each node, or of zeros where no features are within reach."""
        return read_matrix(self.manifest.file("features", shard))


def match_features(run: Run, graph: Graph, reduced: Manifest) -> Features:
    dimensions = reduced.facts["dimensions"]

    def build(folder: Location) -> tuple[Files, Facts]:
        def write(shard: int, rows: pa.Table) -> tuple[Location, int, int, int]:
            vectors, matched = matched_rows(rows["vector"], dimensions)
            known = vectors.any(axis=1)
            linked = known & (graph.nodes_of(shard) < graph.linked)
            return (
                write_known(folder, shard, vectors),
                int(matched.sum()),
                int(known.sum()),
                int(linked.sum()),
            )

        parts = reduced.files("reduced")
        files, matched, known, linked = zip(
            *by_shard(run, graph, parts, "vector array<float>", graph.nodes * dimensions, write)
        )
        refuse_no_match(sum(linked), graph, parts[0])
        names, estimated = spread(run.spark, graph, files, dimensions, graph.linked - sum(linked), _direction)
        return {"features": names}, {
            "dimensions": dimensions,
            "given": sum(known),
            "estimated": estimated,
            "without": graph.nodes - sum(known) - estimated,
            "unknown_nodes": reduced.facts["ids"] - sum(matched),
        }

    return Features(run.stage("features", [graph.manifest.key, reduced.key], build))


def _direction(sums: np.ndarray) -> np.ndarray:
    return unit_rows(sums / np.abs(sums).max(axis=1, keepdims=True))
