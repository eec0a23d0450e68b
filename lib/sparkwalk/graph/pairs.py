"""Edges between nodes that have *codes*, which are whole numbers from 0 in no particular order.

An edge's two ends are packed into one 64-bit word, `pair`, so that a plain sort orders the edges and finds repeats.
Beside it stand only the weights that can differ: `weight`, from the first end to the second, unless all are 1; and
`weight_in`, the other way, in a directed graph. A typed graph has a row for each `relation` that joins the two ends.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

Pairs = dict[str, np.ndarray]

_SPAN_PER_ID = 4
_BLOCK = 2**16


def encode(ids: pa.ChunkedArray) -> tuple[pa.Array, np.ndarray]:
    """The distinct ids, and the place of each id among them."""
    if pa.types.is_int64(ids.type) and len(ids):
        lowest, highest = (end.as_py() for end in pc.min_max(ids).values())
        span = highest - lowest + 1
        if span <= _SPAN_PER_ID * len(ids):  # a table with a place for each is much faster than hashing
            chunks, present = list(map(np.asarray, ids.chunks)), np.zeros(span, bool)
            for values in chunks:
                present[values - lowest] = True
            distinct, codes = np.flatnonzero(present), np.empty(span, np.int32)
            codes[distinct] = np.arange(len(distinct), dtype=np.int32)
            return pa.array(distinct + lowest), np.concatenate([codes.take(own - lowest) for own in chunks])
    coded = ids.dictionary_encode().combine_chunks()
    return coded.dictionary, np.asarray(coded.indices)


def encode_rows(rows: pa.Table, weighted: bool) -> tuple[pa.Array, dict[str, np.ndarray]]:
    """The ids, and the rows that make an edge, with their ends as places among those ids."""
    ids, codes = encode(
        pa.chunked_array([*rows["source"].chunks, *rows["target"].chunks], rows["source"].type)
    )
    weight = np.asarray(rows["weight"])
    columns = {"source": codes[: len(rows)], "target": codes[len(rows) :]}
    if weighted:
        columns["weight"] = weight
    if "relation" in rows.column_names:
        columns["relation"] = np.asarray(rows["relation"])
    usable = weight > 0
    return ids, columns if usable.all() else {name: own[usable] for name, own in columns.items()}


def pack(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    halves = np.empty((len(first), 2), "<u4")
    halves[:, 1], halves[:, 0] = first, second
    return halves.view("<u8").ravel()


def unpack(pair: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    halves = pair.view("<u4")
    return halves[1::2], halves[::2]


def as_pairs(rows: dict[str, np.ndarray], directed: bool) -> Pairs:
    """With the lower code first, so that the rows between two nodes have one `pair`."""
    source, target = rows["source"], rows["target"]
    pairs = {"pair": pack(np.minimum(source, target), np.maximum(source, target))}
    if directed:
        weight = rows.get("weight", np.float32(1))
        return pairs | {"weight": weight * (source < target), "weight_in": weight * (source > target)}
    return pairs | {name: rows[name] for name in ("weight", "relation") if name in rows}


def in_order(pairs: Pairs) -> Pairs:
    """It may sort them in place."""
    if len(pairs) == 1:  # sorting values is several times as fast as finding their order
        pair = np.require(pairs["pair"], requirements=["W"])
        pair.sort()
        return {"pair": pair}
    order = np.argsort(pairs["pair"])
    if "relation" in pairs:  # most pairs have one row, and need no second key
        again = np.diff(pairs["pair"].take(order)) == 0
        crowded = np.flatnonzero(np.append(again, False) | np.append(False, again))
        rows = order[crowded]
        order[crowded] = rows[np.lexsort((pairs["relation"][rows], pairs["pair"][rows]))]
    return {name: column.take(order) for name, column in pairs.items()}


def merge_repeats(pairs: Pairs, weighted: bool) -> Pairs:
    """Each pair once, or once for each relation.

    Its weights are added in ascending order, so that the order of the rows cannot round them.
    """
    pairs = in_order(pairs)
    pair = pairs.pop("pair")
    fresh = np.ones(len(pair), bool)
    fresh[1:] = pair[1:] != pair[:-1]
    merged = {}
    if (relation := pairs.pop("relation", None)) is not None:
        fresh[1:] |= relation[1:] != relation[:-1]
        merged["relation"] = relation[fresh]
    merged["pair"] = pair[fresh]
    for name, weight in pairs.items():
        index = np.cumsum(fresh) - 1
        if weighted:
            crowded = np.flatnonzero(np.bincount(index)[index] > 2)  # two add up the same either way
            weight[crowded] = weight[crowded][np.lexsort((weight[crowded], index[crowded]))]
        sums = np.bincount(index, weight).astype(np.float64, copy=False)
        merged[name] = sums if weighted else np.minimum(sums, 1).astype(np.float32)
    return merged


def ends_of(pairs: Pairs) -> np.ndarray:
    """The two codes of each pair, side by side."""
    return pairs["pair"].view("<i4")


def neighbours_of(pairs: Pairs) -> np.ndarray:
    """Of merged pairs: each code, as often as it has neighbours."""
    pair = pairs["pair"]
    return ends_of(
        {"pair": pair[np.append(True, pair[1:] != pair[:-1])]} if "relation" in pairs and len(pair) else pairs
    )


def as_arcs(pairs: Pairs, numbers: np.ndarray, shards: int) -> Pairs:
    """Each pair as seen from either end, given each code's number: that end's `slot`, and the other's number."""
    ends, pair = ends_of(pairs), np.empty(2 * len(pairs["pair"]), "<u8")
    for start in range(0, len(ends), _BLOCK):  # what is made on the way stays in the cache
        own = numbers.take(ends[start : start + _BLOCK])
        slots = slot(own, len(numbers), shards)
        first, second = unpack(pair[start : start + _BLOCK])
        first[::2], first[1::2], second[:] = slots[1::2], slots[::2], own
    arcs = {"pair": pair}
    if "relation" in pairs:
        arcs["relation"] = pairs["relation"].repeat(2)
    if "weight" in pairs:
        forth, back = pairs["weight"], pairs.get("weight_in", pairs["weight"])
        arcs["weight"] = np.column_stack([forth, back]).ravel()
        if "weight_in" in pairs:
            arcs["weight_in"] = np.column_stack([back, forth]).ravel()
    return arcs


def shard_rows(nodes: int, shards: int) -> int:
    """In the fullest shard."""
    return -(-nodes // shards)


def slot(number: np.ndarray, nodes: int, shards: int) -> np.ndarray:
    """A node's place if the shards are laid end to end, each as long as the fullest."""
    number = number.astype(np.uint32, copy=False)
    row = number // np.uint32(shards)
    slots = number - row * np.uint32(shards)  # NumPy vectorises a division, and not a remainder
    slots *= np.uint32(shard_rows(nodes, shards))
    slots += row
    return slots
