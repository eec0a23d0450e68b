"""An experiment's results as Markdown tables and one chart."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import markdown, with_spread

Seeds = list[dict[str, dict[str, float]]]
Results = dict[str, dict[str, Seeds]]
"""By graph, then by method."""


def present(protocol: str, results: Results, chart: Path) -> str:
    figure = Figure(figsize=(3.2 * len(results) + 1.8, 3.4), layout="constrained")
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for panel, (graph, methods) in zip(panels, results.items()):
        panel.set_title(graph)
        for index, (title, seeds) in enumerate(methods.items()):
            values = _values(seeds, "auc" if protocol == "links" else "micro_f1")
            means, spreads = (
                np.mean(list(values.values()), axis=1),
                np.std(list(values.values()), axis=1, ddof=1),
            )
            places = np.arange(len(values)) + (index - len(methods) / 2 + 0.5) * (
                0.12 if protocol == "links" else 0
            )
            panel.errorbar(
                places, means, spreads, fmt="o" if protocol == "links" else "o-", markersize=4, label=title
            )
        panel.set_xticks(range(len(values)), list(map(_heading, values)))
        panel.grid(axis="y", alpha=0.3)
        for style, (name, areas) in zip(("--", ":"), _values(seeds, "baselines").items()):
            panel.axhline(float(np.mean(areas)), color="grey", linestyle=style, label=name.replace("_", " "))
    panels[0].set_ylabel("AUC" if protocol == "links" else "Micro-F1, by share labelled")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(chart, dpi=90)
    tables = [
        (_links if protocol == "links" else _classes)(graph, methods) for graph, methods in results.items()
    ]
    return "\n\n".join([f"![The tables below, as a chart]({chart.name})", *tables])


def _values(seeds: Seeds, measure: str) -> dict[str, list[float]]:
    return {name: [scores[measure][name] for scores in seeds] for name in seeds[0].get(measure, {})}


def _heading(name: str) -> str:
    return f"{float(name):.0%}" if name.startswith("0.") else name


def _links(graph: str, methods: dict[str, Seeds]) -> str:
    rows = []
    for title, seeds in methods.items():
        times = [with_spread(values, 0) for values in _values(seeds, "time").values()]
        rows.append([title, *map(with_spread, _values(seeds, "auc").values()), *(times or [""])])
    plain = "; ".join(
        f"{name.replace('_', ' ')} {with_spread(areas)}"
        for name, areas in _values(seeds, "baselines").items()
    )
    return markdown([graph, *seeds[0]["auc"], "walks (ms)"], rows) + f"\n\nWith no embedding: {plain}."


def _classes(graph: str, methods: dict[str, Seeds]) -> str:
    rows = []
    for title, seeds in methods.items():
        micro = _values(seeds, "micro_f1")
        last = list(micro)[-1]
        macro = [_values(seeds, measure)[last] for measure in ("macro_f1", "macro_pr_f1")]
        rows.append([title, *map(with_spread, [*micro.values(), *macro])])
    return markdown(
        [graph, *map(_heading, micro), f"Macro-F1, {_heading(last)}", "the paper's Macro-F1"], rows
    )
