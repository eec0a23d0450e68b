"""Copy a published model, so that a warm start no longer depends on the folder that it came from."""

from dataclasses import fields, replace
from itertools import chain
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import Rows, from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.edges import copied_rows
from sparkwalk.graph.lost import EdgeHashes, write_hashes
from sparkwalk.inputs.kinds import Source
from sparkwalk.models.table import MODELS
from sparkwalk.store.copies import IDS, EdgeCopy, FeatureCopy
from sparkwalk.store.folder import RunFolder, key_of
from sparkwalk.store.ids import as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import VECTOR, from_matrix, open_part, row_groups, write_part
from sparkwalk.store.published import publication, published
from sparkwalk.store.vectors import SPACE_FILES, Earlier, Space, Vectors


def read_earlier(run: Run, source: Source) -> Earlier:
    folder = RunFolder(Location.of(str(source)))
    vectors = run.published() if folder == run.folder else published(folder)
    refuse_other_model(run, vectors.model)
    # A retry of a run that refreshes its own folder must not start from what its first try published.
    if folder == run.folder and vectors.model.earlier:
        retry = _recipe(publication(folder) or {}) == _recipe(run.account())
        if retry and (same := run.find(Earlier, vectors.model.earlier)):
            return run.reuse(same)
    return copy_model(run, vectors)


def refuse_other_model(run: Run, earlier: Space) -> None:
    train, model = run.settings.train, MODELS[earlier.model]
    if not model.parameters:
        raise InputError(f"--warm-start cannot continue a model of {earlier.model}.")
    dimensions = earlier.dimensions // model.width
    if (earlier.model, dimensions) != (train.model, train.dimensions):
        raise InputError(
            f"To continue the --warm-start model, give --model {earlier.model} --dimensions {dimensions}."
        )


def copy_model(run: Run, vectors: Vectors) -> Earlier:
    """Writes `id`, `vector` and the model's parameters for each trained node."""
    model, graph = vectors.model, vectors.graph
    parameters = MODELS[model.model].parameters
    run.engines.allow_for(8 * graph.nodes * model.dimensions)

    def build(folder: Location) -> Earlier:
        def copy(shard: int) -> tuple[str, int]:
            matrix, trained = vectors.read(shard)
            keys = pc.filter(as_text(graph.keys_of(shard)), trained)
            matrices = {"vector": matrix, **(parameters(vectors, shard) if parameters else {})}
            matrices = {name: matrix[trained] for name, matrix in matrices.items()}
            groups = (
                {"id": keys[rows], **{name: from_matrix(matrix[rows]) for name, matrix in matrices.items()}}
                for rows in row_groups(matrices["vector"])
            )
            return write_part(folder, "model", groups, compress=False), len(keys)

        names, counts = zip(*run.engine.map_shards(copy, graph.shards, graph.nodes * model.dimensions))
        hashes = write_hashes(run, graph, folder)
        files = {"model": list(names), **hashes.names}
        for kind in set(SPACE_FILES) & set(model.names):
            model.file(kind).copy(folder / model.file(kind).name)
            files[kind] = model.names[kind]
        space = {own.name: model.facts[own.name] for own in fields(Space) if own.name in model.facts}
        return Earlier(**space, trained=sum(counts), edges=hashes.facts, names=files)

    if (found := run.find(Earlier, key_of(Earlier.NAME, [model.key]))) and found.pruned_for:
        run.folder.forget(found)
    return run.stage(Earlier, [model.key], build, long=False)


def earlier_rows(earlier: Earlier, *matrices: str) -> Rows:
    files = earlier.files("model")
    schema = pa.schema({"id": pa.string()} | dict.fromkeys(matrices, VECTOR))
    return from_files(files, schema, earlier.trained * earlier.dimensions / 2**22)


def matrices_of(earlier: Earlier) -> list[str]:
    """The names of its columns after `id`."""
    with open_part(earlier.file("model")) as part:
        return list(part.schema_arrow.names[1:])


def earlier_edges(earlier: Earlier) -> EdgeHashes | None:
    """A copy by release 0.2.0 has none."""
    if earlier.edges is None:
        return None
    return EdgeHashes(**earlier.edges, names=earlier.names, key=earlier.key, folder=earlier.folder)


def forget_departed(run: Run, earlier: Earlier, edges: EdgeCopy, features: FeatureCopy | None) -> None:
    """Write the copy again, without the ids that the recorded inputs lack. With those inputs it serves as before."""
    inputs = [edges.key, features.key if features else None]
    if earlier.pruned_for == inputs:
        return
    ids = copied_rows(edges).stream(
        lambda tables: (
            {"id": as_text(table[end].unique())} for table in tables for end in ("source", "target")
        ),
        IDS,
    )
    if features:
        ids = ids.plus(
            from_files(features.files("entries"), IDS).map(lambda table: {"id": table["id"].unique()})
        )
    folder = run.folder.attempt(Earlier.NAME)
    staying = run.engine.join(earlier_rows(earlier, *matrices_of(earlier)), ids, "id", "semi")
    names = run.engine.map_parts(staying, lambda tables: write_part(folder, "model", tables, compress=False))
    empty = [] if any(names) else [write_part(folder, "model", [staying.schema.empty_table()])]
    files = earlier.names | {"model": [*filter(None, names), *empty]}
    for file in chain(*(earlier.files(kind) for kind in files if kind != "model")):
        file.copy(folder / file.name)
    run.folder.commit(replace(earlier, folder=folder, names=files, pruned_for=inputs))


def _recipe(account: dict[str, Any]) -> str:
    """All that decides a model, but for its warm start."""
    read = {
        own["stage"]: own["facts"]["content"]
        for own in account["reports"]
        if own["stage"] in (EdgeCopy.NAME, FeatureCopy.NAME)
    }
    return key_of(
        read, [account["settings"][name] for name in ("run", "graph", "walk", "samples", "train", "warm")]
    )
