"""Stop a run whose input, scores or vectors show a broken night."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from statistics import fmean

from sparkwalk.engine.run import Run
from sparkwalk.errors import DamagedError, GateError, InputError
from sparkwalk.evaluate.results import Evaluation
from sparkwalk.graph.lost import hash_edges, measure_lost
from sparkwalk.models.earlier import copy_model, earlier_edges
from sparkwalk.run.drift import measure_drift
from sparkwalk.settings import GateSettings
from sparkwalk.store.graph import Graph
from sparkwalk.store.published import publication
from sparkwalk.store.stage import Facts
from sparkwalk.store.vectors import Earlier, Vectors


def scored_kinds(gates: GateSettings) -> dict[str, tuple[str, float]]:
    """The evaluations that have a gate, each with its flag and its limit."""
    limits = {
        "links": ("--min-auc", gates.min_auc),
        "classes": ("--min-f1", gates.min_f1),
        "ranking": ("--min-recall", gates.min_recall),
    }
    return {kind: (flag, least) for kind, (flag, least) in limits.items() if least is not None}


def gate_score(result: Evaluation) -> Facts:
    measure, path, _ = result.main_measure()
    return {"measure": measure, "score": result.at(path), "verdict": result.verdict, "notes": result.notes}


def check_score(result: Evaluation, gates: GateSettings) -> Evaluation:
    if result.kind in scored_kinds(gates):
        (flag, least), facts = scored_kinds(gates)[result.kind], gate_score(result)
        if facts["score"] < least:
            raise GateError(f"{facts['measure']} is {facts['score']:.4f}, below {flag} {least:g}.", result)
    return result


def check_lost(run: Run, graph: Graph, earlier: Earlier | None) -> None:
    """Against the warm start's graph; or else that of the vectors that would be replaced."""
    if (limit := run.settings.gates.max_lost) is None:
        return
    if not (hashes := earlier and earlier_edges(earlier)):
        with _comparing("--max-lost"):
            standing = publication(run.folder)
            if not standing or standing["partition"] == graph.key:
                return
            hashes = hash_edges(run, run.published().graph)
    if (lost := measure_lost(run, graph, hashes)).lost > limit:
        edges = f"edges of {lost.relation}" if lost.relation else "edges"
        raise GateError(
            f"{lost.gone:,} of the earlier graph's {lost.earlier_edges:,} {edges} are gone, a share of "
            f"{lost.lost:.3g}, more than --max-lost {limit:g}. Nothing is published. "
            "If the edges are right, raise --max-lost, or give --max-lost none."
        )


def check_fit(run: Run, vectors: Vectors) -> None:
    """The held-out AUC is a cold model's. Warm vectors must reach the same limit on the edges that they have seen."""
    if (least := run.settings.gates.min_auc) is None:
        return
    from sparkwalk.evaluate.by_relation import each_relation  # SciPy is slow to import
    from sparkwalk.evaluate.holdout import hold_out
    from sparkwalk.evaluate.links import HIDDEN_SHARE, score_links

    def fit(graph: Graph) -> float:
        holdout = hold_out(aside, graph, HIDDEN_SHARE, 0)
        return float(
            score_links(aside, holdout, replace(vectors, graph=graph), ["hadamard"])[0]["auc"]["hadamard"]
        )

    with run.step("gate-fit") as facts:
        aside = run.aside()
        facts["fit"] = fmean(each_relation(run, vectors.graph, fit).values())
    if facts["fit"] < least:
        raise GateError(
            f"The warm vectors fit their own edges with a Hadamard AUC of only {facts['fit']:.4f}, below --min-auc "
            f"{least:g}, and are not published. Raise --warm-share, or start cold."
        )


def check_drift(run: Run, vectors: Vectors, earlier: Earlier | None) -> None:
    """From the warm start's model; or else, if there is a limit, from the vectors that these would replace."""
    limit = run.settings.gates.max_drift
    if not earlier and limit is not None:
        with _comparing("--max-drift"):
            if (standing := publication(run.folder)) and standing["train"] != vectors.model.key:
                earlier = copy_model(run, run.published())
    if earlier and earlier.dimensions != vectors.dimensions:
        raise GateError(
            f"The vectors fail --max-drift {limit:g}, and are not published: they are in another space, of "
            f"{vectors.dimensions} dimensions and not {earlier.dimensions}. "
            "If that is meant, give --max-drift none."
        )
    if earlier:
        moved = measure_drift(run, vectors, earlier)
        if limit is not None and moved.drift > limit:
            hint = f" {moved.removed:,} nodes are gone." * (moved.removed > moved.compared)
            hint += " They are in another space: only --warm-start keeps it." * (not moved.same_space)
            raise GateError(
                f"The vectors have drifted by {moved.drift:g}, more than --max-drift {limit:g}, "
                f"and are not published.{hint}"
            )


@contextmanager
def _comparing(flag: str) -> Iterator[None]:
    """A gate that cannot see the published model does not pass."""
    try:
        yield
    except (DamagedError, InputError) as error:
        raise type(error)(f"{error} {flag} compares with the published model, so add {flag} none.") from None
