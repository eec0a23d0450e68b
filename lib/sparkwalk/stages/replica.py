"""The whole graph's step tables, built once on each executor's own disk and shared by memory-mapping."""

import fcntl
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sparkwalk.kernels.steps import step_tables
from sparkwalk.kernels.walks import Steps
from sparkwalk.store.graph import Graph

_BY_NODE = ("start", "size", "dead_end")


def replicate(graph: Graph, kind: str) -> Steps:
    # Spark deletes its local folders when the executor ends.
    scratch = os.environ.get("SPARK_LOCAL_DIRS", "").split(",")[0] or tempfile.gettempdir()
    root = Path(scratch, f"sparkwalk-{os.getuid()}")
    root.mkdir(mode=0o700, exist_ok=True)
    with open(root / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        folder = root / "graph" / f"{graph.manifest.folder.name}-{kind}"
        if not folder.exists():
            # One graph at a time; a task that has mapped the earlier one keeps it.
            shutil.rmtree(folder.parent, ignore_errors=True)
            draft = folder.with_name("draft")
            draft.mkdir(parents=True)
            _build(graph, kind, draft)
            draft.rename(folder)
        types = np.load(folder / "types.npz")
        return Steps(*(_mapped(folder / name, types[name].dtype) for name in Steps._fields))


def _build(graph: Graph, kind: str, folder: Path) -> None:
    """Holds one shard's edges at a time, and a few bytes for each node."""
    strength = np.empty(graph.nodes)
    for shard in range(graph.shards):
        strength[shard :: graph.shards] = graph.adjacency(shard).strength
    by_node: dict[str, np.ndarray] = {}
    entries = 0
    with ExitStack() as stack:
        files = {name: stack.enter_context(open(folder / name, "wb")) for name in Steps._fields}
        for shard in range(graph.shards):
            steps = step_tables(graph.adjacency(shard), kind, strength)
            for name, values in steps._replace(start=steps.start + entries)._asdict().items():
                if name in _BY_NODE:
                    by_node.setdefault(name, np.empty(graph.nodes, values.dtype))[shard :: graph.shards] = (
                        values
                    )
                else:
                    files[name].write(values.data)
            entries += len(steps.target)
        for name, values in by_node.items():
            files[name].write(values.data)
    np.savez(folder / "types.npz", **{name: values[:0] for name, values in steps._asdict().items()})


def _mapped(file: Path, dtype: np.dtype) -> np.ndarray:
    # Mapped for writing, though never written, since Numba would compile again for read-only arrays.
    return np.asarray(np.memmap(file, dtype, "r+")) if file.stat().st_size else np.empty(0, dtype)
