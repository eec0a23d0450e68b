"""Match a given split to the graph's labelled nodes."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.rows import from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.store.copies import LABELS, SplitCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import PARTS, Labels, LabelSplit
from sparkwalk.store.location import Location
from sparkwalk.store.parts import to_array, write_part
from sparkwalk.store.sets import sorted_set


def match_split(run: Run, graph: Graph, labels: Labels, copy: SplitCopy) -> LabelSplit:
    """Unknown nodes, and those with no edge or no label, are counted and left out."""
    name = str(run.settings.evaluate.split_path)

    def build(folder: Location) -> LabelSplit:
        rows = with_numbers(run, graph, from_files(copy.files("labels"), LABELS), node="id")
        return run.engine.map_whole(rows, lambda table: _write(table, name, graph, labels, folder))

    return run.stage(LabelSplit, [labels.key, copy.content], build, long=False)


def _write(rows: pa.Table, name: str, graph: Graph, labels: Labels, folder: Location) -> LabelSplit:
    _refuse_unclear(rows, name)
    known, (labelled, _) = rows.filter(pc.is_valid(rows["node"])), labels.read()
    members = {}
    for part in PARTS:
        nodes = to_array(known["node"].filter(pc.equal(known["label"], part)).cast(pa.int64()))
        members[part] = np.flatnonzero(np.isin(labelled, nodes))
    for part in ("train", "test"):
        if not len(members[part]):
            ids = rows["id"].filter(pc.equal(rows["label"], part)).sort()[:3].to_pylist()
            found = f"Its {part} rows have ids such as {ids}" if ids else f"It has no {part} rows"
            raise InputError(
                f"No {part} row of --split ({name}) matches a node that has a label and an edge. {found}, "
                f"and the graph has ids such as {graph.keys_of(0)[:3].to_pylist()}."
            )
    nodes = sorted_set(to_array(known["node"]))
    sizes = {part: len(index) for part, index in members.items() if len(index)}
    isolated = int(np.count_nonzero(nodes >= graph.linked))
    return LabelSplit(
        sizes=sizes,
        unknown_nodes=pc.count_distinct(rows["id"]).as_py() - len(nodes),
        isolated_nodes=isolated,
        unlabelled_nodes=len(nodes) - isolated - sum(sizes.values()),
        names={part: [write_part(folder, part, [{"index": members[part]}])] for part in sizes},
    )


def _refuse_unclear(rows: pa.Table, name: str) -> None:
    if others := sorted(set(pc.unique(rows["label"]).to_pylist()) - set(PARTS)):
        raise InputError(
            f"The split column of --split ({name}) takes train, val or test, not {others[0]!r}. "
            "Rename it, or leave those rows out."
        )
    parts = rows.group_by("id").aggregate([("label", "min"), ("label", "max")])
    torn = parts.filter(pc.not_equal(parts["label_min"], parts["label_max"])).sort_by("id")
    if len(torn):
        first = torn[:1].to_pylist()[0]
        raise InputError(
            f"--split ({name}) puts the id {first['id']!r} in both {first['label_min']} and {first['label_max']}. "
            f"Give each id one split; {len(torn):,} {'has' if len(torn) == 1 else 'have'} more."
        )
