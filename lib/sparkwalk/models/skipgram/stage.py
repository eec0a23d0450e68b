"""Train skip-gram."""

from dataclasses import replace

import numpy as np

from sparkwalk.engine.run import Run
from sparkwalk.engine.team import Team
from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.kernels.rows import zeros
from sparkwalk.models.grid import Parameters
from sparkwalk.models.grid_costs import grid_cost, grid_shape
from sparkwalk.models.grid_stage import GRID_SETTINGS, grid_inputs, space_of, train_on_grid, unwalked
from sparkwalk.models.model import Arrivals, Materials, Model
from sparkwalk.models.neighbours import mean_of_neighbours
from sparkwalk.models.share import SMOOTHING_STAY, Share
from sparkwalk.models.skipgram.blend import Blend, blend_of
from sparkwalk.models.skipgram.maths import first_parameters
from sparkwalk.models.skipgram.shaping import FIRST_LENGTH, Shaping, shape
from sparkwalk.models.start import read_start, write_start
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, read_matrix, write_arrays
from sparkwalk.store.stage import Files
from sparkwalk.store.vectors import Trained, Vectors, VectorWriter


def train(run: Run, materials: Materials) -> Vectors:
    """A warm start makes its vectors as the earlier model did, and so stays in its space."""
    settings, graph, warm, start = run.settings, materials.graph, materials.warm, materials.start
    dimensions, passes, space = settings.train.dimensions, settings.train.smooth, space_of(run, materials)
    shaped = "shaping" in warm.earlier.names if warm else start is not None

    def read_start_of(shard: int) -> np.ndarray:
        if start:
            return read_start(start.file("start", shard))
        assert warm
        (rows, (*_, known)), matrix = (
            warm.read(shard),
            np.zeros((len(graph.nodes_of(shard)), dimensions), np.float32),
        )
        matrix[rows] = known
        return matrix

    def begin(shards: range, team: Team) -> Parameters:
        if start:
            parameters = Parameters(
                zeros(len(shards), graph.rows, dimensions), zeros(len(shards), graph.rows, dimensions)
            )
        else:
            parameters = first_parameters(shards, graph.shards, graph.rows, settings)

        def fill(index: int) -> None:
            centres, contexts = (
                side[index, :, :dimensions] for side in (parameters.centres, parameters.contexts)
            )
            if start:
                first = FIRST_LENGTH * read_start_of(shards[index])
                centres[: len(first)] = contexts[: len(first)] = first
            elif warm:
                rows, (own, contexts[rows], *_) = warm.read(shards[index])
                centres[rows] = own if shaped else Blend(**warm.earlier.blend).centres(own, contexts[rows])

        team.map(fill, range(len(shards)))
        return parameters

    def build(folder: Location) -> Trained:
        def finish(parameters: Parameters, team: Team) -> tuple[Files, Blend | None]:
            share = Share(graph, dimensions, team)
            files, blend = (
                (by_shaping(parameters, share), None) if shaped else ({}, by_blend(parameters, share))
            )

            def write(index: int) -> str:
                trained = graph.nodes_of(share.shards[index]) < graph.linked
                if not shaped:
                    trained &= ~unwalked(materials, share.shards[index])
                vectors = parameters.centres[index, : len(trained), :dimensions]
                vectors[~trained] = 0
                return VectorWriter(folder, graph, space)(share.shards[index], vectors, trained)

            return files | {"vectors": team.map(write, range(len(share.shards)))}, blend

        def by_blend(parameters: Parameters, share: Share) -> Blend:
            blend = (
                Blend(**warm.earlier.blend)
                if warm
                else blend_of(parameters, graph.linked, dimensions, graph.shards, share.team)
            )
            for centres, contexts in zip(
                parameters.centres[:, :, :dimensions], parameters.contexts[:, :, :dimensions]
            ):
                centres[:] = blend.vectors(centres, contexts)
            share.smooth(parameters.centres, SMOOTHING_STAY, passes)
            return blend

        def by_shaping(parameters: Parameters, share: Share) -> Files:
            files: Files = {}

            def load_starts(matrix: np.ndarray) -> None:
                """The model keeps its own copy."""

                def load(index: int) -> str:
                    rows = read_start_of(share.shards[index])
                    matrix[index, : len(rows), :dimensions] = rows
                    return write_start(folder, share.shards[index], rows)

                files["start"] = share.team.map(load, range(len(share.shards)))

            kept = Shaping(**dict(read_arrays(warm.earlier.file("shaping")))) if warm else None
            shaping = shape(share, parameters.centres, parameters.contexts, load_starts, passes, kept)
            if share.team.transport.rank == 0:
                files["shaping"] = [write_arrays(folder, "shaping", shaping._asdict())]
            return files

        model, blends = train_on_grid(run, materials, folder, begin, finish)
        return replace(model, blend=blends[0]._asdict()) if blends[0] else model

    return Vectors(run.stage(Trained, grid_inputs(run, materials), build), graph)


def _parameters(vectors: Vectors, shard: int) -> dict[str, np.ndarray]:
    """A blend goes on as a blend, since release 0.2.0 kept nothing else of the centres."""
    model = vectors.model
    contexts = read_matrix(model.file("contexts", shard))
    if "centres" not in model.names:
        return {"blended": vectors.read(shard)[0], "hidden": contexts}
    centres = read_matrix(model.file("centres", shard))
    if "shaping" not in model.names:
        return {"blended": Blend(**model.blend).vectors(centres, contexts), "hidden": contexts}
    return {"centres": centres, "hidden": contexts, "start": read_start(model.file("start", shard))}


def _encode(vectors: Vectors, new: Arrivals) -> np.ndarray:
    """The neighbours' mean. In a shaped space it gets the length, and the common part, of a node of its degree."""
    graph, degree = vectors.graph, new.edges.degree
    if "shaping" not in vectors.model.names:
        return mean_of_neighbours(
            graph, new.edges, lambda shard, rows: vectors.read(shard)[0][rows], vectors.dimensions
        )
    shaping = Shaping(**dict(read_arrays(vectors.model.file("shaping"))))

    def directions(shard: int, rows: np.ndarray) -> np.ndarray:
        return np.asarray(vectors.read(shard)[0][rows] - shaping.common_parts(graph.degrees_of(shard)[rows]))

    own = unit_rows(mean_of_neighbours(graph, new.edges, directions, vectors.dimensions))
    return np.asarray((own + shaping.common_parts(degree)) * (degree > 0)[:, None])


SKIPGRAM = Model(
    train,
    grid_cost,
    grid_shape,
    GRID_SETTINGS,
    walk="rw",
    walk_from_random="rlp-mhrw",
    starts=True,
    parameters=_parameters,
    encoder=_encode,
)
