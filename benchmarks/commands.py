"""Whole commands, each at its own defaults: read an edge file, embed it in 128 dimensions, and save the vectors."""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.datasets import ROOT, WORK
from benchmarks.processes import Measured, measure

DEFAULT, FROM_RANDOM, ON_SPARK = "sparkwalk", "sparkwalk-random", "sparkwalk-spark"
FLAGS = {DEFAULT: [], FROM_RANDOM: ["--start", "random"], ON_SPARK: ["--master", "local[*]"]}
PEER_MODULES = {"pycleora": "cleora", "ProNE": "prone"}

_BLAS_KERNELS = {"avx512vl": "SkylakeX", "avx2": "Haswell"}
"""OpenBLAS's best for each CPU flag. Left alone it goes by the model, and may take a slower one on a new CPU."""


def title_of(method: str) -> str:
    return " ".join([DEFAULT, *FLAGS[method]]) if method in FLAGS else method


@contextmanager
def scratch_folder() -> Iterator[Path]:
    WORK.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix="scratch-", dir=WORK) as name:
        yield Path(name)


def embed(method: str, edges: Path, folder: Path, seed: int) -> tuple[Measured, Path]:
    """What it took, and where in the empty `folder` its vectors are. `edges` has a space between its two ids."""
    if method in FLAGS:
        command = ["embed", edges, folder / "out", "--seed", seed, *FLAGS[method]]
        return measure(sys.executable, "-m", "sparkwalk", *command), folder / "out"
    module, file = f"benchmarks.peers.{PEER_MODULES[method]}", folder / "vectors.npz"
    return measure(*peers_python(), "-m", module, edges, file, seed), file


@cache
def warm_up(method: str) -> None:
    """So that no timed command compiles its kernels, or reads its libraries from the disk."""
    with scratch_folder() as folder:
        edges = folder / "edges.txt"
        edges.write_text("".join(f"{node} {(node + step) % 300}\n" for node in range(300) for step in (1, 7)))
        embed(method, edges, folder, 0)


@cache
def peers_python() -> list[object]:
    subprocess.run(["make", "--silent", ".venv-race/.ready"], check=True, cwd=ROOT)
    processor = Path("/proc/cpuinfo")
    flags = processor.read_text().split() if processor.exists() else []
    kernels = [f"OPENBLAS_CORETYPE={kernel}" for flag, kernel in _BLAS_KERNELS.items() if flag in flags]
    return ["env", *kernels[:1], ROOT / ".venv-race" / "bin" / "python"]
