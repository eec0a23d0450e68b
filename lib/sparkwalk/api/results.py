"""What the functions give back."""

import json
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from numbers import Integral
from typing import TYPE_CHECKING, Any, TypeAlias, cast

import pyarrow as pa
import pyarrow.compute as pc
from lazy_object_proxy import Proxy

from sparkwalk.engine.progress import StageReport
from sparkwalk.engine.rows import joined
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.kinds import Held, is_spark_frame, library_of, tables_in
from sparkwalk.inputs.networks import node_ids
from sparkwalk.printing import Printable, Printout
from sparkwalk.reporting.summary import summarise
from sparkwalk.store.ids import as_text
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

    from sparkwalk.engine.spark.engine import SparkEngine

Place: TypeAlias = "str | os.PathLike[str]"

_MOST_RESULTS = 10_000


@dataclass(frozen=True, repr=False)
class Summary(Printable):
    """What each stage read, dropped and wrote: `summary["partition"]["nodes"]`."""

    stages: list[StageReport]
    engine: str | None = field(init=False)
    """`local` or `spark`; None if there was nothing to do."""

    def __post_init__(self) -> None:
        engines = [report.engine for report in self.stages if report.engine]
        object.__setattr__(self, "engine", engines[-1] if engines else None)

    def __getitem__(self, stage: str) -> dict[str, Any]:
        facts = {report.stage: report.facts for report in self.stages}
        if stage not in facts:
            raise KeyError(f"There is no {stage} among {', '.join(facts)}.")
        return facts[stage]

    def __iter__(self) -> Iterator[str]:
        return (report.stage for report in self.stages)

    def printout(self) -> Printout:
        return Printout((), summarise(self.stages))

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)

    def _records(self) -> list[dict[str, Any]]:
        return list(map(asdict, self.stages))


@dataclass(frozen=True)
class Neighbours:
    """What the command `similar` prints."""

    rows: pa.Table
    several: bool
    """Whether more than one node was asked for, so that each row must name its own."""
    remark: str | None

    def to_dict(self) -> dict[str, Any]:
        names = {"id": "node"} if self.several else {}
        names |= {"neighbour": "id", "similarity": "similarity"}
        return {"similar": self.rows.select(list(names)).rename_columns(list(names.values())).to_pylist()}

    def printout(self) -> Printout:
        rows = (row.values() for row in self.to_dict()["similar"])
        cells = [[*map(str, ids), f"{cosine:.4f}"] for *ids, cosine in rows]
        return Printout(["node"] * self.several + ["id", "cosine"], cells)


class _LaterFrame(Proxy):
    def __repr__(self) -> str:
        """A notebook shows every result, and what was asked for is done even if Spark cannot start."""
        if find_spec("pyspark") is None:
            return "<a Spark DataFrame, which needs PySpark: use sparkwalk.open(out) or pandas.read_parquet instead>"
        return repr(self.__wrapped__)


def result_frame(
    run: Run,
    given: Any,
    files: Sequence[Location],
    schema: pa.Schema,
    metadata: Mapping[str, dict[str, Any]] | None = None,
) -> Any:
    """The rows of some Parquet files, as the kind of frame that was `given`. A path, or nothing, gives Spark's.

    A dict gives the kind of its first frame, unless it holds one of Spark's.
    `metadata` is by column.
    """

    def on_spark(spark: "SparkEngine") -> "DataFrame":
        frame = spark.read_parquet(files, schema)
        for column, facts in (metadata or {}).items():
            frame = frame.withMetadata(column, facts)
        return frame

    given = (
        next(filter(library_of, tables_in(given)), None)
        if not any(map(is_spark_frame, tables_in(given)))
        else None
    )
    if given is None:
        return spark_frame(run, on_spark)
    return frame_like(given, joined((read_part(file).cast(schema) for file in files), schema), metadata)


def frame_like(given: Any, table: pa.Table, metadata: Mapping[str, dict[str, Any]] | None = None) -> Any:
    """Arrow or Polars for those, and otherwise pandas. Rows about nodes are sorted, or in a graph's own order."""
    library = library_of(given)
    if "id" in table.column_names:
        table = table.sort_by(
            [(name, "ascending") for name in ("side", "type", "id", "rank") if name in table.column_names]
        )
    if library == "pyarrow":
        for column, facts in (metadata or {}).items():
            own = table.field(column).with_metadata(
                {name: json.dumps(value) for name, value in facts.items()}
            )
            table = table.set_column(table.column_names.index(column), own, table[column])
    if library in ("pyarrow", "polars"):
        return in_kind_of(given, table)
    frame = _in_own_nodes(table, given) if library == "networkx" else table.to_pandas()
    frame.attrs = {name: value for facts in (metadata or {}).values() for name, value in facts.items()}
    return frame


def in_kind_of(given: Any, table: pa.Table) -> Any:
    """Arrow or Polars for those, and otherwise pandas."""
    if library_of(given) == "polars":
        import polars

        return polars.from_arrow(table)
    return table if library_of(given) == "pyarrow" else table.to_pandas(use_threads=False)


def _in_own_nodes(table: pa.Table, graph: Any) -> Any:
    """A node such as a tuple has been known by its text. Any that only the features have come last."""
    texts, nodes = as_text(node_ids(Held("the graph", graph))), list(graph)

    def places(column: str) -> pa.Array:
        return pc.index_in(as_text(table[column].combine_chunks()), texts)

    if "id" in table.column_names:
        table = table.take(pc.sort_indices(places("id")))
    frame = table.to_pandas()
    for column in {"id", "source", "target"}.intersection(table.column_names):
        found = zip(places(column).to_pylist(), frame[column])
        frame[column] = [own if place is None else nodes[place] for place, own in found]
    return frame


def spark_frame(run: Run, make: Callable[["SparkEngine"], "DataFrame"]) -> "DataFrame":
    """If the run has done without Spark, that starts only when the DataFrame is first used."""
    if run.engines.has_spark:
        return make(run.on_spark())
    return cast("DataFrame", _LaterFrame(lambda: make(run.on_spark())))


def checked_count(k: Any) -> int:
    if not isinstance(k, Integral) or not 1 <= int(k) <= _MOST_RESULTS:
        raise InputError(f"-k takes a whole number from 1 to {_MOST_RESULTS:,}, not {k!r}.")
    return int(k)
