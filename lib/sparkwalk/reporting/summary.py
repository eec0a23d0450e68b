"""Put what each stage read, dropped and wrote into words."""

from collections.abc import Callable

from sparkwalk.engine.costs import in_bytes
from sparkwalk.engine.progress import StageReport
from sparkwalk.store.stage import Facts

_ENGINES = {"local": "local, in this process", "spark": "Spark"}


def summarise(reports: list[StageReport]) -> list[tuple[str, str, str]]:
    """Stage, time and description. Of a stage that ran for each repeat, the first stands for all."""
    rows = []
    for stage, model in dict.fromkeys((report.stage, report.facts.get("model")) for report in reports):
        own = [report for report in reports if (report.stage, report.facts.get("model")) == (stage, model)]
        facts = own[0].facts
        if stage == "partition":
            read = {report.stage: report.facts for report in reversed(reports)}
            edges = (facts["directed"] and read["read"].get("arcs")) or read["read"]
            distinct = sum(facts.get("relation_edges", ())) or facts["edges"]
            facts = {**facts, "repeats": read.get("component", edges)["usable"] - distinct}
            facts["one_way"] = read["read"].get("one_way", False)
        seconds = (
            "reused"
            if all(report.reused for report in own)
            else f"{sum(report.seconds for report in own):.1f} s"
        )
        rows.append((stage, seconds, "; ".join(filter(None, _WORDS.get(stage, lambda _: [])(facts)))))
    engines = dict.fromkeys(_ENGINES[report.engine] for report in reports if report.engine)
    return rows + [("engine", "", ", then ".join(engines))] * bool(engines)


def _count(number: int, noun: str, rest: str = "") -> str:
    """Nothing for none."""
    plural = noun if number == 1 else noun + ("es" if noun.endswith("s") else "s")
    return f"{number:,} {plural} {rest}".strip() if number else ""


def _unused(facts: Facts) -> str:
    unused = facts.get("unused_columns")
    return f"not used: {', '.join(unused[:5])}{', …' * (len(unused) > 5)}" if unused else ""


def _read(facts: Facts) -> list[str]:
    weights = {None: "no weights", "count": "weighted by repeats"}
    return [
        _count(facts["rows"], "row", "below a header" if facts["header"] else ""),
        f"{facts['own_type'] or facts['id_type']} ids",
        f"{facts['odd_id']!r} is an id among numbers" if facts.get("odd_id") else "",
        facts["times"] and f"times from {facts['times']['column']}",
        weights.get(facts["weight"], f"weights from {facts['weight']}"),
        _unused(facts),
        _count(facts["skipped_lines"], "comment or title line", "skipped"),
        _count(facts["self_loops"], "self-loop", "dropped"),
        _count(facts["zero_weights"], "zero weight", "dropped"),
        _count(facts["bad_rows"], "bad row", "skipped"),
    ]


def _edges(facts: Facts) -> str:
    """Several relations may join one pair of nodes."""
    if (in_relations := sum(facts.get("relation_edges", ()))) > facts["edges"]:
        return _count(in_relations, "edge", f"between {_count(facts['edges'], 'pair')} of nodes")
    return _count(facts["edges"], "directed edge" if facts["directed"] else "edge")


def _lost(facts: Facts) -> list[str]:
    edges = f"edges of {facts['relation']}" if facts.get("relation") else "edges"
    return [
        f"{facts['gone']:,} of the earlier graph's {facts['earlier_edges']:,} {edges} are gone, "
        f"a share of {facts['lost']:.3g}",
        "no relation lost a larger share" if facts.get("relation") else "",
    ]


def _train(facts: Facts) -> list[str]:
    return [
        f"{facts['model']} in {_count(facts['dimensions'], 'dimension')}",
        _count(facts["threads"], "thread", f"on {_count(facts['workers'], 'worker')}"),
        _count(facts["resumed_at"], "step", "taken from a checkpoint"),
        facts["transport"] and f"by {facts['transport']}",
        _count(facts["idle_cores"], "core", "idle (see --workers, --threads and --shards)"),
    ]


def _split(facts: Facts) -> list[str]:
    return [
        f"{facts['hidden']:,} of {_count(facts['edges'], 'edge')} hidden"
        + ", the latest" * facts.get("latest", False),
        "more would split a component" if facts["hidden"] < facts.get("wanted", 0) else "",
        _count(facts.get("unseen", 0), "test edge", "left out for touching an unseen node"),
        _count(facts.get("known", 0), "test edge", "left out as not new"),
        _count(facts.get("elsewhere", 0), "test edge", "between nodes that another relation still joins"),
        _count(facts.get("false", 0), "non-edge", "given"),
        _count(facts["non_edges"], "non-edge", "drawn" + " for a sample" * facts.get("sampled", False)),
    ]


def _written(facts: Facts) -> list[str]:
    return [
        f"{_count(facts['rows'], 'row') or 'no rows'} in {facts['path']}",
        "no trained node lacks a label" * (facts.get("kind") == "classes" and not facts["rows"]),
        f"scored by {facts['score'].replace('_', ' ')}" if "score" in facts else "",
        _count(facts.get("unknown_sources", 0), "source", "left out as unknown to the model"),
        _count(facts.get("unknown_targets", 0), "target", "left out as unknown to the model"),
        f"{facts['search']} search" if "search" in facts else "",
        f"recall {facts['recall']:.3f} on a sample" if "recall" in facts else "",
    ]


def _ranker(facts: Facts) -> list[str]:
    edges = f"{facts['edges']:,} examples of {'the latest' if facts['in_time'] else 'hidden'} edges"
    plain = f"too few edges to learn from, so it ranks by {facts['score'].replace('_', ' ')}, the best plain score"
    return [
        f"learned from {edges}" if facts["score"] == "ranker" else plain,
        facts["without"] and f"without the vectors: {facts['without']}",
    ]


_WORDS: dict[str, Callable[[Facts], list[str]]] = {
    "read": _read,
    "partition": lambda facts: [
        _count(facts["nodes"], "node"),
        _count(facts["targets"], "target", "among them"),
        ", ".join(f"{count:,} of type {name}" for name, count in facts.get("types", {}).items()),
        _edges(facts),
        ", ".join(
            f"{count:,} in {relation['name']}"
            for relation, count in zip(facts.get("relations", ()), facts.get("relation_edges", ()))
        ),
        "the input's directions are ignored (see --directed)" * (facts["one_way"] and not facts["directed"]),
        _count(facts["repeats"], "repeated row", "merged"),
        _count(facts["nodes"] - facts["linked"], "node", "with no edge"),
        _count(facts["shards"], "shard"),
    ],
    "walk": lambda facts: [
        _count(facts["walks"], f"{facts['kind']} walk", f"of {facts['length']}"),
        f"by the {facts['route']} route",
    ],
    "clean": lambda facts: [f"{in_bytes(facts['bytes'])} deleted"],
    "sample": lambda facts: [_count(facts["visits"], "visit", "counted")],
    "pairs": lambda facts: [f"positive and negative sets stored for {_count(facts['episodes'], 'episode')}"],
    "start": lambda facts: [
        _count(facts["rounds"], "round", "of averaging over the graph"),
        _count(facts["resumed_at"], "round", "taken from a checkpoint"),
    ],
    "train": _train,
    "publish": lambda facts: [*_written(facts), f"space {facts['space']}"],
    **dict.fromkeys(
        ["gate-links", "gate-classes", "gate-ranking"],
        lambda facts: [
            f"{facts['measure']} {facts['score']:.4f}",
            *facts.get("notes", ()),
            facts.get("verdict", ""),
        ],
    ),
    "ranker": _ranker,
    "read-test": lambda facts: [
        _count(facts["rows"], "row", "with a label" * facts["labelled"]),
        _unused(facts),
        _count(facts["bad_rows"], "bad row", "skipped"),
    ],
    "encode": lambda facts: [
        _count(facts["nodes"], "new node") or "no new nodes",
        _count(facts["unreached"], "node", "with no known neighbour, and so no vector"),
        _count(facts["old_rows"], "row", "between known nodes left out"),
    ],
    "gate-fit": lambda facts: [f"the warm vectors' fit to their own edges, not held out: {facts['fit']:.4f}"],
    "lost": _lost,
    "lapsed": lambda facts: [f"the recorded {flag} lapses here: {reason}" for flag, reason in facts.items()],
    "table": lambda facts: [f"{facts['table']} replaced"],
    "component": lambda facts: [
        f"the largest of {_count(facts['components'], 'component')}",
        _count(facts["dropped_nodes"], "node", "dropped"),
    ],
    "cold": lambda _: ["no warm start for this evaluation: that model has seen the edges to be hidden"],
    "warm": lambda facts: [
        _count(facts["kept"], "node", "kept"),
        _count(facts["new"], "node", "new"),
        _count(facts["unreached"], "node", "with no old one in reach"),
        _count(facts["removed"], "node", "removed"),
    ],
    "drift": lambda facts: [
        f"{facts['drift']:g}",
        f"median cosine {facts['median_cosine']:.3f} over {facts['compared']:,} nodes",
        f"5% below {facts['low_cosine']:.3f}",
        "the same space" if facts["same_space"] else "another space",
    ],
    "export": _written,
    "split": _split,
    "read-split": lambda facts: [
        _count(facts["blank"], "row", "with no split"),
        _unused(facts),
        _count(facts["bad_rows"], "bad row", "skipped"),
    ],
    "label-split": lambda facts: [
        ", ".join(f"{size:,} {part}" for part, size in facts["sizes"].items()),
        _count(facts["unknown_nodes"], "unknown node", "left out"),
        _count(facts["isolated_nodes"], "node", "with no edge left out"),
        _count(facts["unlabelled_nodes"], "node", "with no label left out"),
    ],
    "read-labels": lambda facts: [
        _count(facts["blank"], "empty label"),
        _unused(facts),
        _count(facts["bad_rows"], "bad row", "skipped"),
    ],
    "read-features": lambda facts: [
        _count(facts["rows"], "row"),
        f"ids from {facts['id_column']}",
        ", ".join(_count(number, f"{kind} column") for kind, number in facts["columns"].items()),
        _unused(facts),
        _count(facts["bad_rows"], "bad row", "skipped"),
    ],
    "weigh": lambda facts: [
        f"{_count(facts['features'], 'feature')} of {_count(facts['ids'], 'id')}",
        _count(facts["unused_features"], "other feature", "left out"),
    ],
    "attributes": lambda facts: [
        _count(facts["given"], "node", "with attributes"),
        _count(facts["without"], "node", "without"),
    ],
    "report": lambda facts: [facts["path"]],
    "features": lambda facts: [
        _count(facts["given"], "node", "with features"),
        _count(facts["estimated"], "node", "estimated from neighbours"),
        _count(facts["without"], "node", "with none in reach, and so untrained"),
        _count(facts["unknown_nodes"], "unknown node", "left out"),
    ],
    "labels": lambda facts: [
        _count(facts["labelled"], "node", f"in {_count(len(facts['classes']), 'class')}"),
        f"of type {', '.join(facts['sides'])}" if facts.get("sides") else "",
        "multi-label" if facts["multi_label"] else "",
        _count(facts["unknown_nodes"], "unknown node", "left out"),
        _count(facts["isolated_nodes"], "node", "with no edge left out"),
        _count(facts["unlabelled_nodes"], "node", "with no label"),
    ],
}
