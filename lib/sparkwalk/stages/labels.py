"""Match labels to the graph's nodes."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from sparkwalk.cluster.tasks import map_parts, read_files
from sparkwalk.errors import InputError
from sparkwalk.stages.matching import node_texts
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import Labels
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array, write_part
from sparkwalk.store.sides import side_sql

MAX_CLASSES = 20_000


def match_labels(run: Run, graph: Graph, labels: Manifest) -> Labels:
    """Labels of unknown nodes, and of nodes with no edge, are counted and left out."""

    def build(folder: Location) -> tuple[Files, Facts]:
        rows = read_files(
            run.spark, labels.files("labels"), "id string, label string, parent string, depth int"
        )
        joined = rows.join(node_texts(run, graph), "id", "left").select(
            "node",
            "label",
            "depth",
            "parent",
            F.when(F.isnull("node"), F.col("id")).alias("unknown"),
            F.expr(side_sql("id") if graph.own_type else "''").alias("side"),
        )
        (result,) = map_parts(joined.repartition(1), lambda batches: _write(batches, graph, folder))
        return result

    return Labels(run.stage("labels", [graph.manifest.key, labels.facts["content"]], build, long=False))


def _write(batches: Iterator[pa.RecordBatch], graph: Graph, folder: Location) -> tuple[Files, Facts]:
    rows = pa.Table.from_batches(list(batches))
    unknown = pc.unique(rows["unknown"].drop_null())
    rows = rows.filter(pc.is_valid(rows["node"]))
    if not len(rows):
        raise InputError(
            f"No label matches a node. The labels have ids such as {unknown[:3].to_pylist()}, "
            f"and the graph such as {graph.ids(0)[:3].to_pylist()}."
        )
    linked = pc.less(rows["node"], graph.linked)
    isolated = pc.count_distinct(rows["node"].filter(pc.invert(linked))).as_py()
    rows = rows.filter(linked)
    # A root that all paths share, such as `subject` in `subject.People`, tells nothing.
    while len(rows) and pc.max(rows["depth"]).as_py() > 1:
        top = pc.equal(rows["depth"], 1)
        if pc.count_distinct(rows["label"].filter(top)).as_py() > 1:
            break
        rows = rows.filter(pc.invert(top))
        rows = rows.set_column(2, "depth", pc.subtract(rows["depth"], 1))

    classes = rows.group_by("label").aggregate([("depth", "max"), ("parent", "max")]).sort_by("label")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"The nodes with edges have {'a single class' if len(classes) == 1 else f'{len(classes):,} classes'} "
            f"({', '.join(classes['label'][:3].to_pylist())}). Classifying needs from 2 to {MAX_CLASSES:,}."
        )
    numbers = to_array(pc.index_in(rows["label"], classes["label"].combine_chunks()))
    node, number = np.divmod(np.unique(to_array(rows["node"]).astype(np.int64) << 32 | numbers), 2**32)
    labelled = len(np.unique(node))
    name = write_part(folder, "labels", [{"node": node.astype(np.int32), "class": number.astype(np.int32)}])
    return {"labels": [name]}, {
        "classes": classes["label"].to_pylist(),
        "depths": classes["depth_max"].to_pylist(),
        "parents": pc.index_in(classes["parent_max"], classes["label"].combine_chunks())
        .fill_null(-1)
        .to_pylist(),
        "labelled": labelled,
        "sides": sorted(pc.unique(rows["side"]).to_pylist()),
        "multi_label": len(node) > labelled,
        "unknown_nodes": len(unknown),
        "isolated_nodes": isolated,
        "unlabelled_nodes": graph.linked - labelled,
    }
