"""The stages in order."""

from sparkwalk.stages.publish import publish
from sparkwalk.stages.run import Run
from sparkwalk.stages.sample import sample
from sparkwalk.stages.train import train
from sparkwalk.stages.walk import walk
from sparkwalk.store.graph import Graph
from sparkwalk.store.vectors import Vectors


def learn(run: Run, graph: Graph) -> Vectors:
    """The model of the run's settings on this graph, unpublished."""
    return train(run, sample(run, graph, walk(run, graph)))


def run_until(last: str, run: Run, graph: Graph) -> None:
    if last == "walk":
        walk(run, graph)
    elif last == "sample":
        sample(run, graph, walk(run, graph))
    elif last == "train":
        learn(run, graph)
    elif last == "publish":
        publish(run, learn(run, graph))
