"""Tell a file's format by its signature or its suffix, and have the library that owns it read it."""

import io
import re
from collections.abc import Callable
from importlib.util import find_spec
from itertools import dropwhile
from typing import Any

import numpy as np
import pyarrow as pa

from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.inputs.fields import is_comment
from sparkwalk.inputs.files import compression, open_text, signature, unpacked
from sparkwalk.inputs.kinds import Held
from sparkwalk.store.location import Location

COLUMNAR = ("Parquet", "ORC", "Feather")
PAJEK = "Pajek"
MATRIX_MARKET, NPY, NPZ, ARROW_STREAM = "Matrix Market", "a NumPy array", "a NumPy archive", "an Arrow stream"
GRAPHML, GEXF, GML = "XML in the GraphML format", "XML in the GEXF format", "GML"
EDGE_LIST, ADJACENCY_LIST = "a NetworkX edge list", "an adjacency list"

_SUFFIXES = {
    "net": PAJEK,
    "npz": NPZ,
    "graphml": GRAPHML,
    "gexf": GEXF,
    "gml": GML,
    "adjlist": ADJACENCY_LIST,
}
_STORED = {"Parquet": rb"PAR1", "ORC": rb"ORC(?s:.*)[\0-\x08]", "Feather": rb"ARROW1\0\0"}
"""How they begin on disk, whatever their name."""
_ATTRIBUTES = r"([ \t,;|])\{('.*)?\}\r?$"
_TWO_FIELDS = "|".join(rf"[^{{\n{mark}]+[{mark}][^{{\n{mark}]+(?=[{mark}])" for mark in "\t,;|")
_SIGNATURES = {
    NPY: rb"\x93NUMPY",
    ARROW_STREAM: rb"\xff\xff\xff\xff",
    MATRIX_MARKET: rb"%%?MatrixMarket\b",
    GRAPHML: rb"\s*(<[?!][^>]*>\s*)*<graphml\b",
    GEXF: rb"\s*(<[?!][^>]*>\s*)*<gexf\b",
    GML: rb"(.*\n){0,3}graph\s*\[\s*\n",
    EDGE_LIST: rf"(#.*\n)*(?=.*\{{)([^{{\n]+ [^{{\n]+(?= )|{_TWO_FIELDS}){_ATTRIBUTES}".encode(),
}
_REFUSED = {
    "a zip archive or an Excel workbook": rb"PK\x03\x04",
    "an Excel workbook": rb"\xd0\xcf\x11\xe0",
    "a pickle, which could run code": rb"\x80[\x02-\x05]",
    "Feather of version 1": rb"FEA1(?s:.*)\0",
    "Avro": rb"Obj\x01",
    "HDF5": rb"\x89HDF",
    "a MATLAB file": rb"MATLAB \d",
    "an SQLite database": rb"SQLite format",
}


def format_of(file: Location) -> str | None:
    """None for delimited text."""
    stored = signature(file)
    if form := _matching(_STORED, stored):
        return form
    top = unpacked(file, 4096).removeprefix(b"\xef\xbb\xbf")
    if form := format_by_name(file) or _matching(_SIGNATURES, top):
        return form
    if other := _matching(_REFUSED, top):
        raise InputError(f"{file} is {other}. Give the table as text, gzipped text or Parquet.")
    return None


def format_by_name(file: Location) -> str | None:
    suffixes = file.name.lower().split(".")[1 : -1 if compression(file) else None]
    return _SUFFIXES.get(suffixes[-1]) if suffixes else None


def load(file: Location, form: str, encoding: str = "utf-8", delimiter: str | None = None) -> Held:
    """Of a format that is read whole."""
    name = str(file)
    if form in (GRAPHML, GEXF, GML, EDGE_LIST, ADJACENCY_LIST) and find_spec("networkx") is None:
        raise InputError(f"{file} is {form}, which needs NetworkX. Install sparkwalk[networkx].")
    try:
        if form in (EDGE_LIST, ADJACENCY_LIST):
            with open_text(file, encoding) as stream:
                lines = stream.readlines()
            return Held(name, _listed(lines, form, delimiter), from_text=True, says_direction=False)
        value = _READERS[form](io.BytesIO(unpacked(file)))
    except SparkwalkError:
        raise
    except MemoryError:
        raise InputError(f"{file} is {form}, and too large to be held whole. Give it as a table.") from None
    except Exception as error:  # each parser has errors of its own
        raise InputError(f"{file} is {form}, and cannot be read: {str(error)[:300]}") from None
    return Held(name, value, first=int(form == MATRIX_MARKET), from_text=form in (GRAPHML, GEXF, GML))


def _matching(signatures: dict[str, bytes], top: bytes) -> str | None:
    return next((form for form, pattern in signatures.items() if re.match(pattern, top, re.M)), None)


def _matrix_market(stream: io.BytesIO) -> Any:
    from scipy import io, sparse

    return sparse.coo_array(io.mmread(stream))


def _array(stream: io.BytesIO) -> Any:
    try:
        found = np.load(stream, allow_pickle=False)
        return found if isinstance(found, np.ndarray) else dict(found)
    except ValueError as error:
        if "pickle" not in str(error):
            raise
        raise ValueError("it holds pickled objects, which could run code. Save numbers or strings.") from None


def _archive(stream: io.BytesIO) -> Any:
    """A SciPy matrix, a single array, or a table with an array for each column."""
    arrays = _array(stream)
    if {"format", "shape", "data"} <= set(arrays):
        from scipy import sparse

        return sparse.load_npz(io.BytesIO(stream.getvalue()))
    if len(arrays) == 1:
        return arrays.popitem()[1]
    if len({own.shape[:1] for own in arrays.values()}) > 1:
        raise ValueError(f"its arrays ({', '.join(arrays)}) are of several lengths. Save the one to be read.")
    return pa.table({name: own if own.ndim == 1 else list(own) for name, own in arrays.items()})


def _graph(reader: str) -> Callable[[io.BytesIO], Any]:
    def read(stream: io.BytesIO) -> Any:
        import networkx

        return getattr(networkx, reader)(stream)

    return read


def _gml(stream: io.BytesIO) -> Any:
    """As NetworkX writes it, a node's `id` is a serial number, and its `label` is its name."""
    import networkx

    graph = networkx.parse_gml(stream.read().decode("utf-8-sig"), label=None)
    labels = networkx.get_node_attributes(graph, "label")
    return networkx.relabel_nodes(graph, labels) if len(set(labels.values())) == len(graph) else graph


def _listed(lines: list[str], form: str, delimiter: str | None) -> Any:
    """NetworkX would cut an id at a `#`, pass over a short line, and fail on NumPy's own spelling of a number."""
    import networkx

    top = 3 if lines[1:] and lines[1].startswith("# GMT") else 0  # `write_adjlist` begins with three comments
    rest = lines[top:] if top else dropwhile(lambda line: line.startswith("#") and form != EDGE_LIST, lines)
    lines = [line.strip() for line in rest if line.strip() and not is_comment(line)]
    marks = [match[1] for line in lines[:1000] if (match := re.search(_ATTRIBUTES, line))]
    if marks:
        lines = [re.sub(r"(?<=': )np\.\w+\(([^()]*)\)", r"\1", line) for line in lines]
    delimiter = delimiter or (marks[0] if marks else " " if any(line.split()[1:] for line in lines) else ",")
    options = {
        "comments": "\0",
        "delimiter": None if delimiter == " " else delimiter,
        "create_using": networkx.MultiDiGraph,
    }
    if form == ADJACENCY_LIST:
        return (networkx.parse_multiline_adjlist if marks else networkx.parse_adjlist)(iter(lines), **options)
    try:
        graph = networkx.parse_edgelist(lines, **options)
    except TypeError as error:
        raise ValueError(f"{error} If ids hold spaces, write it with another delimiter.") from None
    if lacking := len(lines) - graph.number_of_edges():
        raise ValueError(f"{lacking:,} of its lines lack an end.")
    return graph


_READERS: dict[str, Callable[[io.BytesIO], Any]] = {
    MATRIX_MARKET: _matrix_market,
    NPY: _array,
    NPZ: _archive,
    ARROW_STREAM: lambda stream: pa.ipc.open_stream(stream).read_all(),
    GRAPHML: _graph("read_graphml"),
    GEXF: _graph("read_gexf"),
    GML: _gml,
}
