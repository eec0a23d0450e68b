"""Time and peak memory by stage on generated graphs, runs under a memory cap, and two workers against one."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import threading
from collections.abc import Iterator
from typing import Any

import sparkwalk
from benchmarks.cluster import Standalone
from benchmarks.datasets import DATASETS, ROOT, WORK
from benchmarks.harness import markdown
from benchmarks.processes import measure, tree_memory
from benchmarks.synthetic import power_law
from sparkwalk.engine.machine import machine_cores
from sparkwalk.store.location import unique

FOLDER = WORK / "scale"
LARGEST = ["1000000x64", "10000000x64"]
"""100 million edges, after a tenth of them at the same settings."""
MASTER = f"local[{max(2, machine_cores())}]"
"""Without it, the smaller graphs would not run on Spark. Two workers need two slots."""


class Meter(sparkwalk.Listener):
    """Watches the memory of this process and all below it."""

    def __init__(self) -> None:
        self.peaks: dict[str, float] = {}
        self.expected: dict[str, Any] = {}
        self._stage, self.over = "", threading.Event()
        threading.Thread(target=self._watch, daemon=True).start()

    def expects(self, forecast: sparkwalk.Forecast) -> None:
        self.expected = {cost.stage: cost for cost in forecast.costs}

    def started(self, stage: str) -> None:
        self._stage = stage
        print(stage, file=sys.stderr, flush=True)

    def _watch(self) -> None:
        while not self.over.wait(0.5):
            self.peaks[self._stage] = max(self.peaks.get(self._stage, 0), tree_memory(os.getpid()))


def stages(size: str) -> None:
    """`NODES`, or `NODESxDIMENSIONS`. In a process of its own, whose JVM has not yet grown."""
    nodes, *dimensions = map(int, size.split("x"))
    options: dict[str, Any] = {"dimensions": dimensions[0]} if dimensions else {}
    title = f"{nodes:,} nodes" + "".join(f", {count} dimensions" for count in dimensions)
    (edges, labels), out = power_law(FOLDER, nodes), FOLDER / f"run-{size}"
    shutil.rmtree(out, ignore_errors=True)
    meter = Meter()
    reports = sparkwalk.publish(edges, out, master=MASTER, listener=meter, **options).stages
    meter.over.set()
    rows = []
    for report in reports:
        disk = sum(file.stat().st_size for file in (out / "stages" / report.stage).rglob("*.*"))
        cost = meter.expected.get(report.stage)
        figures = f"{report.seconds:.1f}", f"{cost.seconds:.0f}" if cost else "", f"{disk / 1e9:.2f}"
        rows.append([report.stage, *figures, f"{meter.peaks.get(report.stage, 0) / 1e9:.1f}"])
    rows.append(
        [
            "all",
            f"{sum(report.seconds for report in reports):.1f}",
            "",
            "",
            f"{max(meter.peaks.values()) / 1e9:.1f}",
        ]
    )
    print(
        markdown([title, "seconds", "forecast", "disk (GB)", "peak memory (GB)"], rows),
        flush=True,
    )
    scores = sparkwalk.evaluate_classes(out, master=MASTER, labels=labels, train_ratio=0.5, repeats=1)
    print(f"\nMicro-F1 of the communities: {scores['micro_f1']['0.5']:.3f}\n", flush=True)


def capped(cap: float, workers: int, job: str, *arguments: object) -> dict[str, Any]:
    """Each stage's report, from a cluster whose workers are killed if they pass the cap."""
    with Standalone(FOLDER / "cluster", workers, namespaces=True, memory_cap=cap) as cluster:
        command = cluster.submit(ROOT / "jobs" / f"{job}.py", *arguments, "--json")
        reports = json.loads(measure(*command).output.splitlines()[-1])["stages"]
    return {report["stage"]: report for report in reports}


def caps() -> Iterator[list[str]]:
    out = FOLDER / "capped"
    shutil.rmtree(out, ignore_errors=True)
    short = ["--walks-per-node", 1, "--walk-length", 5]
    measure(
        sys.executable, "-m", "sparkwalk", "partition", power_law(FOLDER, 10**6)[0], out, "--master", MASTER
    )
    train = capped(2.5, 4, "embed", out, *short, "--dimensions", 512, "--episodes", 2)["train"]
    yield [
        "training, 1,000,000 nodes × 512",
        "4.1",
        "2.5",
        f"{train['facts']['workers']} workers",
        f"{train['seconds']:.0f}",
    ]

    largest = FOLDER / f"run-{LARGEST[-1]}"
    shutil.rmtree(largest / "stages" / "walk", ignore_errors=True)
    walk = capped(1.5, 2, "walk", largest, *short)["walk"]
    yield [
        "walks, 100,000,000 edges",
        "2.5",
        "1.5",
        f"the {walk['facts']['route']} route",
        f"{walk['seconds']:.0f}",
    ]


def workers(nodes: int = 10**6) -> str:
    """Two threads of one worker pass nothing on, and so show what the machine's second core is worth."""
    out, timed, rows = FOLDER / "workers", ("start", "train"), []
    shutil.rmtree(out, ignore_errors=True)
    for transport in ("horovod", "torch"):  # so that neither pays for reading PyTorch from the disk
        sparkwalk.train(
            DATASETS["usair"].edges, FOLDER / unique(), master=MASTER, workers=2, transport=transport
        )
    sparkwalk.sample(power_law(FOLDER, nodes)[0], out, master=MASTER)
    shapes: dict[str, dict[str, Any]] = {
        "one worker": {"workers": 1, "threads": 1},
        "two workers, by Horovod": {"workers": 2, "threads": 1, "transport": "horovod"},
        "two workers, by torch.distributed": {"workers": 2, "threads": 1, "transport": "torch"},
        "one worker, with two threads": {"workers": 1, "threads": 2},
    }
    for title, shape in shapes.items():
        for stage in timed:
            shutil.rmtree(out / "stages" / stage, ignore_errors=True)
        reports = sparkwalk.train(out, master=MASTER, **shape).stages
        seconds = [report.seconds for report in reports if report.stage in timed]
        rows.append((title, [*seconds, sum(seconds)]))
        print(title, seconds, file=sys.stderr, flush=True)
    cells = (
        [title, *(f"{own:.1f} ({alone / own:.2f}×)" for own, alone in zip(seconds, rows[0][1]))]
        for title, seconds in rows
    )
    return markdown([f"seconds and speed-up, on {nodes:,} nodes", *timed, "both"], cells)


def sdne() -> str:
    shutil.rmtree(FOLDER / "sdne", ignore_errors=True)
    command = ["embed", DATASETS["twitter"].edges, FOLDER / "sdne", "--model", "sdne", "--epochs", 1]
    taken = measure(sys.executable, "-m", "sparkwalk", *command, "--master", MASTER)
    return f"SDNE on twitter, one epoch: {taken.seconds:.0f} s, {taken.peak_gb:.1f} GB at the peak."


def links() -> str:
    """On each engine, with the ranker's fit."""
    out, rows = FOLDER / "run-1000000", []
    sparkwalk.publish(power_law(FOLDER, 10**6)[0], out)
    for engine, flags in (("in process", []), ("on Spark", ["--master", MASTER])):
        sparkwalk.clean(out)
        command = ["predict", "links", out, FOLDER / "links", "--json", *flags]
        taken = measure(sys.executable, "-m", "sparkwalk", *command)
        seconds = {report["stage"]: report["seconds"] for report in json.loads(taken.output)["stages"]}
        rows.append([engine, f"{taken.seconds:.0f}", f"{seconds['ranker']:.0f}", f"{taken.peak_gb:.1f}"])
        print(*rows[-1], file=sys.stderr, flush=True)
    return markdown(
        ["`predict links`, a million nodes", "seconds", "of which to fit", "peak memory (GB)"], rows
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts",
        nargs="+",
        help="NODES or NODESxDIMENSIONS, `100m`, `caps` (after `100m`), `links`, `workers` or `sdne`.",
    )
    parts = [part for name in parser.parse_args().parts for part in (LARGEST if name == "100m" else [name])]
    if len(parts) > 1:
        for part in parts:
            subprocess.run([sys.executable, "-m", "benchmarks.scale", part], check=True)
    elif parts == ["caps"]:
        print(markdown(["run", "needs (GB)", "each worker's cap (GB)", "it chose", "seconds"], caps()))
    elif simple := {"workers": workers, "sdne": sdne, "links": links}.get(parts[0]):
        print(simple())
    else:
        stages(parts[0])


if __name__ == "__main__":
    main()
