"""Scores, as a header and rows of text."""

from functools import reduce
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sparkwalk.evaluate.comparison import Comparison
    from sparkwalk.evaluate.results import Evaluation


def precision_title(k: str) -> str:
    return f"precision of the whole graph's {int(k):,} best pairs"


def score_table(result: "Evaluation") -> list[list[str]]:
    """A header and rows, of means with their spread; and if they are a sample's, its size and their errors."""
    header, *rows = _figures(result)
    return [header, *rows, *_sample_rows(result, len(header), by_column=result.kind == "classes")]


def _sample_rows(result: "Evaluation", width: int, by_column: bool = False) -> list[list[str]]:
    """The portions of classes are by train ratio, each of which may have a column."""
    rows = []
    for name, own in result.sample.items():
        portions = own.values() if result.kind == "classes" else [own]
        cells = [f"{portion['used']:,} of {portion['of']:,}" for portion in portions]
        rows.append([f"sampled {name.replace('_', ' ')}", *(cells if by_column else ["; ".join(cells)])])
    if result.kind == "ranking" and result.sample:
        rows.append(["precision of the whole graph's best pairs", "left out: it needs all nodes"])
    return [row + [""] * (width - len(row)) for row in rows]


def _figures(result: "Evaluation") -> list[list[str]]:
    trees = result.means, result.spread, result.standard_error

    def cell(*path: str) -> str:
        mean, spread, error = (reduce(lambda tree, name: tree.get(name, {}), path, tree) for tree in trees)
        text = f"{mean:.4f}" + (f" ± {spread:.4f}" if spread != {} else "")
        return text + (f" (s.e. {error:.4f})" if error != {} else "")

    if result.kind == "links":
        relations = own if len(own := list(result.means.get("relations", ()))) > 1 else []
        rows = [
            [name + " (baseline)" * (key == "baselines"), cell(key, name)]
            + [cell("relations", relation, key, name) for relation in relations]
            for key in ("auc", "baselines")
            for name in result[key]
        ]
        return [["scorer", "mean AUC" if relations else "AUC", *relations], *rows]
    if result.kind == "classes":
        ratios = list(result["micro_f1"])
        rows = [[name, *(cell(name, ratio) for ratio in ratios)] for name in result.means]
        if "split" not in result.data:
            return [["train ratio", *ratios], *rows]
        sizes = result.data["split"]["sizes"]
        return [["split", *ratios], *rows, ["nodes", *(f"{sizes[part]:,}" for part in ratios)]]
    paths = {"MAP": ["map"]}
    for title, key in (("recall", "recall_at"), ("NDCG", "ndcg_at")):
        paths |= {f"{title}@{k}": [key, k] for k in result[key]}
    paths |= {precision_title(k): ["precision_at", k] for k in result["precision_at"]}
    plain = list(result["baselines"])
    rows = [
        [name, cell(*path), *(cell("baselines", other, *path) for other in plain)]
        for name, path in paths.items()
    ]
    return [["scored by", *(name.replace("_", " ") for name in (result.data["score"], *plain))], *rows]


def comparison_table(comparison: "Comparison") -> list[list[str]]:
    first = next(iter(comparison.results))
    rows = [
        [
            line.measure * (line.method == first),
            f"{line.method.replace('_', ' ')} (baseline)" if line.baseline else line.method,
            f"{line.mean:.4f} ± {line.spread:.4f}",
            f"{line.difference:+.4f} ± {line.difference_spread:.4f}" * (line.method != first),
        ]
        for line in comparison.lines()
    ]
    header = ["measure", "method", "score", "paired difference"]
    return [header, *rows, *_sample_rows(comparison.results[first], len(header))]
