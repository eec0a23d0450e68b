"""How a node is known: by the user's id and, where the graph has several types of node, by its type.

Within a run folder the two make one *key*. With a single type the key is the id. With several it is text, such as
`source:42`, which is not `target:42`. No other module knows that spelling.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError

SIDES = ("source", "target")
"""The two types of a bipartite graph."""

_ARROW_TYPES = {
    "tinyint": pa.int8(),
    "smallint": pa.int16(),
    "int": pa.int32(),
    "bigint": pa.int64(),
    "float": pa.float32(),
    "double": pa.float64(),
    "boolean": pa.bool_(),
    "date": pa.date32(),
    "string": pa.string(),
    "binary": pa.binary(),
}
_WHOLE = r"^-?\d{1,19}$"
_NUMBER = r"^-?\d+(\.\d+)?(e[+-]?\d+)?$"


@dataclass(frozen=True)
class Ids:
    id_type: pa.DataType
    types: tuple[str, ...] = ()
    """The names of the node types, in order. A graph that does not tell types apart has none."""

    @staticmethod
    def stored(key_type: str, own_type: str | None, types: Sequence[str] = ()) -> "Ids":
        """From the two SQL types that a manifest gives. The second is that of the ids, where keys are not ids."""
        return Ids(arrow_type(own_type or key_type), tuple(types or SIDES) if own_type else ())

    @property
    def named(self) -> bool:
        """Whether the types are the user's own, and not the two sides."""
        return self.types not in ((), SIDES)

    @property
    def type_column(self) -> str:
        return "type" if self.named else "side"

    @property
    def key_type(self) -> pa.DataType:
        return pa.string() if self.types else self.id_type

    def fields(self, id_name: str = "id", type_name: str = "") -> list[pa.Field]:
        """The columns that show a node to the user."""
        own = [pa.field(type_name or self.type_column, pa.string())] if self.types else []
        return [pa.field(id_name, self.id_type), *own]

    def columns(self, keys: pa.Array, id_name: str = "id", type_name: str = "") -> dict[str, pa.Array]:
        """The values of those `fields`."""
        if not self.types:
            return {id_name: keys}
        types, texts = _split(keys)
        return {id_name: texts.cast(self.id_type), type_name or self.type_column: types}

    def type_numbers(self, keys: pa.Array) -> np.ndarray:
        """Each node's place in `types`; 0 where there is one type."""
        if not self.types:
            return np.zeros(len(keys), np.int8)
        return np.asarray(pc.index_in(_split(keys)[0], pa.array(self.types))).astype(np.int8)

    def keys_among(self, texts: pa.Array) -> pa.Array:
        """Of keys spelt as text, those whose id has this graph's type: `7` is a whole number, and `007` is not."""
        ids = _split(texts)[1] if self.types else texts
        values = _parsed(ids, self.id_type)
        return (texts if self.types else values).filter(pc.equal(as_text(values), ids))


def typed_keys(types: str | pa.Array, ids: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(types, as_text(ids), ":")


def types_in(keys: pa.Array) -> pa.Array:
    return _split(keys)[0]


def check_type_name(name: str, place: str) -> str:
    """Keys and metapaths must be able to hold it."""
    if not name or name != name.strip() or set(name) & set(":,;"):
        raise InputError(
            f"{place} has the node type {name!r}. Give it a name with no colon, comma or semicolon, and no space "
            "at either end."
        )
    return name


def as_text(values: pa.Array) -> pa.Array:
    """The spelling by which tables are matched, so that `7` meets `"7"`, and the `7.0` of a column with gaps."""
    if pa.types.is_nested(values.type):
        raise InputError(f"Expected numbers or text, not a column of {values.type}.")
    if pa.types.is_binary(values.type):
        texts = [value and value.decode(errors="backslashreplace") for value in values.to_pylist()]
        return pa.array(texts, pa.string())
    text = values.cast(pa.string())
    if pa.types.is_floating(values.type):
        whole = pc.and_(pc.equal(pc.floor(values), values), pc.less(pc.abs(values), 2.0**63))
        return pc.if_else(whole, pc.if_else(whole, values, None).cast(pa.int64()).cast(pa.string()), text)
    return pc.replace_substring_regex(text, r"\.0+$", "") if pa.types.is_decimal(values.type) else text


def arrow_type(sql_type: str) -> pa.DataType:
    digits = re.findall(r"\d+", sql_type)
    return pa.decimal128(*map(int, digits)) if digits else _ARROW_TYPES[sql_type]


def sql_type(kind: pa.DataType) -> str:
    """As Spark names it, where it has such a type."""
    if pa.types.is_list(kind):
        return f"array<{sql_type(kind.value_type)}>"
    if pa.types.is_decimal(kind):
        return f"decimal({kind.precision},{kind.scale})"
    return next((name for name, own in _ARROW_TYPES.items() if own == kind), str(kind))


def _split(keys: pa.Array) -> tuple[pa.Array, pa.Array]:
    halves = pc.split_pattern(keys, ":", max_splits=1)
    return pc.list_element(halves, 0), pc.list_element(halves, 1)


def _parsed(texts: pa.Array, kind: pa.DataType) -> pa.Array:
    """Null where a text is no such value. Arrow can only fail a whole cast, so a failure is narrowed down by halves."""
    if pa.types.is_integer(kind) or pa.types.is_floating(kind) or pa.types.is_decimal(kind):
        shaped = pc.match_substring_regex(texts, _WHOLE if pa.types.is_integer(kind) else _NUMBER)
        texts = pc.if_else(shaped, texts, None)
    try:
        return texts.cast(kind)
    except pa.ArrowInvalid:
        if len(texts) == 1:
            return pa.nulls(1, kind)
    half = len(texts) // 2
    return pa.concat_arrays([_parsed(texts[:half], kind), _parsed(texts[half:], kind)])
