"""The nodes that a call names: one id, several, or a table of them."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pyarrow as pa

from sparkwalk.errors import InputError
from sparkwalk.inputs.arrow import plain_type
from sparkwalk.inputs.kinds import held, is_spark_frame
from sparkwalk.inputs.networks import column_of
from sparkwalk.inputs.objects import object_table
from sparkwalk.store.ids import Ids


def is_one_id(nodes: Any) -> bool:
    return isinstance(nodes, str | bytes) or not (
        isinstance(nodes, Iterable)
        or is_spark_frame(nodes)
        or (held(nodes) and not isinstance(nodes, np.generic))
    )


def node_table(nodes: Any) -> pa.Table:
    """A tuple within a list is one node, known by its text, as those of a NetworkX graph are."""
    if is_spark_frame(nodes):
        raise InputError(
            "An open model does without Spark. Give a list, or use `sparkwalk.similar` or `predict_links`."
        )
    if isinstance(nodes, Mapping) and "id" in nodes:
        return pa.table({name: node_table(column)[0] for name, column in nodes.items()})
    if not is_one_id(nodes) and (source := held(nodes)) and not _is_of_objects(nodes):
        table = object_table(source, "").rows
        return table.cast(pa.schema([(own.name, plain_type(own.type)) for own in table.schema]))
    ids = [nodes] if is_one_id(nodes) else nodes
    return pa.table({"id": column_of([str(own) if isinstance(own, tuple) else own for own in ids])})


def told_type(ids: Ids, side: str | None, type: str | None) -> str | None:
    """The type of the nodes, if it is given or there is only one."""
    if side and (ids.named or not ids.types):
        raise InputError(
            "--side does nothing, since the graph is not bipartite." + " Give --type." * ids.named
        )
    if type and not ids.types:
        raise InputError("--type does nothing, since the graph has no types.")
    if (told := side or type) and told not in ids.types:
        raise InputError(f"--{'side' if side else 'type'} takes {' | '.join(ids.types)}, not {told!r}.")
    return told or (ids.types[0] if len(ids.types) == 1 else None)


def _is_of_objects(nodes: Any) -> bool:
    return isinstance(nodes, np.ndarray) and nodes.ndim == 1 and nodes.dtype == object
