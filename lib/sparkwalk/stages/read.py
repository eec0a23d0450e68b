"""Copy the inputs into the run folder, so that what follows no longer depends on them."""

from sparkwalk.inputs.edges import copy_edges, open_edges
from sparkwalk.inputs.features import copy_features, open_features
from sparkwalk.inputs.labels import copy_labels, open_labels
from sparkwalk.inputs.sources import Source
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest


def read_edges(run: Run, source: Source) -> Manifest:
    table, ends = open_edges(source, run.session, run.settings)
    return run.intake("read", lambda folder: copy_edges(run.spark, table, ends, run.settings, folder))


def read_labels(run: Run, source: Source) -> Manifest:
    table, columns = open_labels(source, run.session, run.settings)
    return run.intake(
        "read-labels", lambda folder: copy_labels(run.spark, table, columns, run.settings, folder)
    )


def read_features(run: Run, source: Source) -> Manifest:
    table, form = open_features(source, run.session, run.settings)
    return run.intake(
        "read-features", lambda folder: copy_features(run.spark, table, form, run.settings, folder)
    )
