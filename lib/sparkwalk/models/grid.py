"""Train on a grid of blocks, so that threads and workers need no locks and change nothing in the result.

In round `r`, centre shard `i` meets context shard `(i + r) mod S`, so no two blocks of a round share a row.
A worker owns a run of centre shards, and holds as many context shards. After each round it passes the
lowest of those to the worker below. Every shard so sees the same updates in the same order on any cluster.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from sparkwalk.engine.team import Team
from sparkwalk.engine.transport import Transport
from sparkwalk.kernels.rows import tile_of, width_of
from sparkwalk.kernels.runs import even_runs
from sparkwalk.kernels.sgd import train_blocks
from sparkwalk.models.checkpoints import JointCheckpoints
from sparkwalk.walks.pairs import Round, Samples

_LOSS_PAIRS = 1000
_POLLS_PER_EPISODE = 8
_SOUND = (1e-5, 100)
"""Trained entries are about 1. Too high a rate sends them far beyond that, and too much decay wipes them out."""
_WORSE_THAN_ZEROS, _AS_ZEROS = 0.07, 2e-4


@dataclass(frozen=True)
class Parameters:
    """A worker's share of the model, by (shard, row). The contexts are home again after every episode."""

    centres: np.ndarray
    contexts: np.ndarray
    frozen: bool = False
    """Whether the contexts stay as they are."""


@dataclass(frozen=True)
class Schedule:
    rate: float
    """At the start; it falls linearly to 0, round by round."""
    row_rates: np.ndarray
    """Each node's factor on the rate, for all shards."""
    noise_weight: float
    shrink: float
    """Weight decay over one episode, per unit of rate."""


def train_grid(
    parameters: Parameters,
    samples: Samples,
    schedule: Schedule,
    team: Team,
    checkpoints: JointCheckpoints,
    progress: Callable[[float], None],
) -> list[float]:
    """Train `parameters` in place. Gives the loss in each episode, on some pairs that it had yet to train on."""
    shards = len(schedule.row_rates)
    own, transport = team.share(range(shards)), team.transport
    runs = even_runs(own, min(team.threads, len(own)))
    contexts, total = parameters.contexts, samples.episodes * shards
    widths = width_of(contexts), tile_of(contexts)

    def parts(turn: int) -> dict[str, dict[str, np.ndarray]]:
        """Each centre shard, with the context shard that it meets next. Any number of workers can go on from these."""
        return {
            str(shard): {
                "centres": parameters.centres[index],
                "contexts": contexts[(index + turn) % len(own)],
            }
            for index, shard in enumerate(own)
        }

    losses: list[float] = checkpoints.note() if checkpoints.done else []
    if checkpoints.done:
        checkpoints.restore(parts(checkpoints.done % shards))

    def train(run: range, pairs: Round, turn: int, rate: float) -> None:
        # The context shards lie in a ring of slots: the one that arrives takes the place of the one that left.
        numbers = np.arange(run.start, run.stop)
        train_blocks(
            parameters.centres[run.start - own.start : run.stop - own.start],
            contexts,
            (numbers - own.start + turn) % len(own),
            schedule.row_rates[run.start : run.stop],
            schedule.row_rates,
            (numbers + turn) % shards,
            *pairs,
            np.float32(schedule.noise_weight),
            np.float32(rate),
            parameters.frozen,
            *widths,
        )

    def train_round(run: range, rounds: Iterator[Round], turn: int, rate: float) -> None:
        pairs, leaving = next(rounds), contexts[turn % len(own)]
        if run.start == own.start and turn == shards // 2:
            losses.extend(_loss(parameters.centres[0], leaving, pairs, schedule.noise_weight))
        if run.start > own.start or transport.size == 1:
            return train(run, pairs, turn, rate)
        # The first block's contexts travel while the others are trained.
        train(run[:1], pairs, turn, rate)
        arriving = transport.pass_on(leaving)
        train(run[1:], _blocks(pairs, slice(1, None)), turn, rate)
        leaving[:] = arriving()

    with ThreadPoolExecutor(max(1, len(runs) - 1)) as pool:
        for number in range(checkpoints.done // shards, samples.episodes):
            episode, start = samples.episode(number, team), max(0, checkpoints.done - number * shards)
            (first, *others) = [(run, episode(run, start)) for run in runs]
            for turn in range(start, shards):
                done = number * shards + turn
                if (
                    turn % max(1, shards // _POLLS_PER_EPISODE) == 0
                    and done > checkpoints.done
                    and checkpoints.due()
                ):
                    checkpoints.save(done, parts(turn), losses)
                rate = schedule.rate * (1 - done / total)
                pending = [pool.submit(train_round, *other, turn, rate) for other in others]
                train_round(*first, turn, rate)
                for future in pending:
                    future.result()
                progress((done + 1) / total)
            del episode, first, others  # their pairs must go before the next ones come
            _rotate(contexts, shards % len(own))
            kept = np.float32(
                np.exp(-schedule.shrink * schedule.rate * (1 - (number + 1) / samples.episodes))
            )
            for matrix in [parameters.centres] if parameters.frozen else [parameters.centres, contexts]:
                matrix *= kept
    return losses


def has_failed(parameters: Parameters, losses: list[float], transport: Transport) -> bool:
    """Whether training has diverged, or left nothing. Every worker must call it, and all get one answer."""
    largest = np.max([max(shard.max(), -shard.min()) for shard in parameters.centres])
    useless = transport.rank == 0 and len(losses) >= 4 and _is_useless(losses)
    alive, wild = transport.add_up(
        np.array([largest > _SOUND[0], useless or not largest < _SOUND[1]], np.int64)
    )
    return bool(wild or not alive)


def _is_useless(losses: list[float]) -> bool:
    """Whether it ends far above the loss of zeros, or decay has brought a start that was alive down to zeros."""
    above = np.array(losses) - np.log(2)
    last = above[-max(2, len(losses) // 5) :]  # a short episode's loss is that of very few pairs
    return bool(last.min() > _WORSE_THAN_ZEROS or np.median(abs(above[1:])) < _AS_ZEROS < abs(above[0]))


def _blocks(pairs: Round, offsets: slice) -> Round:
    positive, negative = pairs
    return (
        positive._replace(offsets=positive.offsets[offsets]),
        negative._replace(offsets=negative.offsets[offsets]),
    )


def _loss(centres: np.ndarray, contexts: np.ndarray, pairs: Round, noise_weight: float) -> list[float]:
    """Per unit of weight, from a sample of the round's first block; nothing if that is empty."""
    total, weight, (positive, negative) = 0.0, 0.0, _blocks(pairs, slice(2))
    for side, sign, each in ((positive, 1, 1), (negative.pairs(), -1, noise_weight)):
        start, stop = side.offsets
        if stop > start:
            chosen = slice(start, stop, 1 + (stop - start) // _LOSS_PAIRS)
            scores = np.einsum("ij,ij->i", centres[side.centre[chosen]], contexts[side.context[chosen]])
            total += each * (stop - start) * float(np.logaddexp(0, -sign * scores).mean())
            weight += each * (stop - start)
    return [float(total / weight)] if weight else []


def _rotate(slots: np.ndarray, first: int) -> None:
    """Bring slot `first` to the front, by three reversals, which need no second copy of the model."""
    for start, stop in [(0, first), (first, len(slots)), (0, len(slots))] if first else []:
        for step in range((stop - start) // 2):
            pair = [start + step, stop - 1 - step]
            slots[pair] = slots[pair[::-1]]
