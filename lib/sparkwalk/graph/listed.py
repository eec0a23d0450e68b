"""The nodes of a graph that a user's table of ids names."""

from dataclasses import dataclass

import numpy as np

from sparkwalk.engine.rows import Tables, from_files
from sparkwalk.engine.run import Run
from sparkwalk.graph.edges import ROWS_PER_TASK
from sparkwalk.graph.nodes import with_numbers
from sparkwalk.store.copies import IDS, IdCopy
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.sets import sorted_set
from sparkwalk.store.stage import Stage
from sparkwalk.store.vectors import Vectors


@dataclass(frozen=True)
class Listed(Stage):
    NAME = "listed"

    known: int
    unknown: int
    """Rows of the table."""

    def numbers(self) -> np.ndarray:
        """In order, and each once."""
        return sorted_set(np.concatenate([read_part(file)["node"] for file in self.files("nodes")]))


def match_ids(run: Run, vectors: Vectors, node_type: int, copy: IdCopy) -> Listed:
    """A node is known if it is of that type, and trained."""
    graph = vectors.graph

    def build(folder: Location) -> Listed:
        def write(tables: Tables) -> tuple[str, int, int]:
            found = [to_array(table["node"].fill_null(-1)) for table in tables]
            nodes = np.concatenate([np.empty(0, np.int32), *found])
            usable = graph.by_node(vectors.trained) & (graph.by_node(graph.types_of) == node_type)
            known = nodes[(nodes >= 0) & usable[nodes]]
            return write_part(folder, "nodes", [{"node": known}]), len(known), len(nodes) - len(known)

        ids = from_files(copy.files("ids"), IDS, copy.rows / ROWS_PER_TASK)
        names, known, unknown = zip(*run.engine.map_parts(with_numbers(run, graph, ids, node="id"), write))
        return Listed(sum(known), sum(unknown), names={"nodes": list(names)})

    return run.stage(Listed, [vectors.model.key, node_type, copy.content], build, long=False)
