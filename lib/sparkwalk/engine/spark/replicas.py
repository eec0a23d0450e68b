"""Arrays that are built once on each executor's own disk, and shared among its tasks by memory-mapping."""

import fcntl
import os
import shutil
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from sparkwalk.engine.base import Pieces
from sparkwalk.engine.machine import scratch_folder
from sparkwalk.errors import SparkwalkError


def replica(kind: str, key: str, arrays: Pieces) -> dict[str, np.ndarray]:
    root = Path(scratch_folder(), f"sparkwalk-{os.getuid()}")
    folder = root / kind / key
    try:
        root.mkdir(mode=0o700, exist_ok=True)
        with open(root / "lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not folder.exists():
                # One at a time; a task that has mapped the earlier one keeps it.
                shutil.rmtree(folder.parent, ignore_errors=True)
                draft = folder.with_name("draft")
                draft.mkdir(parents=True)
                _write(arrays, draft)
                draft.rename(folder)
            with np.load(folder / "types.npz") as types:
                return {name: _mapped(folder / name, empty.dtype) for name, empty in types.items()}
    except OSError as error:
        raise SparkwalkError(
            f"Cannot copy the {kind} to {root}: {error}. Make room there. Walks can do without, by --route partitioned."
        ) from None


def _write(arrays: Pieces, folder: Path) -> None:
    files, types = {}, {}
    with ExitStack() as stack:
        for name, values in arrays():
            if name not in files:
                files[name] = stack.enter_context(open(folder / name, "wb"))
            files[name].write(values.data)
            types[name] = np.empty(0, values.dtype)
    np.savez(folder / "types.npz", **types)  # type: ignore[arg-type]


def _mapped(file: Path, dtype: np.dtype) -> np.ndarray:
    # Mapped for writing, though never written, since Numba would compile again for read-only arrays.
    return np.asarray(np.memmap(file, dtype, "r+")) if file.stat().st_size else np.empty(0, dtype)
