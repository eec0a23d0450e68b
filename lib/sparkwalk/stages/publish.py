"""Make a trained model's vectors the content of `OUT/embeddings`, and of a table, unless they drift too far."""

from pyspark.sql import DataFrame

from sparkwalk.cluster.tasks import read_files
from sparkwalk.errors import GateError
from sparkwalk.stages.catalog import check_table, write_table
from sparkwalk.stages.drift import measure_drift
from sparkwalk.stages.earlier import copy_model
from sparkwalk.stages.progress import StageReport
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest
from sparkwalk.store.published import announce, embeddings_of, publication, published
from sparkwalk.store.results import EMBEDDINGS, check_replaceable, draft_beside, receipt_of, replace_folder
from sparkwalk.store.vectors import Vectors


def check_destinations(run: Run) -> None:
    """Before the work, and not after it."""
    check_replaceable(embeddings_of(run.folder), EMBEDDINGS)
    if run.settings.output.table:
        check_table(run.spark, run.settings.output.table)


def publish(run: Run, vectors: Vectors, earlier: Manifest | None) -> None:
    """`earlier` is the warm start's model."""
    _check_drift(run, vectors, earlier)
    manifest, destination = vectors.manifest, embeddings_of(run.folder)
    facts = {"path": str(destination), "rows": vectors.graph.nodes, "space": vectors.space}
    if (receipt_of(destination) or {}).get("train") == manifest.key:
        run.report(StageReport("publish", True, 0, facts, 0))
    else:
        with run.step("publish") as reported, draft_beside(destination) as draft:
            for done, file in enumerate(manifest.files("vectors")):
                run.listener.advanced("publish", done / vectors.graph.shards)
                file.copy(draft / file.name)
            about = {"space": vectors.space, "partition": vectors.graph.manifest.key, "train": manifest.key}
            replace_folder(
                destination, draft, manifest.names["vectors"], EMBEDDINGS, **about, **run.account()
            )
            reported.update(facts)
    announce(run.folder)
    if run.settings.output.table:
        write_table(run, vector_rows(run, vectors), run.settings.output.table, vectors.space)


def vector_rows(run: Run, vectors: Vectors) -> DataFrame:
    schema = f"{vectors.graph.name_columns}, vector array<float>, trained boolean"
    schema += vectors.manifest.facts.get("extra_columns", "")
    rows = read_files(run.spark, vectors.manifest.files("vectors"), schema)
    return rows.withMetadata("vector", {"space": vectors.space})


def _check_drift(run: Run, vectors: Vectors, earlier: Manifest | None) -> None:
    """From the warm start's model; or else, if there is a limit, from the vectors that these would replace."""
    limit, standing = run.settings.gates.max_drift, publication(run.folder)
    if not earlier and limit is not None and standing and standing["train"] != vectors.manifest.key:
        earlier = copy_model(run, published(run.folder))
    if earlier and earlier.facts["dimensions"] != vectors.dimensions:
        raise GateError(
            f"The vectors fail --max-drift {limit:g}, and are not published: they are in another space, of "
            f"{vectors.dimensions} dimensions and not {earlier.facts['dimensions']}. "
            "If that is meant, give --max-drift none."
        )
    if earlier:
        facts = measure_drift(run, vectors, earlier)
        if limit is not None and facts["drift"] > limit:
            hint = f" {facts['removed']:,} nodes are gone." * (facts["removed"] > facts["compared"])
            hint += " They are in another space: only --warm-start keeps it." * (not facts["same_space"])
            raise GateError(
                f"The vectors have drifted by {facts['drift']:g}, more than --max-drift {limit:g}, "
                f"and are not published.{hint}"
            )
