"""Match labels to the graph's nodes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.store.copies import LABELS, LabelCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import Labels
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array, write_part
from sparkwalk.store.sets import sorted_set

MAX_CLASSES = 20_000


def match_labels(run: Run, graph: Graph, copy: LabelCopy) -> Labels:
    """Labels of unknown nodes, and of nodes with no edge, are counted and left out."""

    def build(folder: Location) -> Labels:
        rows = with_numbers(run, graph, from_files(copy.files("labels"), LABELS), node="id")
        return run.engine.map_whole(rows, lambda table: _write(table, graph, folder))

    return run.stage(Labels, [graph.key, copy.content], build, long=False)


def _write(rows: pa.Table, graph: Graph, folder: Location) -> Labels:
    unknown = pc.unique(rows["id"].filter(pc.is_null(rows["node"])))
    rows = rows.filter(pc.is_valid(rows["node"]))
    if not len(rows):
        raise InputError(
            f"No label matches a node. The labels have ids such as {unknown[:3].to_pylist()}, "
            f"and the graph such as {graph.keys_of(0)[:3].to_pylist()}."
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
        rows = rows.set_column(rows.schema.get_field_index("depth"), "depth", pc.subtract(rows["depth"], 1))

    classes = rows.group_by("label").aggregate([("depth", "max"), ("parent", "max")]).sort_by("label")
    if not 2 <= len(classes) <= MAX_CLASSES:
        raise InputError(
            f"The nodes with edges have {'a single class' if len(classes) == 1 else f'{len(classes):,} classes'} "
            f"({', '.join(classes['label'][:3].to_pylist())}). Classifying needs from 2 to {MAX_CLASSES:,}."
        )
    numbers = to_array(pc.index_in(rows["label"], classes["label"].combine_chunks()))
    node, number = np.divmod(sorted_set(to_array(rows["node"]).astype(np.int64) << 32 | numbers), 2**32)
    labelled = len(sorted_set(node))
    name = write_part(folder, "labels", [{"node": node.astype(np.int32), "class": number.astype(np.int32)}])
    types = np.unique(graph.ids.type_numbers(rows["id"].combine_chunks()))
    return Labels(
        classes=classes["label"].to_pylist(),
        depths=classes["depth_max"].to_pylist(),
        parents=pc.index_in(classes["parent_max"], classes["label"].combine_chunks())
        .fill_null(-1)
        .to_pylist(),
        labelled=labelled,
        sides=[graph.ids.types[number] for number in types] if graph.ids.types else [],
        multi_label=len(node) > labelled,
        unknown_nodes=len(unknown),
        isolated_nodes=isolated,
        unlabelled_nodes=graph.linked - labelled,
        names={"labels": [name]},
    )
