"""In a bipartite graph a node's id is its side, a colon and the user's id, as text: `source:42` is not `target:42`."""

import re

import pyarrow as pa
import pyarrow.compute as pc

SIDES = ("source", "target")

_PREFIX = len("source:")
_TYPES = {"tinyint": "int8", "smallint": "int16", "int": "int32", "bigint": "int64", "date": "date32"}


def with_side(side: str | pa.Array, texts: pa.Array) -> pa.Array:
    return pc.binary_join_element_wise(side, texts, ":")


def is_target(ids: pa.Array) -> pa.Array:
    return pc.starts_with(ids, "target:")


def split_ids(ids: pa.Array, own_type: str) -> dict[str, pa.Array]:
    """`id`, of the given Spark type, and `side`."""
    digits = re.findall(r"\d+", own_type)
    kind = pa.decimal128(*map(int, digits)) if digits else pa.type_for_alias(_TYPES.get(own_type, own_type))
    return {
        "id": pc.utf8_slice_codeunits(ids, _PREFIX).cast(kind),
        "side": pc.utf8_slice_codeunits(ids, 0, _PREFIX - 1),
    }


def own_id_sql(column: str, own_type: str) -> str:
    return f"try_cast(substring({column}, {_PREFIX + 1}) AS {own_type})"


def side_sql(column: str) -> str:
    return f"substring({column}, 1, {_PREFIX - 1})"
