"""GeVI: Wen, Huang, Cai, Hao and Wang, "Graph embedding by incorporating prior knowledge on vertex information", 2018.

Skip-gram in which node j's context vector is its fixed feature vector f_j. Only Φ is learned, and the step for one
pair is `sign · f_j · (1 − σ(sign · Φ_i · f_j))`.

v1: a position is not its own context, and the output is Φ_i ‖ f_i.
v2: each position also pairs with itself, and the output is Φ_i.
"""

from collections.abc import Callable

import numpy as np

from sparkwalk.kernels.rows import zeros
from sparkwalk.models.grid import Rows
from sparkwalk.models.reduction import unit_rows

_LENGTH = 3


def first_rows(own: range, rows: int, dimensions: int, features: Callable[[int], np.ndarray]) -> Rows:
    """With the contexts fixed the loss is convex, so Φ can start at zero."""
    contexts = zeros(len(own), rows, dimensions)
    for index, shard in enumerate(own):
        shard_features = features(shard)
        contexts[index, : len(shard_features), :dimensions] = shard_features
    return Rows(zeros(len(own), rows, dimensions), contexts, frozen=True)


def pairs_with_itself(model: str) -> bool:
    return model == "gevi-v2"


def output(model: str, phi: np.ndarray, mean: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Φ is centred, since its common part only repels the noise, and each part gets the same length."""
    learned = unit_rows(phi - mean) * features.any(axis=1, keepdims=True)
    return _LENGTH * (np.hstack([learned, features]) if model == "gevi-v1" else learned)


def width(model: str, dimensions: int) -> int:
    return 2 * dimensions if model == "gevi-v1" else dimensions
