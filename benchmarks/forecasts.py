"""Set what `--dry-run` expects beside what each command then takes, in this process. Reading is in neither."""

import argparse
import time
from pathlib import Path
from typing import Any

import sparkwalk
from benchmarks.commands import scratch_folder
from benchmarks.datasets import DATASETS, Dataset, generated
from benchmarks.harness import markdown, markdown_row

WARM = "embed, warm"
CASES = {
    "million": [("embed", "skipgram"), (WARM, "skipgram"), ("evaluate links", "skipgram")],
    "twitter": [
        ("embed", "skipgram"),
        (WARM, "skipgram"),
        ("evaluate links", "skipgram"),
        ("evaluate ranking", "skipgram"),
    ],
    "pubmed": [("embed", "gevi-v1"), ("embed", "gevi-v2"), ("evaluate classes", "skipgram")],
    "cora": [("embed", "sdne"), ("embed", "hlane")],
}


def compared(dataset: Dataset, command: str, model: str, out: Path) -> list[str]:
    options: dict[str, Any] = {"model": model}
    options |= {"features": dataset.features} if model.startswith(("gevi", "hlane")) else {}
    options |= {"labels": dataset.labels} if model == "hlane" or "classes" in command else {}
    if command == WARM:
        sparkwalk.publish(dataset.edges, out.with_name("earlier"), **options)
        options["warm_start"] = out.with_name("earlier")
    name, until = ("publish", "publish") if command in ("embed", WARM) else (command, "train")
    costs = sparkwalk.dry_run(dataset.edges, out, until, command=name, **options).costs
    reports: list[Any] = []
    listener, before = sparkwalk.Listener(), time.perf_counter()
    listener.finished = reports.append  # type: ignore[method-assign, assignment]
    getattr(sparkwalk, name.replace(" ", "_"))(dataset.edges, out, listener=listener, **options)
    seconds = (
        time.perf_counter() - before - sum(own.seconds for own in reports if own.stage.startswith("read"))
    )
    files = [file for file in out.rglob("*.*") if not file.parent.parent.name.startswith("read")]
    pairs = [
        (sum(cost.seconds for cost in costs), seconds),
        (sum(cost.disk for cost in costs) / 1e6, sum(file.stat().st_size for file in files) / 1e6),
    ]
    return [
        dataset.name,
        command,
        model,
        *(f"{guess:,.0f} / {true:,.0f} ({guess / true:.1f})" for guess, true in pairs),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("graphs", nargs="*", default=list(CASES))
    for command in (WARM, "evaluate links", "evaluate ranking"):  # so that nothing is compiled later
        with scratch_folder() as folder:
            compared(DATASETS["usair"], command, "skipgram", folder / "out")
    print(
        markdown(
            ["graph", "command", "model", "seconds: expected / taken", "MB: expected / left in `OUT`"], []
        )
    )
    for name in parser.parse_args().graphs:
        for command, model in CASES[name]:
            with scratch_folder() as folder:
                dataset = generated(name, 10**6) if name == "million" else DATASETS[name]
                print(markdown_row(compared(dataset, command, model, folder / "out")), flush=True)


if __name__ == "__main__":
    main()
