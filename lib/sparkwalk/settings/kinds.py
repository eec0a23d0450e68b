"""The kinds of value that a setting can take. Each accepts the value itself, or its spelling in a flag."""

import codecs
import math
import os
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Kind:
    expects: str
    parse: Callable[[Any], Any]
    """Gives the value in its one canonical form, or raises ValueError."""
    annotation: str = "str"
    """The type of its Python argument."""


def _require(holds: bool, value: Any) -> Any:
    if not holds:
        raise ValueError(value)
    return value


def whole(low: int, high: int) -> Kind:
    return Kind(
        f"a whole number from {low:,} to {high:,}",
        lambda raw: _require(low <= (n := int(str(raw))) <= high, n),
        "int",
    )


def power_of_two(high: int) -> Kind:
    return Kind(
        f"a power of two up to {high:,}",
        lambda raw: _require((n := whole(1, high).parse(raw)).bit_count() == 1, n),
        "int",
    )


def one_of(*choices: str) -> Kind:
    return Kind(
        " | ".join(choices),
        lambda raw: _require((word := str(raw).lower()) in choices, word),
        f"Literal{list(choices)}",
    )


def _ratios(raw: Any) -> tuple[float, ...]:
    items = raw if isinstance(raw, list | tuple) else str(raw).split(",")
    ratios = tuple(sorted({float(item) for item in items}))
    return _require(bool(ratios) and all(0 < ratio < 1 for ratio in ratios), ratios)


def _names(raw: Any) -> tuple[str, ...]:
    items = raw if isinstance(raw, list | tuple) else str(raw).split(",")
    return _require(bool(items), tuple(_text(item).strip() for item in items))


def _metapaths(raw: Any) -> tuple[str, ...]:
    items = raw if isinstance(raw, list | tuple) else str(raw).split(";")
    paths = {_names(item) for item in items}
    closed = bool(paths) and all(len(path) > 1 and path[0] == path[-1] for path in paths)
    return _require(closed, tuple(sorted(",".join(path) for path in paths)))


def _widths(raw: Any) -> tuple[int, ...]:
    return tuple(whole(1, 2**14).parse(item) for item in _names(raw))


def _encoding(raw: Any) -> str:
    try:
        "".encode(str(raw))
    except LookupError as error:
        raise ValueError(raw) from error
    return codecs.lookup(str(raw)).name


def _delimiter(raw: Any) -> str:
    mark = {"tab": "\t", "\\t": "\t", "space": " "}.get(str(raw), str(raw))
    return _require(bool(mark) and not set(mark) & set('"\r\n') and not mark[1:].isalpha(), mark)


def _list_mark(raw: Any) -> str:
    return str(raw) if raw in ("fields", "none") else _delimiter(raw)


def _text(raw: Any) -> str:
    return _require(isinstance(raw, str | int | os.PathLike) and raw != "", str(raw))


SWITCH = Kind("true | false", lambda raw: one_of("true", "false").parse(raw) == "true", "bool")
POSITIVE = Kind(
    "a number above 0", lambda raw: _require(1e-300 < (x := float(str(raw))) < math.inf, x), "float"
)
NOT_NEGATIVE = Kind(
    "a number from 0", lambda raw: _require(0 <= (x := float(str(raw))) < math.inf, x), "float"
)
RATIOS = Kind("numbers between 0 and 1, separated by commas", _ratios, "float | Sequence[float] | str")
ENCODING = Kind("the name of a text encoding", _encoding)
DELIMITER = Kind("a mark such as `;` or `::`, `tab` or `space`", _delimiter)
LIST_MARK = Kind("a mark such as `;`, `space`, `fields` or `none`", _list_mark)
TEXT = Kind("text", _text)
COLUMN = Kind("text", _text, "str | int")
TABLE = Kind("text", _text, "Source")
PLACE = Kind("text", _text, "Place")
NAME = Kind("a name", lambda raw: _text(raw).lower())
"""That of a model or a walk, which its table checks."""
NAMES = Kind("names, separated by commas", _names, "str | Sequence[str | int]")
METAPATHS = Kind(
    "node types that end where they begin, such as `author,paper,author`",
    _metapaths,
    "str | Sequence[str | Sequence[str]]",
)
WIDTHS = Kind("whole numbers up to 16,384, separated by commas", _widths, "int | Sequence[int] | str")
SHARE = Kind(
    "a number from 0, and below 1", lambda raw: _require(0 <= (x := float(str(raw))) < 1, x), "float"
)
FRACTION = Kind("a number from 0 to 1", lambda raw: _require(0 <= (x := float(str(raw))) <= 1, x), "float")
SIDE = one_of("source", "target")
MOMENT = Kind("a date, a timestamp or a number", lambda raw: _text(str(raw).strip()), "str | float | date")
