"""Folders in which a log says which files count: Delta, Iceberg and Hudi tables, and Spark's streaming sinks.

They also hold the files of deleted rows and of failed writes, so no part of one may be read as plain files.
"""

import glob
import json
import os
import re
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from sparkwalk.errors import InputError, MissingFileError, SparkwalkError, StorageError
from sparkwalk.inputs.files import Listing, parts_below
from sparkwalk.store.location import Location

if TYPE_CHECKING:
    from pyspark.sql import DataFrame, SparkSession

_SINK = "sink"
# In order of precedence: a Delta table may keep the others' metadata too, for their readers.
_LOGS = {"Delta": "_delta_log", "Hudi": ".hoodie", "Iceberg": "metadata", _SINK: "_spark_metadata"}
_SPARK_OPTIONS = {
    "Delta": "--packages io.delta:delta-spark_SCALA:VERSION (from Delta 4.1, delta-spark_SPARK_SCALA) "
    "--conf spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension "
    "--conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
    "Hudi": "--packages org.apache.hudi:hudi-sparkSPARK-bundle_SCALA:VERSION "
    "--conf spark.serializer=org.apache.spark.serializer.KryoSerializer",
    "Iceberg": "--packages org.apache.iceberg:iceberg-spark-runtime-SPARK_SCALA:VERSION",
}
_NOT_INSTALLED = re.compile("DATA_SOURCE_NOT_FOUND|DELTA_CONFIGURE_SPARK_SESSION")
_TEXT_FILE = re.compile(r".*\.(csv|tsv|txt|net)(\.(gz|bz2|zst|lz4))?", re.I)
_EVERY_FILE = re.compile(r"(part-?)?\*+(\.parquet)?")
_ICEBERG_VERSION = re.compile(r"(v\d+|\d+-[0-9a-f-]{36})(\.gz)?\.metadata\.json(\.gz)?")


class TableFolder(NamedTuple):
    format: str
    folder: Location
    part: list[str] | None
    """The names that lead from the folder to the input's root. None if the folder lies below that root."""


def find_table_folders(listing: Listing) -> list[TableFolder]:
    """The one that the input lies in, if any, and those that lie in the input."""
    tables = []
    for folder, names in listing.folders.items():
        if kind := next(
            (kind for kind, log in _LOGS.items() if log in names and _is_real_log(kind, folder)), None
        ):
            tables.append(TableFolder(kind, folder, [] if folder == listing.root else None))
    if (listing.files or listing.folders) and not any(table.part == [] for table in tables):
        tables = [*_enclosing(listing.root), *tables]
    return [table for table in tables if _is_touched(table, listing)]


def _enclosing(path: Location) -> list[TableFolder]:
    """The nearest one above a path. Logs are looked up by name, since a listing may be huge, or forbidden."""
    if not path.root:
        path = Location("", os.path.realpath(path.inside))  # `latest` may link to a partition
    candidates, part = [], list[str]()
    while path.inside.strip("/"):
        path, part = path.parent, [path.name, *part]
        candidates += [TableFolder(kind, path, part) for kind in _LOGS]
    with ThreadPoolExecutor(16) as pool:  # on an object store, each waits for the network
        found = pool.map(lambda table: _has_log(table.format, table.folder), candidates)
        return [table for table, has_log in zip(candidates, found) if has_log][:1]


def _has_log(kind: str, folder: Location) -> bool:
    try:
        return (folder / _LOGS[kind]).exists() and _is_real_log(kind, folder)
    except StorageError:
        raise
    except SparkwalkError:  # a user may have access to the input alone
        return False


def _is_real_log(kind: str, folder: Location) -> bool:
    """Given that the log's name is there. Anyone may call a folder `metadata`."""
    return kind != "Iceberg" or bool(_iceberg_versions(folder))


def _iceberg_versions(folder: Location) -> list[str]:
    try:
        return list(filter(_ICEBERG_VERSION.fullmatch, (folder / "metadata").entries()))
    except StorageError:
        raise
    except SparkwalkError:  # a file, or someone else's folder
        return []


def _is_touched(table: TableFolder, listing: Listing) -> bool:
    """A glob may pass a table by, and a text file is no part of a table that happens to lie around it."""
    if table.part in (None, []) and listing.covers(table.folder):
        return True
    files = _files_in(table, listing)
    if table.format == _SINK:
        return any(files)
    if not listing.files and not listing.pattern:  # Hudi's rows may all be in hidden files
        return True
    return not all(_TEXT_FILE.fullmatch(file.name) for file in files)


def _files_in(table: TableFolder, listing: Listing) -> Iterator[Location]:
    return (file for file in listing.files if table.part is not None or parts_below(table.folder, file))


def read_table_folder(
    name: str, listing: Listing, tables: list[TableFolder], session: Callable[[], "SparkSession"]
) -> "DataFrame | None":
    """The current rows, if the input is a table or some partitions of one. None if it touches no table."""
    table = next((table for table in tables if table.format != _SINK), None)
    if table is None:
        return None
    about = f"the {table.format} table {table.folder}"
    path = re.sub(r"\\(.)", r"\1", table.folder.for_spark)  # these readers take no globs
    load = f"spark.read.format({table.format.lower()!r}).load({path!r})"
    remedy = f"Give the table's folder, or from Python a DataFrame such as {load}.where(...)."
    # A catalog alone knows which of its metadata files was committed. Other tables number theirs v1, v2, ...
    in_catalog = table.format == "Iceberg" and any(file[0] != "v" for file in _iceberg_versions(table.folder))
    if in_catalog:
        remedy = (
            "Give the table's name in its catalog, such as catalog.db.edges, to a Spark that has the catalog."
        )
    if table.part is None:
        raise InputError(f"{name} takes in {about}, whose files may hold deleted rows. {remedy}")
    if in_catalog:
        raise InputError(f"Only its catalog knows which files of {about} are current. {remedy}")

    parts = [*map(glob.escape, table.part), *listing.pattern]
    if table.format == "Iceberg" and parts[:1] == ["data"]:
        del parts[0]
    partitions = [part for part in parts if not _EVERY_FILE.fullmatch(part)]
    if partitions and (table.format != "Delta" or not all("=" in part for part in partitions)):
        raise InputError(
            f"{name} is a part of {about}, whose files may hold deleted rows. {remedy} "
            "A file that is not the table's belongs outside that folder."
        )

    frame = _load(session(), table, path)
    for partition in partitions:
        frame = _within(frame, partition, about, remedy)
    # As with plain Parquet, a folder `day=1` gives a column only if it lies below the input's root.
    fixed = [unquote(part.partition("=")[0]) for part in table.part if "=" in part]
    added = [column for column in frame.columns if table.format == "Hudi" and column.startswith("_hoodie_")]
    return frame.drop(*fixed, *added)


def _load(spark: "SparkSession", table: TableFolder, path: str) -> "DataFrame":
    try:
        frame = spark.read.format(table.format.lower()).options(**table.folder.spark_options).load(path)
        _ = frame.columns  # Spark Connect loads nothing until it is asked
    except Exception as error:  # Py4J's errors and Spark Connect's share no other class
        if _NOT_INSTALLED.search(str(error)):
            raise InputError(
                f"{table.folder} is a table in {table.format} format, which this Spark is not set up to read. Start "
                f"Spark with {_SPARK_OPTIONS[table.format]}, with the versions that fit Spark {spark.version}. "
                'For the sparkwalk command, set PYSPARK_SUBMIT_ARGS="THOSE OPTIONS pyspark-shell".'
            ) from None
        reason = " ".join(str(error).splitlines()[:2])
        raise InputError(f"The {table.format} table {table.folder} cannot be read: {reason}") from error
    return frame


def _within(frame: "DataFrame", partition: str, about: str, remedy: str) -> "DataFrame":
    """The rows of the folders that match a pattern such as `day=2024-*`."""
    from pyspark.sql import functions as F

    column, _, pattern = partition.partition("=")
    if (column := unquote(column)) not in frame.columns:
        raise InputError(f"{partition} is no partition of {about}, which has no column {column}. {remedy}")
    pattern = re.sub(r"(%[0-9a-fA-F]{2})+", lambda escaped: glob.escape(unquote(escaped[0])), pattern)
    text = F.col(f"`{column.replace('`', '``')}`").cast("string")
    value = F.coalesce(text, F.lit("__HIVE_DEFAULT_PARTITION__"))
    chosen = [row[0] for row in frame.select(value).distinct().collect() if fnmatchcase(row[0], pattern)]
    if not chosen:
        raise InputError(f"There is no current row with {partition} in {about}. {remedy}")
    return frame.where(value.isin(chosen))


def committed_files(name: str, listing: Listing, tables: list[TableFolder]) -> dict[Location, int]:
    """The input's files, where a streaming sink has just those that its log names."""
    files = dict(listing.files)
    for sink in (table for table in tables if table.format == _SINK):
        for file in _files_in(sink, listing):
            files.pop(file, None)
        for file, size in _sink_files(sink, listing):
            # A live stream may have committed it since the listing.
            if listing.files.get(file) != size and file.info().size != size:
                raise InputError(
                    f"{file} is missing or altered, though the streaming sink {sink.folder} has committed it. "
                    "Restore it, or name the partitions that are whole."
                )
            files[file] = size
    if tables and not files:
        raise InputError(
            f"{name} has no file that the streaming sink {tables[0].folder} has committed. Wait for a batch to "
            "finish. A file that is not the stream's belongs outside that folder."
        )
    return dict(sorted(files.items(), key=lambda item: str(item[0])))


def _sink_files(sink: TableFolder, listing: Listing) -> Iterator[tuple[Location, int]]:
    logged = _read_sink_log(sink.folder / _LOGS[_SINK])
    # The log has whole URIs, and the folder may have moved since. Any one file shows how deep they all lie.
    top, part = (sink.folder, []) if sink.part is None else (listing.root, sink.part)
    names = {uri.rpartition("/")[2] for uri in logged}
    example = next((file for file in _files_in(sink, listing) if file.name in names), None)
    depth = len(part) + len(parts_below(top, example) or []) if example else 1
    for uri, size in logged.items():
        parts = uri.split("/")[-depth:]
        if parts[: len(part)] == part:
            rest = "/".join(parts[len(part) :])
            if listing.covers(file := top / rest if rest else top):
                yield file, size


def _read_sink_log(log: Location) -> dict[str, int]:
    """Each file's size by its URI. Batch 9 is listed in `9`, or with all before it in `9.compact`."""
    sizes = {}
    try:
        names = {name for name in log.entries() if name[0].isdigit()}
        batches = {int(name.partition(".")[0]) for name in names}
        compact = {int(name.partition(".")[0]) for name in names if name.endswith(".compact")}
        for batch in range(max(compact, default=0), max(batches, default=-1) + 1):
            file = log / (f"{batch}.compact" if batch in compact else str(batch))
            if file.name not in names:
                raise ValueError(f"batch {batch} is missing")
            version, *lines = file.read_bytes().splitlines()
            if version != b"v1":
                raise ValueError(f"{file.name} does not begin with v1")
            for entry in map(json.loads, lines):
                sizes[unquote(entry["path"])] = entry["size"]
                if entry["action"] == "delete":
                    del sizes[unquote(entry["path"])]
    except (MissingFileError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"The streaming sink's log {log} is incomplete or damaged: {error}. Restore it. To read every file, "
            "committed or not, copy the folder without it."
        ) from None
    return sizes
