"""Train SDNE."""

from dataclasses import asdict

import numpy as np
from scipy import sparse

from sparkwalk.models.grid import own_shards
from sparkwalk.stages.deep import plan_of, train_deep
from sparkwalk.stages.run import Run
from sparkwalk.stages.workers import Worker
from sparkwalk.store.folder import Files
from sparkwalk.store.graph import Graph
from sparkwalk.store.parts import write_arrays, write_matrix
from sparkwalk.store.vectors import Vectors, VectorWriter


def train_sdne(run: Run, graph: Graph) -> Vectors:
    settings = run.settings

    def work(write: VectorWriter, worker: Worker) -> tuple[Files, list[float]]:
        from sparkwalk.models import descent, sdne

        transport, (adjacency, unit) = worker.transport, _adjacency(graph)
        plan = descent.Plan(*plan_of(settings, graph.linked))
        shape = graph.linked, adjacency.nnz / graph.linked, settings.train.dimensions, settings.sdne
        network = descent.prepare(lambda: sdne.Sdne(*shape), plan.seed, transport.rank, worker.threads)
        batches = sdne.Batches(adjacency, settings.sdne, plan, transport.rank, transport.size)
        losses = descent.descend(network, batches, plan, transport, worker.keeper, worker.progress)

        weights = descent.weights_of(network)
        files: Files = {"vectors": [], "decoder": []}
        if transport.rank == 0:
            files["network"] = [write_arrays(write.folder, "network", weights | {"unit": np.array(unit)})]
        for shard in own_shards(graph.shards, transport):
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

    return train_deep(run, graph, [asdict(settings.sdne)], {"layers": settings.sdne.layers}, work)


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
