"""The kinds of edge in a typed graph. Each joins two types of node, whichever way round."""

import hashlib
import json
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pyarrow as pa

from sparkwalk.errors import InputError

MOST_RELATIONS = MOST_TYPES = 127
"""Either is stored in a byte."""
RELATION = pa.field("relation", pa.int64())
"""The column of codes in a typed graph's rows."""


class Relation(TypedDict):
    name: str
    source_type: str
    target_type: str
    code: int
    """Stands for it in rows, since a reader cannot number the relations until it has met them all."""
    weight: str | None
    """The name of that column, or `count`."""
    timed: bool
    share: float
    ends: list[str]
    """The names of its two columns, if it had a table of its own with a header."""


def code_of(name: str, source_type: str, target_type: str) -> int:
    text = json.dumps([name, sorted([source_type, target_type])])
    return int.from_bytes(hashlib.sha256(text.encode()).digest()[:7], "little")


def numbers_of(codes: pa.ChunkedArray | pa.Array, relations: Sequence[Relation]) -> np.ndarray:
    """Places among the `relations`. A row that only declares a node has none, and gets any."""
    known = np.array([relation["code"] for relation in relations])
    order = np.argsort(known).astype(np.int8)
    return np.asarray(order[np.searchsorted(known[order], np.asarray(codes)).clip(max=len(known) - 1)])


def find_relation(relations: Sequence[Relation], name: str | None) -> int:
    """The place of the one that `--relation` names; or of the only one."""
    names = [relation["name"] for relation in relations]
    if not names:
        raise InputError(f"--relation {name} does nothing, since the graph has no relations.")
    if name is None and len(names) == 1:
        return 0
    if name not in names:
        lack = "Say which links you mean" if name is None else f"The graph has no relation {name!r}"
        raise InputError(f"{lack}: --relation takes {' | '.join(names)}.")
    return names.index(name)
