"""What a peer is given, and where it leaves its vectors."""

import json
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

DIMENSIONS, WINDOW, NEGATIVES = 128, 10, 5


class Trial(NamedTuple):
    """The folder has `edges.tsv`, with each undirected edge once, and `walks.txt`. Ids are node numbers."""

    folder: str
    cores: int
    walks_per_node: int
    walk_length: int
    seed: int

    @staticmethod
    def given() -> "Trial":
        return Trial(*json.loads(sys.argv[1]))

    def file(self, name: str) -> str:
        return str(Path(self.folder, name))

    def finish(self, ids: Sequence[Any], vectors: np.ndarray, seconds: float) -> None:
        """In PecanPy's own form, with the seconds of training."""
        np.savez(self.file("vectors.npz"), IDs=ids, data=vectors, seconds=seconds)
