"""Write a sample graph with planted communities, as FOLDER/edges.csv and FOLDER/labels.csv."""

import sys
from pathlib import Path

import numpy as np

NODES, COMMUNITIES, EDGES = 2000, 20, 16_000


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    source = random.integers(NODES, size=EDGES)
    target = random.integers(NODES, size=EDGES)
    inside = random.random(EDGES) < 0.85
    target[inside] += source[inside] % COMMUNITIES - target[inside] % COMMUNITIES
    nodes = np.arange(NODES)

    folder.mkdir(parents=True, exist_ok=True)
    for name, header, columns in [
        ("edges.csv", "source,target", (source, target)),
        ("labels.csv", "id,label", (nodes, nodes % COMMUNITIES)),
    ]:
        np.savetxt(folder / name, np.column_stack(columns), "%d", ",", header=header, comments="")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
