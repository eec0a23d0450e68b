"""Check a command's arguments, and combine them with the settings that `OUT` has recorded."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from pyspark.sql import SparkSession

from sparkwalk.cluster.session import given_session, spark_property
from sparkwalk.errors import InputError
from sparkwalk.inputs.graphframes import is_graph_frame
from sparkwalk.inputs.sources import Source
from sparkwalk.settings import (
    FRAME,
    SETTINGS,
    Changes,
    HlaneSettings,
    collect,
    resolve,
    without_model_settings,
)
from sparkwalk.stages.progress import Listener
from sparkwalk.stages.recorded import RECORDED, Request
from sparkwalk.stages.run import Run
from sparkwalk.store import s3
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location

_TABLES = {
    "features": "features.path",
    "labels": "labels.path",
    "initial": "hlane.initial",
    "earlier": "warm.start",
}


def request(
    edges: Any,
    out: "Source | None",
    *,
    spark: SparkSession | None = None,
    listener: Listener | None = None,
    config: "str | os.PathLike[str] | None" = None,
    set: Mapping[str, Any] | None = None,
    any_model: bool = False,
    **arguments: Any,
) -> Request:
    if out is None:  # as on the command line, a single place is OUT
        edges, out = None, edges
    if not isinstance(out, str | os.PathLike) or not os.fspath(out):
        raise InputError("OUT must be a path or URI.")
    if is_graph_frame(edges):  # its vertices hold the features and labels that are named
        for name, columns in (("features", "feature_columns"), ("labels", "label_column")):
            if arguments.get(columns) and arguments.get(name) is None:
                arguments |= {name: edges.vertices, f"{name[:-1]}_id_column": "id"}
    frames = {name: arguments[name] for name in _TABLES if hasattr(arguments.get(name), "mapInArrow")}
    tables = [edges.vertices if is_graph_frame(edges) else edges, *frames.values()]
    spark = spark or next(filter(None, (getattr(table, "sparkSession", None) for table in tables)), None)
    session = spark or given_session()
    s3.follow(partial(spark_property, session) if session else None)
    changes = collect(_read_config(config), str(config), set or {}, arguments | dict.fromkeys(frames, FRAME))

    given: dict[str, Any] = {} if edges is None else {"edges": edges}
    for name, key in _TABLES.items():
        if changes.get(key) and not (name == "initial" and HlaneSettings(changes[key]).initial_is_model):
            if Location.of(changes[key]).exists():
                changes[key] = str(Location.of(changes[key]))
            given[name] = frames.get(name, changes[key])

    folder = RunFolder(Location.of(out))
    recorded = folder.read(RECORDED)
    inherited = _inheritance(recorded["settings"] if recorded and edges is None else {}, changes, given)
    settings = resolve(changes, inherited)
    if "features" in given and not (any_model or settings.train.uses_features):
        raise InputError(
            f"--model {settings.train.model} would ignore --features. Add --model gevi-v1, or leave them out."
        )
    run = Run(folder, settings, listener or Listener(), spark)
    flags = {key for key in changes if arguments.get(SETTINGS[key].argument) is not None}
    return Request(run, given, inherited | changes, recorded, list(changes), flags)


def _inheritance(recorded: Changes, changes: Changes, given: Mapping[str, Any]) -> Changes:
    """The recorded settings that still hold."""
    for name in ("features", "labels"):
        path = _TABLES[name]
        if (
            path in recorded and name in given and changes[path] != recorded[path]
        ):  # another table has other columns
            recorded = {key: value for key, value in recorded.items() if not key.startswith(f"{name}.")}
    recorded = without_model_settings(recorded, changes)
    if "evaluate.hide" in changes:
        recorded.pop("evaluate.split_at", None)

    for key, value in changes.items():
        name, setting = key.partition(".")[0], SETTINGS[key]
        unread = (
            name in ("edges", "features", "labels")
            and name not in given
            and (name == "edges" or _TABLES[name] in recorded)
        )
        before = setting.parse(recorded[key]) if key in recorded else setting.default
        if unread and key != "edges.skip_bad_rows" and value != before:
            needed = "EDGES" if name == "edges" else f"--{name}"
            raise InputError(f"{setting.flag} changes how the {name} are read, so it needs {needed}.")
    return recorded


def _read_config(config: "str | os.PathLike[str] | None") -> bytes:
    try:
        return b"" if config is None else Location.of(config).read_bytes()
    except OSError as error:
        raise InputError(f"Cannot read the settings file {config}: {error}") from None
