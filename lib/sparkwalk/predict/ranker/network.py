"""A network with one hidden layer, which learns to pick the true candidate out of its group.

The loss is the cross-entropy of a softmax over the group (the top-one form of ListNet, Cao et al. 2007), so only the
order within a node's list matters. It is minimised by Adam with decoupled weight decay.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.paths import RESOURCE_ALLOCATION
from sparkwalk.kernels.shortlists import COSINE, HIDDEN_UNITS, THREE_STEPS, TRAITS
from sparkwalk.predict.ranker.examples import Groups
from sparkwalk.predict.ranker.traits import POPULARITY

PLAIN = {
    "resource_allocation": RESOURCE_ALLOCATION,
    "cosine": COSINE,
    "three_steps": THREE_STEPS,
    "popularity": TRAITS + POPULARITY,
}
"""Scores that need no learning, each with its feature."""

_BATCH = 128
_EDGES_PER_STEP = 8
_FEWEST_STEPS, _MOST_STEPS = 150, 2500
_RATE = 0.02
_DECAY = 300
"""Divided by the number of edges."""
_MEMORY, _SQUARES_MEMORY = 0.9, 0.99


class Network(NamedTuple):
    layer: np.ndarray
    """A row for each feature, and then the bias."""
    output: np.ndarray


def fit_network(groups: Groups, seed: int) -> Network:
    random, edges = np.random.default_rng(seed), int(groups.edges)
    sample = groups.features[:: 1 + len(groups.features) // 2048].reshape(-1, groups.features.shape[2])
    mean, spread = sample.mean(axis=0, dtype=float), sample.std(axis=0, dtype=float)
    used = np.flatnonzero(spread > 1e-6)
    scale = 1 / (spread[used] + 1e-3)
    inputs = np.ones((*groups.features.shape[:2], len(used) + 1), np.float32)
    inputs[..., :-1] = (groups.features[..., used] - mean[used].astype(np.float32)) * scale.astype(np.float32)

    shapes = (len(used) + 1, HIDDEN_UNITS), (HIDDEN_UNITS,)
    network = Network(
        *(random.normal(0, 0.5 / shape[0] ** 0.5, shape).astype(np.float32) for shape in shapes)
    )
    means, squares = ([np.zeros(shape, np.float32) for shape in shapes] for _ in range(2))
    steps = int(np.clip(edges // _EDGES_PER_STEP, _FEWEST_STEPS, _MOST_STEPS))
    batches = random.choice(len(inputs), (steps, _BATCH), p=groups.weights / groups.weights.sum())
    for step, batch in enumerate(batches, 1):
        rate = _RATE * (1 - step / steps)
        for weights, gradient, average, square in zip(
            network, gradients(network, inputs[batch]), means, squares
        ):
            average += (1 - _MEMORY) * (gradient - average)
            square += (1 - _SQUARES_MEMORY) * (gradient**2 - square)
            direction = average / (1 - _MEMORY**step) / (np.sqrt(square / (1 - _SQUARES_MEMORY**step)) + 1e-8)
            weights -= rate * (direction + _DECAY / edges * weights)

    layer = np.zeros((len(mean) + 1, HIDDEN_UNITS))
    layer[used] = network.layer[:-1] * scale[:, None]
    layer[-1] = network.layer[-1] - mean @ layer[:-1]
    return Network(layer.astype(np.float32), network.output)


def gradients(network: Network, inputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of the mean loss of some groups, whose last feature is 1."""
    rows = inputs.reshape(-1, inputs.shape[2])
    hidden = np.maximum(rows @ network.layer, 0)
    scores = (hidden @ network.output).reshape(inputs.shape[:2])
    error = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -30))
    error /= error.sum(axis=1, keepdims=True)
    error[:, 0] -= 1
    error = error.ravel() / len(inputs)
    return rows.T @ ((hidden > 0) * error[:, None]) * network.output, error @ hidden


def best_plain(groups: Groups) -> str:
    """The one that gives the true candidates the highest mean reciprocal rank."""

    def merit(name: str) -> float:
        scores = groups.features[..., PLAIN[name]]
        rank = 1 + ((1 + np.sign(scores[:, 1:] - scores[:, :1])) / 2).sum(axis=1)
        return float(groups.weights @ (1 / rank))

    return max(PLAIN, key=merit)


def plain_network(name: str, features: int) -> Network:
    """One that passes a plain score on. The cosine breaks its ties."""
    layer, output = np.zeros((features + 1, HIDDEN_UNITS), np.float32), np.zeros(HIDDEN_UNITS, np.float32)
    layer[PLAIN[name], 0], layer[COSINE, 0], layer[-1, 0], output[0] = 1, 1e-3, 4, 4
    return Network(layer, output)
