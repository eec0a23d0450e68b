"""Each evaluation from start to finish. None of them publishes a model."""

from dataclasses import replace

from sparkwalk.errors import InputError
from sparkwalk.evaluation.classes import by_ratio, score_classes, split
from sparkwalk.evaluation.holdout import hold_out
from sparkwalk.evaluation.links import HIDDEN_SHARE, score_links
from sparkwalk.evaluation.ranking import score_ranking
from sparkwalk.evaluation.results import Evaluation, keep
from sparkwalk.evaluation.scorers import common_neighbours, model_scorer
from sparkwalk.stages.labels import match_labels
from sparkwalk.stages.pipeline import Inputs, learn
from sparkwalk.stages.recorded import Request
from sparkwalk.stages.run import Run


def evaluate(kind: str, asked: Request, record: bool = False) -> Evaluation:
    hides = kind == "links" or (kind == "ranking" and asked.run.settings.evaluate.hide > 0)
    if hides:
        asked = asked.cold()
    inputs = asked.inputs(record, lone_nodes=not hides, labels=kind == "classes")
    if hides and inputs.initial:
        raise InputError("A table of --initial vectors may have seen the hidden edges. Name a model instead.")
    return {"links": evaluate_links, "classes": evaluate_classes, "ranking": evaluate_ranking}[kind](
        asked.run, inputs
    )


def evaluate_links(run: Run, inputs: Inputs) -> Evaluation:
    repeats, models = [], []
    for repeat in range(run.settings.evaluate.repeats or 1):
        holdout = hold_out(run, inputs.graph, HIDDEN_SHARE, repeat)
        vectors = learn(run, replace(inputs, graph=holdout.kept(run)))
        with run.step("score"):
            scores, curves = score_links(run, holdout, vectors)
        repeats.append(scores)
        models.append(vectors.manifest.key)
    return keep(run, "links", models, repeats, holdout.manifest.facts | {"roc": curves})


def evaluate_ranking(run: Run, inputs: Inputs) -> Evaluation:
    settings, repeats, models = run.settings.evaluate, [], []
    for repeat in range(settings.repeats or 1):
        holdout = hold_out(run, inputs.graph, settings.hide, repeat) if settings.hide else None
        graph = holdout.kept(run) if holdout else inputs.graph
        # With nothing hidden there is no split to vary, so the repeats differ in their seed.
        seeded = replace(run.settings, run=replace(run.settings.run, seed=run.settings.run.seed + repeat))
        vectors = learn(run if holdout else run.with_settings(seeded), replace(inputs, graph=graph))
        scorer = model_scorer(vectors, settings.score)
        with run.step("score"):
            baseline = score_ranking(run, graph, holdout, common_neighbours(graph))
            repeats.append(
                score_ranking(run, graph, holdout, scorer) | {"baselines": {"common_neighbours": baseline}}
            )
        models.append(vectors.manifest.key)
    return keep(
        run, "ranking", models, repeats, (holdout.manifest.facts if holdout else {}) | {"score": scorer.name}
    )


def evaluate_classes(run: Run, inputs: Inputs) -> Evaluation:
    assert inputs.labels
    settings, labels = run.settings, match_labels(run, inputs.graph, inputs.labels)
    learns_labels = settings.train.model == "hlane"
    if inputs.initial and inputs.initial.facts["saw_labels"]:
        raise InputError(
            "The --initial vectors were trained on labels, which may be the test's. Start from others."
        )
    ratios = settings.evaluate.train_ratio or ((0.8,) if learns_labels else (0.1, 0.5))
    repeats = settings.evaluate.repeats or (5 if learns_labels else 10)
    splits = [
        split(labels.count, ratio, settings.run.seed, repeat) for repeat in range(repeats) for ratio in ratios
    ]

    # A model that learns from labels is trained anew for each split, on its training labels alone.
    results, models = [], []
    for group in [[one] for one in splits] if learns_labels else [splits]:
        vectors = learn(run, inputs, group[0].training if learns_labels else None)
        with run.step("score"):
            results += score_classes(run, vectors, labels, group)
        models.append(vectors.manifest.key)
    data = {name: value for name, value in labels.manifest.facts.items() if name != "parents"}
    return keep(
        run,
        "classes",
        [*models, labels.manifest.key],
        by_ratio(results, ratios),
        data | {"labels": inputs.labels.key},
    )
