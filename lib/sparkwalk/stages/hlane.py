"""Train HLANE on an initial embedding, attributes, and the labels of the nodes that it may see."""

from collections.abc import Callable
from dataclasses import asdict, dataclass

import numpy as np
import pyarrow as pa
from scipy import sparse

from sparkwalk.models.grid import own_shards
from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.deep import plan_of, train_deep
from sparkwalk.stages.matching import by_shard, refuse_no_match
from sparkwalk.stages.run import Run
from sparkwalk.stages.workers import Worker
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import Labels, Selection
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, from_sparse, read_part, to_sparse, write_arrays, write_part
from sparkwalk.store.vectors import Vectors, VectorWriter

_INITIAL_LENGTH, _ATTRIBUTE_LENGTH = 3, 1.25
_ROWS_AT_ONCE = 256


@dataclass(frozen=True)
class Initial:
    key: str
    read: Callable[[int], np.ndarray]
    """A shard's vectors."""


def train_hlane(
    run: Run, graph: Graph, initial: Initial, weighted: Manifest, labels: Labels, seen: Selection | None
) -> Vectors:
    """It sees the labels of the `seen` nodes, or of all."""
    settings, attributes, width = (
        run.settings,
        match_attributes(run, graph, weighted),
        weighted.facts["width"],
    )

    def inputs_of(shard: int, mean: np.ndarray) -> tuple[np.ndarray, sparse.csr_matrix]:
        z, x = (
            unit_rows(initial.read(shard)),
            to_sparse(read_part(attributes.file("attributes", shard)), width),
        )
        # What all nodes share tells nothing, and dropout would turn it into noise.
        return _INITIAL_LENGTH * unit_rows(z - mean) * z.any(axis=1, keepdims=True), _ATTRIBUTE_LENGTH * x

    def work(write: VectorWriter, worker: Worker) -> tuple[Files, list[float]]:
        from sparkwalk.models import descent, hlane

        transport, (nodes, marks) = worker.transport, labels.read()
        if seen:
            chosen = seen.holds(np.arange(len(nodes)))
            nodes, marks = nodes[chosen], marks[chosen]
        # Not even the tree comes from the other nodes' labels.
        tree, order = hlane.tree_of(np.unique(marks.indices), labels.parents)
        marks, own = marks[:, order], own_shards(graph.shards, transport)

        total = sum(unit_rows(initial.read(shard)).sum(axis=0, dtype=float) for shard in own)
        mean = transport.add_up(np.asarray(total)) / graph.nodes
        rows, homes = np.divmod(nodes, graph.shards)
        by_home = [np.flatnonzero(homes == shard) for shard in own]
        z, x = zip(
            *([side[rows[places]] for side in inputs_of(shard, mean)] for shard, places in zip(own, by_home))
        )
        places, ascending = np.unique(np.concatenate(by_home), return_index=True)
        training = np.concatenate(z)[ascending], sparse.vstack(x, "csr")[ascending], marks[places]

        plan = descent.Plan(*plan_of(settings, len(nodes)))
        shape = width, z[0].shape[1], settings.train.dimensions, tree, settings.hlane
        network = descent.prepare(lambda: hlane.Hlane(*shape), plan.seed, transport.rank, worker.threads)
        network.start_at(np.ravel(marks.mean(axis=0)))
        batches = hlane.Batches(places, *training, settings.hlane.dropout, plan, transport)
        losses = descent.descend(network, batches, plan, transport, worker.keeper, worker.progress)

        def save(shard: int) -> str:
            z, x = inputs_of(shard, mean)
            trained = (np.abs(z).sum(axis=1) > 0) | (np.diff(x.indptr) > 0)
            spans = (slice(first, first + _ROWS_AT_ONCE) for first in range(0, len(z), _ROWS_AT_ONCE))
            layers = (
                np.concatenate([hlane.embed(network, z[span], x[span]) for span in spans])
                * trained[:, None, None]
            )
            levels = from_matrix(layers[:, :-1].reshape(-1, layers.shape[2]))
            extra = {
                "levels": pa.ListArray.from_arrays(np.arange(len(z) + 1) * len(tree), levels),
                "labels_seen": np.isin(graph.nodes_of(shard), nodes),
            }
            return write(shard, layers[:, -1], trained, **extra)

        files = {"vectors": list(map(save, own))}
        if transport.rank == 0:
            files["network"] = [
                write_arrays(
                    write.folder, "network", descent.weights_of(network) | {"classes": order, "mean": mean}
                )
            ]
        return files, losses

    inputs = [initial.key, attributes.key, labels.manifest.key, repr(seen), asdict(settings.hlane)]
    return train_deep(
        run, graph, inputs, {"extra_columns": ", levels array<array<float>>, labels_seen boolean"}, work
    )


def match_attributes(run: Run, graph: Graph, weighted: Manifest) -> Manifest:
    def build(folder: Location) -> tuple[Files, Facts]:
        def write(shard: int, rows: pa.Table) -> tuple[str, int, int]:
            matrix = to_sparse(rows, weighted.facts["width"])
            given = np.diff(matrix.indptr) > 0
            name = write_part(folder, f"attributes-{shard:04}", [from_sparse(matrix)])
            return name, int(given.sum()), int(given[graph.nodes_of(shard) < graph.linked].sum())

        files, size = weighted.files("weighted"), 2 * weighted.facts["entries"]
        names, given, linked = zip(
            *by_shard(run, graph, files, "columns array<int>, values array<float>", size, write)
        )
        refuse_no_match(sum(linked), graph, files[0])
        return {"attributes": list(names)}, {"given": sum(given), "without": graph.nodes - sum(given)}

    return run.stage("attributes", [graph.manifest.key, weighted.key], build)
