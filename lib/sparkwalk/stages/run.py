"""A run: its folder, its settings, its session, and the rule by which a stage is built or skipped."""

import copy
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import asdict
from functools import cache, partial
from typing import Any

from pyspark.sql import SparkSession

from sparkwalk.cluster.failures import explained
from sparkwalk.cluster.resources import Resources, survey
from sparkwalk.cluster.session import find_session
from sparkwalk.errors import SparkwalkError
from sparkwalk.release import __version__
from sparkwalk.settings import Settings
from sparkwalk.stages.progress import Listener, StageReport, Unreported, watch
from sparkwalk.store.checkpoints import Checkpoints
from sparkwalk.store.folder import MARK, Facts, Files, Manifest, RunFolder, key_of
from sparkwalk.store.location import Location

Build = Callable[[Location], tuple[Files, Facts]]
"""Writes a stage's files into the given attempt folder."""


class Run:
    """It stays on the driver: a task takes only the values that it needs."""

    def __init__(
        self, folder: RunFolder, settings: Settings, listener: Listener, spark: SparkSession | None = None
    ) -> None:
        self.folder, self.settings, self.listener = folder, settings, listener
        self.session = cache(lambda: spark or find_session(settings.cluster))
        self.offer: Callable[[], Resources] = cache(self._survey)
        self.reports: list[StageReport] = []
        self.before_work: list[Callable[[str], object]] = []
        """Each is called once, with the name of the first long stage that has to be built."""

    @property
    def spark(self) -> SparkSession:
        """Starts on first use, so a run with nothing to do starts none."""
        return self.session()

    def with_settings(self, settings: Settings) -> "Run":
        """The same folder, session and reports."""
        other = copy.copy(self)
        other.settings = settings
        return other

    def aside(self) -> "Run":
        """For work whose stages are no part of this run's summary."""
        other = copy.copy(self)
        other.reports, other.listener = list(self.reports), Unreported(self.listener)
        return other

    def account(self) -> dict[str, Any]:
        """What a result keeps of how it came about."""
        settings = {section: own for section, own in asdict(self.settings).items() if section != "cluster"}
        return {"time": time.time(), "settings": settings, "reports": list(map(asdict, self.reports))}

    def stage(self, name: str, inputs: Any, build: Build, long: bool = True) -> Manifest:
        """The finished stage for these inputs, which are everything that decides its content."""
        key = key_of(name, inputs)
        if manifest := self.folder.find(name, key):
            return self.reuse(manifest)
        while long and self.before_work:
            self.before_work.pop()(name)
        checkpoints = self.checkpoints(name, inputs)
        while not manifest:
            before = checkpoints.marks()
            try:
                manifest = self._attempt(name, build, lambda _: key)
            except (SparkwalkError, FileNotFoundError) as error:
                # Another run of this stage deletes the checkpoints that it has passed, and all when it is done.
                if manifest := self.folder.find(name, key):
                    self.reuse(manifest)
                elif checkpoints.folder.name not in str(error) or checkpoints.marks() == before:
                    raise
        checkpoints.folder.discard()
        return manifest

    def checkpoints(self, name: str, inputs: Any) -> Checkpoints:
        """Another release could not go on from them to the same bits."""
        folder = self.folder.checkpoints(key_of(name, [inputs, __version__]))
        return Checkpoints(folder, self.settings.cluster.checkpoint_interval)

    def intake(self, name: str, build: Build) -> Manifest:
        """A stage that copies an input, and so learns its key only once it has read it."""
        return self._attempt(name, build, lambda facts: key_of(name, facts))

    def watching(self, stage: str, folder: Location, files: int) -> AbstractContextManager[None]:
        return watch(folder, files, partial(self.listener.advanced, stage))

    def reuse(self, manifest: Manifest) -> Manifest:
        self.report(StageReport(manifest.stage, True, 0, manifest.facts, manifest.seconds))
        return manifest

    @contextmanager
    def step(self, name: str) -> Iterator[Facts]:
        """Announce and time a piece of work, which adds its facts to those given."""
        start, facts = time.perf_counter(), dict[str, Any]()
        self.listener.started(name)
        with explained(f"the {name} stage"):
            yield facts
        seconds = time.perf_counter() - start
        self.report(StageReport(name, False, seconds, facts, seconds))

    def report(self, report: StageReport) -> None:
        self.reports.append(report)
        self.listener.finished(report)

    def _survey(self) -> Resources:
        mark = self.folder.location / MARK
        return survey(self.spark, self.settings.cluster, mark if mark.exists() else None)

    def _attempt(self, name: str, build: Build, key: Callable[[Facts], str]) -> Manifest:
        self.session()  # its start is no part of the stage's time
        folder = self.folder.attempt(name)
        self.offer()
        start = time.perf_counter()
        with self.step(name) as reported:
            try:
                files, facts = build(folder)
            except BaseException:
                folder.discard()
                raise
            reported.update(facts)
            if earlier := self.folder.find(name, key(facts)):
                folder.delete()
                return earlier
            manifest = Manifest(name, key(facts), folder, files, facts, time.perf_counter() - start)
            self.folder.commit(manifest)
            return manifest
