"""The negative pairs of an episode, laid out by block as the positives are.

Noise comes in groups, in which each of `GROUP` centres meets the same `GROUP` noise nodes. A group so has
eight pairs for each row that it loads, where a lone pair would have one.
"""

from typing import NamedTuple

import numpy as np

from sparkwalk.kernels.alias import alias_tables
from sparkwalk.kernels.compiler import choose, inner, kernel
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.kernels.random import GOLDEN, bits, uniform
from sparkwalk.kernels.rows import LANES

GROUP = LANES
NOBODY = -1
"""Fills the last seats of a group that has too few centres."""


class Noise(NamedTuple):
    """Each shard's alias table over its rows, and its share of all the noise."""

    keep: np.ndarray
    other: np.ndarray
    share: np.ndarray


class Seats(NamedTuple):
    """For consecutive blocks, a centre row for each seat that it takes in a group. Ascending within a block."""

    offsets: np.ndarray
    centre: np.ndarray


class Groups(NamedTuple):
    """Consecutive blocks. Each run of `GROUP` entries is a group: all its centres, with all its contexts."""

    offsets: np.ndarray
    centre: np.ndarray
    context: np.ndarray

    def pairs(self) -> Pairs:
        """Written out, in the order of the groups."""
        first, stop = self.offsets[[0, -1]]
        seats = first + np.flatnonzero(self.centre[first:stop] != NOBODY)
        contexts = self.context.reshape(-1, GROUP)[seats // GROUP]
        return Pairs(
            GROUP * np.searchsorted(seats, self.offsets), self.centre[seats].repeat(GROUP), contexts.ravel()
        )


@inner
def _draw(keep: np.ndarray, other: np.ndarray, number: float) -> int:
    scaled = number * len(keep)
    whole = np.int32(min(scaled, len(keep) - 1))
    return choose(scaled - whole < keep[np.uint64(whole)], whole, other[np.uint64(whole)])


@kernel
def deal_seats(
    totals: np.ndarray, share: np.ndarray, first_shard: int, draws: float, key: np.uint64
) -> Seats:
    """An episode's seats, by (round, shard): `draws` pairs for each positive, whose running `totals` are by row.

    A centre's seats go to the context shards by their `share`, wherever its own contexts lie. One random offset
    settles the fractions of a seat, and golden-ratio steps spread the seats. Both are unbiased, and steadier than
    separate draws.
    """
    (own, rows), shards = totals.shape, len(share)
    keep, other = alias_tables(np.array([0, shards]), share, np.arange(shards).astype(np.int32))
    offsets, centre = np.zeros(shards * own + 2, np.int64), np.empty(0, np.int32)
    for counting in (True, False):
        for shard in range(own):
            shard_key = bits(key, first_shard + shard)
            phase, point, done = uniform(shard_key, 0), bits(shard_key, 1), 0
            for row in range(rows - 1 if counting else 0, rows):
                while done < int(totals[shard, row] * (draws / GROUP) + phase):
                    met = _draw(keep, other, np.int64(point >> np.uint64(11)) * 2.0**-53)
                    block = ((met - first_shard - shard) & (shards - 1)) * own + shard
                    if not counting:
                        centre[offsets[block + 1]] = row
                    offsets[block + 1 + counting] += 1
                    point += GOLDEN
                    done += 1
        if counting:
            offsets = np.cumsum(offsets)
            centre = np.empty(offsets[-1], np.int32)
    return Seats(offsets[:-1], centre)


@kernel
def fill_groups(seats: Seats, noise: Noise, first_shard: int, turn: int, key: np.uint64) -> Groups:
    """One round's groups, from that round's seats."""
    shards, offsets = len(noise.share), np.zeros(len(seats.offsets), np.int64)
    centre = np.empty((seats.offsets[-1] - seats.offsets[0]) * GROUP, np.int32)
    for block in range(len(offsets) - 1):
        own = seats.centre[seats.offsets[block] : seats.offsets[block + 1]]
        offsets[block + 1] = offsets[block] + _seat(own, centre[offsets[block] :])

    context = np.empty(offsets[-1], np.int32)
    for block in range(len(offsets) - 1):
        met = (first_shard + block + turn) & (shards - 1)
        block_key = bits(key, (first_shard + block + 1) * shards + met)
        keep, other, own = noise.keep[met], noise.other[met], context[offsets[block] : offsets[block + 1]]
        for entry in range(len(own)):
            # Rows are in order of degree, so a draw from each part of the table gives every group a fair mix.
            own[entry] = _draw(keep, other, (entry % GROUP + uniform(block_key, entry)) / GROUP)
    return Groups(offsets, centre[: offsets[-1]], context)


@inner
def _seat(centres: np.ndarray, groups: np.ndarray) -> int:
    """Deal each run of centres round as many groups as keep a centre's seats apart. Gives the entries filled."""
    first = size = 0
    while first < len(centres):
        stop, count, repeats = first + 1, 1, 1
        while stop < min(len(centres), first + count * GROUP):
            repeats = repeats * (centres[stop] == centres[stop - 1]) + 1
            count = max(count, repeats)
            stop += 1
        for start in range(first, first + count):
            for at in range(start, start + count * GROUP, count):
                groups[size] = centres[at] if at < stop else NOBODY
                size += 1
        first = stop
    return size
