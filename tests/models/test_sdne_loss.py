import numpy as np
import pytest
import torch
from scipy import sparse

from sparkwalk.models import descent
from sparkwalk.models.sdne import maths as sdne
from sparkwalk.settings import SdneSettings

NODES = 12


def literal_loss(network, x, settings):
    """The paper's formula, on dense matrices."""
    w = {name: value.astype(float) for name, value in descent.weights_of(network).items()}
    y = np.tanh(x @ w["first"] + w["first_bias"]) @ w["encoder.0.weight"].T + w["encoder.0.bias"]
    logits = np.tanh(y @ w["decoder.0.weight"].T + w["decoder.0.bias"]) @ w["last"].T + w["last_bias"]
    second = (((1 / (1 + np.exp(-logits)) - x) * np.where(x > 0, settings.beta, 1)) ** 2).sum()
    first = sum(x[i, j] * ((y[i] - y[j]) ** 2).sum() for i in range(NODES) for j in range(NODES))
    size = sum((value**2).sum() for name, value in w.items() if "bias" not in name)
    return second + settings.alpha * first + settings.nu / 2 * size


def epoch_losses(x, settings, batch_size, epochs):
    """The network, and the sum of each epoch's batch losses over two workers, with no update between."""
    network = descent.prepare(lambda: sdne.Sdne(NODES, 2, 3, settings), 0)
    plan = descent.Plan(NODES, batch_size, epochs, 0, 0)

    def loss(step, rank):
        rows, inputs = sdne.Batches(sparse.csr_matrix(x, dtype=np.float32), settings, plan, rank, 2)(step)
        touched = {name: value[rows[name]] for name, value in network.named_parameters() if name in rows}
        return torch.func.functional_call(network, touched, kwargs=descent.tensors(network, inputs)).item()

    return network, np.reshape(
        [loss(step, 0) + loss(step, 1) for step in range(plan.steps)], (epochs, -1)
    ).sum(axis=1)


def test_with_nothing_to_sample_the_batches_add_up_to_the_papers_loss():
    x = np.zeros((NODES, NODES))
    x[np.arange(NODES), (np.arange(NODES) + 5) % NODES] = np.linspace(0.2, 1, NODES)  # one arc each
    settings = SdneSettings(layers=(6,), alpha=2, beta=3, nu=0.5)
    network, losses = epoch_losses(x, settings, 5, 1)
    assert losses[0] == pytest.approx(literal_loss(network, x, settings), rel=1e-5)


@pytest.mark.parametrize(("alpha", "nu"), [(20, 0), (0, 0), (0, 5)])
def test_sampled_neighbours_and_columns_estimate_it_without_bias(alpha, nu):
    random = np.random.default_rng(0)
    x = (
        np.triu((random.random((NODES, NODES)) < 0.15) * random.random((NODES, NODES)), 1)
        + np.eye(NODES, k=1) / 2
    )
    x, settings = (
        (x + x.T) / (x + x.T).max(),
        SdneSettings(layers=(6,), alpha=alpha, beta=1.5, nu=nu, sampled_columns=3),
    )
    network, losses = epoch_losses(x, settings, 2, 150)
    error = losses.std() / len(losses) ** 0.5
    assert 0 < error < 0.02 * losses.mean()
    assert losses.mean() == pytest.approx(literal_loss(network, x, settings), abs=3 * error)
