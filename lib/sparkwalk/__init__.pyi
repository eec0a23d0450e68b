# Written by `python -m sparkwalk.api.stub`, from the functions and from settings/schema.py. Do not edit it.
# ruff: noqa
# fmt: off

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Protocol, TypeVar, overload

from pyspark.sql import DataFrame, SparkSession

from sparkwalk import errors as errors, ml as ml
from sparkwalk.api.results import Place
from sparkwalk.inputs.kinds import Source
from sparkwalk.reporting.page import Report
from sparkwalk.run.methods import Method
from sparkwalk.api.model import PublishedModel as PublishedModel
from sparkwalk.api.results import Summary as Summary
from sparkwalk.engine.costs import Forecast as Forecast
from sparkwalk.engine.progress import Listener as Listener
from sparkwalk.errors import GateError as GateError
from sparkwalk.errors import InputError as InputError
from sparkwalk.errors import SparkwalkError as SparkwalkError
from sparkwalk.evaluate.comparison import Comparison as Comparison
from sparkwalk.evaluate.results import Evaluation as Evaluation

__version__: str

class _Table(Protocol):
    @property
    def columns(self) -> Any: ...

_Frame = TypeVar("_Frame", bound=_Table)

__all__ = [
    'Comparison', 'Evaluation', 'Forecast', 'GateError', 'InputError', 'Listener', 'PublishedModel',
    'SparkwalkError', 'Summary', 'clean', 'compare', 'dry_run', 'embed', 'encode', 'evaluate_classes',
    'evaluate_links', 'evaluate_ranking', 'export', 'load', 'open', 'partition', 'predict_classes',
    'predict_links', 'publish', 'report', 'sample', 'similar', 'to_ml', 'train', 'walk',
]

def clean(
    out: Place, *, master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Summary:
    """Delete intermediate files. The published model, the recorded inputs and the results stay.

    Example:
        >>> sparkwalk.clean("runs/demo")["clean"]["bytes"] > 0
        True
    """

def compare(
    kind: str, edges: Source | None = None, out: Place | None = None,
    methods: Sequence[Method] | Mapping[str, Method] = (), *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    test: Source | None = None, relation: str | None = None,
    score: Literal['ranker', 'cosine', 'dot', 'decoder'] | None = None, warm_start: Place | None = None,
    warm_share: float | None = 0.15, master: str | None = None, workers: int | None = None,
    threads: int | None = None, transport: Literal['horovod', 'torch'] | None = None,
    worker_memory: float | None = None, pair_memory: int | None = 512, timeout: int | None = 600,
    checkpoint_interval: float | None = 300.0, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Comparison:
    """Evaluate `"links"`, `"classes"` or `"ranking"` for each method, on the same splits.

    A method is some settings, as `"walk=node2vec q=0.5"` or as a dict. The others are set against the first.

    Example:
        >>> result = sparkwalk.compare("links", "runs/demo", methods=["smooth=2", "smooth=0"], repeats=2)
        >>> list(result.differences["smooth=0"]["auc"])
        ['hadamard', 'average', 'l1', 'l2']
    """

def dry_run(
    edges: Source | None = None, out: Place | None = None, until: str = 'publish', *,
    command: str | None = None, seed: int | None = 0, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    test: Source | None = None, relation: str | None = None,
    score: Literal['ranker', 'cosine', 'dot', 'decoder'] | None = None, warm_start: Place | None = None,
    warm_share: float | None = 0.15, min_auc: float | Literal['none'] | None = None,
    min_f1: float | Literal['none'] | None = None, min_recall: float | Literal['none'] | None = None,
    max_drift: float | Literal['none'] | None = None, max_lost: float | Literal['none'] | None = None,
    output_table: str | None = None, master: str | None = None, workers: int | None = None,
    threads: int | None = None, transport: Literal['horovod', 'torch'] | None = None,
    worker_memory: float | None = None, pair_memory: int | None = 512, timeout: int | None = 600,
    checkpoint_interval: float | None = 300.0, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Forecast:
    """The time, memory and disk that the stages `until` one would take. It reads the edges, and writes nothing.

    With `until="train"`, a `command` such as `"evaluate links"` adds that evaluation's own stages.

    Example:
        >>> forecast = sparkwalk.dry_run("edges.csv", "runs/new", until="walk")
        >>> forecast.to_pandas()["stage"].tolist()
        ['partition', 'walk']
    """

@overload
def embed(
    edges: Place | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> DataFrame:
    """Run every stage, write `out/embeddings`, and give its rows: `id`, `vector` and `trained`.

    They come as the kind of frame that `edges` is: pandas, Polars, Arrow or Spark. A path or a table name gives
    Spark's. A NetworkX graph or an array gives pandas, in its own node order. A GraphFrame gives a GraphFrame, whose
    vertices have those columns.

    Example:
        >>> edges = pd.read_csv("edges.csv")
        >>> vectors = sparkwalk.embed(edges, "runs/new", walk="node2vec", q=0.5, dimensions=32)
        >>> list(vectors), len(vectors["vector"][0])
        (['id', 'vector', 'trained'], 32)
    """

@overload
def embed(
    edges: _Frame, out: Place | None = None, *, seed: int | None = 0, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> _Frame:
    """Run every stage, write `out/embeddings`, and give its rows: `id`, `vector` and `trained`.

    They come as the kind of frame that `edges` is: pandas, Polars, Arrow or Spark. A path or a table name gives
    Spark's. A NetworkX graph or an array gives pandas, in its own node order. A GraphFrame gives a GraphFrame, whose
    vertices have those columns.

    Example:
        >>> edges = pd.read_csv("edges.csv")
        >>> vectors = sparkwalk.embed(edges, "runs/new", walk="node2vec", q=0.5, dimensions=32)
        >>> list(vectors), len(vectors["vector"][0])
        (['id', 'vector', 'trained'], 32)
    """

@overload
def embed(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Any:
    """Run every stage, write `out/embeddings`, and give its rows: `id`, `vector` and `trained`.

    They come as the kind of frame that `edges` is: pandas, Polars, Arrow or Spark. A path or a table name gives
    Spark's. A NetworkX graph or an array gives pandas, in its own node order. A GraphFrame gives a GraphFrame, whose
    vertices have those columns.

    Example:
        >>> edges = pd.read_csv("edges.csv")
        >>> vectors = sparkwalk.embed(edges, "runs/new", walk="node2vec", q=0.5, dimensions=32)
        >>> list(vectors), len(vectors["vector"][0])
        (['id', 'vector', 'trained'], 32)
    """

def encode(
    edges: Source, out: Place, destination: Place, *, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, relation: str | None = None, master: str | None = None,
    timeout: int | None = 600, config: Place | None = None, set: Mapping[str, Any] | None = None,
    spark: SparkSession | None = None, listener: Listener | None = None,
) -> Summary:
    """Embed the nodes of `edges` that the published model has not seen, and write them as Parquet.

    GeVI also takes their `features`.

    Example:
        >>> sparkwalk.encode("new_edges.csv", "runs/demo", "new_vectors")["encode"]["nodes"]
        1
    """

def evaluate_classes(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_f1: float | Literal['none'] | None = None, master: str | None = None, workers: int | None = None,
    threads: int | None = None, transport: Literal['horovod', 'torch'] | None = None,
    worker_memory: float | None = None, pair_memory: int | None = 512, timeout: int | None = 600,
    checkpoint_interval: float | None = 300.0, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Evaluation:
    """Give F1 by train ratio; or with a `split`, on its `val` and its `test` nodes.

    `labels` and `split` are each a DataFrame, a path or a table name.

    Example:
        >>> result = sparkwalk.evaluate_classes("runs/demo", labels="labels.csv", train_ratio=0.5, repeats=3)
        >>> result["micro_f1"][0.5] > 0.9
        True
    """

def evaluate_links(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, split_at: str | float | date | None = None, test: Source | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, master: str | None = None, workers: int | None = None,
    threads: int | None = None, transport: Literal['horovod', 'torch'] | None = None,
    worker_memory: float | None = None, pair_memory: int | None = 512, timeout: int | None = 600,
    checkpoint_interval: float | None = 300.0, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Evaluation:
    """Hide half the edges, embed the rest, and give the AUC of each operator and baseline.

    Example:
        >>> result = sparkwalk.evaluate_links("runs/demo")
        >>> result["auc"]["hadamard"] > result["baselines"]["degree_product"]
        True
    """

def evaluate_ranking(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    test: Source | None = None, relation: str | None = None,
    score: Literal['ranker', 'cosine', 'dot', 'decoder'] | None = None, warm_start: Place | None = None,
    warm_share: float | None = 0.15, min_recall: float | Literal['none'] | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Evaluation:
    """Give recall, NDCG and MAP of each node's new links, for hidden edges; with `hide=0`, for the graph's own.

    Example:
        >>> result = sparkwalk.evaluate_ranking("runs/demo", score="cosine")
        >>> result["recall_at"][10] > result["baselines"]["popularity"]["recall_at"][10]
        True
    """

def export(
    what: str, out: Place, destination: Place, *, seed: int | None = 0, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    warm_start: Place | None = None, warm_share: float | None = 0.15, master: str | None = None,
    workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Write the recorded `"walks"` or `"samples"` as Parquet, or the published vectors as `"word2vec"` text.

    Example:
        >>> sparkwalk.export("word2vec", "runs/demo", "vectors.txt")["export"]["rows"]
        300
    """

def load(
    out: Place, *, master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> DataFrame:
    """The published vectors. The DataFrame stays valid through the next publication.

    Example:
        >>> sparkwalk.load("runs/demo").where("trained").count()
        300
    """

def open(
    out: Place, *, search: str | None = None, listener: Listener | None = None,
) -> PublishedModel:
    """The published model, for vectors, similar nodes and recommendations in milliseconds, with no Spark.

    The first use of each builds what it needs, and keeps that in `out` for the next process. `search="exact"` does
    without an index, which a graph of more than 65,536 nodes otherwise gets. The `listener` hears of that building.

    Example:
        >>> model = sparkwalk.open("runs/demo")
        >>> model.vectors([7, 3]).shape
        (2, 128)
        >>> model.similar(7, k=3)["rank"].tolist()
        [1, 2, 3]
        >>> list(model.recommend([7, 3], k=5))
        ['source', 'target', 'score']
        >>> model.recommend(edges=[(300, 3), (300, 6)], k=2)["source"].tolist()
        [300, 300]
    """

def partition(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Clean the edges, and cut the graph into shards.

    Example:
        >>> sparkwalk.partition("edges.csv", "runs/new")["partition"]["nodes"]
        300
    """

@overload
def predict_classes(
    out: Place, destination: Place, k: int | None = None, *, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    skip_bad_rows: bool | None = False, labels: Place | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> DataFrame:
    """Fit on the nodes that have `labels`, and write and give `id, label, probability` for the others.

    Each gets its `k` likeliest labels; or by default its best, and any other that is likelier than not.

    Example:
        >>> labels = pd.read_csv("labels.csv").head(100)
        >>> sparkwalk.predict_classes("runs/demo", "classes", labels=labels).shape
        (200, 3)
    """

@overload
def predict_classes(
    out: Place, destination: Place, k: int | None = None, *, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    skip_bad_rows: bool | None = False, labels: _Frame, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> _Frame:
    """Fit on the nodes that have `labels`, and write and give `id, label, probability` for the others.

    Each gets its `k` likeliest labels; or by default its best, and any other that is likelier than not.

    Example:
        >>> labels = pd.read_csv("labels.csv").head(100)
        >>> sparkwalk.predict_classes("runs/demo", "classes", labels=labels).shape
        (200, 3)
    """

@overload
def predict_classes(
    out: Place, destination: Place, k: int | None = None, *, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    skip_bad_rows: bool | None = False, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Any:
    """Fit on the nodes that have `labels`, and write and give `id, label, probability` for the others.

    Each gets its `k` likeliest labels; or by default its best, and any other that is likelier than not.

    Example:
        >>> labels = pd.read_csv("labels.csv").head(100)
        >>> sparkwalk.predict_classes("runs/demo", "classes", labels=labels).shape
        (200, 3)
    """

@overload
def predict_links(
    out: Place, destination: Place, k: int | None = None, pairs: Place | None = None, *,
    sources: Place | None = None, targets: Place | None = None, new: Place | None = None,
    explain: bool = False, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, relation: str | None = None,
    score: Literal['ranker', 'cosine', 'dot', 'decoder'] | None = None,
    search: Literal['exact', 'approximate'] | None = None, master: str | None = None,
    timeout: int | None = 600, config: Place | None = None, set: Mapping[str, Any] | None = None,
    spark: SparkSession | None = None, listener: Listener | None = None,
) -> DataFrame:
    """Write and give `source, target, score`: each node's `k` best new links (10), or else the given `pairs`.

    `sources` and `targets` are lists of ids, or tables with a column `id`: whom to serve, and what may be suggested.
    `new` has the edges of nodes that the model has not seen, which are then served instead. `explain` adds `because`:
    up to three nodes through which the pair is joined. The metadata of `score` names what scored them. In a typed
    graph, `relation` says which links, and the rows also have `source_type` and `target_type`. The rows come as the
    kind of frame that was given, and otherwise as Spark's.

    Example:
        >>> links = sparkwalk.predict_links("runs/demo", "links", k=3, sources=pd.Series([7, 8]), explain=True)
        >>> list(links), len(links)
        (['source', 'target', 'score', 'because'], 6)
    """

@overload
def predict_links(
    out: Place, destination: Place, k: int | None = None, pairs: Source | None = None, *,
    sources: Source | None = None, targets: Source | None = None, new: Source | None = None,
    explain: bool = False, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, relation: str | None = None,
    score: Literal['ranker', 'cosine', 'dot', 'decoder'] | None = None,
    search: Literal['exact', 'approximate'] | None = None, master: str | None = None,
    timeout: int | None = 600, config: Place | None = None, set: Mapping[str, Any] | None = None,
    spark: SparkSession | None = None, listener: Listener | None = None,
) -> Any:
    """Write and give `source, target, score`: each node's `k` best new links (10), or else the given `pairs`.

    `sources` and `targets` are lists of ids, or tables with a column `id`: whom to serve, and what may be suggested.
    `new` has the edges of nodes that the model has not seen, which are then served instead. `explain` adds `because`:
    up to three nodes through which the pair is joined. The metadata of `score` names what scored them. In a typed
    graph, `relation` says which links, and the rows also have `source_type` and `target_type`. The rows come as the
    kind of frame that was given, and otherwise as Spark's.

    Example:
        >>> links = sparkwalk.predict_links("runs/demo", "links", k=3, sources=pd.Series([7, 8]), explain=True)
        >>> list(links), len(links)
        (['source', 'target', 'score', 'because'], 6)
    """

def publish(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Run every stage, as `embed` does, and give the summary.

    Example:
        >>> sparkwalk.publish("edges.csv", "runs/new", min_auc=0.6)["publish"]["rows"]
        300
    """

def report(
    out: Place, *, encoding: str | None = 'utf-8',
    quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    skip_bad_rows: bool | None = False, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Report:
    """Write `out/report.html`. A notebook shows the result inline. `labels` colour the picture of the vectors.

    Example:
        >>> sparkwalk.report("runs/demo", labels="labels.csv").path.endswith("runs/demo/report.html")
        True
    """

def sample(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Run the stages up to the positive and negative sets.

    Example:
        >>> sparkwalk.sample("edges.csv", "runs/new", walks_per_node=5, walk_length=10)["sample"]["visits"]
        15000
    """

@overload
def similar(
    out: Place, nodes: int | str, k: int = 10, side: str | None = None, type: str | None = None, *,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> DataFrame:
    """The `k` nearest published vectors by cosine, as `id, rank, neighbour, similarity`.

    `nodes` is one id, which gives a Spark DataFrame; a table of ids, which gives its own kind; or a list or an array,
    which gives pandas. In a bipartite graph they need a `side`, and in a typed one a `type`, as an argument or a
    column. Their neighbours are of the same. Unknown ids are left out with a warning, unless all are unknown. The
    search is exact, and reads all vectors: for many look-ups, use `open`.

    Example:
        >>> sparkwalk.similar("runs/demo", [7, 8], k=2)[["id", "rank"]].to_numpy().tolist()
        [[7, 1], [7, 2], [8, 1], [8, 2]]
    """

@overload
def similar(
    out: Place, nodes: _Frame, k: int = 10, side: str | None = None, type: str | None = None, *,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> _Frame:
    """The `k` nearest published vectors by cosine, as `id, rank, neighbour, similarity`.

    `nodes` is one id, which gives a Spark DataFrame; a table of ids, which gives its own kind; or a list or an array,
    which gives pandas. In a bipartite graph they need a `side`, and in a typed one a `type`, as an argument or a
    column. Their neighbours are of the same. Unknown ids are left out with a warning, unless all are unknown. The
    search is exact, and reads all vectors: for many look-ups, use `open`.

    Example:
        >>> sparkwalk.similar("runs/demo", [7, 8], k=2)[["id", "rank"]].to_numpy().tolist()
        [[7, 1], [7, 2], [8, 1], [8, 2]]
    """

@overload
def similar(
    out: Place, nodes: Any, k: int = 10, side: str | None = None, type: str | None = None, *,
    master: str | None = None, timeout: int | None = 600, config: Place | None = None,
    set: Mapping[str, Any] | None = None, spark: SparkSession | None = None, listener: Listener | None = None,
) -> Any:
    """The `k` nearest published vectors by cosine, as `id, rank, neighbour, similarity`.

    `nodes` is one id, which gives a Spark DataFrame; a table of ids, which gives its own kind; or a list or an array,
    which gives pandas. In a bipartite graph they need a `side`, and in a typed one a `type`, as an argument or a
    column. Their neighbours are of the same. Unknown ids are left out with a warning, unless all are unknown. The
    search is exact, and reads all vectors: for many look-ups, use `open`.

    Example:
        >>> sparkwalk.similar("runs/demo", [7, 8], k=2)[["id", "rank"]].to_numpy().tolist()
        [[7, 1], [7, 2], [8, 1], [8, 2]]
    """

def to_ml(
    vectors: DataFrame, column: str = 'features',
) -> DataFrame:
    """The same rows, with one more column that holds `vector` as Spark ML's type.

    Example:
        >>> sparkwalk.to_ml(sparkwalk.load("runs/demo")).first()["features"].size
        128
    """

def train(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Run the stages up to the trained model, and leave `out/embeddings` as it is.

    Example:
        >>> sparkwalk.train("edges.csv", "runs/new", dimensions=32)["train"]["dimensions"]
        32
    """

def walk(
    edges: Source | None = None, out: Place | None = None, *, seed: int | None = 0,
    encoding: str | None = 'utf-8', quotes: Literal['doubled', 'backslash', 'none'] | None = None,
    decimal: Literal['point', 'comma'] | None = None, null_words: bool | None = None,
    source: str | int | None = None, target: str | int | None = None, weight: str | int | None = None,
    header: bool | None = None, delimiter: str | None = None, target_list: str | None = None,
    bipartite: bool | None = None, source_type: str | int | None = None, target_type: str | int | None = None,
    relation_column: str | int | None = None, time: str | int | None = None, time_format: str | None = None,
    skip_bad_rows: bool | None = False, directed: bool | None = False, largest_component: bool | None = False,
    shards: int | None = None, walk: str | None = None, p: float | None = 1.0, q: float | None = 1.0,
    metapath: str | Sequence[str | Sequence[str]] | None = None, walks_per_node: int | None = 2,
    walk_length: int | None = 25, route: Literal['replicated', 'partitioned'] | None = None,
    window: int | None = 10, negatives: float | None = 2.5, noise_weight: float | None = 2.5,
    episodes: int | None = None, store_samples: bool | None = False, model: str | None = 'skipgram',
    dimensions: int | None = 128, start: Literal['graph', 'random'] | None = 'graph', smooth: int | None = 2,
    learning_rate: float | None = None, weight_decay: float | None = 0.1, epochs: int | None = None,
    batch_size: int | None = 256, layers: int | Sequence[int] | str | None = (500,),
    alpha: float | None = 0.01, beta: float | None = 5.0, nu: float | None = 0.01,
    sampled_columns: int | None = None, initial: Source | None = 'skipgram', flat: bool | None = False,
    dropout: float | None = 0.6, features: Source | None = None,
    feature_columns: str | Sequence[str | int] | None = None, feature_id_column: str | int | None = None,
    feature_form: Literal['rows', 'columns'] | None = None, feature_header: bool | None = None,
    feature_delimiter: str | None = None, feature_side: Literal['source', 'target'] | None = None,
    feature_type: str | None = None, labels: Source | None = None, label_column: str | int | None = None,
    label_id_column: str | int | None = None, label_header: bool | None = None,
    label_delimiter: str | None = None, label_side: Literal['source', 'target'] | None = None,
    label_type: str | None = None, label_separator: str | None = None, label_list: str | None = None,
    repeats: int | None = None, train_ratio: float | Sequence[float] | str | None = None,
    split: Source | None = None, hide: float | None = 0.15, split_at: str | float | date | None = None,
    relation: str | None = None, warm_start: Place | None = None, warm_share: float | None = 0.15,
    min_auc: float | Literal['none'] | None = None, min_f1: float | Literal['none'] | None = None,
    min_recall: float | Literal['none'] | None = None, max_drift: float | Literal['none'] | None = None,
    max_lost: float | Literal['none'] | None = None, output_table: str | None = None,
    master: str | None = None, workers: int | None = None, threads: int | None = None,
    transport: Literal['horovod', 'torch'] | None = None, worker_memory: float | None = None,
    pair_memory: int | None = 512, timeout: int | None = 600, checkpoint_interval: float | None = 300.0,
    config: Place | None = None, set: Mapping[str, Any] | None = None, spark: SparkSession | None = None,
    listener: Listener | None = None,
) -> Summary:
    """Run the stages up to the walks.

    Example:
        >>> sparkwalk.walk("edges.csv", "runs/new", walks_per_node=5)["walk"]["walks"]
        1500
    """
