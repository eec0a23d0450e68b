"""Each evaluation from start to finish. None of them publishes a model."""

from sparkwalk.evaluation.classes import score_classes, split
from sparkwalk.evaluation.holdout import hold_out
from sparkwalk.evaluation.links import HIDDEN_SHARE, score_links
from sparkwalk.evaluation.results import Evaluation, keep
from sparkwalk.stages.labels import match_labels
from sparkwalk.stages.pipeline import Inputs, learn
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest


def evaluate_links(run: Run, inputs: Inputs) -> Evaluation:
    repeats, models = [], []
    for repeat in range(run.settings.evaluate.repeats or 1):
        holdout = hold_out(run, inputs.graph, HIDDEN_SHARE, repeat)
        vectors = learn(run, holdout.kept(run), inputs.features)
        with run.step("score"):
            repeats.append(score_links(run, holdout, vectors))
        models.append(vectors.manifest.key)
    return keep(run, "links", models, repeats, holdout.manifest.facts)


def evaluate_classes(run: Run, inputs: Inputs, label_rows: Manifest) -> Evaluation:
    labels = match_labels(run, inputs.graph, label_rows)
    for ratio in run.settings.evaluate.train_ratio:  # refuse a hopeless one before training
        split(labels.count, ratio)
    vectors = learn(run, inputs.graph, inputs.features)
    with run.step("score"):
        repeats = score_classes(run, vectors, labels, run.settings.evaluate.repeats or 10)
    return keep(run, "classes", [vectors.manifest.key, labels.manifest.key], repeats, labels.manifest.facts)
