"""The labels of a graph's nodes: a few bytes for each, in one file."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.store.folder import Manifest
from sparkwalk.store.parts import read_part, to_array


@dataclass(frozen=True)
class Selection:
    """The labelled nodes that land in a run of places, in one repeat's shuffle of them all."""

    count: int
    seed: int
    repeat: int
    places: range

    def holds(self, index: np.ndarray) -> np.ndarray:
        """`index` counts the labelled nodes in ascending order."""
        place = shuffled_all(stream(self.seed, "classes", self.repeat), index, self.count)
        return np.asarray((self.places.start <= place) & (place < self.places.stop))


@dataclass(frozen=True)
class Labels:
    manifest: Manifest

    @property
    def classes(self) -> list[str]:
        return list(self.manifest.facts["classes"])

    @property
    def parents(self) -> list[int]:
        """Each class's parent, or -1."""
        return list(self.manifest.facts["parents"])

    @property
    def depths(self) -> np.ndarray:
        return np.array(self.manifest.facts["depths"])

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
