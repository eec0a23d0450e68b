"""What a killed training run goes on from. They lie outside any attempt, under the key of the stage."""

import time
from collections.abc import Iterator

import numpy as np

from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_arrays, write_arrays


class Checkpoints:
    def __init__(self, folder: Location, interval: float) -> None:
        self.folder, self._interval = folder, interval
        self._last: float | None = None

    def latest(self) -> int:
        """The steps that are done; 0 if there is no checkpoint."""
        return max(self._steps(), default=0)

    def load(self, step: int) -> Iterator[tuple[str, np.ndarray]]:
        return read_arrays(self.folder / (self.folder / f"{step}.json").read_json()["file"])

    def due(self) -> bool:
        if self._last is None:
            self._last = time.monotonic()
        return time.monotonic() - self._last >= self._interval

    def save(self, step: int, arrays: dict[str, np.ndarray]) -> None:
        """It counts once its pointer is written. The one before stays, for a worker that is reading it."""
        (self.folder / f"{step}.json").write_json({"file": write_arrays(self.folder, str(step), arrays)})
        for old in sorted(self._steps())[:-2]:
            for name in self.folder.entries():
                if name.startswith((f"{old}.", f"{old}-")):
                    (self.folder / name).delete()
        self._last = time.monotonic()

    def _steps(self) -> list[int]:
        return [int(name.removesuffix(".json")) for name in self.folder.entries() if name.endswith(".json")]
