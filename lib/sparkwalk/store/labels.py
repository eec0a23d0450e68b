"""The labels of a graph's nodes: a few bytes for each, in one file."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sparkwalk.store.folder import Manifest
from sparkwalk.store.parts import read_part, to_array


@dataclass(frozen=True)
class Labels:
    manifest: Manifest

    @property
    def classes(self) -> list[str]:
        return list(self.manifest.facts["classes"])

    @property
    def count(self) -> int:
        """Of labelled nodes."""
        return int(self.manifest.facts["labelled"])

    @property
    def multi_label(self) -> bool:
        return bool(self.manifest.facts["multi_label"])

    def read(self) -> tuple[np.ndarray, sparse.csr_matrix]:
        """The labelled nodes in ascending order, and for each a row that marks its classes."""
        table = read_part(self.manifest.file("labels"))
        nodes, rows = np.unique(to_array(table["node"]), return_inverse=True)
        marks = (np.ones(len(rows), bool), (rows, to_array(table["class"])))
        return nodes, sparse.csr_matrix(marks, (len(nodes), len(self.classes)))
