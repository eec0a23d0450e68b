"""The order of all stages.

    prepare    read → weigh → partition
    learn      labels, initial vectors, warm start, features → walk → sample → start → train
    embed      prepare → gates on the input and the scores → learn → gates on the vectors → publish
    evaluate   prepare → split → learn → score
    ranker     split → learn → traits → fit, within `evaluate ranking` and `predict links`

Each is skipped if it is finished, and a model's record says which of them it needs. The stages of features and warm
starts are imported only when one does, since they need SciPy, which takes longer to load than a small graph to embed.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.graph.edges import edge_rows, with_lone_nodes
from sparkwalk.graph.partition import partition
from sparkwalk.models import refresh
from sparkwalk.models.defaults import initial_settings
from sparkwalk.models.model import Initial, Inputs, Materials
from sparkwalk.models.start import start_from_graph
from sparkwalk.models.table import MODELS
from sparkwalk.run import gates
from sparkwalk.run.forecast import expect
from sparkwalk.run.publish import check_destinations, publish
from sparkwalk.run.reading import Copies, read_edges, read_inputs, read_rest
from sparkwalk.run.request import Request
from sparkwalk.run.suitability import is_judged, refuse_aimless_gates
from sparkwalk.store.copies import EdgeCopy, FeatureCopy
from sparkwalk.store.labels import Selection
from sparkwalk.store.relations import find_relation
from sparkwalk.store.vectors import Vectors
from sparkwalk.store.walks import Walks
from sparkwalk.walks.samples import SampleSets, sample
from sparkwalk.walks.stage import walk

if TYPE_CHECKING:
    from sparkwalk.evaluate.results import Evaluation
    from sparkwalk.models.warm import Warm


def run_until(last: str, request: Request) -> Vectors | None:
    """`partition`, `walk`, `sample` or `train`; or `publish`, which gives the vectors."""
    if last == "publish":
        return embed(request)
    run, inputs = request.run, prepare(request, read_inputs(request), last, record=True)
    if last == "train":
        learn(run, inputs)
    elif last != "partition" and (walking := walking_run(run, inputs)):
        (walks_of if last == "walk" else samples_of)(walking, inputs)
    return None


def embed(request: Request) -> Vectors:
    run, limits = request.run, request.run.settings.gates
    check_destinations(run)
    copies = read_inputs(request, labels=limits.min_f1 is not None)
    refuse_aimless_gates(request, copies.edges)
    inputs = prepare(request, copies, "publish", record=True)
    gates.check_lost(run, inputs.graph, inputs.earlier)
    for kind in gates.scored_kinds(limits):
        with run.step(f"gate-{kind}") as facts:
            aside = replace(request, run=run.aside()).for_gate(kind)
            facts.update(gates.gate_score(evaluate_and_keep(kind, aside)))
        expect(run, copies.edges, "publish")
    vectors = learn(run, inputs)
    if inputs.earlier:
        gates.check_fit(request.for_gate("links").run, vectors)
    gates.check_drift(run, vectors, inputs.earlier)
    publish(run, vectors)
    return vectors


def prepare(
    request: Request,
    copies: Copies,
    last: str = "train",
    record: bool = False,
    lone_nodes: bool = True,
    evaluation: str | None = None,
) -> Inputs:
    """`last` is the last stage to come before any `evaluation`. `lone_nodes` are ids that have features, and no edge.

    With `record`, later commands go on from here.
    """
    run, edges, features, initial = request.run, edge_rows(copies.edges), None, None
    expect(run, copies.edges, last, evaluation)
    if copies.features or copies.initial:
        from sparkwalk.features.weigh import weigh_features

        features, initial = (
            weigh_features(run, own, copies.earlier) if own else None
            for own in (copies.features, copies.initial)
        )
    if features and lone_nodes:
        edges = with_lone_nodes(edges, features.files("weighted"), features.ids, features.key)
    graph = partition(run, edges)
    if record:
        read_rest(request)
        request.record()
    return Inputs(graph, copies.edges, features, copies.labels, initial, copies.earlier)


def learn(run: Run, inputs: Inputs, seen: Selection | None = None) -> Vectors:
    """The model of the run's settings, unpublished. `seen` limits the labels that it may learn from."""
    model, graph = MODELS[run.settings.train.model], inputs.graph
    materials = Materials(graph, seen=seen)
    if model.labels and inputs.labels:
        from sparkwalk.features.labels import match_labels

        materials.labels = match_labels(run, graph, inputs.labels)
    if model.refines:
        materials.initial = _initial_vectors(run, inputs)
    run, materials.warm = _warmed(run, inputs)
    if model.features and inputs.features:
        from sparkwalk.features.match import match_attributes, match_features
        from sparkwalk.features.reduce import reduce_features

        if model.features == "sparse":
            materials.attributes = match_attributes(run, graph, inputs.features)
        else:
            materials.basis = inputs.features, reduce_features(run, inputs.features, inputs.earlier)
            materials.features = match_features(run, graph, materials.basis[1])
    if model.walk:
        materials.samples = samples_of(run, inputs)
    if model.starts_cold(run.settings):
        materials.start = start_from_graph(run, graph)
    return model.train(run, materials)


def walks_of(run: Run, inputs: Inputs) -> Walks:
    """With features, a node that has no edge trains too."""
    return walk(run, inputs.graph, lone_nodes=MODELS[run.settings.train.model].features is not None)


def samples_of(run: Run, inputs: Inputs) -> SampleSets:
    return sample(run, inputs.graph, walks_of(run, inputs), MODELS[run.settings.train.model].self_pairs)


def walking_run(run: Run, inputs: Inputs) -> Run | None:
    """The run whose walks the model learns from, if it learns from any."""
    run = run.with_settings(initial_settings(run.settings) or run.settings)
    return _warmed(run, inputs)[0] if MODELS[run.settings.train.model].walk else None


def evaluate(kind: str, request: Request, record: bool = False) -> "Evaluation":
    from sparkwalk.evaluate.protocols import PROTOCOLS, evaluate_split, hides_edges

    if hides := hides_edges(kind, request.run.settings):
        request = request.cold()
    copies = read_inputs(request, labels=kind == "classes")
    if hides and (leak := leak_of(copies.features, copies.initial is not None)):
        remedy = (
            "Name a model instead"
            if copies.initial
            else "If they are another graph's, give them without the column `trained`"
        )
        raise InputError(f"{leak[0].upper()}{leak[1:]}. {remedy}.")
    inputs = prepare(request, copies, "train", record, not hides, kind)
    if kind == "ranking":
        request = _on_the_latest(request, copies.edges)
    if hides and "test" in request.given:
        from sparkwalk.inputs.held_out import read_held_out

        inputs = replace(inputs, held_out=read_held_out(request.run, request.given["test"], copies.edges))
    if copies.split:
        return evaluate_split(request.run, inputs, learn, copies.split)
    return PROTOCOLS[kind](request.run, inputs, learn)


def evaluate_and_keep(kind: str, request: Request, record: bool = False) -> "Evaluation":
    """A result that fails its gate is kept too."""
    from sparkwalk.evaluate.results import keep

    result = evaluate(kind, request, record)
    keep(request.run, result.to_dict(), result.identity)
    judged = is_judged(request, read_edges(request), kind)
    return gates.check_score(result, request.run.settings.gates) if judged else result


def leak_of(features: FeatureCopy | None, initial_table: bool) -> str | None:
    """Why a model of these inputs cannot be kept from edges that are to be hidden."""
    if initial_table:
        return "a table of --initial vectors may have seen the hidden edges"
    if features and features.saw_edges:
        return "the --features are a run's vectors, which may have seen the hidden edges"
    return None


def _on_the_latest(request: Request, edges: EdgeCopy) -> Request:
    """Given times, the ranker learns what comes next. So that is its test too, unless another is asked for."""
    run, own = request.run, request.run.settings.evaluate
    asked = (
        own.split_at
        or own.test_path
        or "evaluate.hide" in request.changes
        or own.score not in (None, "ranker")
    )
    if asked or not edges.times or edges.times["first"] == edges.times["last"]:
        return request
    if edges.relations and not edges.relations[find_relation(edges.relations, own.relation)]["timed"]:
        return request
    latest = replace(own, split_at=f"{100 * (1 - own.hide):g}%")
    return replace(request, run=run.with_settings(replace(run.settings, evaluate=latest)))


def _warmed(run: Run, inputs: Inputs) -> "tuple[Run, Warm | None]":
    if not inputs.earlier:
        return run, None
    from sparkwalk.models.warm import match_earlier

    warm = match_earlier(run, inputs.graph, inputs.earlier)
    return run.with_settings(refresh.shortened(run.settings, inputs.graph.shards, warm.new_share)), warm


def _initial_vectors(run: Run, inputs: Inputs) -> Initial:
    if settings := initial_settings(run.settings):
        vectors = learn(run.with_settings(settings), inputs)
        return Initial(vectors.model.key, lambda shard: vectors.read(shard)[0])
    from sparkwalk.features.match import match_features
    from sparkwalk.features.reduce import reduce_features

    assert inputs.initial
    table = match_features(run, inputs.graph, reduce_features(run, inputs.initial))
    return Initial(table.key, table.read)
