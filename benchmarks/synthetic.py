"""Generated graphs with a known truth."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

COMMUNITIES = 50
EDGES_PER_NODE = 10
_INSIDE = 0.8
_ROWS_PER_FILE = 2_000_000
_LABELLED = 20_000


def power_law(folder: Path, nodes: int) -> tuple[Path, Path]:
    """Parquet edges whose degrees have a tail of exponent 2.5, and some nodes' communities, which are `id % 50`.

    Each node has five edges of its own, and the other ends are drawn ∝ rank^(−2/3); four in five stay inside.
    """
    edges, labels = folder / f"edges-{nodes}", folder / f"labels-{nodes}.parquet"
    if labels.exists():
        return edges, labels
    edges.mkdir(parents=True, exist_ok=True)
    random = np.random.default_rng(nodes)
    for first in range(0, nodes * EDGES_PER_NODE, _ROWS_PER_FILE):
        rows = np.arange(first, min(first + _ROWS_PER_FILE, nodes * EDGES_PER_NODE))
        source, target = (nodes * random.random((2, len(rows))) ** 3).astype(np.int64)
        source[::2] = rows[::2] // EDGES_PER_NODE
        target += (source % COMMUNITIES - target % COMMUNITIES) * (random.random(len(rows)) < _INSIDE)
        pq.write_table(pa.table({"source": source, "target": target}), edges / f"{first:012}.parquet")
    ids = random.choice(nodes, min(nodes, _LABELLED), replace=False)
    pq.write_table(pa.table({"id": ids, "label": ids % COMMUNITIES}), labels)
    return edges, labels
