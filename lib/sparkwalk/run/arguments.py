"""Check a command's arguments, combine them with the settings that `OUT` has recorded, and choose its engine."""

import os
from collections.abc import Collection, Mapping
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any

from sparkwalk.engine.choice import EngineChoice, asks_for_spark, provided_session
from sparkwalk.engine.progress import Listener, StageReport
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError, MissingFileError
from sparkwalk.inputs.kinds import (
    Held,
    Source,
    is_graph_frame,
    is_path,
    is_spark_frame,
    library_of,
    tables_in,
)
from sparkwalk.inputs.networks import declared_settings
from sparkwalk.inputs.objects import in_node_order
from sparkwalk.models.table import MODELS
from sparkwalk.run.inheritance import (
    last_record,
    of_warm_start,
    recipe_of,
    settings_from,
    standing_gates,
    still_holding,
)
from sparkwalk.run.lapse import WISHES, unmet
from sparkwalk.run.request import Request
from sparkwalk.settings import FRAME, SETTINGS, Changes, collect, resolve
from sparkwalk.store import hadoop
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location

if TYPE_CHECKING:
    from pyspark.sql import SparkSession

_TABLES = {
    "features": "features.path",
    "labels": "labels.path",
    "split": "evaluate.split_path",
    "test": "evaluate.test_path",
    "initial": "hlane.initial",
    "earlier": "warm.start",
}


def request(
    edges: Any,
    out: "Source | None",
    *,
    spark: "SparkSession | None" = None,
    listener: Listener | None = None,
    config: "str | os.PathLike[str] | None" = None,
    set: Mapping[str, Any] | None = None,
    trains: bool = True,
    **arguments: Any,
) -> Request:
    """A command that never `trains` has no use for a model or for workers, and so loads nothing for them."""
    if out is None:  # as on the command line, a single place is OUT
        edges, out = None, edges
    if not is_path(out) or not str(out):
        raise InputError("OUT must be a path or URI.")
    sources = [edges.vertices if is_graph_frame(edges) else edges, *map(arguments.get, _TABLES)]
    session = _session(spark, [table for source in sources for table in tables_in(source)])
    graph = None if edges is None else _held(edges)
    arguments |= _node_tables(graph or edges, arguments)
    frames = {name: own for name in _TABLES if (own := arguments.get(name)) is not None and not is_path(own)}
    changes = collect(_read_config(config), str(config), set or {}, arguments | dict.fromkeys(frames, FRAME))
    flags = [
        key for key in changes if key in (set or {}) or arguments.get(SETTINGS[key].argument) is not None
    ]
    if graph and trains:  # recorded as if they were given, so that later commands agree
        changes |= declared_settings(graph, changes)
    elif graph:
        graph = replace(graph, lone_nodes=False)
    given = ({} if edges is None else {"edges": graph or edges}) | _given_tables(changes, frames)

    folder = RunFolder(Location.of(str(out)))
    found = last_record(folder, damage_is_fatal=edges is None and trains)
    record = found if edges is None else standing_gates(found)
    if "earlier" in given:
        record = replace(record, inherited=record.inherited | of_warm_start(changes["warm.start"]))
    else:
        record = replace(record, inherited=record.inherited | recipe_of(record))
    recorded = still_holding(record.settings, changes, given)

    def run_without(keys: Collection[str]) -> Run:
        kept = {key: value for key, value in recorded.items() if key not in keys}
        settings = settings_from(changes, kept, record.inherited) if trains else resolve(changes, kept)
        engines = EngineChoice(settings.cluster, session, asks_for_spark(settings, trains))
        return Run(folder, settings, listener or Listener(), engines)

    wishes = {key: recorded[key] for key in WISHES if key in recorded and key not in changes}
    lapsed = unmet(wishes, run_without(wishes).resources) if trains and wishes else {}
    run = run_without(lapsed if trains else wishes)
    if lapsed:
        reasons = {f"{SETTINGS[key].flag} {wishes[key]}": reason for key, reason in lapsed.items()}
        run.report(StageReport("lapsed", False, 0, reasons, 0))
    return Request(run, given, recorded | changes, list(changes), flags, record, found)


def _held(edges: Source) -> Held | None:
    from sparkwalk.inputs.sources import held_graph  # the readers import Numba, which a look-up does without

    return held_graph(edges)


def _node_tables(graph: Any, arguments: dict[str, Any]) -> dict[str, Any]:
    """A graph's own nodes hold the features and labels that are named, and give an array's rows their ids."""
    tables: dict[str, Any] = {}
    if isinstance(graph, Held) and library_of(graph.value) == "networkx":
        nodes: Any = graph
        tables = {name: in_node_order(arguments[name], graph) for name in _TABLES if name in arguments}
    elif is_graph_frame(graph):
        nodes = graph.vertices
        if column := arguments.get("source_type") or arguments.get("target_type"):
            from sparkwalk.inputs.graphframes import typed_vertices  # imports PySpark

            nodes = typed_vertices(graph, column)
    else:
        return tables
    for name, columns in (("features", "feature_columns"), ("labels", "label_column")):
        if arguments.get(columns) and arguments.get(name) is None:
            tables |= {name: nodes, f"{name[:-1]}_id_column": "id"}
    return tables


def _session(given: "SparkSession | None", tables: list[Any]) -> "SparkSession | None":
    """Storage is then reached as that session reaches it."""
    session = given or next((table.sparkSession for table in tables if is_spark_frame(table)), None)
    if session := session or provided_session():
        from sparkwalk.engine.spark.session import hidden_properties, is_connect, spark_property

        if is_connect(session):
            shown, hidden = partial(spark_property, session), partial(hidden_properties, session)
            hadoop.follow(hadoop.ConnectProperties(shown, hidden))
        else:
            hadoop.follow(hadoop.ClassicProperties(session))
    else:
        hadoop.follow(None)
    return session


def _given_tables(changes: Changes, frames: dict[str, Any]) -> dict[str, Any]:
    """Paths in `changes` become absolute, since they are recorded."""
    given = {}
    for name, key in _TABLES.items():
        if changes.get(key) and not (name == "initial" and changes[key] in MODELS):
            if Location.of(changes[key]).exists():
                changes[key] = str(Location.of(changes[key]))
            given[name] = frames.get(name, changes[key])
    return given


def _read_config(config: "str | os.PathLike[str] | None") -> bytes:
    try:
        return b"" if config is None else Location.of(config).read_bytes()
    except MissingFileError:
        raise InputError(f"There is no settings file {config}.") from None
