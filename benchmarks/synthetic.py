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

    Each node has five edges of its own, and all other ends are drawn ∝ rank^(−2/3). Four edges in five stay inside.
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


def shop(file: Path, seed: int, customers: int = 5000, products: int = 2000, tastes: int = 20) -> Path:
    """A year of purchases. Both kinds of id count from 0, and a taste is `id % tastes`.

    Products sell ∝ rank^(−1/2), and seven purchases in ten are to the customer's taste.
    """
    random, size = np.random.default_rng(seed), 15 * customers
    customer, product = (
        random.integers(customers, size=size),
        (products * random.random(size) ** 2).astype(np.int64),
    )
    product += (customer % tastes - product % tastes) * (random.random(size) < 0.7)
    bought = np.datetime64("2025-01-01", "s") + random.integers(365 * 86_400, size=size)
    file.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(pa.table({"customer": customer, "product": product, "bought": bought}), file)
    return file
