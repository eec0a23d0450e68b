"""A run: its folder, its settings, its engine, and the rule by which a stage is built or skipped."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict, replace
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any, TypeVar

from sparkwalk.engine.base import Engine
from sparkwalk.engine.choice import EngineChoice
from sparkwalk.engine.progress import Listener, StageReport, Unreported, watch
from sparkwalk.engine.shape import Resources
from sparkwalk.errors import MissingFileError, SparkwalkError
from sparkwalk.kernels.runs import pieces
from sparkwalk.settings import Settings
from sparkwalk.store.checkpoints import Checkpoints
from sparkwalk.store.claims import Claims
from sparkwalk.store.folder import MARK, RunFolder, key_of
from sparkwalk.store.location import Location
from sparkwalk.store.published import published
from sparkwalk.store.results import draft_for
from sparkwalk.store.stage import Facts, S, Stage
from sparkwalk.store.vectors import Vectors

if TYPE_CHECKING:
    from sparkwalk.engine.spark.engine import SparkEngine

R = TypeVar("R")

_BYTES_PER_TASK = 2**27


class Run:
    """It stays on the driver: a task takes only the values that it needs."""

    def __init__(
        self, folder: RunFolder, settings: Settings, listener: Listener, engines: EngineChoice
    ) -> None:
        self.folder, self.settings, self.listener, self.engines = folder, settings, listener, engines
        self.reports: list[StageReport] = []
        self.claims = Claims(folder.location)
        self.before_work: list[Callable[[str], object]] = []
        """Each is called once, with the name of the first long stage that has to be built."""
        self._workspace = folder
        self._surveys: dict[str, tuple[Resources, int]] = {}

    @property
    def engine(self) -> Engine:
        return self.engines.engine

    def on_spark(self) -> "SparkEngine":
        """For what only Spark can do. The rest of the run then uses it too."""
        return self.engines.move_to_spark()

    def resources(self) -> Resources:
        """Looked into again whenever more executors have come."""
        engine = self.engine
        if engine.name not in self._surveys or engine.slots() > self._surveys[engine.name][1]:
            mark = self.folder.location / MARK if self.folder.is_marked() else None
            resources = engine.survey(self.settings.cluster, mark)
            self._surveys[engine.name] = resources, resources.slots or engine.slots()
        return self._surveys[engine.name][0]

    def with_settings(self, settings: Settings) -> "Run":
        """The same folder, engine and reports."""
        other = copy.copy(self)
        other.settings = settings
        return other

    def aside(self) -> "Run":
        """For work whose stages are no part of this run's summary."""
        other = copy.copy(self)
        other.reports, other.listener = list(self.reports), Unreported(self.listener)
        return other

    def within(self, kind: type[Stage], inputs: Any) -> "Run":
        """For the stages that only that one needs. They are its checkpoints, and go when it is finished."""
        other = self.aside()
        other._workspace = RunFolder(self.checkpoints(kind, inputs).folder / "inner")
        return other

    def account(self) -> dict[str, Any]:
        """What a result keeps of how it came about."""
        settings = {section: own for section, own in asdict(self.settings).items() if section != "cluster"}
        reports = list(map(asdict, self.reports))
        for report in reports:  # an account outlasts the input, and so names no node
            report["facts"].pop("odd_id", None)
        return {"time": time.time(), "settings": settings, "reports": reports}

    @contextmanager
    def writing_to(self, destination: Location) -> Iterator[None]:
        """For a command whose result goes elsewhere. If `OUT` is read-only, its stages go beside that result."""
        if self.folder.is_writable():
            yield
        else:
            with draft_for(destination) as draft:
                self._workspace = RunFolder(draft)
                yield

    def find(self, kind: type[S], key: str) -> S | None:
        if self.folder.is_marked():
            self.claims.add(key)
        return self.folder.find(kind, key) or self._workspace.find(kind, key)

    def require(self, kind: type[S], key: str) -> S:
        return self.find(kind, key) or self.folder.require(kind, key)

    def published(self, claim: bool = True) -> Vectors:
        """The published model. With a claim, it stays for as long as this run lives."""
        vectors = published(self.folder)
        for stage in (vectors.model, vectors.graph) if claim else ():
            self.claims.add(stage.key)
        self.engines.allow_for(4 * vectors.graph.nodes * vectors.dimensions)
        return vectors

    def stage(self, kind: type[S], inputs: Any, build: Callable[[Location], S], long: bool = True) -> S:
        """The finished stage for these inputs, which are everything that decides its content.

        `build` writes its files into the folder that it is given.
        """
        key = key_of(kind.NAME, inputs)
        if stage := self.find(kind, key):
            return self.reuse(stage)
        while long and self.before_work:
            self.before_work.pop()(kind.NAME)
        checkpoints = self.checkpoints(kind, inputs)
        while not stage:
            before = checkpoints.marks()
            try:
                stage = self._attempt(kind, build, lambda _: key)
            except SparkwalkError as error:
                # Another run of this stage deletes the checkpoints that it has passed, and all when it is done.
                if stage := self.find(kind, key):
                    self.reuse(stage)
                elif not isinstance(error, MissingFileError) or checkpoints.marks() == before:
                    raise
        checkpoints.folder.discard()
        return stage

    def intake(self, kind: type[S], build: Callable[[Location], S]) -> S:
        """A stage that copies an input, and so learns its key only once it has read it."""
        return self._attempt(kind, build, lambda stage: key_of(kind.NAME, stage.facts))

    def checkpoints(self, kind: type[Stage], inputs: Any) -> Checkpoints:
        folder = self._workspace.checkpoints(key_of(kind.NAME, inputs))
        return Checkpoints(folder, self.settings.cluster.checkpoint_interval)

    def reuse(self, stage: S) -> S:
        self.report(StageReport(stage.NAME, True, 0, stage.facts, stage.seconds))
        return stage

    @contextmanager
    def step(self, name: str) -> Iterator[Facts]:
        """Announce and time a piece of work, which adds its facts to those given."""
        with self.engine.working_on(f"the {name} stage"):
            start, facts = time.perf_counter(), Facts()
            self.listener.started(name)
            yield facts
        seconds = time.perf_counter() - start
        self.report(StageReport(name, False, seconds, facts, seconds, self.engine.name))

    def watching(self, stage: str, folder: Location, files: int) -> AbstractContextManager[None]:
        return watch(folder, files, partial(self.listener.advanced, stage))

    def report(self, report: StageReport) -> None:
        self.reports.append(report)
        self.listener.finished(report)

    def map_files(self, work: Callable[[str], R], folder: Location, names: list[str]) -> list[R]:
        """Apply `work` to some names, in as many tasks as suit the size of those files in `folder`."""
        entries = folder.entries()
        runs = pieces(
            len(names), sum(entries[name].size for name in names if name in entries), _BYTES_PER_TASK
        )
        return list(chain(*self.engine.map(lambda run: [work(names[index]) for index in run], runs)))

    def _attempt(self, kind: type[S], build: Callable[[Location], S], key: Callable[[S], str]) -> S:
        with self.engine.working_on(f"the {kind.NAME} stage"):  # if it cannot start, nothing is written
            folder = self._workspace.attempt(kind.NAME)
        self.claims.add(folder.name)
        self.resources()
        with self.step(kind.NAME) as reported:
            start = time.perf_counter()
            try:
                stage = build(folder)
                sealed = list(chain(*stage.names.values())) if kind.SEALED else []
                digests = (
                    self.map_files(lambda name: (folder / name).digest(), folder, sealed) if sealed else []
                )
            except BaseException:
                folder.discard()
                raise
            reported.update(stage.facts)
            if earlier := self.find(kind, key(stage)):
                folder.delete()
                return earlier
            seconds = time.perf_counter() - start
            stage = replace(
                stage, key=key(stage), folder=folder, seconds=seconds, digests=dict(zip(sealed, digests))
            )
            self._workspace.commit(stage)
            return stage
