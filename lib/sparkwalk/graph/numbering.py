"""Number the nodes by falling degree, then by id, and put the edges into those numbers.

There are two ways, with one result: within a single task, or by exchanges among many. Both first give each id a code,
so that all work on the edges is done on integers, by the functions of `graph/pairs.py`.

Exchanges go through files: Spark's own joins take over ten times as long.
"""

import math
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.base import Engine, Order
from sparkwalk.engine.rows import Rows, Tables, at_least, generated
from sparkwalk.graph.pairs import (
    Pairs,
    as_arcs,
    as_pairs,
    encode,
    encode_rows,
    merge_repeats,
    neighbours_of,
    shard_rows,
    slot,
    unpack,
)
from sparkwalk.inputs.content import hash_column
from sparkwalk.store.exchange import columns_of, gather, scatter, set_aside, table_of
from sparkwalk.store.location import Location, unique
from sparkwalk.store.parts import read_part

_ORDER: Order = [("degree", "descending"), ("id", "ascending")]
_MOST_BUCKETS = 2**14
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def number_in_memory(rows: pa.Table, weighted: bool, directed: bool) -> tuple[pa.Array, np.ndarray, Pairs]:
    """The ids in the order of their numbers, each code's number, and the distinct pairs of codes."""
    ids, coded = encode_rows(rows, weighted)
    pairs = merge_repeats(as_pairs(coded, directed), weighted)
    degree = np.bincount(neighbours_of(pairs), minlength=len(ids))
    order = np.asarray(pc.sort_indices(pa.table({"degree": degree, "id": ids}), _ORDER))
    return ids.take(order), _numbers([order], len(ids)), pairs


class Coded(NamedTuple):
    """The rows in batches, and the ids in buckets by their hash. A bucket's ids have consecutive codes."""

    scratch: Location
    id_type: pa.DataType
    batches: list[Location]
    """Rows whose ends are places among their own batch's ids."""
    ids: list[Location]
    answers: list[Location]
    """From each bucket to each batch: an id's `place` in the batch, and its `index` in the bucket."""
    starts: list[int]
    """Each bucket's first code."""

    @property
    def nodes(self) -> int:
        return self.starts[-1]

    def rows(self, batch: int) -> dict[str, np.ndarray]:
        """With codes for ends."""
        answers = [columns_of(gather([file], batch)) for file in self.answers]
        codes = np.empty(sum(len(own["place"]) for own in answers), np.int32)
        for own, start in zip(answers, self.starts):
            codes[own["place"]] = own["index"] + start
        rows = columns_of(read_part(self.batches[batch]))
        return rows | {end: codes.take(rows[end]) for end in ("source", "target")}


class Merged(NamedTuple):
    pairs: list[Location]
    """No pair is in two files."""
    degrees: list[Location]
    """From each of those to each bucket: a node's `code`, and its `degree` within the file."""


class Ranking(NamedTuple):
    runs: list[Location]
    """`id, code`, in the order of the nodes' numbers."""
    starts: list[int]


def code_ids(engine: Engine, rows: Rows, size: int, at_once: int, weighted: bool, scratch: Location) -> Coded:
    """Of about `size` rows, of which a task holds `at_once`. An id travels once for each batch that has it."""
    buckets = min(_MOST_BUCKETS, math.ceil(size / at_once))

    def ask(tables: Tables) -> list[tuple[Location, Location]]:
        files = []
        for table in at_least(at_once, tables):
            ids, coded = encode_rows(table, weighted)
            question = table_of({"id": ids, "place": np.arange(len(ids), dtype=np.int32)})
            home = _bucket(hash_column(ids), buckets)
            files.append((set_aside(scratch, coded), scatter(scratch, question, home, buckets)))
        return files

    batches, questions = zip(*chain(*engine.map_parts(rows, ask)))

    def answer(bucket: int) -> tuple[Location, Location, int]:
        by_batch = [gather([file], bucket) for file in questions]
        asked = pa.concat_tables(by_batch)
        ids, index = encode(asked["id"])
        batch = np.repeat(np.arange(len(by_batch)), list(map(len, by_batch)))
        answers = scatter(scratch, table_of({"place": asked["place"], "index": index}), batch, len(by_batch))
        return set_aside(scratch, {"id": ids}), answers, len(ids)

    ids, answers, counts = map(list, zip(*engine.map(answer, range(buckets))))
    _discard(questions)
    starts = list(accumulate(counts, initial=0))
    return Coded(scratch, rows.schema.field("source").type, list(batches), ids, answers, starts)


def merge_pairs(engine: Engine, coded: Coded, weighted: bool, directed: bool) -> Merged:
    """Rows meet by the hash of both their ends, so a hub makes no task larger."""
    scratch, buckets = coded.scratch, len(coded.ids)

    def deal(batch: int) -> Location:
        pairs = as_pairs(coded.rows(batch), directed)
        return scatter(scratch, table_of(pairs), _bucket(pairs["pair"], buckets), buckets)

    dealt = engine.map(deal, range(len(coded.batches)))
    _discard([*coded.batches, *coded.answers])

    def merge(bucket: int) -> tuple[Location, Location]:
        pairs = merge_repeats(columns_of(gather(dealt, bucket)), weighted)
        codes, degree = np.unique(neighbours_of(pairs), return_counts=True)
        degrees = table_of({"code": codes, "degree": degree.astype(np.int32)})
        home = np.repeat(np.arange(buckets), np.diff(np.searchsorted(codes, coded.starts)))
        return set_aside(scratch, pairs), scatter(scratch, degrees, home, buckets)

    merged = Merged(*map(list, zip(*engine.map(merge, range(buckets)))))
    _discard(dealt)
    return merged


def rank_nodes(engine: Engine, coded: Coded, merged: Merged, at_once: int) -> Ranking:
    def nodes(bucket: int) -> Tables:
        start, stop = coded.starts[bucket : bucket + 2]
        shares = columns_of(gather(merged.degrees, bucket))
        degree = np.bincount(shares["code"] - start, shares["degree"], stop - start).astype(np.int32)
        ids = read_part(coded.ids[bucket])["id"]
        yield pa.table({"id": ids, "code": np.arange(start, stop, dtype=np.int32), "degree": degree})

    def keep(tables: Tables) -> list[tuple[Location, int]]:
        runs = at_least(at_once, tables)
        return [(set_aside(coded.scratch, {"id": run["id"], "code": run["code"]}), len(run)) for run in runs]

    schema = pa.schema({"id": coded.id_type, "code": pa.int32(), "degree": pa.int32()})
    rows = generated(nodes, range(len(coded.ids)), schema)
    ranked = engine.sort(rows, _ORDER, math.ceil(coded.nodes / at_once))
    runs, sizes = zip(*chain(*engine.map_parts(ranked, keep)))
    _discard([*coded.ids, *merged.degrees])
    return Ranking(list(runs), list(accumulate(sizes, initial=0)))


def send_home(
    engine: Engine, merged: Merged, ranking: Ranking, shards: int, per_home: int, scratch: Location
) -> tuple[list[Location], list[Location]]:
    """Files to gather the nodes' `slot, id` from, and the arcs. A home has `per_home` consecutive shards."""
    nodes, homes = ranking.starts[-1], math.ceil(shards / per_home)
    slots_per_home = np.uint32(per_home * shard_rows(nodes, shards))

    def number_table() -> Iterator[tuple[str, np.ndarray]]:
        yield "number", _numbers((np.asarray(read_part(run, ["code"])[0]) for run in ranking.runs), nodes)

    replica = engine.replicate("nodes", unique(), number_table)

    def send_arcs(file: Location) -> Location:
        arcs = as_arcs(columns_of(read_part(file)), replica()["number"], shards)
        return scatter(scratch, table_of(arcs), unpack(arcs["pair"])[0] // slots_per_home, homes)

    def send_nodes(run: int) -> Location:
        slots = slot(np.arange(*ranking.starts[run : run + 2]), nodes, shards)
        table = table_of({"slot": slots, "id": read_part(ranking.runs[run], ["id"])[0]})
        return scatter(scratch, table, slots // slots_per_home, homes)

    tasks = [partial(send_arcs, file) for file in merged.pairs]
    tasks += [partial(send_nodes, run) for run in range(len(ranking.runs))]
    files = engine.map(lambda task: task(), tasks)
    _discard([*merged.pairs, *ranking.runs])
    return files[len(merged.pairs) :], files[: len(merged.pairs)]


def _numbers(ranked_codes: Iterable[np.ndarray], nodes: int) -> np.ndarray:
    numbers, start = np.empty(nodes, np.uint32), 0
    for codes in ranked_codes:
        numbers[codes] = np.arange(start, start + len(codes), dtype=np.uint32)
        start += len(codes)
    return numbers


def _bucket(words: np.ndarray, buckets: int) -> np.ndarray:
    """By multiplying, which spreads well enough here, and needs no division."""
    spread = words * _GOLDEN
    spread >>= np.uint64(32)
    spread *= np.uint64(buckets)
    spread >>= np.uint64(32)
    return spread.astype(np.uint16)


def _discard(files: Iterable[Location]) -> None:
    """As soon as a round is over, so that the disk holds two copies of the edges at most."""
    for file in files:
        file.discard()
