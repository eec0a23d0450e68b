"""The data-parallel training loop of the PyTorch models.

Every worker holds the whole network, and takes its share of each batch. Gradients are summed, so any number of
workers take the same step, within rounding.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import torch
from torch.optim.adam import adam

from sparkwalk.engine.machine import own_gpu
from sparkwalk.engine.transport import Transport
from sparkwalk.kernels.random import shuffled_all, stream
from sparkwalk.models.checkpoints import JointCheckpoints

_CURVE_POINTS = 50
_SEEDING = threading.Lock()
"""The runs of one process share PyTorch's generator."""


class Batch(NamedTuple):
    rows: dict[str, np.ndarray]
    """For a large parameter, the only rows that this step touches, ascending; the same on every worker.

    The network sees those rows in place of the parameter, and only they are exchanged and updated.
    """
    inputs: dict[str, Any]
    """The arguments of the network, which gives this worker's share of the loss."""


@dataclass(frozen=True)
class Plan:
    examples: int
    batch_size: int
    epochs: int
    rate: float
    seed: int

    @property
    def steps_per_epoch(self) -> int:
        return -(-self.examples // self.batch_size)

    @property
    def steps(self) -> int:
        return self.epochs * self.steps_per_epoch

    def chosen(self, step: int) -> np.ndarray:
        """The examples of a step. Each epoch takes every one once, in batches of even size."""
        epoch, index = divmod(step, self.steps_per_epoch)
        places = np.arange(index, self.examples, self.steps_per_epoch)
        return np.sort(shuffled_all(stream(self.seed, "batches", epoch), places, self.examples))


@contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """The process may be the user's own, so its setting is put back."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def prepare(build: Callable[[], Any], seed: int) -> Any:
    """The network, the same on every worker, on a GPU where there is one."""
    with _SEEDING, torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(seed)
        network = build()
    if not torch.cuda.is_available():
        return network
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    torch.use_deterministic_algorithms(True, warn_only=True)
    return network.to(f"cuda:{own_gpu() % torch.cuda.device_count()}")


def tensors(network: Any, arrays: dict[str, Any]) -> dict[str, Any]:
    """The same, with each array where the network is."""
    device = next(network.parameters()).device
    return {
        name: torch.from_numpy(value).to(device) if isinstance(value, np.ndarray) else value
        for name, value in arrays.items()
    }


def weights_of(network: Any) -> dict[str, np.ndarray]:
    return {name: value.detach().cpu().numpy() for name, value in network.named_parameters()}


def load_weights(network: Any, weights: dict[str, np.ndarray]) -> None:
    network.load_state_dict(tensors(network, weights))


def descend(
    network: Any,
    batch_at: Callable[[int], Batch],
    plan: Plan,
    transport: Transport,
    checkpoints: JointCheckpoints,
    progress: Callable[[float], None],
) -> list[float]:
    """Train by Adam, at a rate that falls linearly to 0. Gives the loss per example over time."""
    state = {
        name: [value.data, torch.zeros_like(value), torch.zeros_like(value)]
        for name, value in network.named_parameters()
    }
    flat = {f"{name}/{index}": tensor for name, own in state.items() for index, tensor in enumerate(own)}
    flat["losses"] = losses = torch.zeros(plan.steps)

    for name, array in checkpoints.load("network") if checkpoints.done else []:
        flat[name].copy_(torch.from_numpy(array))

    for step in range(checkpoints.done, plan.steps):
        rate = plan.rate * min(1, (step + 1) / 10) * (1 - step / plan.steps)
        losses[step] = _step(network, state, batch_at(step), step, rate, transport) / len(plan.chosen(step))
        if not losses[step].isfinite():
            return [float("nan")]
        if checkpoints.due():
            arrays = {name: tensor.cpu().numpy() for name, tensor in flat.items()}
            checkpoints.save(step + 1, {"network": arrays} if transport.rank == 0 else {})
        progress((step + 1) / plan.steps)
    if losses[-1 - plan.steps // 10 :].mean() > 3 * losses[0]:  # far worse than the untrained network
        return [float("nan")]
    return [float(part.mean()) for part in losses.tensor_split(min(_CURVE_POINTS, plan.steps))]


def _step(
    network: Any, state: dict[str, list[Any]], batch: Batch, step: int, rate: float, transport: Transport
) -> float:
    rows = tensors(
        network, {name: rows for name, rows in batch.rows.items() if len(rows) < len(state[name][0])}
    )
    touched = {
        name: [tensor.index_select(0, rows[name]) for tensor in own] if name in rows else own
        for name, own in state.items()
    }
    leaves = {name: own[0].detach().requires_grad_() for name, own in touched.items()}
    loss = torch.func.functional_call(network, leaves, (), tensors(network, batch.inputs))
    results = [loss.detach(), *torch.autograd.grad(loss, list(leaves.values()), materialize_grads=True)]
    if transport.size > 1:
        total = transport.add_up(torch.cat([result.reshape(-1) for result in results]).cpu().numpy())
        parts = torch.from_numpy(total).to(loss.device).split([result.numel() for result in results])
        results = [part.reshape(result.shape) for part, result in zip(parts, results)]

    values, means, squares = map(list, zip(*touched.values()))
    counts = [torch.tensor(float(step), device=loss.device) for _ in values]
    options = {
        "amsgrad": False,
        "beta1": 0.9,
        "beta2": 0.99,
        "weight_decay": 0,
        "eps": 1e-8,
        "maximize": False,
    }
    adam(
        values,
        [result.contiguous() for result in results[1:]],
        means,
        squares,
        [],
        counts,
        fused=loss.is_cuda or torch.__version__ >= "2.4",
        lr=rate,
        **options,
    )
    for name, index in rows.items():
        for whole, part in zip(state[name], touched[name]):
            whole.index_copy_(0, index, part)
    return float(results[0])
