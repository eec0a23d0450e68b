"""The scorer of a published model's new links."""

from dataclasses import replace

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.evaluate.inner_split import Origin, fitted_ranker, ranker_for
from sparkwalk.graph.edges import timed_rows
from sparkwalk.graph.listed import Listed
from sparkwalk.models.defaults import require_libraries
from sparkwalk.models.model import Inputs
from sparkwalk.models.table import MODELS
from sparkwalk.predict.ranker.lists import Neighbourhoods
from sparkwalk.predict.ranker.scoring import Ranker
from sparkwalk.predict.scorers import Scorer, model_scorer
from sparkwalk.run.inheritance import published_settings
from sparkwalk.run.pipeline import leak_of, learn
from sparkwalk.run.standing import Standing
from sparkwalk.store.copies import EdgeCopy, FeatureCopy, LabelCopy
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors


def link_scorer(run: Run, published: Standing, targets: Listed | None) -> Scorer:
    if (name := run.settings.evaluate.score or "ranker") != "ranker":
        return model_scorer(published.vectors, name)
    run = run.with_settings(published_settings(published.account, run.settings))
    return ranker_for(run, published.vectors, _origin(run, published.inputs), targets)


def published_ranker(run: Run, published: Standing) -> tuple[Ranker, Neighbourhoods]:
    run = run.with_settings(published_settings(published.account, run.settings))
    return fitted_ranker(run, published.vectors, _origin(run, published.inputs))


def _origin(run: Run, keys: dict[str, str]) -> Origin:
    """From the copies of the inputs that the published model was made of."""
    name = run.settings.train.model
    model, edges = MODELS[name], run.find(EdgeCopy, keys.get(EdgeCopy.NAME, ""))
    features = run.find(FeatureCopy, keys.get(FeatureCopy.NAME, "")) if model.features else None
    labels = run.find(LabelCopy, keys.get(LabelCopy.NAME, "")) if model.labels else None
    timed = timed_rows(edges) if edges else None
    if leak := leak_of(features, model.refines and run.settings.hlane.initial not in MODELS):
        return Origin(leak, timed)
    if not edges or (model.features and not features) or (model.labels and not labels):
        return Origin("OUT no longer has the model's inputs", timed)
    try:
        require_libraries(name)
    except InputError as error:
        return Origin(str(error), timed)

    def embed(inner: Run, graph: Graph) -> Vectors:
        inputs = Inputs(graph, edges, labels=labels)
        if features:
            from sparkwalk.features.weigh import weigh_features  # SciPy is slow to import

            inputs = replace(inputs, features=weigh_features(inner, features))
        return learn(inner, inputs)

    return Origin(embed, timed)
