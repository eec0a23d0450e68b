"""Each evaluation from start to finish. None of them publishes a model."""

from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.bounds import class_repeats
from sparkwalk.evaluate.by_relation import each_relation, mean_scores, total_facts
from sparkwalk.evaluate.classes import Split, by_ratio, score_classes, split
from sparkwalk.evaluate.costs import uses_ranker
from sparkwalk.evaluate.holdout import Holdout, hold_out
from sparkwalk.evaluate.inner_split import Origin, ranker_for
from sparkwalk.evaluate.later import moment_of, split_as_given, split_at_moment
from sparkwalk.evaluate.links import HIDDEN_SHARE, score_links
from sparkwalk.evaluate.ranking import score_ranking, with_baselines
from sparkwalk.evaluate.results import Evaluation, Scores
from sparkwalk.evaluate.subject import compared_with_published
from sparkwalk.features.labels import match_labels
from sparkwalk.features.split import match_split
from sparkwalk.graph.edges import EdgeRows, timed_rows
from sparkwalk.graph.timeline import before
from sparkwalk.models.model import Inputs
from sparkwalk.models.table import MODELS
from sparkwalk.predict.scorers import common_neighbours, model_scorer, popularity, resource_allocation
from sparkwalk.settings import Settings
from sparkwalk.store.copies import SplitCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.labels import Labels, Selection
from sparkwalk.store.published import readable_publication
from sparkwalk.store.stage import Facts
from sparkwalk.store.vectors import Vectors

Learn = Callable[[Run, Inputs, Selection | None], Vectors]
"""Trains the model of a run's settings, which may see the labels of the selected nodes."""


def hides_edges(kind: str, settings: Settings) -> bool:
    return kind == "links" or (kind == "ranking" and settings.evaluate.hides)


def evaluate_links(run: Run, inputs: Inputs, learn: Learn) -> Evaluation:
    """A typed graph is split and embedded for each relation in turn."""

    def score(repeat: int, graph: Graph) -> tuple[Scores, dict[str, list[list[float]]], Facts]:
        own = replace(inputs, graph=graph)
        holdout, _ = _hide(run, own, HIDDEN_SHARE, repeat, ranking=False)
        vectors = _learn_kept(run, own, learn, holdout, repeat)[1]
        assert holdout
        models.append(vectors.model.key)
        splits.append(holdout.split.key)
        with run.step("score"):
            return *score_links(run, holdout, vectors), holdout.split.facts

    repeats, models, splits = [], list[str](), list[str]()
    for repeat in range(run.settings.evaluate.repeats or 1):
        results = each_relation(run, inputs.graph, partial(score, repeat))
        scores, curves, facts = zip(*results.values())
        repeats.append(mean_scores(dict(zip(results, scores))))
        data = total_facts(list(facts)) | {"roc": curves[0]}
    if inputs.graph.relations:
        data["relations"] = list(results)
        data["unscored"] = [own["name"] for own in inputs.graph.relations if own["name"] not in results]
    return _result(run, "links", models, splits, repeats, data)


def evaluate_ranking(run: Run, inputs: Inputs, learn: Learn) -> Evaluation:
    def embed(inner: Run, graph: Graph) -> Vectors:
        return learn(inner, replace(inputs, graph=graph), None)

    settings, repeats, models, splits = run.settings.evaluate, [], [], []
    inputs = replace(inputs, graph=inputs.graph.focused(settings.relation))
    for repeat in range(settings.repeats or 1):
        holdout, timed = _hide(run, inputs, settings.hide, repeat, ranking=True)
        seeded, vectors = _learn_kept(run, inputs, learn, holdout, repeat)
        if uses_ranker("ranking", run.settings):
            scorer = ranker_for(seeded, vectors, Origin(embed, timed))
        else:
            scorer = model_scorer(vectors, settings.score)
        graph = vectors.graph
        # A source and a target have no neighbour in common.
        plain = [
            own(graph) for own in (common_neighbours, resource_allocation, popularity)[2 * graph.bipartite :]
        ]
        with run.step("score"):
            baselines = {other.name: score_ranking(run, graph, holdout, other, repeat) for other in plain}
            repeats.append(with_baselines(score_ranking(run, graph, holdout, scorer, repeat), baselines))
        models.append(vectors.model.key)
        splits += [holdout.split.key] if holdout else []
    data = (holdout.split.facts if holdout else {}) | {"score": scorer.name}
    if graph.relation:
        data["relations"] = [graph.relation["name"]]
    return _result(run, "ranking", models, splits, repeats, data)


def evaluate_classes(run: Run, inputs: Inputs, learn: Learn) -> Evaluation:
    settings, (labels, data) = run.settings, _labels_to_score(run, inputs)
    learns_labels = MODELS[settings.train.model].labels
    ratios = settings.evaluate.train_ratio or ((0.8,) if learns_labels else (0.1, 0.5))
    repeats = settings.evaluate.repeats or class_repeats(learns_labels)
    splits = [
        split(labels.labelled, ratio, settings.run.seed, repeat)
        for repeat in range(repeats)
        for ratio in ratios
    ]

    # A model that learns from labels is trained anew for each split, on its training labels alone.
    results, models = [], []
    for group in [[one] for one in splits] if learns_labels else [splits]:
        vectors = learn(run, inputs, group[0].training if learns_labels else None)
        with run.step("score"):
            results += score_classes(run, vectors, labels, group)
        models.append(vectors.model.key)
    return _result(run, "classes", models, [labels.key], by_ratio(results, ratios), data)


def evaluate_split(run: Run, inputs: Inputs, learn: Learn, copy: SplitCopy) -> Evaluation:
    """Classes on a given split. It does not vary, so the repeats differ in their seed."""
    settings, (labels, data) = run.settings, _labels_to_score(run, inputs)
    given, seed = match_split(run, inputs.graph, labels, copy), settings.run.seed
    if settings.gates.min_f1 is not None:
        require_val(given.sizes, "--min-f1")
    scored = [part for part in ("val", "test") if part in given.sizes]
    results, models = [], []
    for repeat in range(settings.evaluate.repeats or 1):
        training = given.whole("train", seed, repeat)
        seeded = run.with_settings(replace(settings, run=replace(settings.run, seed=seed + repeat)))
        vectors = learn(seeded, inputs, training if MODELS[settings.train.model].labels else None)
        splits = [Split(training, given.whole(part, seed, repeat)) for part in scored]
        with run.step("score"):
            results += score_classes(run, vectors, labels, splits)
        models.append(vectors.model.key)
    data |= {"split": given.facts}
    return _result(run, "classes", models, [labels.key, given.key], by_ratio(results, scored), data)


def require_val(parts: Collection[str], user: str) -> None:
    if "val" not in parts:
        raise InputError(
            f"{user} judges by the val nodes, so that the test nodes decide nothing, but no val row of --split "
            "matches a node that has a label and an edge. Add some, or use --train-ratio."
        )


PROTOCOLS = {"links": evaluate_links, "classes": evaluate_classes, "ranking": evaluate_ranking}


def _labels_to_score(run: Run, inputs: Inputs) -> tuple[Labels, Facts]:
    """And what a result says of them."""
    assert inputs.labels
    labels = match_labels(run, inputs.graph, inputs.labels)
    for flag, table in (("--initial", inputs.initial), ("--features", inputs.features)):
        if table and table.saw_labels:
            raise InputError(
                f"The {flag} vectors were trained on labels, which may be the test's. Start from others."
            )
    data = {name: value for name, value in labels.facts.items() if name != "parents"}
    return labels, data | {
        "labels": inputs.labels.key,
        "learns_labels": MODELS[run.settings.train.model].labels,
    }


def _hide(
    run: Run, inputs: Inputs, share: float, repeat: int, ranking: bool
) -> tuple[Holdout | None, EdgeRows | None]:
    """Also the timed rows that the kept graph may know of, if the edges have times."""
    timed = timed_rows(inputs.edges)
    if inputs.held_out:
        return split_as_given(run, inputs.graph, inputs.held_out, repeat, ranking), timed
    if run.settings.evaluate.split_at:
        moment = moment_of(run, inputs.edges, inputs.graph)
        assert timed
        return split_at_moment(run, timed, moment, repeat, ranking, inputs.graph.relation), before(
            timed, moment
        )
    return hold_out(run, inputs.graph, share, repeat, ranking) if share else None, timed


def _learn_kept(
    run: Run, inputs: Inputs, learn: Learn, holdout: Holdout | None, repeat: int
) -> tuple[Run, Vectors]:
    """And the run that it learned in. Where there is no split to vary, the repeats differ in their seed."""
    settings = run.settings
    if holdout is None or holdout.apart:
        run = run.with_settings(replace(settings, run=replace(settings.run, seed=settings.run.seed + repeat)))
    return run, learn(run, replace(inputs, graph=holdout.partition_kept(run)) if holdout else inputs, None)


def _result(
    run: Run, kind: str, models: list[str], splits: list[str], repeats: list[Scores], data: Facts
) -> Evaluation:
    account, data = run.account(), data | {"models": models, "stages": models + splits}
    data["published"] = compared_with_published(data, account, readable_publication(run.folder))
    return Evaluation(kind, repeats, data, account["settings"])
