"""Check one chunk of an edge table, and count what it holds."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.inputs.content import fingerprint_hashes, hash_column, sketch
from sparkwalk.inputs.contradictions import Evidence
from sparkwalk.inputs.lacking import Lacking
from sparkwalk.inputs.lists import split_cells
from sparkwalk.inputs.naming import Kind, Naming
from sparkwalk.inputs.numbers import NumberReader
from sparkwalk.inputs.spelling import Spelling
from sparkwalk.inputs.table import BadRows, Chunk, is_missing, kept, without_null_words
from sparkwalk.store.exchange import table_of
from sparkwalk.store.ids import SIDES, as_text, typed_keys

if TYPE_CHECKING:
    from sparkwalk.inputs.times import TimeReader

_BEFORE_ALL = -np.inf
"""The time of a relation that has none, beside others that may."""


@dataclass
class Tally:
    """What one task saw."""

    numbers: NumberReader
    times: "TimeReader | None"
    evidence: Evidence
    null_words: bool | None
    lacking: Lacking
    files: list[str] = field(default_factory=list)
    counts: Counter[str] = field(default_factory=Counter)
    bad: BadRows = field(default_factory=BadRows)
    content: int = 0
    timed_content: int = 0
    ids: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))
    spellings: list[Spelling] = field(default_factory=lambda: [Spelling(), Spelling()])
    narrow: bool = True
    """Whether all the longs so far fit 32 bits."""
    weighted: bool = False
    weight_range: list[float] = field(default_factory=list)
    time_range: list[float] = field(default_factory=list)
    kinds: Counter[Kind] = field(default_factory=Counter)


def extremes(values: "np.ndarray | list[float]") -> list[float]:
    return [float(np.min(values)), float(np.max(values))] if len(values) else []


def check_rows(
    chunk: Chunk, tally: Tally, from_text: bool, bipartite: bool, naming: Naming | None
) -> pa.Table:
    """The ids are given in the narrowest type from which a cast brings them back: text such as `7` as an integer."""
    if declared := len(chunk.columns) == 1:  # nodes, which may have no edge
        source = target = chunk.columns[0]
        weight, time = np.zeros((2, len(source)))
        tally.counts.update(declared=len(source))
    else:
        source, target, weight, time, kinds = _good_rows(chunk, tally, naming)
        chunk = chunk._replace(kinds=kinds)
    longs = [own.see(ids) for own, ids in zip(tally.spellings, (source, target)) if from_text]
    if not declared:
        numbers = [
            own if long is None else long for own, long in zip((source, target), longs or (None, None))
        ]
        tally.evidence.see(numbers, weight)
    if naming:
        (source, target), codes = naming.keys(chunk, [source, target], tally.kinds)
    elif bipartite:
        sides = [SIDES[chunk.side]] * 2 if declared else SIDES
        source, target = (typed_keys(side, ids) for side, ids in zip(sides, (source, target)))
    as_longs = from_text and not (bipartite or naming) and all(ids is not None for ids in longs)
    ends = longs if as_longs else [source, target]
    if not declared:
        loop = np.asarray(pc.equal(*ends))
        usable = ~loop & (weight > 0)
        tally.counts.update(
            rows=len(chunk.columns[0]) + len(chunk.malformed),
            self_loops=int(np.count_nonzero(loop)),
            zero_weights=int(np.count_nonzero(~loop & ~usable)),
            usable=int(np.count_nonzero(usable)),
        )
        tally.weight_range = extremes(tally.weight_range + extremes(weight[weight > 0]))
        if tally.times:
            tally.time_range = extremes(tally.time_range + extremes(time[usable & np.isfinite(time)]))
        weight[loop] = 0

    rows = dict(zip(("source", "target"), _narrowed(ends, tally)), weight=pa.array(weight))
    hashes = list(map(hash_column, (source, target, rows["weight"])))
    if naming:
        rows["relation"] = pa.array(codes)
        hashes.append(hash_column(rows["relation"]))
    tally.content += fingerprint_hashes(hashes)
    tally.ids = sketch(tally.ids, *hashes[:2])
    if tally.times:
        rows["time"] = pa.array(time)
        tally.timed_content += fingerprint_hashes([*hashes, hash_column(rows["time"])])
    elif naming:
        rows["time"] = pa.array(np.full(len(weight), _BEFORE_ALL))
    return table_of(rows)


def spread_targets(chunks: Iterator[Chunk], mark: str | None) -> Iterator[Chunk]:
    """A row for each target in a list. A source with an empty list is still a node."""
    for chunk in chunks:
        source, target, *rest = chunk.columns
        if mark:
            lists = split_cells(target, mark)
            row, lone = (
                pc.list_parent_indices(lists),
                np.asarray(pc.list_value_length(lists).fill_null(0)) == 0,
            )
            target = lists.flatten()
        else:
            lone = is_missing(target)
            row, target = np.flatnonzero(~lone), pc.filter(target, ~lone)
        yield chunk._replace(
            columns=[as_text(source).take(row), as_text(target), *(own.take(row) for own in rest)],
            kinds=tuple(own.take(row) for own in chunk.kinds),
        )
        lone &= ~is_missing(source)
        kinds = tuple(pc.filter(own, lone) for own in chunk.kinds)
        yield Chunk(chunk.place, [as_text(pc.filter(source, lone))], [], kinds=kinds)


def set_kinds_apart(chunk: Chunk, count: int) -> Chunk:
    """Its last `count` columns become its `kinds`."""
    if not count or len(chunk.columns) == 1:
        return chunk
    return chunk._replace(columns=chunk.columns[:-count], kinds=tuple(chunk.columns[-count:]))


def _narrowed(ends: list[pa.Array], tally: Tally) -> list[pa.Array]:
    """Compressing the zeros of small longs takes several times as long as storing 32 bits."""
    if tally.narrow and pa.types.is_int64(ends[0].type):
        try:
            return [ids.cast(pa.int32()) for ids in ends]
        except pa.ArrowInvalid:
            tally.narrow = False
    return ends


def _good_rows(
    chunk: Chunk, tally: Tally, naming: Naming | None
) -> tuple[pa.Array, pa.Array, np.ndarray, np.ndarray, tuple[pa.Array, ...]]:
    source, target, *rest = chunk.columns
    if tally.null_words:
        source, target = without_null_words(source), without_null_words(target)
    time = tally.times.read(rest.pop()) if tally.times else np.zeros(len(source))
    tally.weighted |= bool(rest)
    weight = tally.numbers.read(rest[0]) if rest else np.ones(len(source))
    untimed = ~np.isfinite(time)
    if naming and any(tally.lacking):
        weightless, timeless = tally.lacking.rows(chunk, naming)
        weight, time = np.where(weightless, 1, weight), np.where(timeless, _BEFORE_ALL, time)
        untimed &= ~timeless
    problems = {
        "an end is missing": is_missing(source) | is_missing(target),
        "the weight is empty, or not a finite number": ~np.isfinite(weight),
        "the weight is negative": weight < 0,
        "the time is empty, or neither a number nor a date with the year first (see --time-format)": untimed,
    }
    if chunk.kinds:
        problems["a type or the relation is missing"] = np.any(list(map(is_missing, chunk.kinds)), axis=0)
    good = ~tally.bad.add_broken(chunk, [source, target])
    tally.bad.add_malformed(chunk)
    for reason, bad in problems.items():
        tally.bad.add(chunk, bad & good, reason)
        good &= ~bad
    return (
        kept(source, good),
        kept(target, good),
        weight[good],
        time[good],
        tuple(kept(own, good) for own in chunk.kinds),
    )
