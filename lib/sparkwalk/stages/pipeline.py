"""The stages in order."""

from dataclasses import dataclass

from sparkwalk.stages.features import match_features
from sparkwalk.stages.publish import publish
from sparkwalk.stages.run import Run
from sparkwalk.stages.sample import sample
from sparkwalk.stages.train import train_gevi, train_skipgram
from sparkwalk.stages.walk import walk
from sparkwalk.store.folder import Manifest
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors


@dataclass(frozen=True)
class Inputs:
    graph: Graph
    features: Manifest | None
    """The reduce stage, for a model that uses features."""


def learn(run: Run, graph: Graph, features: Manifest | None = None) -> Vectors:
    """The model of the run's settings on this graph, unpublished."""
    if features is None:
        return train_skipgram(run, sample(run, graph, walk(run, graph)))
    matched = match_features(run, graph, features)
    return train_gevi(run, sample(run, graph, walk(run, graph)), matched)


def run_until(last: str, run: Run, inputs: Inputs) -> None:
    if last == "walk":
        walk(run, inputs.graph)
    elif last == "sample":
        sample(run, inputs.graph, walk(run, inputs.graph))
    elif last == "train":
        learn(run, inputs.graph, inputs.features)
    elif last == "publish":
        publish(run, learn(run, inputs.graph, inputs.features))
