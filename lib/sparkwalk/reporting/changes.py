"""What has changed since the model before the published one, and which gates that one passed."""

from sparkwalk.engine.run import Run
from sparkwalk.reporting.accounts import Account, facts_of
from sparkwalk.reporting.verdict import Score
from sparkwalk.settings import SETTINGS
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.record import read_record
from sparkwalk.store.stage import Facts

_GATES = {
    "min_auc": ("gate-links", "score"),
    "min_f1": ("gate-classes", "score"),
    "min_recall": ("gate-ranking", "score"),
    "max_lost": ("lost", "lost"),
    "max_drift": ("drift", "drift"),
}
"""The stage and the fact by which each judges."""


def earlier_graph(run: Run, model: Account) -> Facts:
    """What is still known of the warm start's graph, or else of the one that was published before."""
    copied = facts_of(model, "read-earlier").get("edges") or {}
    key = model.get("previous", {}).get("partition")
    graph = run.find(Graph, key) if key and not facts_of(model, "warm") else None
    return graph.facts if graph else copied


def has_newer_edges(run: Run, model: Account) -> bool:
    """As after a night that failed. Fingerprints of two lengths are of two releases, and tell nothing."""
    key, published = read_record(run.folder).copies.get("edges"), facts_of(model, "read")["content"]
    edges = run.find(EdgeCopy, key) if key else None
    return bool(edges and edges.content != published and len(edges.content) == len(published))


def changes(model: Account, earlier: Facts, scores: list[Score]) -> list[str]:
    """A sentence for each thing that the folder knows."""
    known = [_nodes(model, earlier), _edges(model, earlier), _drift(model)]
    known += [
        f"{score.task}: {score.measure} was {score.earlier_score:.3f}, and is now {score.score:.3f}."
        for score in scores
        if score.earlier_score is not None
    ]
    return list(filter(None, known))


def _nodes(model: Account, earlier: Facts) -> str:
    now = facts_of(model, "partition")["nodes"]
    if warm := facts_of(model, "warm"):
        return f"Nodes: {warm['new']:,} new and {warm['removed']:,} gone, which makes {now:,}."
    return f"Nodes: {_against(now, earlier['nodes'])}." if "nodes" in earlier else ""


def _edges(model: Account, earlier: Facts) -> str:
    graph, lost = facts_of(model, "partition"), facts_of(model, "lost")
    alike = earlier.get("directed") == graph["directed"]
    if lost and alike and not lost.get("relation"):
        new = graph["edges"] - lost["earlier_edges"] + lost["gone"]
        return f"Edges: {new:,} new and {lost['gone']:,} gone, which makes {graph['edges']:,}."
    parts = []
    if alike and "edges" in earlier:
        parts.append(f"Edges: {_against(graph['edges'], earlier['edges'])}.")
    elif earlier:
        parts.append(f"Linked pairs of nodes: {_against(graph['pairs'], earlier['pairs'])}.")
    if lost and lost["gone"]:
        where = f" of {lost['relation']}, the relation that lost most," if lost.get("relation") else ""
        parts.append(
            f"Of the {lost['earlier_edges']:,} earlier edges{where or ','} {lost['gone']:,} are gone."
        )
    return " ".join(parts)


def _against(now: int, before: int) -> str:
    if now == before:
        return f"{now:,}, as many as before"
    return f"{now:,}, which is {abs(now - before):,} {'more' if now > before else 'fewer'} than before"


def _drift(model: Account) -> str:
    drift = facts_of(model, "drift")
    if drift and drift["same_space"]:
        return (
            f"The vectors stay in the warm start's space, with a drift of {drift['drift']:g}. For 95% of the nodes "
            f"that stayed, the old and new vector have a cosine of {drift['low_cosine']:.3f} or more."
        )
    if drift or model.get("previous"):
        measured = f", at a drift of {drift['drift']:g}" if drift else ""
        return (
            f"The vectors are in a new space{measured}, so whatever was fitted on the earlier ones must be "
            "fitted again. `--warm-start` keeps the space."
        )
    return ""


def gates_passed(model: Account) -> list[str]:
    """A sentence, if any gate had something to judge."""
    passed = [
        f"`{SETTINGS[f'gates.{name}'].flag} {limit:g}` with {facts[fact]:.3g}"
        for name, (stage, fact) in _GATES.items()
        if (limit := model["settings"]["gates"].get(name)) is not None and (facts := facts_of(model, stage))
    ]
    return [f"It passed its gates: {', '.join(passed)}."] * bool(passed)
