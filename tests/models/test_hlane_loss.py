import numpy as np
import pytest
import torch
from scipy import sparse

from sparkwalk.engine.transport import Alone
from sparkwalk.models import descent
from sparkwalk.models.hlane import maths as hlane
from sparkwalk.settings import HlaneSettings

# a, a/x, a/y, a/y/z, b, b/x
PARENTS = [-1, 0, 0, 2, -1, 4]


def literal_loss(w, z, x, labels, levels, flat):
    """The steps as they are written, a node and a label at a time."""

    def entropy(head, hidden, truth):
        chance = 1 / (1 + np.exp(-(w[f"heads.{head}.weight"] @ hidden + w[f"heads.{head}.bias"])))
        return -np.where(truth, np.log(chance), np.log(1 - chance)).sum()

    total, order = 0, [label for level in levels for label in level]
    for hidden, attributes, own in zip(z, x, labels):
        layers, attention = [], {}
        for t, level in enumerate(levels):
            for label in level:
                raw = np.exp(w["attention"][:, order.index(label)] * attributes) * (attributes != 0)
                raw = raw if flat or t == 0 else raw * attention[PARENTS[label]]
                attention[label] = raw / (raw.sum() or 1)
            k = np.mean([attention[label] * attributes for label in level], axis=0) * np.count_nonzero(
                attributes
            )
            weights = np.hstack([w["on_attributes"][:, t].T, w[f"on_previous.{t}.weight"]])
            hidden = np.tanh(weights @ np.concatenate([k, hidden]) + w[f"on_previous.{t}.bias"])
            layers.append(hidden)
            total += entropy(t, hidden, own[level])
        merged = 1 / (1 + np.exp(-(w["merge.weight"] @ np.concatenate(layers) + w["merge.bias"])))
        total += entropy(len(levels), merged, own[order])
    return total


@pytest.mark.parametrize("flat", [False, True])
def test_the_sparse_loss_equals_the_literal_one(flat):
    random = np.random.default_rng(0)
    z, x = random.normal(size=(7, 3)), random.normal(size=(7, 9)) * (random.random((7, 9)) < 0.4)
    x[3], x[:, 2], labels = 0, 0, random.random((7, 6)) < 0.4
    tree, order = hlane.tree_of(np.arange(6), PARENTS)
    assert (tree, order.tolist()) == ([[0, 0], [0, 0, 1], [1]], [0, 4, 1, 2, 5, 3])

    network = descent.prepare(lambda: hlane.Hlane(9, 3, 4, tree, HlaneSettings(flat=flat)), 0)
    weights = {
        name: random.normal(size=value.shape).astype(np.float32) for name, value in network.named_parameters()
    }
    descent.load_weights(network, weights)
    data = z.astype(np.float32), sparse.csr_matrix(x, dtype=np.float32), sparse.csr_matrix(labels[:, order])
    rows, inputs = hlane.Batches(np.arange(7), *data, 0, descent.Plan(7, 7, 1, 0, 0), Alone())(0)
    touched = {name: value[rows[name]] for name, value in network.named_parameters() if name in rows}
    loss = torch.func.functional_call(network, touched, (), descent.tensors(network, inputs))
    assert loss.item() == pytest.approx(
        literal_loss(weights, z, x, labels, [[0, 4], [1, 2, 5], [3]], flat), rel=1e-5
    )
