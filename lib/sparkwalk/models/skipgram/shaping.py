"""The published vectors of a skip-gram that started from the graph.

    V = the mean of centre and context, smoothed, over its spread; plus a share of the start X
    vector = the row of (V − its mean) · its sharpening, scaled to length 1; plus a common part

Training sharpens what is local, smoothing takes out the noise of so few walks, and X puts back the large shapes. The
common part grows with a node's degree, so that a product of two vectors also tells how well each is linked.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.models.share import SMOOTHING_STAY, Chunk, Share
from sparkwalk.models.spectrum import sharpening

FIRST_LENGTH = 0.7
"""Of the centres and the contexts, which both begin along X."""

_START_SHARE = 0.3
_RANK_POWER = 0.7
_TYPED_RANK_POWER = 1.5
"""A typed graph has many leaves and small cliques, whose directions would crowd out its large shapes."""
_COMMON, _LONGEST_COMMON, _BY_DEGREE = 1.5, 3, 0.15


class Shaping(NamedTuple):
    """A cold run fits it, and it then belongs to the space."""

    spread: np.ndarray
    mean: np.ndarray
    matrix: np.ndarray
    common: np.ndarray
    log_degree: np.ndarray
    """The mean."""

    def common_parts(self, degrees: np.ndarray) -> np.ndarray:
        popularity = 1 + _BY_DEGREE * (np.log(np.maximum(degrees, 1)) - self.log_degree)
        return np.asarray(popularity.astype(np.float32)[:, None] * self.common)


def shape(
    share: Share,
    centres: np.ndarray,
    contexts: np.ndarray,
    starts: Callable[[np.ndarray], None],
    passes: int,
    kept: Shaping | None,
) -> Shaping:
    """Overwrites a worker's `centres` with the vectors, and has `starts` fill its `contexts` with X.

    Every worker must call it.
    """
    vectors, dimensions, degrees = centres, share.dimensions, share.degrees()

    def blend(chunk: Chunk) -> np.ndarray:
        own, total = share.part(vectors, chunk), share.part(centres, chunk).sum(axis=0, dtype=float)
        own += share.part(contexts, chunk)
        own *= 0.5
        return np.array([total, own.sum(axis=0, dtype=float), np.square(own).sum(axis=0, dtype=float)])

    centre, middle, squares = share.mean(blend, (3, dimensions))
    spread = kept.spread if kept else np.float32(max(np.sqrt(max(0, (squares - middle**2).sum())), 1e-6))
    share.smooth(vectors, SMOOTHING_STAY, passes)
    starts(contexts)

    def add_start(chunk: Chunk) -> None:
        own = share.part(vectors, chunk)
        own /= spread
        own += _START_SHARE * share.part(contexts, chunk)

    def log_degrees(chunk: Chunk) -> np.ndarray:
        return np.asarray(np.log(degrees[chunk.shard, chunk.rows]))

    share.for_each(add_start)
    if not (shaping := kept):
        near = (middle / spread).astype(np.float32)
        offset, covariance = share.moments(lambda chunk: share.part(vectors, chunk) - near)
        common = _COMMON * centre / spread
        shaping = Shaping(
            np.asarray(spread),
            (near + offset).astype(np.float32),
            sharpening(covariance, _TYPED_RANK_POWER if share.graph.relations else _RANK_POWER),
            (common / max(1, np.linalg.norm(common) / _LONGEST_COMMON)).astype(np.float32),
            share.mean(lambda chunk: log_degrees(chunk).sum(keepdims=True), (1,)),
        )

    def finish(chunk: Chunk) -> None:
        own, common = share.part(vectors, chunk), shaping.common_parts(degrees[chunk.shard, chunk.rows])
        own[:] = unit_rows((own - shaping.mean) @ shaping.matrix) + common

    share.for_each(finish)
    return shaping
