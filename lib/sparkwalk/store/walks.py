"""The walks, in shuffled order, as node numbers. Files and row groups hold fixed numbers of them."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from sparkwalk.store.folder import Manifest
from sparkwalk.store.parts import read_part, to_array


@dataclass(frozen=True)
class Walks:
    manifest: Manifest

    @property
    def count(self) -> int:
        return int(self.manifest.facts["walks"])

    @property
    def length(self) -> int:
        return int(self.manifest.facts["length"])

    def groups(self, wanted: range) -> Iterator[np.ndarray]:
        """A run of walks, one in each row, a row group at a time."""
        size, per_file = self.manifest.facts["walks_per_group"], self.manifest.facts["groups_per_file"]
        for group in range(wanted.start // size, -(-wanted.stop // size)):
            file, index = divmod(group, per_file)
            table = read_part(self.manifest.file("walks", file), groups=range(index, index + 1))
            walks = to_array(table["node"]).reshape(-1, self.length)
            yield walks[max(0, wanted.start - group * size) : wanted.stop - group * size]

    def read(self, wanted: range) -> np.ndarray:
        return np.concatenate(list(self.groups(wanted)))
