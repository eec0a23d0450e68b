"""Train GeVI."""

from dataclasses import replace
from functools import partial

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.engine.team import Team
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.models.gevi.maths import first_parameters, output
from sparkwalk.models.gevi.shaping import Shaping, centre_and_smooth, mean_of, sharpen, with_own_features
from sparkwalk.models.grid import Parameters
from sparkwalk.models.grid_costs import grid_cost, grid_shape
from sparkwalk.models.grid_stage import GRID_SETTINGS, grid_inputs, space_of, train_on_grid, unwalked
from sparkwalk.models.model import Arrivals, Materials, Model
from sparkwalk.models.neighbours import mean_of_neighbours
from sparkwalk.models.share import Share
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, read_matrix, write_arrays
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import BASIS, Trained, Vectors, VectorWriter


def train(run: Run, materials: Materials, with_features: bool) -> Vectors:
    """The model keeps copies of its features' `BASIS`, so as to be whole alone."""
    graph, warm, features, basis = materials.graph, materials.warm, materials.features, materials.basis
    assert features
    assert basis
    settings, space = run.settings.train, space_of(run, materials)
    dimensions, shaped = (
        settings.dimensions,
        "shaping" in warm.earlier.names if warm else settings.start == "graph",
    )

    def begin(shards: range, team: Team) -> Parameters:
        parameters = first_parameters(shards, graph.rows, dimensions, features.read)
        if warm:
            for index, (rows, (phi,)) in enumerate(map(warm.read, shards)):
                parameters.centres[index, rows, :dimensions] = phi
        return parameters

    def build(folder: Location) -> Trained:
        def finish(parameters: Parameters, team: Team) -> tuple[Files, np.ndarray]:
            share, phi, own = (
                Share(graph, dimensions, team, graph.nodes),
                parameters.centres,
                parameters.contexts,
            )
            mean, files = np.array(warm.earlier.mean) if warm else mean_of(share, phi, own), Files()
            centre_and_smooth(share, phi, own, mean, settings.smooth)
            if shaped:
                kept = Shaping(**dict(read_arrays(warm.earlier.file("shaping")))) if warm else None
                shaping = sharpen(share, phi, own, kept)
                files["shaping"] = (
                    [write_arrays(folder, "shaping", shaping._asdict())] if team.transport.rank == 0 else []
                )

            def write(index: int) -> str:
                rows = (index, slice(len(graph.nodes_of(share.shards[index]))), slice(dimensions))
                vectors = output(phi[rows], own[rows], with_features)
                if not shaped:
                    vectors[unwalked(materials, share.shards[index])] = 0
                return VectorWriter(folder, graph, space)(
                    share.shards[index], vectors, np.abs(vectors).sum(axis=1) > 0
                )

            return files | {"vectors": team.map(write, range(len(share.shards)))}, mean

        model, (mean, *_) = train_on_grid(run, materials, folder, begin, finish)
        files = Files()
        for kind, stage in zip(BASIS, basis):
            stage.file(kind).copy(folder / stage.file(kind).name)
            files[kind] = stage.names[kind]
        width = dimensions * (1 + with_features)
        return replace(
            model,
            dimensions=width,
            mean=mean.tolist(),
            saw_labels=basis[0].saw_labels,
            names=model.names | files,
        )

    return Vectors(run.stage(Trained, grid_inputs(run, materials), build), graph)


def _parameters(vectors: Vectors, shard: int) -> dict[str, np.ndarray]:
    return {"hidden": read_matrix(vectors.model.file("centres", shard))}


def _encode(vectors: Vectors, new: Arrivals, with_features: bool) -> np.ndarray:
    """As in training, a node with no features gets the mean of its neighbours'."""
    model = vectors.model
    mean = mean_of_neighbours(
        vectors.graph, new.edges, lambda shard, rows: vectors.read(shard)[0][rows], vectors.dimensions
    )
    halves = np.hsplit(mean, 1 + with_features)
    own = np.zeros_like(halves[0]) if new.features is None else new.features
    shaping = Shaping(**dict(read_arrays(model.file("shaping")))) if "shaping" in model.names else None
    features = np.where(own.any(axis=1, keepdims=True), own, unit_rows(halves[-1]))
    return output(with_own_features(halves[0], own, shaping), features, with_features)


_gevi = partial(
    Model,
    cost=grid_cost,
    shape=grid_shape,
    settings=GRID_SETTINGS,
    walk="rw",
    features="reduced",
    parameters=_parameters,
)
GEVI_V1 = _gevi(partial(train, with_features=True), encoder=partial(_encode, with_features=True), width=2)
GEVI_V2 = _gevi(
    partial(train, with_features=False), encoder=partial(_encode, with_features=False), self_pairs=True
)
