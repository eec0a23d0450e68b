"""Measure how good the vectors are, and report it."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from sparkwalk.api.results import Place
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.results import Evaluation
from sparkwalk.inputs.kinds import Source
from sparkwalk.run.arguments import request
from sparkwalk.run.methods import Method
from sparkwalk.run.methods import compare as compare_methods
from sparkwalk.run.pipeline import evaluate_and_keep
from sparkwalk.run.reading import read_labels

if TYPE_CHECKING:
    from sparkwalk.reporting.page import Report


def evaluate_links(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Evaluation:
    """Hide half the edges, embed the rest, and give the AUC of each operator and baseline.

    Example:
        >>> result = sparkwalk.evaluate_links("runs/demo")
        >>> result["auc"]["hadamard"] > result["baselines"]["degree_product"]
        True
    """
    return _evaluate("links", edges, out, options)


def evaluate_classes(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Evaluation:
    """Give F1 by train ratio; or with a `split`, on its `val` and its `test` nodes.

    `labels` and `split` are each a DataFrame, a path or a table name.

    Example:
        >>> result = sparkwalk.evaluate_classes("runs/demo", labels="labels.csv", train_ratio=0.5, repeats=3)
        >>> result["micro_f1"][0.5] > 0.9
        True
    """
    return _evaluate("classes", edges, out, options)


def evaluate_ranking(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Evaluation:
    """Give recall, NDCG and MAP of each node's new links, for hidden edges; with `hide=0`, for the graph's own.

    Example:
        >>> result = sparkwalk.evaluate_ranking("runs/demo", score="cosine")
        >>> result["recall_at"][10] > result["baselines"]["popularity"]["recall_at"][10]
        True
    """
    return _evaluate("ranking", edges, out, options)


def compare(
    kind: str,
    edges: "Source | None" = None,
    out: "Place | None" = None,
    methods: Sequence[Method] | Mapping[str, Method] = (),
    **options: Any,
) -> Comparison:
    """Evaluate `"links"`, `"classes"` or `"ranking"` for each method, on the same splits.

    A method is some settings, as `"walk=node2vec q=0.5"` or as a dict. The others are set against the first.

    Example:
        >>> result = sparkwalk.compare("links", "runs/demo", methods=["smooth=2", "smooth=0"], repeats=2)
        >>> list(result.differences["smooth=0"]["auc"])
        ['hadamard', 'average', 'l1', 'l2']
    """
    return compare_methods(kind, request(edges, out, **options), methods)


def report(out: Place, **options: Any) -> "Report":
    """Write `out/report.html`. A notebook shows the result inline. `labels` colour the picture of the vectors.

    Example:
        >>> sparkwalk.report("runs/demo", labels="labels.csv").path.endswith("runs/demo/report.html")
        True
    """
    from sparkwalk.reporting.page import write_report  # Matplotlib is slow to import

    call = request(None, out, trains=False, **options)
    with call.live("report"):
        return write_report(call.run, read_labels(call) if call.has("labels") else None)


def _evaluate(kind: str, edges: "Source | None", out: "Place | None", options: dict[str, Any]) -> Evaluation:
    call = request(edges, out, **options)
    with call.live(f"evaluate {kind}"):
        return evaluate_and_keep(kind, call, record="edges" in call.given)
