"""Match an earlier model to the graph by id. A new node starts from the mean of its neighbours."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkwalk.models.blend import Blend
from sparkwalk.models.grid import Rows
from sparkwalk.stages.matching import by_shard, matched_rows, refuse_no_match
from sparkwalk.stages.run import Run
from sparkwalk.stages.spread import spread, write_known
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_matrix, read_part, write_part


@dataclass(frozen=True)
class Warm:
    graph: Graph
    earlier: Manifest
    manifest: Manifest

    @property
    def new_share(self) -> float:
        return float(self.manifest.facts["new"] / self.graph.linked)

    @property
    def blend(self) -> Blend:
        """It belongs to the space, and so stays."""
        return Blend(**self.earlier.facts.get("blend", {}))

    def fill(self, rows: Rows, own: range) -> None:
        """Overwrite a cold start's rows. A node with no old one in reach keeps them."""
        sides = [rows.centres] if rows.frozen else [rows.centres, rows.contexts]
        for index, shard in enumerate(own):
            start = read_matrix(self.manifest.file("rows", shard))
            known = np.flatnonzero(start[:, -1])
            parts = np.hsplit(start[known, :-1], len(sides))
            if not rows.frozen:
                parts[0] = self.blend.centres(*parts)
            for side, values in zip(sides, parts):
                side[index, known, : values.shape[1]] = values

    def is_new(self) -> np.ndarray:
        """By (shard, row)."""
        new = np.zeros((self.graph.shards, self.graph.rows), bool)
        for shard, file in enumerate(self.manifest.files("new")):
            new[shard, : len(self.graph.nodes_of(shard))] = read_part(file)["new"]
        return new


def match_earlier(run: Run, graph: Graph, earlier: Manifest) -> Warm:
    dimensions = run.settings.train.dimensions
    names = ["vector", "hidden"] if earlier.facts["model"] == "skipgram" else ["hidden"]
    width = len(names) * dimensions + 1

    def build(folder: Location) -> tuple[Files, Facts]:
        def write(shard: int, rows: pa.Table) -> tuple[Location, str, int, int]:
            sides, (old, *_) = zip(*(matched_rows(rows[name], dimensions) for name in names))
            # The last column adds up to the weight of the neighbours that a mean is taken over.
            start = np.column_stack([*sides, old])
            linked = graph.nodes_of(shard) < graph.linked
            new = write_part(folder, f"new-{shard:04}", [{"new": ~old}])
            return write_known(folder, shard, start), new, int(old.sum()), int((old & linked).sum())

        columns, parts = ", ".join(f"{name} array<float>" for name in names), earlier.files("model")
        files, new, old, linked = zip(*by_shard(run, graph, parts, columns, graph.nodes * width, write))
        refuse_no_match(sum(linked), graph, parts[0], "earlier vectors")
        missing = graph.linked - sum(linked)
        rows, reached = spread(run.spark, graph, files, width, missing, lambda sums: sums / sums[:, -1:])
        return {"rows": rows, "new": list(new)}, {
            "kept": sum(old),
            "new": missing,
            "unreached": missing - reached,
            "removed": earlier.facts["trained"] - sum(old),
        }

    return Warm(graph, earlier, run.stage("warm", [graph.manifest.key, earlier.key], build))
