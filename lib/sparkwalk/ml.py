"""An estimator for Spark ML, whose model adds the vectors to any DataFrame that has a column of ids."""

import inspect
import os
import tempfile
from collections.abc import Callable
from inspect import Parameter
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from pyspark.ml import Estimator, Model
from pyspark.ml.functions import array_to_vector
from pyspark.ml.param import Param, Params, TypeConverters
from pyspark.ml.param.shared import HasInputCol, HasOutputCol
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWritable,
    DefaultParamsWriter,
)
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import DecimalType, DoubleType, FloatType

from sparkwalk.api.arguments import Argument, options_of
from sparkwalk.api.public import described, parameter_of
from sparkwalk.api.stages import embedded_on_spark
from sparkwalk.api.wording import in_python_terms, python_errors
from sparkwalk.errors import InputError
from sparkwalk.inputs.kinds import is_path, is_spark_frame
from sparkwalk.settings.kinds import TABLE
from sparkwalk.settings.resolve import BY_ARGUMENT, no_such_argument

__all__ = ["NodeEmbedding", "NodeEmbeddingModel"]

P = TypeVar("P", bound="_Lookup")

_POLICIES = ("zero", "null", "error")
_LOOKUP = [
    Argument("inputCol", "str", "id", "The column of ids."),
    Argument("outputCol", "str", "features", "The column to add, of Spark ML's vector type."),
    Argument(
        "nodeType", "str | None", None, "In a typed or a bipartite graph: the type or the side of those ids."
    ),
    Argument("typeCol", "str | None", None, "Or else a column that has each id's."),
    Argument(
        "handleInvalid",
        "str",
        "zero",
        'What an unknown or a null id gets: a vector of "zero"s, a "null", or an "error" when its row is computed.',
    ),
]
_TRAINING = [
    Argument("edges", "Source | None", None, "By default they are the DataFrame that `fit` is given."),
    Argument(
        "out",
        "Place | None",
        None,
        "The run folder. By default a temporary one, which a cluster cannot reach.",
    ),
    *(own for own in options_of("embed") if own.name in BY_ARGUMENT or own.name == "config"),
]
_KEY, _TYPE, _VECTOR = "_sparkwalk_id", "_sparkwalk_type", "_sparkwalk_vector"


def _with_params(arguments: list[Argument]) -> Callable[[type[P]], type[P]]:
    def declare(kind: type[P]) -> type[P]:
        for own in arguments:
            setattr(
                kind,
                own.name,
                Param(Params._dummy(), own.name, in_python_terms(own.help), _checker(own.name)),
            )
        return kind

    return declare


def _checker(name: str) -> Callable[[Any], Any]:
    """Gives a value in a form that can be saved, unless it is a table."""

    def checked(value: Any) -> Any:
        setting = BY_ARGUMENT.get(name)
        if value is None or (not is_path(value) and (name == "edges" or (setting and setting.kind is TABLE))):
            return value
        if setting:
            with python_errors(value):
                return "none" if (parsed := setting.parse(value)) is None else parsed
        if name == "handleInvalid" and value not in _POLICIES:
            raise InputError(f"`{name}` takes {' | '.join(_POLICIES)}, not {value!r}.")
        return TypeConverters.toString(os.fspath(value) if is_path(value) else value)

    return checked


@_with_params(_LOOKUP)
class _Lookup(HasInputCol, HasOutputCol):
    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(**{own.name: own.default for own in _LOOKUP})
        self.setParams(**params)

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Param[Any]: ...

    def setParams(self: P, **params: Any) -> P:
        """Any of those that `explainParams` lists."""
        for name in params:
            if not self.hasParam(name):
                raise no_such_argument(name, [own.name for own in self.params])
        return self._set(**params)

    def setInputCol(self: P, value: str) -> P:
        return self._set(inputCol=value)

    def setOutputCol(self: P, value: str) -> P:
        return self._set(outputCol=value)


class _Held(NamedTuple):
    vectors: DataFrame
    dimensions: int
    type_column: str | None
    types: list[str]


def _hold(vectors: DataFrame) -> _Held:
    """Their files may be replaced or deleted, as when a loaded model is saved to the place that it came from."""
    if not is_spark_frame(vectors) or not {"id", "vector"} <= set(vectors.columns):
        raise InputError(
            "`vectors` must be a Spark DataFrame with `id` and `vector`, as `sparkwalk.load` gives."
        )
    vectors, column = (
        vectors.localCheckpoint(),
        next((own for own in ("type", "side") if own in vectors.columns), None),
    )
    if not (sizes := vectors.select(F.size("vector")).take(1)):
        raise InputError("`vectors` has no rows.")
    types = sorted(row[0] for row in vectors.select(column).distinct().collect()) if column else []
    return _Held(vectors, sizes[0][0], column, types)


class NodeEmbeddingModel(Model, _Lookup, DefaultParamsWritable, DefaultParamsReadable["NodeEmbeddingModel"]):
    """Adds each row's vector, and keeps every row. It holds its `vectors`, and so does not depend on the run folder.

    `NodeEmbeddingModel(sparkwalk.load(out))` makes one from vectors that are published already.
    """

    def __init__(self, vectors: DataFrame | None = None, **params: Any) -> None:
        _Lookup.__init__(self, **params)
        self._held = None if vectors is None else _hold(vectors)

    @property
    def vectors(self) -> DataFrame:
        """As `sparkwalk.load` gives them."""
        return self._required().vectors

    def _required(self) -> _Held:
        if self._held is None:
            raise InputError(
                "This model has no vectors. Fit a NodeEmbedding, or give it `sparkwalk.load(out)`."
            )
        return self._held

    def _transform(self, dataset: DataFrame) -> DataFrame:
        vectors, name, policy = self.vectors, self.getOutputCol(), self.getOrDefault("handleInvalid")
        if name in dataset.columns:
            raise InputError(f"The DataFrame already has a column {name!r}. Choose another `outputCol`.")
        ids, size = _column(dataset, self.getInputCol(), "inputCol"), self._required().dimensions
        own_type, their_type = self._types(dataset)
        by_text = dataset.select(ids).dtypes[0][1] != dict(vectors.dtypes)["id"]
        key, wanted = (
            _text(*own) if by_text else own[1] for own in ((vectors, vectors["id"]), (dataset, ids))
        )
        table = vectors.select(key.alias(_KEY), own_type.alias(_TYPE), F.col("vector").alias(_VECTOR))
        found = F.col(_VECTOR)
        if policy == "zero":
            found = F.coalesce(found, F.array_repeat(F.lit(0).cast("float"), size))
        elif policy == "error":
            shown = F.coalesce(ids.cast("string"), F.lit("null"))
            found = F.coalesce(found, F.raise_error(F.concat(F.lit("The model has no node "), shown)))
        vector = F.when(found.isNotNull(), array_to_vector(found))
        joined = dataset.join(table, (wanted == F.col(_KEY)) & (their_type == F.col(_TYPE)), "left")
        # VectorAssembler reads the size there.
        added = joined.select("*", vector.alias(name, metadata={"ml_attr": {"num_attrs": size}}))
        return added.drop(_KEY, _TYPE, _VECTOR)

    def write(self) -> DefaultParamsWriter:
        return _ModelWriter(self)

    @classmethod
    def read(cls) -> DefaultParamsReader["NodeEmbeddingModel"]:
        return _ModelReader(cls)

    def _types(self, dataset: DataFrame) -> tuple[Column, Column]:
        """Those of the model's nodes, and those of the dataset's."""
        own, names = self._required().type_column, self._required().types
        name, column = self.getOrDefault("nodeType"), self.getOrDefault("typeCol")
        if not own:
            if name or column:
                raise InputError(
                    f"`{'nodeType' if name else 'typeCol'}` does nothing, since the graph has no types."
                )
            return F.lit(""), F.lit("")
        if column and not name:
            return F.col(own), _column(dataset, column, "typeCol").cast("string")
        if column or (name not in names and (name or len(names) > 1)):
            raise InputError(f"Give either `typeCol` or `nodeType`, which takes {' | '.join(names)}.")
        return F.col(own), F.lit(name or names[0])


@_with_params(_TRAINING)
class NodeEmbedding(
    Estimator[NodeEmbeddingModel], _Lookup, DefaultParamsWritable, DefaultParamsReadable["NodeEmbedding"]
):
    """Embeds a graph, as `sparkwalk.embed` does. Each of its settings is a Param of the same name.

    Example:
        >>> from sparkwalk.ml import NodeEmbedding
        >>> edges = spark.sql("SELECT id AS source, (id + 1) % 100 AS target FROM range(100)")
        >>> model = NodeEmbedding(inputCol="id", dimensions=16).fit(edges)
        >>> model.transform(spark.range(5)).first()["features"].size
        16
    """

    def __init__(self, **params: Any) -> None:
        _Lookup.__init__(self, **params)
        self._setDefault(**{own.name: own.default for own in _TRAINING if own.default is not None})

    def _fit(self, dataset: DataFrame) -> NodeEmbeddingModel:
        # A default is not passed on: it may depend on the other settings.
        options = {own.name: self.getOrDefault(own.name) for own in _TRAINING if self.isSet(own.name)}
        edges, out, spark = options.pop("edges", None), options.pop("out", None), dataset.sparkSession
        with (
            tempfile.TemporaryDirectory(prefix="sparkwalk-") as scratch,
            python_errors(edges, out, options),
            embedded_on_spark(
                dataset if edges is None else edges, out or scratch, spark=spark, **options
            ) as vectors,
        ):
            return self._copyValues(NodeEmbeddingModel(vectors))

    def write(self) -> DefaultParamsWriter:
        for param, value in self.extractParamMap().items():
            if not isinstance(value, str | int | float | tuple | list | None):
                raise InputError(
                    f"`{param.name}` is a table, which cannot be saved. Give its path or its name."
                )
        return DefaultParamsWriter(self)


NodeEmbedding.__doc__ = f"{inspect.getdoc(NodeEmbedding)}\n\n{described([*_LOOKUP, *_TRAINING])}"
NodeEmbedding.__init__.__signature__ = inspect.Signature(  # type: ignore[attr-defined]
    [Parameter("self", Parameter.POSITIONAL_ONLY), *map(parameter_of, [*_LOOKUP, *_TRAINING])]
)


class _ModelWriter(DefaultParamsWriter):
    def saveImpl(self, path: str) -> None:
        assert isinstance(self.instance, NodeEmbeddingModel)
        self.instance.vectors.write.parquet(f"{path}/data")
        super().saveImpl(path)


class _ModelReader(DefaultParamsReader[NodeEmbeddingModel]):
    def load(self, path: str) -> NodeEmbeddingModel:
        params = super().load(path)
        model = NodeEmbeddingModel(self.sparkSession.read.parquet(f"{path}/data"))._resetUid(params.uid)
        return params._copyValues(model)


def _column(dataset: DataFrame, name: str, param: str) -> Column:
    if name not in dataset.columns:
        raise InputError(
            f"`{param}` is {name!r}, but the DataFrame has the columns {', '.join(dataset.columns[:8])}."
        )
    return dataset["`" + name.replace("`", "``") + "`"]


def _text(frame: DataFrame, ids: Column) -> Column:
    """As everywhere, `7` meets `"7"` and `7.0`."""
    kind = frame.select(ids).schema[0].dataType
    if isinstance(kind, FloatType | DoubleType | DecimalType):
        is_whole = (F.abs(ids) < 2.0**63) & (ids % 1 == 0)
        return F.when(is_whole, ids.cast("long").cast("string")).otherwise(ids.cast("string"))
    return ids.cast("string")
