"""Train the model on the workers, each of which writes the shards that it owns."""

from dataclasses import asdict
from itertools import chain

import numpy as np

from sparkwalk.cluster.barrier import launch
from sparkwalk.cluster.resources import choose_shape, survey
from sparkwalk.errors import InputError
from sparkwalk.models import skipgram
from sparkwalk.models.grid import own_shards, train_grid
from sparkwalk.models.transport import Transport
from sparkwalk.stages.progress import Ticker
from sparkwalk.stages.run import Run
from sparkwalk.stages.sample import SampleSets
from sparkwalk.store.folder import Facts, Files
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors, write_contexts, write_vectors


def train(run: Run, sets: SampleSets) -> Vectors:
    settings, graph = run.settings, sets.graph
    dimensions = settings.train.dimensions

    def build(folder: Location) -> tuple[Files, Facts]:
        ticker = Ticker(folder / "progress")

        def work(transport: Transport, threads: int) -> tuple[list[str], list[str], int, bool]:
            own, visits = own_shards(graph.shards, transport), sets.visits()
            rows = skipgram.first_rows(own, graph.shards, graph.rows, settings)
            schedule = skipgram.schedule(visits, sets.episodes, settings)
            progress = ticker if transport.rank == 0 else lambda share: None
            train_grid(rows, sets.open(), schedule, transport, threads, progress)

            vectors, model, sound = [], [], True
            for index, shard in enumerate(own):
                ids = graph.ids(shard)
                trained = visits[shard, : len(ids)] > 0
                centres, contexts = (
                    side[index, : len(ids), :dimensions] for side in (rows.centres, rows.contexts)
                )
                centres[~trained] = 0
                sound &= bool(np.abs(centres).max() < 1e6)
                vectors.append(write_vectors(folder, shard, ids, centres, trained))
                model.append(write_contexts(folder, shard, contexts))
            return vectors, model, min(threads, len(own)), sound

        offer = survey(run.spark)
        shape = choose_shape(settings.cluster, offer, graph.shards, sets.positives)
        with run.watching("train", ticker.folder, ticker.files):
            vectors, model, threads, sound = zip(*launch(run.spark, shape, work))
        ticker.folder.delete()
        if not all(sound):
            raise InputError(f"Training diverged. Lower --learning-rate from {settings.train.rate}.")
        return {"vectors": list(chain(*vectors)), "contexts": list(chain(*model))}, {
            "model": settings.train.model,
            "dimensions": dimensions,
            "trained": graph.linked,
            "workers": shape.workers,
            "threads": sum(threads),
            "transport": shape.transport,
            "idle_cores": offer.cores and max(0, offer.cores - sum(threads)),
        }

    inputs = [sets.identity, asdict(settings.train)]
    return Vectors(run.stage("train", inputs, build), graph)
