"""Copy a published model, so that a warm start no longer depends on the folder that it came from."""

from itertools import chain
from typing import Any

from sparkwalk.cluster.tasks import run_tasks
from sparkwalk.errors import InputError
from sparkwalk.inputs.sources import Source
from sparkwalk.inputs.table import as_text
from sparkwalk.kernels.runs import pieces
from sparkwalk.stages.matching import FLOATS_PER_TASK
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest, RunFolder, key_of
from sparkwalk.store.location import Location
from sparkwalk.store.parts import from_matrix, read_matrix, row_groups, write_part
from sparkwalk.store.published import publication, published
from sparkwalk.store.vectors import BASIS, Vectors

STAGE = "read-earlier"


def read_earlier(run: Run, source: Source) -> Manifest:
    folder = RunFolder(Location.of(str(source)))
    model = published(folder)
    refuse_other_model(run, model.manifest.facts)
    # A retry of a run that refreshes its own folder must not start from what its first try published.
    if folder == run.folder and "earlier" in model.manifest.facts:
        retry = _recipe(publication(folder) or {}) == _recipe(run.account())
        if retry and (same := folder.find(STAGE, model.manifest.facts["earlier"])):
            return run.reuse(same)
    return copy_model(run, model)


def _recipe(account: dict[str, Any]) -> str:
    """All that decides a model, but for its warm start."""
    read = {
        own["stage"]: own["facts"]["content"]
        for own in account["reports"]
        if own["stage"] in ("read", "read-features")
    }
    return key_of(
        read, [account["settings"][name] for name in ("run", "graph", "walk", "samples", "train", "warm")]
    )


def refuse_other_model(run: Run, earlier: Facts) -> None:
    train, model = run.settings.train, earlier["model"]
    if model in ("sdne", "hlane"):
        raise InputError(f"--warm-start continues only skip-gram and GeVI, and that model is {model}.")
    dimensions = earlier["dimensions"] // (2 if model == "gevi-v1" else 1)
    if (model, dimensions) != (train.model, train.dimensions):
        raise InputError(
            f"To continue the --warm-start model, give --model {model} --dimensions {dimensions}."
        )


def copy_model(run: Run, model: Vectors) -> Manifest:
    """Writes `id, vector, hidden` for each trained node. `hidden` is skip-gram's context, or GeVI's raw Φ."""
    manifest, graph = model.manifest, model.graph
    hidden = next((kind for kind in ("centres", "contexts") if kind in manifest.names), None)

    def build(folder: Location) -> tuple[Files, Facts]:
        def copy(shard: int) -> tuple[str, int]:
            vectors, trained = model.read(shard)
            ids, matrices = as_text(graph.ids(shard)).filter(trained), {"vector": vectors[trained]}
            if hidden:
                matrices["hidden"] = read_matrix(manifest.file(hidden, shard))[trained]
            groups = (
                {"id": ids[rows], **{name: from_matrix(matrix[rows]) for name, matrix in matrices.items()}}
                for rows in row_groups(matrices["vector"])
            )
            return write_part(folder, "model", groups, compress=False), len(ids)

        runs = pieces(graph.shards, graph.nodes * model.dimensions, FLOATS_PER_TASK)
        names, counts = zip(*chain(*run_tasks(run.spark, lambda own: list(map(copy, own)), runs)))
        files = {"model": list(names)}
        for kind in set(BASIS) & set(manifest.names):
            manifest.file(kind).copy(folder / manifest.file(kind).name)
            files[kind] = manifest.names[kind]
        kept = {
            name: manifest.facts[name]
            for name in ("model", "dimensions", "space", "mean", "blend", "saw_labels")
            if name in manifest.facts
        }
        return files, kept | {"trained": sum(counts)}

    return run.stage(STAGE, [manifest.key], build, long=False)
