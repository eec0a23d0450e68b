"""Train SDNE."""

from dataclasses import asdict

import numpy as np
from scipy import sparse

from sparkwalk.engine.costs import Cost, Size
from sparkwalk.engine.run import Run
from sparkwalk.engine.shape import Resources
from sparkwalk.models.descent_stage import descent_cost, descent_shape, plan_of, train_by_descent
from sparkwalk.models.model import Arrivals, Materials, Model
from sparkwalk.models.workers import Worker
from sparkwalk.settings import SdneSettings, Settings
from sparkwalk.store.graph import Graph
from sparkwalk.store.parts import read_arrays, write_arrays, write_matrix
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import Vectors, VectorWriter

_EPOCHS = 10


def train(run: Run, materials: Materials) -> Vectors:
    settings, graph = run.settings, materials.graph

    def work(write: VectorWriter, worker: Worker) -> tuple[Files, list[float]]:
        from sparkwalk.models import descent
        from sparkwalk.models.sdne import maths as sdne

        transport, (adjacency, unit) = worker.team.transport, _adjacency(graph)
        plan = descent.Plan(*plan_of(settings, _EPOCHS, graph.linked))
        shape = graph.linked, adjacency.nnz / graph.linked, settings.train.dimensions, settings.sdne
        network = descent.prepare(lambda: sdne.Sdne(*shape), plan.seed)
        batches = sdne.Batches(adjacency, settings.sdne, plan, transport.rank, transport.size)
        losses = descent.descend(network, batches, plan, transport, worker.checkpoints, worker.progress)

        weights = descent.weights_of(network)
        files: Files = {"vectors": [], "decoder": []}
        if transport.rank == 0:
            files["network"] = [write_arrays(write.folder, "network", weights | {"unit": np.array(unit)})]
        for shard in worker.team.share(range(graph.shards)):
            nodes = graph.nodes_of(shard)
            linked = nodes[nodes < graph.linked]
            y, hidden = sdne.embed(network, adjacency[linked])
            # A pair's logit is the product of one node's first half and the other's second.
            factors = np.column_stack(
                [
                    hidden,
                    np.ones(len(linked), np.float32),
                    weights["last"][linked],
                    weights["last_bias"][linked],
                ]
            )
            y, factors = (np.pad(rows, [(0, len(nodes) - len(linked)), (0, 0)]) for rows in (y, factors))
            files["vectors"].append(write(shard, y, nodes < graph.linked))
            files["decoder"].append(write_matrix(write.folder, f"decoder-{shard:04}", factors))
        return files, losses

    return train_by_descent(run, graph, [asdict(settings.sdne)], work, settings.sdne.layers)


def _adjacency(graph: Graph) -> tuple[sparse.csr_matrix, float]:
    """The linked nodes' rows, in units of the heaviest edge; and that unit. It is far smaller than the network."""
    shards = [graph.adjacency(shard) for shard in range(graph.shards)]
    weight = np.concatenate(
        [np.where(edges.dead_end[edges.rows], edges.weight_in, edges.weight) for edges in shards]
    )
    ends = np.concatenate([[edges.nodes[edges.rows], edges.neighbour] for edges in shards], axis=1)[
        :, weight > 0
    ]
    values = np.maximum(weight[weight > 0] / weight.max(), 1e-30).astype(np.float32)
    return sparse.csr_matrix((values, tuple(ends)), (graph.linked, graph.linked)), float(weight.max())


def _encode(vectors: Vectors, new: Arrivals) -> np.ndarray:
    """As in training, a node's row has its own arcs, or else those into it."""
    from sparkwalk.models import descent
    from sparkwalk.models.sdne import maths as sdne

    weights, edges = dict(read_arrays(vectors.model.file("network"))), new.edges
    unit, settings = weights.pop("unit"), SdneSettings(layers=tuple(vectors.model.layers))
    network = descent.prepare(lambda: sdne.Sdne(vectors.graph.linked, 1, vectors.dimensions, settings), 0)
    descent.load_weights(network, weights)
    weight = np.where(edges.dead_end[edges.rows], edges.weight_in, edges.weight) / (
        unit if new.weighted else 1
    )
    entries = weight.astype(np.float32), (edges.rows, edges.neighbour)
    rows = sparse.csr_matrix(entries, (len(edges.degree), vectors.graph.linked))
    rows.eliminate_zeros()
    with descent.torch_threads(1):
        return np.asarray(sdne.embed(network, rows)[0] * (edges.degree > 0)[:, None])


def _cost(size: Size, settings: Settings, resources: Resources) -> Cost:
    width, batch = settings.sdne.layers[0], settings.deep.batch_size
    columns = min(size.nodes, settings.sdne.zero_columns(size.nodes) + 2 * batch * size.edges / size.nodes)
    return descent_cost(
        descent_shape(size, settings, resources),
        resources,
        operations=size.nodes * settings.deep.epochs_for(_EPOCHS, size.nodes) * 6 * columns * width,
        held=24 * size.nodes * width + 100 * size.edges,
        disk=size.vector_bytes(settings) + 16 * size.nodes * width,
        remedy="lower the first of --layers",
    )


SDNE = Model(
    train, _cost, descent_shape, ("deep.", "sdne."), needs_torch=True, encoder=_encode, score="decoder"
)
