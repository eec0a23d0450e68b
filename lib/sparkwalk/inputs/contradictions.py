"""Where an edge table's own rows speak against the way that it is being read, stop and ask."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.content import distinct, hash_column, likeness, sketch
from sparkwalk.inputs.fields import counts_rows, is_fraction, is_number
from sparkwalk.inputs.lists import FIELDS, find_list, is_ragged
from sparkwalk.inputs.table import NULL_WORDS, ROW_NAMES, Table
from sparkwalk.settings import EdgeSettings

_FEW_WEIGHTS = 20
_FEW_NULLS = 4
_SAMPLED = 8192
_BY_POSITION = "Give --source, --target and any --weight by position, counting a row's fields from 1."


def refuse_other_layouts(table: Table, settings: EdgeSettings) -> None:
    """By the first rows of a table for which no column has been named."""
    header = table.header
    if header and not table.from_text:
        return
    rows = table.sample
    if not header and table.width == 3:
        refuse_matrix(table)
    whole = all(value.isdecimal() for row in rows for value in row if value)
    lists = whole or not (header or any(is_fraction(value) for row in rows for value in row))
    if lists and not (settings.target_list or settings.skip_bad_rows) and is_ragged(table):
        if table.name.endswith((".graph", ".metis")):
            raise InputError(
                f"{table.name} is in the METIS format, whose rows have no ids. Give it as an edge list."
            )
        colons = all(row[0].endswith(":") for row in rows)
        flags = "--delimiter : --target-list space" if colons else f"--target-list {FIELDS}"
        raise InputError(
            f"The rows of {table.name} differ in length. If each is a node and then its neighbours, add {flags}. "
            "If not, give every row the same fields."
        )
    if header and table.width > 2 and not settings.target_list:
        no_ids = any(is_fraction(row[2]) for row in rows) and not any(is_fraction(row[1]) for row in rows)
        unnamed_last = header[0] and not header[-1] and all(row[table.width - 1] for row in rows)
        if (header[0] == ROW_NAMES and no_ids and table.width == 3) or unnamed_last:
            weight = "--weight 3" if all(is_number(row[2]) for row in rows) else "--weight none"
            remedy = f"If the last lacks a name, add --source 1 --target 2 {weight}; if the first holds row names, "
            raise InputError(
                f"The header of {table.name} has fewer names than its rows have fields. "
                + (remedy + "--source 2 --target 3." if table.width == 3 else _BY_POSITION)
            )


def refuse_matrix(table: Table) -> None:
    """Its rows are named as its columns are; or else it is square, with zeros on its diagonal."""
    header, rows = table.header, table.sample
    if not header and rows and not rows[0][0]:  # its names recur below, and so passed for data
        header, *rows = rows
    named = (header or [])[1 : len(rows) + 1] == [row[0] for row in rows]
    square = (len(rows) == table.width or 20 <= len(rows) < table.width) and _has_no_loops(rows)
    if len(rows) > 2 and (named or square):
        raise InputError(
            f"{table.name} looks like an adjacency matrix, with a column for each node. Give it as a SciPy sparse "
            "matrix, or as a Matrix Market file. If its rows are edges, name the ends with --source and --target."
        )


def _has_no_loops(rows: list[list[str]]) -> bool:
    diagonal = [row[at] if at < len(row) else "" for at, row in enumerate(rows)]
    return all(is_number(own) and not float(own.replace(",", ".")) for own in diagonal)


def refuse_lists(table: Table, source: int, target: int) -> None:
    if not table.from_text:
        return
    sources, targets = ({row[end] for row in table.sample} for end in (source, target))
    ids = sources | targets
    if not find_list(sources, ids, all) and (found := find_list(targets - sources, ids, all)):
        raise InputError(
            f"{table.name} has the target {found[0][:80]!r}. Add --target-list {found[1]} if that is several nodes; "
            "or --target-list none if it is one."
        )


@dataclass
class Evidence:
    """What one task saw of all its rows."""

    doubts_weights: bool
    """Until one of them is no whole number."""
    doubts_nulls: bool
    columns: list[np.ndarray] = field(default_factory=lambda: [np.empty(0, np.uint64)] * 3)
    """A sketch of each end's values, and of the weights."""
    nulls: Counter[str] = field(default_factory=Counter)
    hub: int = 0
    """The most rows that another id can have, in the chunks with null words."""

    def see(self, ends: list[pa.Array], weights: np.ndarray) -> None:
        self.doubts_weights = self.doubts_weights and bool((weights == np.floor(weights)).all())
        if self.doubts_weights:
            numbers = [
                own.cast(pa.float64(), safe=False) if pa.types.is_integer(own.type) else own for own in ends
            ]
            self.columns = [
                sketch(seen, hash_column(own))
                for seen, own in zip(self.columns, [*numbers, pa.array(weights)])
            ]
        texts = [own for own in ends if self.doubts_nulls and own.type == pa.string()]
        if any(map(_has_null_word, texts)):
            ids, counts = pc.value_counts(pa.concat_arrays(texts)).flatten()
            null = pc.is_in(ids, pa.array(NULL_WORDS))
            self.nulls.update(
                dict(zip(pc.filter(ids, null).to_pylist(), pc.filter(counts, null).to_pylist()))
            )
            self.hub += pc.max(counts.filter(pc.invert(null))).as_py() or 0


def _has_null_word(ids: pa.Array) -> bool:
    """A hub shows in a sample, at a fraction of the cost."""
    some = (
        ids if len(ids) <= _SAMPLED else ids.take(np.random.default_rng(0).integers(len(ids), size=_SAMPLED))
    )
    return bool(pc.any(pc.is_in(some, pa.array(NULL_WORDS))).as_py())


def refuse_null_hub(found: list[Evidence], table: str) -> None:
    for word, count in sum((own.nulls for own in found), Counter[str]()).most_common(1):
        if count > max(_FEW_NULLS, 2 * sum(own.hub for own in found)):
            raise InputError(
                f"{word!r} is an end {count:,} times in {table}, far more often than any other id. If it means that "
                "there is no node, add --null-words --skip-bad-rows; if it is a node, --no-null-words."
            )


def refuse_weights_that_are_ids(found: list[Evidence], table: Table) -> None:
    """Three columns with no names may as well be two ends and a relation, or a row number and two ends."""
    if not all(own.doubts_weights for own in found):
        return
    *ends, weights = (sketch(*own) for own in zip(*(own.columns for own in found)))
    many, ratings = distinct(weights) > _FEW_WEIGHTS, distinct(weights) < 4
    for place, (odd, other) in enumerate([ends, ends[::-1]]):
        few = 2 * distinct(odd) <= distinct(weights)
        if (many or few) and not ratings and likeness(weights, other) > max(0.25, 2 * likeness(odd, other)):
            sign = f"The third column of {table.name} holds the same ids as column {2 - place}"
        elif many and 1 < distinct(odd) <= min(_FEW_WEIGHTS / 2, distinct(weights) / 10):
            sign = f"Column {place + 1} of {table.name} has only {distinct(odd)} different values"
        elif (
            many
            and place == 0
            and counts_rows(table.sample)
            and likeness(odd, other) < 0.5
            and distinct(other) > 1
        ):
            sign = f"The first column of {table.name} counts its rows"
        else:
            continue
        raise InputError(
            f"{sign}. If column {place + 1} is no end, add --source {2 - place} --target 3; if it is, confirm the "
            "weights with --weight 3."
        )
