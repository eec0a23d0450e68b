"""Rebuild a paper's experiment from its file in conf/papers, as tables and a chart in docs/experiments."""

import argparse
import sys
from pathlib import Path
from typing import Any

from benchmarks.datasets import DATASETS, ROOT, WORK
from benchmarks.figures import Results, Seeds, present
from benchmarks.harness import PAGES, replace_section
from benchmarks.protocols import PROTOCOLS, Trial

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib


def rebuild(file: Path, only: str | None) -> None:
    experiment = tomllib.loads(file.read_text(encoding="utf-8"))
    protocol, shared = PROTOCOLS[experiment["protocol"]], experiment.get("settings", {})

    def measure(graph: str, method: dict[str, Any]) -> Seeds:
        return [
            protocol(Trial(DATASETS[graph], shared | method, seed))
            for seed in range(1, experiment["seeds"] + 1)
        ]

    def sweep(graph: str, method: dict[str, Any], setting: str, values: list[Any]) -> Seeds:
        by_value = [measure(graph, method | {setting: value}) for value in values]
        return [
            {"MAP": {f"{value:g}": next(iter(scores.values()))["MAP"] for value, scores in zip(values, seed)}}
            for seed in zip(*by_value)
        ]

    results: Results = {}
    for graph in experiment["graphs"]:
        methods = [pair for pair in experiment["methods"].items() if (only or "") in pair[0]]
        for setting, values in experiment.get("sweeps", {}).items():
            results[f"{graph}: {setting}"] = {
                title: sweep(graph, method, setting, values) for title, method in methods
            }
        if "sweeps" not in experiment:
            results[graph] = {title: measure(graph, method) for title, method in methods}
    if only:
        print(present(results, WORK / f"{file.stem}.png"), flush=True)
    else:
        page = experiment.get("page", file.stem)
        replace_section(page, file.name, present(results, PAGES / f"{file.stem}.png"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "files", nargs="*", type=Path, default=sorted((ROOT / "conf" / "papers").glob("*.toml"))
    )
    parser.add_argument("--only", help="Print the rows whose title has these words, and change no page.")
    arguments = parser.parse_args()
    for file in arguments.files:
        rebuild(file, arguments.only)


if __name__ == "__main__":
    main()
