"""An experiment's results as Markdown tables and one chart."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from benchmarks.harness import markdown, with_spread

Seeds = list[dict[str, dict[str, float]]]
Results = dict[str, dict[str, Seeds]]
"""By graph, then by method."""


def present(results: Results, chart: Path) -> str:
    """The first measure of the results decides what is shown."""
    figure, tables = Figure(figsize=(3.2 * len(results) + 2.2, 3.4), layout="constrained"), []
    panels = figure.subplots(1, len(results), squeeze=False)[0]
    for panel, (graph, methods) in zip(panels, results.items()):
        for index, (title, seeds) in enumerate(methods.items()):
            measure = next(iter(seeds[0]))
            values = np.array(list(_values(seeds, measure).values()))
            ordered = measure in ("micro_f1", "MAP")
            places = np.arange(len(values)) + (0 if ordered else (index + 0.5) / len(methods) - 0.5) * 0.6
            panel.errorbar(
                places,
                values.mean(axis=1),
                values.std(axis=1, ddof=1),
                fmt="o-" if ordered else "o",
                markersize=4,
                label=title,
            )
        panel.set(title=graph, xticks=range(len(values)), xticklabels=_headings(seeds, measure))
        panel.grid(axis="y", alpha=0.3)
        panel.tick_params(labelsize=8)
        for style, (name, areas) in zip(("--", ":"), _values(seeds, "baselines").items()):
            panel.axhline(float(np.mean(areas)), color="grey", linestyle=style, label=name.replace("_", " "))
        tables.append({"auc": _links, "micro_f1": _classes}.get(measure, _plain)(graph, methods))
    panels[0].set_ylabel({"auc": "AUC", "micro_f1": "Micro-F1, by share labelled"}.get(measure, measure))
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    figure.savefig(chart, dpi=90)
    return "\n\n".join([f"![The tables below, as a chart]({chart.name})", *tables])


def _values(seeds: Seeds, measure: str) -> dict[str, list[float]]:
    return {name: [scores[measure][name] for scores in seeds] for name in seeds[0].get(measure, {})}


def _headings(seeds: Seeds, measure: str) -> list[str]:
    return [f"{float(name):.0%}" if measure == "micro_f1" else name for name in seeds[0][measure]]


def _plain(graph: str, methods: dict[str, Seeds]) -> str:
    first = next(iter(methods.values()))
    measure = next(iter(first[0]))
    rows = [[title, *map(with_spread, _values(seeds, measure).values())] for title, seeds in methods.items()]
    return markdown([graph, *_headings(first, measure)], rows)


def _links(graph: str, methods: dict[str, Seeds]) -> str:
    rows = []
    for title, seeds in methods.items():
        times = [
            with_spread(values, 0 if min(values) > 20 else 1) for values in _values(seeds, "time").values()
        ]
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
    ratios = _headings(seeds, "micro_f1")
    return markdown([graph, *ratios, f"Macro-F1, {ratios[-1]}", "the paper's Macro-F1"], rows)
