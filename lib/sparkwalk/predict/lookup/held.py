"""A model's vectors and its node table, memory-mapped, in the order of the nodes."""

import tempfile
from bisect import bisect_left
from dataclasses import dataclass, field, fields
from typing import IO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.engine.run import Run
from sparkwalk.predict.lookup.run import Arrays, mapped
from sparkwalk.store.failures import accessing
from sparkwalk.store.graph import Graph
from sparkwalk.store.ids import as_text
from sparkwalk.store.vectors import Vectors

UNKNOWN = -1

_HASHED_PER_SEARCH = 250
"""A binary search for one key takes about as long as hashing so many."""


@dataclass(frozen=True)
class _HeldGraph(Graph):
    arrays: Arrays = field(default_factory=dict, repr=False, compare=False)

    def types_of(self, shard: int) -> np.ndarray:
        return self.arrays["types"][shard :: self.shards]

    def degrees_of(self, shard: int) -> np.ndarray:
        return self.arrays["degrees"][shard :: self.shards]


@dataclass(frozen=True, eq=False)
class Held(Vectors):
    matrix: np.ndarray
    is_trained: np.ndarray
    lengths: np.ndarray
    types: np.ndarray
    keys: pa.Array
    texts: pa.Array
    """The keys as text, sorted."""
    numbers: np.ndarray
    """Those of the `texts`."""

    def trained(self, shard: int) -> np.ndarray:
        return self.is_trained[shard :: self.graph.shards]

    def read(self, shard: int) -> tuple[np.ndarray, np.ndarray]:
        return self.matrix[shard :: self.graph.shards], self.trained(shard)

    def keys_at(self, nodes: np.ndarray) -> pa.Array:
        return self.keys.take(nodes).cast(self.graph.ids.key_type)

    def numbers_of(self, keys: pa.Array) -> np.ndarray:
        """`UNKNOWN` for those that are no node's. They are matched as text."""
        texts = as_text(keys)
        if len(texts) * _HASHED_PER_SEARCH > len(self.texts):
            places = np.asarray(pc.index_in(texts.cast(self.texts.type), self.texts).fill_null(UNKNOWN))
        else:
            places = np.array(list(map(self._place, texts.to_pylist())), int)
        return np.where(places == UNKNOWN, np.int32(UNKNOWN), self.numbers[places])

    def _place(self, text: str | None) -> int:
        place = bisect_left(self.texts, text or "", hi=len(self.texts) - 1, key=lambda own: own.as_py())
        return place if self.texts[place].as_py() == text else UNKNOWN


def hold(run: Run, vectors: Vectors) -> Held:
    graph = vectors.graph
    with accessing("write to", tempfile.gettempdir()), tempfile.TemporaryFile() as scratch:
        arrays = mapped(run, ["vectors", vectors.model.key], lambda: _arrays(vectors, scratch))
    names = pa.ipc.open_stream(pa.py_buffer(arrays["names"])).read_next_batch()
    return Held(
        vectors.model,
        _HeldGraph(**{own.name: getattr(graph, own.name) for own in fields(graph)}, arrays=arrays),
        arrays["matrix"],
        arrays["trained"],
        arrays["lengths"],
        arrays["types"],
        names["key"],
        names["text"],
        arrays["numbers"],
    )


def _arrays(vectors: Vectors, scratch: IO[bytes]) -> Arrays:
    """The matrix is put together in a file, since it may be larger than memory."""
    graph = vectors.graph
    for _ in range(graph.shards):  # on a full disk a write is an error, while a mapped one ends the process
        scratch.write(bytes(4 * graph.rows * vectors.dimensions))
    scratch.flush()
    matrix = np.memmap(scratch, np.float32, "r+", shape=(graph.nodes, vectors.dimensions))
    trained, lengths = np.empty(graph.nodes, bool), np.empty(graph.nodes, np.float32)
    for shard in range(graph.shards):
        own = slice(shard, None, graph.shards)
        matrix[own], trained[own] = vectors.read(shard)
        lengths[own] = np.linalg.norm(matrix[own], axis=1)

    by_shard = [graph.keys_of(shard) for shard in range(graph.shards)]
    order = np.argsort(np.concatenate(list(map(graph.nodes_of, range(graph.shards)))))
    keys, texts = (_in_one(own).take(order) for own in (by_shard, list(map(as_text, by_shard))))
    numbers = np.asarray(pc.sort_indices(texts)).astype(np.int32)
    batch, names = pa.record_batch([keys, texts.take(numbers)], ["key", "text"]), pa.BufferOutputStream()
    with pa.ipc.new_stream(names, batch.schema) as writer:
        writer.write_batch(batch)
    return {
        "matrix": matrix,
        "trained": trained,
        "lengths": lengths,
        "types": graph.by_node(graph.types_of),
        "degrees": graph.by_node(graph.degrees_of),
        "names": np.frombuffer(names.getvalue(), np.uint8),
        "numbers": numbers,
    }


def _in_one(parts: list[pa.Array]) -> pa.Array:
    """Text may pass 2 GB."""
    return pa.concat_arrays(
        [own.cast(pa.large_string()) if pa.types.is_string(own.type) else own for own in parts]
    )
