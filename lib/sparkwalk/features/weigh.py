"""Give each id one sparse row of weighted features, whatever the graph.

The rows are cut into parts by id, and every sum adds the parts in order. Features are ordered by their content, not
their names. So the result is the same to the bit for any form of the table, on any cluster.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pandas.util import hash_array
from scipy import sparse

from sparkwalk.engine.base import Engine
from sparkwalk.engine.rows import from_files
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.features.reduction import Sums, Weighting, weigh, weighting
from sparkwalk.inputs.content import hash_column, hash_rows, mixed
from sparkwalk.store.copies import ENTRIES, FeatureCopy
from sparkwalk.store.ids import types_in
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part, to_array, write_part
from sparkwalk.store.sparse import from_sparse, to_sparse
from sparkwalk.store.stage import Stage
from sparkwalk.store.vectors import Space

ENTRIES_PER_PART = 2**21
MAX_FEATURES = 2**17
_SUMS = (*Sums._fields, "hash")


class _Part(NamedTuple):
    matrix: Location
    """Its columns are the rows of `features`."""
    features: Location
    counts: dict[str, np.ndarray]
    """As `_by_type` divides its rows: how many there are, and how many have a feature that is not zero."""


@dataclass(frozen=True)
class Weighted(Stage):
    """Rows of `id, columns, values`, and the vocabulary."""

    NAME = "weigh"

    ids: int
    entries: int
    features: int
    unused_features: int
    width: int
    saw_labels: bool


def weigh_features(run: Run, copy: FeatureCopy, earlier: Space | None = None) -> Weighted:
    """An `earlier` model decides the features and their weights."""
    saw_labels = copy.saw_labels or bool(earlier and earlier.saw_labels)

    def build(folder: Location) -> Weighted:
        engine, scratch = run.engine, folder / "scratch"
        parts = _cut(engine, copy, scratch)
        ids, filled = sum((own for part in parts for own in part.counts.values()), np.zeros(2, int)).tolist()
        if not filled:
            raise InputError("The feature table has no feature that is not zero.")
        ((vocabulary, kept, unused),) = engine.map(
            lambda _: _vocabulary(parts, earlier, copy.typed, folder), [0]
        )
        names = engine.map(lambda part: _weighted(part, folder / vocabulary, copy.typed, folder), parts)
        scratch.delete()
        files = {"weighted": names, "vocabulary": [vocabulary]}
        return Weighted(ids, copy.entries, kept, unused, kept + 1, saw_labels, names=files)

    return run.stage(Weighted, [copy.content, saw_labels, earlier and earlier.key], build)


def _cut(engine: Engine, copy: FeatureCopy, scratch: Location) -> list[_Part]:
    count = math.ceil(copy.entries / ENTRIES_PER_PART)
    entries = from_files(copy.files("entries"), ENTRIES, count)
    if count <= 1:
        return [engine.map_whole(entries, lambda table: _tidy(table, copy.typed, scratch))] if count else []
    return engine.map_groups(
        entries,
        lambda table: hash_column(table["id"]).view(np.int64) % count,
        count,
        lambda _, table: _tidy(table, copy.typed, scratch),
    )


def _tidy(entries: pa.Table, typed: bool, scratch: Location) -> _Part:
    """One part as a sparse matrix, with its rows in the order of their ids; and sums over its features."""
    ids = pc.unique(entries["id"]).sort()
    coded = entries["feature"].combine_chunks().dictionary_encode()
    row, column, value = (
        to_array(pc.index_in(entries["id"], ids)),
        to_array(coded.indices),
        to_array(entries["value"]),
    )
    order = np.argsort(row.astype(np.int64) << 32 | column)
    row, column, value = row[order], column[order], value[order]
    again = np.append(False, (np.diff(row) == 0) & (np.diff(column) == 0))
    if len(clashes := np.flatnonzero(again & (value != np.roll(value, 1)))):
        node, feature = ids[row[clashes[0]]].as_py(), coded.dictionary[column[clashes[0]]].as_py()
        what = f"values for {feature!r}" if feature else "feature rows"
        raise InputError(f"The node {node!r} has two different {what}. Keep one.")

    real = ~again & (value != 0) & np.asarray(pc.not_equal(coded.dictionary, ""))[column]
    row, column, value, size = row[real], column[real], value[real], len(coded.dictionary)
    if np.abs(value).max(initial=1) > 1e100 or np.abs(value).min(initial=1) < 1e-150:
        raise InputError("A feature lies beyond 1e100, or within 1e-150 of zero. Scale the features.")
    hashes = np.zeros(size, np.uint64)
    id_hashes = mixed(hash_array(np.asarray(ids), categorize=False))
    np.add.at(hashes, column, hash_rows([pa.array(id_hashes[row]), pa.array(value)]))
    sums = [np.bincount(column, weights, size) for weights in (None, value % 1 != 0, value, value**2)]
    matrix = sparse.csr_matrix((value, (row, column)), (len(ids), size))
    features = {"feature": coded.dictionary, **dict(zip(_SUMS, [*sums, hashes]))}
    filled = np.bincount(row, minlength=len(ids)) > 0
    return _Part(
        scratch / write_part(scratch, "matrix", [{"id": ids, **from_sparse(matrix)}]),
        scratch / write_part(scratch, "features", [features]),
        {name: np.array([own.sum(), (own & filled).sum()]) for name, own in _by_type(ids, typed).items()},
    )


def _vocabulary(
    parts: list[_Part], earlier: Space | None, typed: bool, folder: Location
) -> tuple[str, int, int]:
    """The commonest features and their weighting; how many those are; and how many others there are."""
    table = read_part(parts[0].features)
    for part in parts[1:]:
        grouped = pa.concat_tables([table, read_part(part.features)]).group_by("feature", use_threads=False)
        totals = grouped.aggregate([(name, "sum") for name in _SUMS])
        table = totals.select(["feature", *(f"{name}_sum" for name in _SUMS)]).rename_columns(
            ["feature", *_SUMS]
        )
    table = table.filter(pc.greater(table["present"], 0))
    if earlier:
        kept = read_part(earlier.file("vocabulary"))
        others = table.filter(pc.invert(pc.is_in(table["feature"], kept["feature"].combine_chunks())))
        if len(others) == len(table):
            raise InputError(
                f"The trained model knows features such as {kept['feature'][:3].to_pylist()}, and none of these, "
                f"such as {table['feature'][:3].to_pylist()}."
            )
        return write_part(folder, "vocabulary", [kept]), len(kept), len(others)
    kept = table.sort_by([("present", "descending"), ("hash", "ascending"), ("feature", "ascending")])[
        :MAX_FEATURES
    ]
    sums = Sums(*(to_array(kept[name]) for name in Sums._fields))
    weights = Weighting(np.zeros(len(kept)), np.zeros(len(kept)), np.zeros(len(kept), bool))
    for name, own in _by_type(kept["feature"].combine_chunks(), typed).items():
        rows, filled = np.sum([part.counts[name] for part in parts if name in part.counts], axis=0).tolist()
        for whole, values in zip(weights, weighting(Sums(*(column[own] for column in sums)), rows, filled)):
            whole[own] = values
    return (
        write_part(folder, "vocabulary", [{"feature": kept["feature"], **weights._asdict()}]),
        len(kept),
        len(table) - len(kept),
    )


def _weighted(part: _Part, vocabulary: Location, typed: bool, folder: Location) -> str:
    kept, rows, own = read_part(vocabulary), read_part(part.matrix), read_part(part.features)["feature"]
    entries = to_sparse(rows, len(own)).tocoo()
    column = to_array(pc.index_in(own, kept["feature"].combine_chunks()).fill_null(-1))[entries.col]
    known = column >= 0
    matrix = sparse.csr_matrix(
        (entries.data[known], (entries.row[known], column[known])), (len(rows), len(kept))
    )
    weights = Weighting(*(to_array(kept[name]) for name in Weighting._fields))
    features, blocks = _by_type(kept["feature"].combine_chunks(), typed), []
    for name, members in _by_type(rows["id"].combine_chunks(), typed).items():
        theirs = features.get(name, False)  # a type's rows are not shifted by the means of another's features
        blocks.append(weigh(matrix[members], Weighting(*(column * theirs for column in weights))))
    return write_part(folder, "weighted", [{"id": rows["id"], **from_sparse(sparse.vstack(blocks, "csr"))}])


def _by_type(keys: pa.Array, typed: bool) -> dict[str, np.ndarray]:
    """Marks the ids or the features of each type, in the order of their first. Untyped, all are of one."""
    if not typed:
        return {"": np.ones(len(keys), bool)}
    coded = types_in(keys).dictionary_encode()
    return {
        name: np.asarray(coded.indices) == place for place, name in enumerate(coded.dictionary.to_pylist())
    }
