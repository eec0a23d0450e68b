"""Start a run: from the inputs that are given, or from what an earlier command recorded in `OUT`."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pyspark.sql import SparkSession

from sparkwalk.errors import InputError
from sparkwalk.inputs.sources import Source
from sparkwalk.settings import SETTINGS, Changes, collect, recordable, resolve
from sparkwalk.stages.partition import partition
from sparkwalk.stages.progress import Listener
from sparkwalk.stages.read import read_edges
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location

_RECORDED = "recorded.json"


@dataclass(frozen=True)
class Request:
    """One command's arguments, checked."""

    run: Run
    edges: "Source | None"
    labels: "Source | None"
    changes: Changes
    recorded: dict[str, Any]

    def graph(self, record: bool) -> Graph:
        """Read and partition the edges. With `record`, later commands go on from these and these settings."""
        run = self.run
        if self.edges is not None:
            edges = read_edges(run, self.edges)
        elif self.recorded:
            edges = run.reuse(run.folder.require("read", self.recorded["edges"]))
        else:
            raise InputError(f"{run.folder.location} has no recorded graph. Give EDGES before OUT.")
        graph = partition(run, edges)
        if record:
            run.folder.write(_RECORDED, {"edges": edges.key, "settings": recordable(self.changes)})
        return graph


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
    labels = arguments.pop("labels") if hasattr(arguments.get("labels"), "mapInArrow") else None
    changes = collect(_read_config(config), str(config), set or {}, arguments)
    if "labels.path" in changes and Location.of(changes["labels.path"]).exists():
        changes["labels.path"] = str(Location.of(changes["labels.path"]))

    folder = RunFolder(Location.of(out))
    recorded = (edges is None and folder.read(_RECORDED)) or {}
    inherited = recorded.get("settings", {})
    settings = resolve(changes, inherited)
    for key, value in changes.items():
        reads_edges = key.startswith("edges.") and key != "edges.skip_bad_rows"
        if recorded and reads_edges and value != inherited.get(key, SETTINGS[key].default):
            raise InputError(f"{SETTINGS[key].flag} changes how the edges are read, so it needs EDGES.")
    spark = spark or getattr(edges, "sparkSession", None) or getattr(labels, "sparkSession", None)
    run = Run(folder, settings, listener or Listener(), spark)
    return Request(
        run, edges, settings.labels.path if labels is None else labels, inherited | changes, recorded
    )


def _read_config(config: "str | os.PathLike[str] | None") -> bytes:
    try:
        return b"" if config is None else Location.of(config).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the settings file {config}: {error}") from None
