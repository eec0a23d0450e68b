"""Tell what kind of input a user has named, and open it."""

import os
from typing import Any

from pyarrow.fs import FileType

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.inputs import formats
from sparkwalk.inputs.arrow import MemoryTable
from sparkwalk.inputs.files import compression, list_input, refuse_unfinished
from sparkwalk.inputs.kinds import (
    Held,
    Source,
    held,
    is_path,
    is_spark_frame,
    library_of,
    may_name_table,
)
from sparkwalk.inputs.layout import Hints
from sparkwalk.inputs.networks import network_table
from sparkwalk.inputs.objects import object_table
from sparkwalk.inputs.pajek import PajekTable
from sparkwalk.inputs.table import Table
from sparkwalk.inputs.table_folders import committed_files, find_table_folders, read_table_folder
from sparkwalk.inputs.text import TextTable
from sparkwalk.store.location import Location

_PACKING = 4
_MAY_DECLARE = (formats.MATRIX_MARKET, formats.NPZ, formats.GRAPHML, formats.GEXF, formats.GML)


def held_graph(source: Source) -> Held | None:
    """An object, or the content of a file that may declare its direction or its sides, which decide settings."""
    if not is_path(source):
        return held(source)
    file = Location.of(source)
    if not os.fspath(source) or file.info().type != FileType.File:
        return None
    refuse_unfinished(list_input(file))
    return formats.load(file, form) if (form := formats.format_of(file)) in _MAY_DECLARE else None


def open_table(run: Run, source: Source, hints: Hints, directed: bool = False) -> Table:
    """What needs Spark, or is too large for this process, moves the run there.

    If `directed`, an edge that its format calls undirected is two arcs.
    """
    if own := held(source):
        return _held_table(run, own, hints, directed)
    if not is_path(source):
        if not is_spark_frame(source):
            raise InputError(
                "Expected a path, a table name, a Spark, pandas, Polars or Arrow table, a NetworkX graph, or a SciPy "
                f"or NumPy array, not {type(source).__name__}."
            )
        return _frame_table("the DataFrame", source)

    name, location = os.fspath(source), Location.of(source)
    files: dict[Location, int] = {}
    if name:
        listing = list_input(location)
        refuse_unfinished(listing)
        tables = find_table_folders(listing)
        if (frame := read_table_folder(name, listing, tables, lambda: run.on_spark().session)) is not None:
            return _frame_table(name, frame)
        files = committed_files(name, listing, tables)
    if not files:
        if name and location.exists():
            raise InputError(f"{location} is neither a regular file nor a folder with files in it.")
        if not may_name_table(name):
            raise InputError(f"There is no file or folder {location}.")
        return _catalog_table(run, name, location)

    first = next((file for file, size in files.items() if size), next(iter(files)))
    form, text = (
        formats.format_of(first) or next(filter(None, map(formats.format_by_name, files)), None),
        run.settings.text,
    )
    packed = form in formats.COLUMNAR or compression(first)
    run.engines.allow_for(sum(files.values()) * (_PACKING if packed else 1))
    if form in formats.COLUMNAR:
        from sparkwalk.inputs.columnar import ColumnarTable  # Arrow's datasets are slow to import

        return ColumnarTable(name, listing.root, files, form)
    if form is None or (form == formats.PAJEK and hints.id_names):
        return TextTable(name, listing.root, files, text, hints)
    if len(files) > 1:
        raise InputError(f"{name} has {len(files)} files, but one is {form}, which is read alone. Give one.")
    if form == formats.PAJEK:
        return PajekTable(first, text.encoding, directed)
    return _held_table(run, formats.load(first, form, text.encoding, hints.delimiter), hints, directed)


def _held_table(run: Run, source: Held, hints: Hints, directed: bool) -> Table:
    if hints.holds == "edges" and library_of(source.value) in ("networkx", "scipy"):
        table: MemoryTable = network_table(source, run.settings.edges, directed)
    else:
        table = object_table(source, hints.holds)
    if not len(table.rows) or not table.width:
        raise InputError(f"{table.name} has no {hints.holds or 'rows'}.")
    run.engines.allow_for(table.rows.nbytes)
    return table


def _catalog_table(run: Run, name: str, location: Location) -> Table:
    missing = f"There is no file or folder {location}"
    try:
        session = run.on_spark().session
    except SparkwalkError as error:
        raise InputError(f"{missing}. If {name} is a table: {error}") from None
    from pyspark.errors import AnalysisException

    try:
        return _frame_table(name, session.table(name))
    except AnalysisException:
        raise InputError(f"{missing}, and no table {name}.") from None


def _frame_table(name: str, frame: Any) -> Table:
    from sparkwalk.inputs.frames import FrameTable  # imports PySpark

    return FrameTable(name, frame)
