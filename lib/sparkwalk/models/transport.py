"""What a model needs from the other workers."""

from typing import Protocol

import numpy as np


class Transport(Protocol):
    rank: int
    size: int

    def pass_on(self, shard: np.ndarray) -> None:
        """Send `shard` to the rank below, in a ring, and overwrite it with what the rank above sends."""

    def add_up(self, values: np.ndarray) -> np.ndarray:
        """The sum of every rank's array."""


class Alone:
    """The only worker, which is its own neighbour."""

    rank = 0
    size = 1

    def pass_on(self, shard: np.ndarray) -> None:
        pass

    def add_up(self, values: np.ndarray) -> np.ndarray:
        return values
