"""Refuse a question about types of node that a model has not trained at all, since it has no answer."""

from collections.abc import Collection

from sparkwalk.errors import InputError
from sparkwalk.store.vectors import Vectors


def require_trained(vectors: Vectors, types: Collection[str]) -> None:
    """Some node of one of these types must be."""
    graph = vectors.graph
    for shard in range(graph.shards):
        if any(graph.ids.types[own] in types for own in set(graph.types_of(shard)[vectors.trained(shard)])):
            return
    raise InputError(
        f"No node of type {' or '.join(sorted(types))} is trained, since no walk reaches one. Embed again with a "
        "--metapath that visits them, or with --metapath none."
    )
