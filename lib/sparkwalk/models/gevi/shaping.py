"""The learned part of GeVI's published vectors.

Φ is centred, since its common part only repels the noise, scaled to length 1, and smoothed. The default recipe then
adds a share of the node's own centred features, which smoothing has blurred, and sharpens the sum.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.lengths import unit_rows
from sparkwalk.models.share import SMOOTHING_STAY, Chunk, Share
from sparkwalk.models.spectrum import sharpening

_OWN_SHARE = 0.4
_RANK_POWER = 1.5


class Shaping(NamedTuple):
    """A cold run fits it, and it then belongs to the space."""

    feature_mean: np.ndarray
    mean: np.ndarray
    matrix: np.ndarray


def mean_of(share: Share, matrix: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Over the nodes that have features. Each shard's sums have a place of their own, so their order is fixed."""
    sums = np.zeros((share.graph.shards, share.dimensions + 1))
    for shard, rows, own in zip(share.shards, matrix, features):
        trained = rows[own.any(axis=1), : share.dimensions]
        sums[shard] = [*trained.sum(axis=0, dtype=float), len(trained)]
    total = share.team.transport.add_up(sums).sum(axis=0)
    return np.asarray(total[:-1] / total[-1])


def centre_and_smooth(
    share: Share, phi: np.ndarray, features: np.ndarray, mean: np.ndarray, passes: int
) -> None:
    """In place. Every worker must call it."""

    def normalise(chunk: Chunk, centre: np.ndarray | float = 0) -> None:
        share.part(phi, chunk)[:] = _unit_where_known(
            share.part(phi, chunk) - centre, share.part(features, chunk)
        )

    share.for_each(lambda chunk: normalise(chunk, mean))
    if passes:
        share.smooth(phi, SMOOTHING_STAY, passes)
        share.for_each(normalise)


def sharpen(share: Share, phi: np.ndarray, features: np.ndarray, kept: Shaping | None) -> Shaping:
    """In place. Every worker must call it."""
    feature_mean = kept.feature_mean if kept else mean_of(share, features, features).astype(np.float32)

    def add_own(chunk: Chunk) -> None:
        own = share.part(features, chunk)
        share.part(phi, chunk)[:] += _OWN_SHARE * _unit_where_known(own - feature_mean, own)

    share.for_each(add_own)
    if not (shaping := kept):
        mean, covariance = share.moments(lambda chunk: share.part(phi, chunk))
        shaping = Shaping(feature_mean, mean.astype(np.float32), sharpening(covariance, _RANK_POWER))

    def stretch(chunk: Chunk) -> None:
        rows = share.part(phi, chunk)
        rows[:] = _unit_where_known((rows - shaping.mean) @ shaping.matrix, share.part(features, chunk))

    share.for_each(stretch)
    return shaping


def with_own_features(neighbours: np.ndarray, features: np.ndarray, shaping: Shaping | None) -> np.ndarray:
    """A new node's learned part, from the mean of its neighbours' and any features of its own."""
    own = (features - shaping.feature_mean) @ shaping.matrix if shaping else features
    return unit_rows(unit_rows(neighbours) + _OWN_SHARE * _unit_where_known(own, features))


def _unit_where_known(rows: np.ndarray, features: np.ndarray) -> np.ndarray:
    return np.asarray(unit_rows(rows) * features.any(axis=1, keepdims=True))
