"""The report's charts, as Matplotlib figures."""

import io
import warnings
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from sparkwalk.evaluate.comparison import Line
from sparkwalk.reporting.colours import coloured
from sparkwalk.reporting.node_map import NodeMap

_BASELINE_STYLES = ("--", "-.", ":")


def as_png(figure: Figure) -> bytes:
    image = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in a script that the font lacks
        figure.savefig(image, format="png", dpi=144)
    return image.getvalue()


def stage_times(seconds: dict[str, float]) -> Figure:
    figure, axes = _blank("Time by stage", "seconds", "")
    axes.bar_label(axes.barh(list(seconds)[::-1], list(seconds.values())[::-1]), fmt="%.1f", padding=3)
    axes.margins(x=0.12)
    return figure


def loss(values: list[float]) -> Figure:
    figure, axes = _blank("Training loss", "share of training", "loss per example")
    axes.plot((np.arange(len(values)) + 0.5) / len(values), values, marker="." * (len(values) < 30))
    axes.set_xlim(0, 1)
    axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure


def roc(result: dict[str, Any]) -> Figure:
    """Of a typed graph, the curves are those of its first relation."""
    relation = result["data"].get("relations", [""])[0]
    title, scores = (
        f"{_plain(relation) or 'Hidden edges'} against non-edges",
        result.get("relations", {}).get(relation, result),
    )
    figure, axes = _blank(title, "false positive rate", "true positive rate")
    styles = dict(zip(scores["baselines"], _BASELINE_STYLES))
    for name, area in (scores["auc"] | scores["baselines"]).items():
        look: dict[str, Any] = {"color": "grey", "linestyle": styles[name]} if name in styles else {}
        axes.plot(*result["data"]["roc"][name], label=f"{name.replace('_', ' ')}  {area:.3f}", **look)
    axes.legend(title="AUC", frameon=False, loc="lower right")
    return figure


def f1(result: dict[str, Any]) -> Figure:
    """By train ratio; or for a given split, by the part that was scored."""
    columns, given = list(result["micro_f1"]), "split" in result["data"]
    places = list(map(float, range(len(columns)) if given else columns))
    across = "nodes scored" if given else "share of labelled nodes trained on"
    figure, axes = _blank("Node classification", across, "F1")
    for measure, title in (
        ("micro_f1", "Micro-F1"),
        ("macro_f1", "Macro-F1"),
        ("baseline_micro_f1", "Micro-F1 of the commonest labels"),
    ):
        look: dict[str, Any] = {"color": "grey", "linestyle": "--"} if measure.startswith("baseline") else {}
        look |= {"linestyle": "none"} if given else {}
        spread = list(result["spread"].get(measure, {}).values()) or None
        axes.errorbar(
            places,
            list(result[measure].values()),
            spread,
            marker="o",
            capsize=3,
            label=title,
            **look,
        )
    axes.set_ylim(0, 1.03)
    axes.set_xticks(places, columns if given else None)
    if given:
        axes.set_xlim(-0.5, len(columns) - 0.5)
    else:
        axes.xaxis.set_major_formatter(PercentFormatter(1, 0))
    axes.legend(frameon=False)
    return figure


def ranking(result: dict[str, Any]) -> Figure:
    """Each node's recall of hidden edges; for a reconstruction, the precision of the whole graph's best pairs."""
    by_query = "hidden" in result["data"] or not result["precision_at"]
    key = "recall_at" if by_query else "precision_at"
    figure, axes = _blank(
        "Ranking", "k", "recall@k" if by_query else "precision of the whole graph's k best pairs"
    )
    styles = dict(zip(result["baselines"], _BASELINE_STYLES))
    for name, scores in {result["data"]["score"]: result, **result["baselines"]}.items():
        look: dict[str, Any] = {"color": "grey", "linestyle": styles[name]} if name in styles else {}
        label = f"{name.replace('_', ' ')}  {scores['map']:.3f}"
        axes.semilogx(
            list(map(int, scores[key])), list(scores[key].values()), marker="o", label=label, **look
        )
    axes.set_xticks(list(map(int, result[key])), list(result[key]))
    axes.set_ylim(0, 1.03)
    axes.legend(title="MAP", frameon=False)
    return figure


def differences(lines: list[Line]) -> Figure:
    """A panel for each measure, and in it a row for each method."""
    measures, methods = (list(dict.fromkeys(column)) for column in list(zip(*lines))[:2])
    figure = Figure(figsize=(10, 1.2 + 0.35 * len(methods)), layout="constrained")
    for measure, axes in zip(measures, figure.subplots(1, len(measures), sharey=True, squeeze=False)[0]):
        for line in (line for line in lines if line.measure == measure):
            colour = "grey" if line.baseline else "C0"
            axes.errorbar(
                line.difference,
                methods.index(line.method),
                xerr=line.difference_spread,
                fmt="o",
                color=colour,
                capsize=3,
            )
        axes.axvline(0, color="lightgrey", zorder=0)
        axes.set_title(measure, fontsize=10)
        axes.locator_params(axis="x", nbins=3)
        axes.spines[["top", "right"]].set_visible(False)
    axes.set_yticks(range(len(methods)), list(map(_plain, methods)))
    axes.set_ylim(len(methods) - 0.5, -0.5)
    figure.supxlabel(
        "difference from the first method on the same splits, ± its standard deviation", fontsize=10
    )
    return figure


def scatter(nodes: NodeMap) -> Figure:
    """The map as a still picture: by label if there are any, and otherwise in its first colours."""
    title = f"t-SNE of {len(nodes.points):,} nodes; KL divergence {nodes.divergence:.2f}"
    figure, axes = _blank(title, "", "", (9, 6))
    groups = coloured(nodes.groups.get("label") or next(iter(nodes.groups.values())))
    for group in groups:
        x, y = nodes.points[group.members].T
        axes.scatter(x, y, s=9, color=group.colour, zorder=1 + group.named)
    blanks = [""] * len(groups)
    legend = figure.legend(axes.collections, blanks, loc="outside right center", frameon=False, markerscale=2)
    for text, group in zip(legend.texts, groups):  # only now, since Matplotlib would read `_x` as hidden
        text.set_text(_plain(group.name))
    axes.set_axis_off()
    return figure


def _plain(text: str) -> str:
    """Matplotlib would read `$x$` as mathematics."""
    return text[:40].replace("$", r"\$")


def _blank(title: str, across: str, up: str, size: tuple[float, float] = (5, 3.6)) -> tuple[Figure, Axes]:
    figure = Figure(figsize=size, layout="constrained")
    axes = figure.subplots()
    axes.set(title=title, xlabel=across, ylabel=up)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes
