"""Train HLANE on an initial embedding, attributes, and the labels of the nodes that it may see."""

from dataclasses import asdict

import numpy as np
import pyarrow as pa
from scipy import sparse

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.models.descent_stage import descent_cost, descent_shape, plan_of, train_by_descent
from sparkwalk.models.model import Materials, Model
from sparkwalk.models.workers import Worker
from sparkwalk.settings import Settings
from sparkwalk.store.parts import from_matrix, write_arrays
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import Vectors, VectorWriter

_INITIAL_LENGTH, _ATTRIBUTE_LENGTH = 3, 1.25
_ROWS_AT_ONCE = 256
_EPOCHS = 25


def train(run: Run, materials: Materials) -> Vectors:
    settings, graph, seen = run.settings, materials.graph, materials.seen
    initial, attributes, labels = materials.initial, materials.attributes, materials.labels
    assert initial
    assert attributes
    assert labels

    def inputs_of(shard: int, mean: np.ndarray) -> tuple[np.ndarray, sparse.csr_matrix]:
        z, x = unit_rows(initial.read(shard)), attributes.read(shard)
        # What all nodes share tells nothing, and dropout would turn it into noise.
        return _INITIAL_LENGTH * unit_rows(z - mean) * z.any(axis=1, keepdims=True), _ATTRIBUTE_LENGTH * x

    def work(write: VectorWriter, worker: Worker) -> tuple[Files, list[float]]:
        from sparkwalk.models import descent
        from sparkwalk.models.hlane import maths as hlane

        transport, (nodes, marks) = worker.team.transport, labels.read()
        if seen:
            chosen = seen.holds(np.arange(len(nodes)))
            nodes, marks = nodes[chosen], marks[chosen]
        # Not even the tree comes from the other nodes' labels.
        tree, order = hlane.tree_of(np.unique(marks.indices), labels.parents)
        marks, own = marks[:, order], worker.team.share(range(graph.shards))

        total = sum(unit_rows(initial.read(shard)).sum(axis=0, dtype=float) for shard in own)
        mean = transport.add_up(np.asarray(total)) / graph.nodes
        rows, homes = np.divmod(nodes, graph.shards)
        by_home = [np.flatnonzero(homes == shard) for shard in own]
        z, x = zip(
            *([side[rows[places]] for side in inputs_of(shard, mean)] for shard, places in zip(own, by_home))
        )
        places, ascending = np.unique(np.concatenate(by_home), return_index=True)
        training = np.concatenate(z)[ascending], sparse.vstack(x, "csr")[ascending], marks[places]

        plan = descent.Plan(*plan_of(settings, _EPOCHS, len(nodes)))
        shape = attributes.width, z[0].shape[1], settings.train.dimensions, tree, settings.hlane
        network = descent.prepare(lambda: hlane.Hlane(*shape), plan.seed)
        network.start_at(np.ravel(marks.mean(axis=0)))
        batches = hlane.Batches(places, *training, settings.hlane.dropout, plan, transport)
        losses = descent.descend(network, batches, plan, transport, worker.checkpoints, worker.progress)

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

    inputs = [initial.key, attributes.key, labels.key, repr(seen), asdict(settings.hlane)]
    return train_by_descent(run, graph, inputs, work)


def _cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    """The attributes and the labels are not known yet."""
    shape, layers = descent_shape(size, settings, resources), 3 * size.vector_bytes(settings)
    operations = (
        size.nodes * settings.deep.epochs_for(_EPOCHS, size.nodes) * 200 * settings.train.dimensions**2
    )
    return descent_cost(shape, resources, operations, layers / shape.workers, layers, "raise --workers")


HLANE = Model(
    train,
    _cost,
    descent_shape,
    ("deep.", "hlane."),
    features="sparse",
    labels=True,
    refines=True,
    needs_torch=True,
)
