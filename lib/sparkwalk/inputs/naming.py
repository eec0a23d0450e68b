"""Tell each row of a typed edge table its two types and its relation."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.table import Chunk, is_missing
from sparkwalk.store.ids import as_text, check_type_name, typed_keys
from sparkwalk.store.relations import MOST_RELATIONS, Relation, code_of


class Kind(NamedTuple):
    """Of an edge. A lone node has only its type, twice."""

    source_type: str
    target_type: str
    name: str


@dataclass(frozen=True)
class Naming:
    """For each field of a `Kind`: the column that holds it, or one value for all rows, or nothing."""

    columns: tuple[int | None, ...]
    fixed: tuple[str | None, ...]
    known: Sequence[Relation] = ()
    """Those of the graph that the rows are about, if it exists already. They fill in what a row does not say."""
    any_pair: bool = False
    """Whether the rows need only types, and no relation."""

    def keys(
        self, chunk: Chunk, ends: list[pa.Array], met: Counter[Kind]
    ) -> tuple[list[pa.Array], np.ndarray]:
        """The keys of the `ends`, and each row's code. The chunk's `kinds` must have no gaps."""
        index, told = self._distinct(chunk, len(ends[0]))
        lone = len(chunk.columns) == 1
        kinds = [
            self._lone(own[chunk.side], chunk.place) if lone else self._kind(own, chunk.place) for own in told
        ]
        for kind, count in zip(kinds, np.bincount(index).tolist()):
            met[kind] += count
        types = (pa.array([kind[end] for kind in kinds], pa.string()) for end in (0, 1))
        keys = [
            typed_keys(own[0] if len(own) == 1 else own.take(index), ids) for own, ids in zip(types, ends)
        ]
        return keys, np.array([0 if lone else self._code(kind) for kind in kinds], np.int64)[index]

    def codes(self, chunk: Chunk) -> np.ndarray:
        """Of each row's relation; or −1, where its `kinds` have a gap."""
        whole = ~np.any(list(map(is_missing, chunk.kinds)), axis=0)
        codes = np.full(len(whole), -1, np.int64)
        index, told = self._distinct(
            chunk._replace(kinds=tuple(pc.filter(own, whole) for own in chunk.kinds)), int(whole.sum())
        )
        codes[whole] = np.array([self._code(self._kind(own, chunk.place)) for own in told], np.int64)[index]
        return codes

    def _distinct(self, chunk: Chunk, size: int) -> tuple[np.ndarray, list[list[str | None]]]:
        """What the rows say, each once; and every row's place among those."""
        columns, index = [as_text(own) for own in chunk.kinds], np.zeros(size, np.int64)
        firsts = index[:1]
        for column in columns:
            coded = column.dictionary_encode(null_encoding="encode")
            index = index * len(coded.dictionary) + np.asarray(coded.indices)
            _, firsts, index = np.unique(index, return_index=True, return_inverse=True)
        if len(firsts) > 2 * MOST_RELATIONS:
            raise InputError(
                f"{chunk.place} has {len(firsts):,} combinations of types and relation, and the limit is "
                f"{MOST_RELATIONS} relations. Check --source-type, --target-type and --relation-column."
            )
        places = [place for place, column in enumerate(self.columns) if column is not None]
        found = [{place: own[row].as_py() for place, own in zip(places, columns)} for row in firsts.tolist()]
        return index, [[own.get(place, value) for place, value in enumerate(self.fixed)] for own in found]

    def _lone(self, node_type: str | None, place: str) -> Kind:
        if node_type is None:
            raise InputError(f"{place} has a node with no edge, and does not say its type. Leave it out.")
        return Kind(check_type_name(node_type, place), node_type, "")

    def _kind(self, told: list[str | None], place: str) -> Kind:
        source, target, name = told
        if not self.known or (self.any_pair and source and target):
            types = [check_type_name(str(own), place) for own in (source, target)]
            return Kind(types[0], types[1], name or "-".join(sorted(types)))
        fitting = [
            Kind(*ends, relation["name"])
            for relation in self.known
            for ends in [_ends_as_told(relation, source, target)]
            if ends and name in (None, relation["name"], _unqualified(relation))
        ]
        if len(fitting) == 1 or (self.any_pair and len({kind[:2] for kind in fitting}) == 1):
            return fitting[0]
        names = " | ".join(relation["name"] for relation in self.known)
        if fitting:
            raise InputError(
                f"{place} does not say which relation it holds. Add --relation {names}, or a column `relation`."
            )
        said = ", ".join(f"{field} {value!r}" for field, value in zip(Kind._fields, told) if value)
        raise InputError(f"{place} has edges with {said}, which fit none of the graph's relations: {names}.")

    def _code(self, kind: Kind) -> int:
        known = (relation["code"] for relation in self.known if relation["name"] == kind.name)
        return next(known, code_of(kind.name, kind.source_type, kind.target_type))


def qualified(relation: Relation) -> str:
    """Tells apart relations of one name between different types."""
    return relation["name"] + _suffix(relation)


def _unqualified(relation: Relation) -> str:
    return relation["name"].removesuffix(_suffix(relation))


def _suffix(relation: Relation) -> str:
    return f":{relation['source_type']}-{relation['target_type']}"


def _ends_as_told(relation: Relation, source: str | None, target: str | None) -> tuple[str, str] | None:
    """Its two types, the way round that fits."""
    ends = relation["source_type"], relation["target_type"]
    return next(
        (own for own in (ends, ends[::-1]) if source in (None, own[0]) and target in (None, own[1])), None
    )
