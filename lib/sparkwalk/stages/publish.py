"""Make a trained model's vectors the content of `OUT/embeddings`."""

from typing import Any

from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import read_files
from sparkwalk.errors import InputError
from sparkwalk.stages.progress import StageReport
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.results import EMBEDDINGS, draft_beside, receipt_of, replace_folder
from sparkwalk.store.vectors import Vectors

_PUBLISHED = "published.json"


def embeddings_of(folder: RunFolder) -> Location:
    return folder.location / EMBEDDINGS


def publish(run: Run, vectors: Vectors) -> None:
    manifest, destination = vectors.manifest, embeddings_of(run.folder)
    facts = {"path": str(destination), "rows": vectors.graph.nodes}
    if (receipt_of(destination) or {}).get("train") == manifest.key:
        run.report(StageReport("publish", True, 0, facts, 0))
    else:
        with run.step("publish") as reported, draft_beside(destination) as draft:
            for done, file in enumerate(manifest.files("vectors")):
                run.listener.advanced("publish", done / vectors.graph.shards)
                file.copy(draft / file.name)
            about = {"partition": vectors.graph.manifest.key, "train": manifest.key, **run.account()}
            replace_folder(destination, draft, manifest.names["vectors"], EMBEDDINGS, **about)
            reported.update(facts)
    # It follows what is there, and not what this run wrote, so the two agree whichever run comes last.
    while (receipt := receipt_of(destination)) and receipt != publication(run.folder):
        run.folder.write(_PUBLISHED, receipt)


def publication(folder: RunFolder) -> dict[str, Any] | None:
    """Names the published model, and tells how it came about."""
    return folder.read(_PUBLISHED)


def published(folder: RunFolder) -> Vectors:
    """The published model's own files, which stay whole while `OUT/embeddings` is being replaced."""
    entry = publication(folder)
    if entry is None:
        raise InputError(f"Nothing is published in {folder.location}. Run `embed` or `publish` first.")
    return Vectors(
        folder.require("train", entry["train"]), Graph(folder.require("partition", entry["partition"]))
    )


def vector_rows(run: Run, vectors: Vectors) -> DataFrame:
    schema = f"id {vectors.graph.id_type}, vector array<float>, trained boolean"
    return read_files(
        run.spark, vectors.manifest.files("vectors"), schema + vectors.manifest.facts.get("extra_columns", "")
    )
