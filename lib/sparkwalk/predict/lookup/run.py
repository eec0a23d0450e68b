"""A run that lives for as long as a model is open. It works in this process, and maps what others would load."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from sparkwalk.engine.base import Pieces
from sparkwalk.engine.local import LocalEngine, concatenated
from sparkwalk.engine.run import Run
from sparkwalk.store.location import Location
from sparkwalk.store.mapped import map_arrays, write_mappable
from sparkwalk.store.stage import S, Stage

Arrays = Mapping[str, np.ndarray]


@dataclass(frozen=True)
class Mapped(Stage):
    NAME = "mapped"


def mapped(run: Run, inputs: Any, arrays: Callable[[], Arrays]) -> dict[str, np.ndarray]:
    """They are made only if no earlier run has kept them for these inputs."""

    def build(folder: Location) -> Mapped:
        return Mapped(names={"arrays": [write_mappable(folder, "arrays", arrays())]})

    return map_arrays(run.stage(Mapped, inputs, build, long=False).file("arrays"))


class _MappingEngine(LocalEngine):
    def __init__(self, run: Run) -> None:
        self._run = run

    def replicate(self, kind: str, key: str, arrays: Pieces) -> Callable[[], dict[str, np.ndarray]]:
        found = mapped(self._run, [kind, key], lambda: concatenated(arrays))
        return lambda: found


class LookupRun(Run):
    """It shares the folder, the workspace and the claims of another run."""

    def __init__(self, run: Run) -> None:
        vars(self).update(vars(run))
        self._plain, self._passing = run, Location("", "")

    @cached_property
    def engine(self) -> LocalEngine:
        return _MappingEngine(self._plain)

    @contextmanager
    def for_one_call(self) -> Iterator["LookupRun"]:
        """The inputs that it reads leave nothing in `OUT`."""
        with TemporaryDirectory(prefix="sparkwalk-") as name:
            other = LookupRun(self._plain)
            other._passing = Location.of(name)
            yield other

    def intake(self, kind: type[S], build: Callable[[Location], S]) -> S:
        assert self._passing.inside
        return replace(build(self._passing), folder=self._passing)
