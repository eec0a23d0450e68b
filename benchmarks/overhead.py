"""What a command costs however small its graph is, beside a bare Spark session's start and first job."""

import os
import statistics
import sys
import tempfile
from pathlib import Path

from benchmarks.harness import markdown
from benchmarks.processes import measure

ROUNDS = 3
BARE = """
from pyspark.sql import SparkSession
builder = SparkSession.builder.config("spark.driver.host", "127.0.0.1").config("spark.ui.enabled", "false")
builder.master("local[*]").getOrCreate().range(1).collect()
"""


def one_round(folder: Path) -> dict[str, float]:
    edges, command = folder / "edges.csv", [sys.executable, "-m", "sparkwalk"]
    edges.write_text("".join(f"{node % 50},{(node + 1 + node // 50) % 50}\n" for node in range(100)))
    os.environ["NUMBA_CACHE_DIR"] = str(folder / "compiled")
    return {
        "a bare Spark session, and its first job": measure(sys.executable, "-c", BARE).seconds,
        "100 edges, on an empty compile cache": measure(*command, "embed", edges, folder / "first").seconds,
        "100 edges": measure(*command, "embed", edges, folder / "second").seconds,
        "`--help`": measure(*command, "--help").seconds,
    }


def main() -> None:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    with tempfile.TemporaryDirectory() as scratch:
        rounds = [one_round(Path(tempfile.mkdtemp(dir=scratch))) for _ in range(ROUNDS)]
    medians = ([name, f"{statistics.median(each[name] for each in rounds):.2f}"] for name in rounds[0])
    print(markdown(["command", "seconds"], medians))


if __name__ == "__main__":
    main()
