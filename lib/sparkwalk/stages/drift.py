"""How far the vectors have moved from an earlier model's."""

from collections import Counter

import numpy as np
import pyarrow as pa

from sparkwalk.models.reduction import unit_rows
from sparkwalk.stages.matching import by_shard, matched_rows
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Facts, Files, Manifest
from sparkwalk.store.location import Location
from sparkwalk.store.vectors import Vectors

_BINS = 10_000


def measure_drift(run: Run, vectors: Vectors, earlier: Manifest) -> Facts:
    """`drift` is 1 − the median cosine of an earlier node's two vectors. That of a node that has gone counts as 0."""
    graph, width = vectors.graph, vectors.dimensions

    def cosines(shard: int, rows: pa.Table) -> dict[int, int]:
        (new, trained), (old, matched) = vectors.read(shard), matched_rows(rows["vector"], width)
        own = (unit_rows(new) * unit_rows(old)).sum(axis=1)[trained & matched]
        return dict(
            zip(*(side.tolist() for side in np.unique(np.round(own * _BINS).astype(int), return_counts=True)))
        )

    def build(folder: Location) -> tuple[Files, Facts]:
        counts = Counter[int]()
        for own in by_shard(
            run, graph, earlier.files("model"), "vector array<float>", graph.nodes * width, cosines
        ):
            counts.update(own)
        removed = earlier.facts["trained"] - counts.total()
        return {}, {
            "compared": counts.total(),
            "removed": removed,
            "drift": round(1 - _quantile(counts + Counter({0: removed}), 0.5), 4),
            "median_cosine": _quantile(counts, 0.5),
            "low_cosine": _quantile(counts, 0.05),
            "same_space": vectors.space == earlier.facts["space"],
        }

    return run.stage("drift", [vectors.manifest.key, earlier.key], build, long=False).facts


def _quantile(counts: Counter[int], share: float) -> float:
    bins, sizes = np.array(sorted((counts or {0: 1}).items())).T
    return float(bins[np.searchsorted(np.cumsum(sizes), sizes.sum() * share)] / _BINS)
