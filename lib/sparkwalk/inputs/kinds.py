"""What a user may give as an input. Objects are known by their shape or their class's name, so nothing is imported."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

Source: TypeAlias = Any
"""A path or a table name; a Spark, pandas, Polars or Arrow table; a GraphFrame, a NetworkX graph or an array."""

TABLE_NAME = re.compile(r"(\w+|`[^`]+`)(\.(\w+|`[^`]+`)){0,2}")

_FILE_NAME = re.compile(
    r".*\.(csv|tsv|txt|gz|net|parquet|orc|feather|mtx|np[yz]|graphml|gml|gexf|(adj|edge)list)", re.I
)
_LIBRARIES = ("pandas", "polars", "pyarrow", "networkx", "scipy", "numpy")


@dataclass(frozen=True)
class Held:
    """An object that this process holds whole: the user's own, or what a library has read from a file."""

    name: str
    value: Any
    first: int = 0
    """The id of a matrix's first row."""
    from_text: bool = False
    """Whether its ids were text, and so may be numbers."""
    says_direction: bool = True
    """NetworkX's lists do not. Their rows are read as those of any table."""
    lone_nodes: bool = True
    """Whether those with no edge count, as they do not among pairs to be scored."""
    row_ids: list[Any] | None = None
    """Of an array whose rows follow a graph's nodes."""


def library_of(source: Any) -> str | None:
    """The one of `_LIBRARIES` that an object's class comes from, or derives from."""
    names = (str(kind.__module__).partition(".")[0] for kind in type(source).__mro__)
    return next((name for name in names if name in _LIBRARIES), None)


def held(source: Any) -> Held | None:
    if isinstance(source, Held):
        return source
    library = None if is_path(source) else library_of(source)
    return Held(f"the {library} {type(source).__name__}", source) if library else None


def is_spark_frame(source: Any) -> bool:
    """A pandas table takes a column for an attribute."""
    return not library_of(source) and hasattr(source, "mapInArrow")


def is_graph_frame(source: Any) -> bool:
    """By its type: under Spark Connect, a DataFrame takes any attribute for a column."""
    return hasattr(type(source), "connectedComponents")


def may_name_table(name: str) -> bool:
    return bool(TABLE_NAME.fullmatch(name)) and not _FILE_NAME.fullmatch(name)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


def tables_in(source: Source) -> list[Source]:
    """Those of a dict; or else the source itself."""
    if not isinstance(source, Mapping):
        return [source]
    return [own.get("path") if isinstance(own, Mapping) else own for own in source.values()] or [None]
