"""The sample stage's files: each shard's visits and noise table, and the pairs where they are stored."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sparkwalk.kernels.noise import Groups, Noise
from sparkwalk.kernels.pairs import Pairs
from sparkwalk.store.folder import Manifest
from sparkwalk.store.location import Location
from sparkwalk.store.parts import open_part, read_part, to_array, write_part

_ROUNDS_AT_ONCE = 32


def read_by_shard(manifest: Manifest, kind: str, column: str, shards: int) -> np.ndarray:
    """One value for each (shard, row)."""
    columns = [to_array(read_part(file, [column])[column]) for file in manifest.files(kind)]
    return np.concatenate(columns).reshape(shards, -1)


def read_noise(manifest: Manifest) -> Noise:
    share = np.array(manifest.facts["noise"])
    keep, other = (read_by_shard(manifest, "noise", column, len(share)) for column in ("keep", "other"))
    return Noise(keep, other, share / share.sum())


def write_pairs(folder: Location, episode: int, shard: int, rounds: Iterable[tuple[Pairs, Groups]]) -> str:
    """One centre shard's blocks, with a row group for each round: first its positives, then its groups of noise."""

    def block(positive: Pairs, negative: Groups) -> dict[str, np.ndarray]:
        ones = slice(*positive.offsets)
        return {
            "centre": np.concatenate([positive.centre[ones], negative.centre]),
            "context": np.concatenate([positive.context[ones], negative.context]),
            "positive": np.arange(ones.stop - ones.start + len(negative.centre)) < ones.stop - ones.start,
        }

    return write_part(folder, f"pairs-{episode:03}-{shard:04}", (block(*pairs) for pairs in rounds))


@dataclass(frozen=True)
class Stored:
    """Reads a run of centre shards' own pairs, and no others."""

    manifest: Manifest
    shards: int

    @property
    def episodes(self) -> int:
        return len(self.manifest.names["pairs"]) // self.shards

    def rounds(self, episode: int, own: range, first: int = 0) -> Iterator[tuple[Pairs, Groups]]:
        for blocks in zip(*(self._blocks(episode, shard, first) for shard in own)):
            positives, negatives = zip(*blocks)
            yield Pairs(*_joined(positives)), Groups(*_joined(negatives))

    def _blocks(self, episode: int, shard: int, start: int) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        # No file stays open between batches: a worker may own more shards than it has file handles.
        for first in range(start, self.shards, _ROUNDS_AT_ONCE):
            with open_part(self.manifest.file("pairs", episode * self.shards + shard)) as part:
                turns = range(first, min(first + _ROUNDS_AT_ONCE, self.shards))
                tables = [part.read_row_group(turn, use_threads=False) for turn in turns]
            for table in tables:
                rows = np.stack([table["centre"], table["context"]])
                ones = np.count_nonzero(table["positive"])
                yield rows[:, :ones], rows[:, ones:]


def _joined(blocks: Sequence[np.ndarray]) -> list[np.ndarray]:
    return [np.cumsum([0, *(block.shape[1] for block in blocks)]), *np.concatenate(blocks, axis=1)]
