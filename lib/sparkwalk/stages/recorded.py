"""Start a run: from the inputs that are given, or from what an earlier command recorded in `OUT`."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from pyspark.sql import SparkSession

from sparkwalk.errors import InputError
from sparkwalk.inputs.sources import Source
from sparkwalk.settings import SETTINGS, Changes, collect, recordable, resolve
from sparkwalk.stages.partition import partition
from sparkwalk.stages.pipeline import Inputs
from sparkwalk.stages.progress import Listener
from sparkwalk.stages.read import read_edges, read_features
from sparkwalk.stages.reduce import reduce_features
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import Manifest, RunFolder
from sparkwalk.store.location import Location

_RECORDED = "recorded.json"


@dataclass(frozen=True)
class Request:
    """One command's arguments, checked."""

    run: Run
    edges: "Source | None"
    features: "Source | None"
    """Only if they are to be read anew."""
    labels: "Source | None"
    changes: Changes
    recorded_before: dict[str, Any] | None

    @property
    def recorded(self) -> dict[str, Any]:
        """What this command goes on from."""
        return (self.edges is None and self.recorded_before) or {}

    def inputs(self, record: bool, lone_nodes: bool = True, labels: Manifest | None = None) -> Inputs:
        """Read and partition. With `record`, later commands go on from these inputs and settings.

        `lone_nodes` adds the ids that have features and are in no edge. `labels` must not be among the features.
        """
        run, uses_features = self.run, self.run.settings.train.uses_features
        if self.edges is None and not self.recorded:
            raise InputError(f"{run.folder.location} has no recorded graph. Give EDGES before OUT.")
        if uses_features and self.features is None and not self.recorded.get("features"):
            raise InputError(f"--model {run.settings.train.model} needs --features.")

        edges = self._earlier("read", "edges") if self.edges is None else read_edges(run, self.edges)
        keys, reduced = self.recorded | {"edges": edges.key}, None
        if uses_features:
            entries = (
                self._earlier("read-features", "features")
                if self.features is None
                else read_features(run, self.features)
            )
            if labels and set(labels.facts["origins"]) & set(entries.facts["origins"]):
                raise InputError(
                    "The label column is one of the features, so the model would see the answers. "
                    "Give --features again, with --feature-columns."
                )
            keys["features"], reduced = entries.key, reduce_features(run, entries)
        graph = partition(run, edges, reduced if lone_nodes else None)
        if record:
            run.folder.write(_RECORDED, keys | {"settings": recordable(self.changes)})
        return Inputs(graph, reduced)

    @contextmanager
    def undone_if_refused(self) -> Iterator[None]:
        """Inputs are recorded early, so that a killed run can go on. Those that turn out bad must not stay."""
        try:
            yield
        except InputError:
            if self.recorded_before is not None:
                self.run.folder.write(_RECORDED, self.recorded_before)
            raise

    def _earlier(self, stage: str, name: str) -> Manifest:
        return self.run.reuse(self.run.folder.require(stage, self.recorded[name]))


def request(
    edges: "Source | None",
    out: "Source | None",
    *,
    spark: SparkSession | None = None,
    listener: Listener | None = None,
    config: "str | os.PathLike[str] | None" = None,
    set: Mapping[str, Any] | None = None,
    **arguments: Any,
) -> Request:
    if out is None:  # as on the command line, a single place is OUT
        edges, out = None, edges
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise InputError("OUT must be a path or URI.")
    frames = {
        name: arguments.pop(name)
        for name in ("features", "labels")
        if hasattr(arguments.get(name), "mapInArrow")
    }
    changes = collect(_read_config(config), str(config), set or {}, arguments)
    for key in ("features.path", "labels.path"):
        if key in changes and Location.of(changes[key]).exists():
            changes[key] = str(Location.of(changes[key]))

    folder = RunFolder(Location.of(out))
    recorded = folder.read(_RECORDED)
    inherited = recorded["settings"] if recorded and edges is None else {}
    for name in ("features", "labels"):
        path = f"{name}.path"
        if path in inherited and (name in frames or changes.get(path, inherited[path]) != inherited[path]):
            # Another table has other columns.
            inherited = {key: value for key, value in inherited.items() if not key.startswith(f"{name}.")}
    settings = resolve(changes, inherited)

    features = frames.get("features", changes.get("features.path"))
    if features is not None and not settings.train.uses_features:
        raise InputError("Skip-gram would ignore --features. Add --model gevi-v1, or leave them out.")
    for key, value in changes.items():
        section = key.partition(".")[0]
        given = {"edges": edges, "features": features}.get(section, "not an input")
        if (
            given is None
            and key != "edges.skip_bad_rows"
            and value != inherited.get(key, SETTINGS[key].default)
        ):
            needed = "EDGES" if section == "edges" else "--features"
            raise InputError(
                f"{SETTINGS[key].flag} changes how the {section} are read, so it needs {needed}."
            )
    sessions = (
        frame.sparkSession
        for frame in (edges, *frames.values())
        if frame is not None and hasattr(frame, "sparkSession")
    )
    run = Run(folder, settings, listener or Listener(), spark or next(sessions, None))
    return Request(
        run, edges, features, frames.get("labels", settings.labels.path), inherited | changes, recorded
    )


def _read_config(config: "str | os.PathLike[str] | None") -> bytes:
    try:
        return b"" if config is None else Location.of(config).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the settings file {config}: {error}") from None
