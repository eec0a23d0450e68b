"""Every setting, defined once. Its flag, TOML key, Python argument and reference entry follow from here."""

from dataclasses import dataclass, field
from typing import Any

from sparkwalk.settings.kinds import (
    COLUMN,
    DELIMITER,
    ENCODING,
    FRACTION,
    LIST_MARK,
    METAPATHS,
    MOMENT,
    NAME,
    NAMES,
    NOT_NEGATIVE,
    PLACE,
    POSITIVE,
    RATIOS,
    SHARE,
    SIDE,
    SWITCH,
    TABLE,
    TEXT,
    WIDTHS,
    Kind,
    one_of,
    power_of_two,
    whole,
)


def _setting(default: Any, kind: Kind, help: str, argument: str | None = None) -> Any:
    """`argument` names the flag and the Python argument, where the key alone would be unclear."""
    return field(default=default, metadata={"kind": kind, "help": help, "argument": argument})


@dataclass(frozen=True)
class RunSettings:
    seed: int = _setting(0, whole(0, 2**63 - 1), "Decides every random choice.")


@dataclass(frozen=True)
class TextSettings:
    encoding: str = _setting("utf-8", ENCODING, "The encoding of text files.")
    quotes: str | None = _setting(
        None,
        one_of("doubled", "backslash", "none"),
        "How a quoted value holds a quotation mark. Spark and R use a backslash. With `none`, no value is quoted.",
    )
    decimal: str | None = _setting(
        None, one_of("point", "comma"), "The decimal mark. The other of the two then groups thousands."
    )
    null_words: bool | None = _setting(
        None, SWITCH, "Whether an id or a label such as NULL, NA or nan stands for a missing one."
    )


@dataclass(frozen=True)
class EdgeSettings:
    source: str | None = _setting(None, COLUMN, "The source column: a name, or a position from 1.")
    target: str | None = _setting(None, COLUMN, "The target column: a name, or a position from 1.")
    weight: str | None = _setting(
        None, COLUMN, "The weight column: a name, a position, `none`, or `count` to weigh by repeats."
    )
    header: bool | None = _setting(None, SWITCH, "Whether the first row names the columns.")
    delimiter: str | None = _setting(None, DELIMITER, "What separates the columns.")
    target_list: str | None = _setting(
        None,
        LIST_MARK,
        "What separates several targets in a cell; `fields` if they fill the rest of the row.",
    )
    bipartite: bool | None = _setting(
        None, SWITCH, "Source 42 and target 42 are two nodes. `--no-bipartite` confirms that they are one."
    )
    source_type_column: str | None = _setting(
        None,
        COLUMN,
        "The column with each source's type; of a GraphFrame, with each vertex's.",
        "source_type",
    )
    target_type_column: str | None = _setting(
        None, COLUMN, "The column with each target's type.", "target_type"
    )
    relation_column: str | None = _setting(None, COLUMN, "The column with each edge's relation.")
    time: str | None = _setting(
        None, COLUMN, "The column of times, for the ranker and `--split-at`: a name, or a position from 1."
    )
    time_format: str | None = _setting(
        None, TEXT, "How times are spelt, if not year first: `%d/%m/%Y`, as in strptime."
    )
    skip_bad_rows: bool = _setting(False, SWITCH, "Count bad rows and go on, instead of stopping.")


@dataclass(frozen=True)
class GraphSettings:
    directed: bool = _setting(False, SWITCH, "Walks follow the arcs from source to target.")
    largest_component: bool = _setting(
        False, SWITCH, "Keep only the largest connected component. Needs GraphFrames."
    )
    shards: int | None = _setting(
        None,
        power_of_two(1024),
        "The most threads that can train. By default 16 for 10,000 nodes, and 32 for a million.",
    )


@dataclass(frozen=True)
class WalkSettings:
    kind: str | None = _setting(
        None,
        NAME,
        "The walk. By default rw; for skip-gram from a random start, rlp-mhrw unless the graph is directed.",
        "walk",
    )
    p: float = _setting(1.0, POSITIVE, "node2vec's return parameter.")
    q: float = _setting(1.0, POSITIVE, "node2vec's in-out parameter.")
    metapaths: tuple[str, ...] | None = _setting(
        None, METAPATHS, "Makes the walks metapath2vec's. Give it once for each path.", "metapath"
    )
    per_node: int = _setting(
        2, whole(1, 100_000), "Walks that start at each node. 10 from a random start.", "walks_per_node"
    )
    length: int = _setting(
        25, whole(2, 100_000), "Nodes in a walk, its first included. 80 from a random start.", "walk_length"
    )
    route: str | None = _setting(
        None,
        one_of("replicated", "partitioned"),
        "Whether each executor holds the whole graph. The walks are the same. By default it does, if that fits.",
    )


@dataclass(frozen=True)
class SampleSettings:
    window: int = _setting(10, whole(1, 10_000), "The farthest that a context lies from its centre.")
    negatives: float = _setting(
        2.5, POSITIVE, "The total weight of noise for each positive pair. 5 from a random start."
    )
    noise_weight: float = _setting(
        2.5, POSITIVE, "The weight of one noise draw. Lighter ones take more time."
    )
    episodes: int | None = _setting(
        None,
        whole(1, 100_000),
        "The walks are trained in this many parts. By default 4, or 30 from a random start; more for many walks.",
    )
    store: bool = _setting(
        False, SWITCH, "Write the pairs, instead of expanding them while training.", "store_samples"
    )

    @property
    def draws(self) -> float:
        """Negative pairs for each positive."""
        return self.negatives / self.noise_weight


@dataclass(frozen=True)
class TrainSettings:
    model: str = _setting(
        "skipgram",
        NAME,
        "The model. GeVI needs features; HLANE needs features and labels.",
    )
    dimensions: int = _setting(128, whole(1, 4096), "The length of a vector. gevi-v1 gives twice that.")
    start: str = _setting(
        "graph",
        one_of("graph", "random"),
        "The recipe of skip-gram and GeVI. `graph` walks little, and averages over the graph; `random` is the papers'.",
    )
    smooth: int = _setting(
        2,
        whole(0, 100),
        "Passes that average each trained vector with its neighbours'. 0 from a random start.",
    )
    rate: float | None = _setting(
        None,
        POSITIVE,
        "The first learning rate; it falls linearly to 0. By default 0.06, or 0.025 from a random start; more for "
        "fewer pairs and less for more. 0.005 for SDNE and HLANE.",
        "learning_rate",
    )
    decay: float = _setting(
        0.1,
        NOT_NEGATIVE,
        "Pulls skip-gram and GeVI vectors towards zero. 0.015 from a random start.",
        "weight_decay",
    )


@dataclass(frozen=True)
class DeepSettings:
    """Of SDNE and HLANE."""

    epochs: int | None = _setting(
        None, whole(1, 10**6), "Passes over the nodes. By default to suit their number."
    )
    batch_size: int = _setting(256, whole(1, 10**6), "Nodes in a step, over all workers.")

    def epochs_for(self, usual: int, examples: int) -> int:
        """A small graph gets more than the model's `usual`, so as to take 200 steps."""
        return self.epochs or max(usual, -(-200 // -(-examples // self.batch_size)))


@dataclass(frozen=True)
class SdneSettings:
    layers: tuple[int, ...] = _setting((500,), WIDTHS, "The widths of the layers before the embedding.")
    alpha: float = _setting(0.01, NOT_NEGATIVE, "α: the weight of first-order proximity.")
    beta: float = _setting(5.0, POSITIVE, "β: how much more an edge counts than a zero.")
    nu: float = _setting(0.01, NOT_NEGATIVE, "ν: the weight of the L2 penalty.")
    sampled_columns: int | None = _setting(
        None, whole(1, 2**31), "Zero columns in a step. By default all, or 4,096 beyond 16,384 nodes."
    )

    def zero_columns(self, nodes: int) -> int:
        return min(nodes, self.sampled_columns or (nodes if nodes <= 2**14 else 2**12))


@dataclass(frozen=True)
class HlaneSettings:
    initial: str = _setting(
        "skipgram", TABLE, "The embedding to refine: another model's name, or a table of vectors."
    )
    flat: bool = _setting(False, SWITCH, "The ablation HLANE-flat: labels inherit no attention.")
    dropout: float = _setting(0.6, SHARE, "The share of its inputs that a training step leaves out.")


@dataclass(frozen=True)
class FeatureSettings:
    path: str | None = _setting(None, TABLE, "A file or table of node features.", "features")
    columns: tuple[str, ...] | None = _setting(
        None,
        NAMES,
        "The feature columns of a wider table: names, positions, `word_*` or `2-9`.",
        "feature_columns",
    )
    id_column: str | None = _setting(None, COLUMN, "Its id column.", "feature_id_column")
    form: str | None = _setting(
        None, one_of("rows", "columns"), "Whether it has a row for each feature, or a column.", "feature_form"
    )
    header: bool | None = _setting(None, SWITCH, "Whether its first row names the columns.", "feature_header")
    delimiter: str | None = _setting(None, DELIMITER, "What separates its columns.", "feature_delimiter")
    side: str | None = _setting(
        None, SIDE, "In a bipartite graph: whose ids it holds, if it has no `side`.", "feature_side"
    )
    type: str | None = _setting(
        None, TEXT, "In a typed graph: whose ids it holds, if it has no column `type`.", "feature_type"
    )


@dataclass(frozen=True)
class LabelSettings:
    path: str | None = _setting(None, TABLE, "A file or table of node labels.", "labels")
    column: str | None = _setting(None, COLUMN, "The label column of a wider table.", "label_column")
    id_column: str | None = _setting(None, COLUMN, "Its id column.", "label_id_column")
    header: bool | None = _setting(None, SWITCH, "Whether its first row names the columns.", "label_header")
    delimiter: str | None = _setting(None, DELIMITER, "What separates its columns.", "label_delimiter")
    side: str | None = _setting(
        None, SIDE, "In a bipartite graph: whose ids it holds, if it has no `side`.", "label_side"
    )
    type: str | None = _setting(
        None, TEXT, "In a typed graph: whose ids it holds, if it has no column `type`.", "label_type"
    )
    separator: str | None = _setting(
        None, TEXT, "Makes each label a path, as / in Men/Shoes.", "label_separator"
    )
    list_mark: str | None = _setting(
        None,
        LIST_MARK,
        "What separates several labels in a cell; `fields` if they fill the rest of the row. Makes an array a set.",
        "label_list",
    )


@dataclass(frozen=True)
class EvaluateSettings:
    repeats: int | None = _setting(
        None,
        whole(1, 1000),
        "Splits to average over. By default 1; for classes by ratio 10, or 5 with HLANE; 5 in a comparison.",
    )
    train_ratio: tuple[float, ...] | None = _setting(
        None,
        RATIOS,
        "Classes: shares of the labelled nodes to fit on. By default 0.1 and 0.5, or 0.8 with HLANE.",
    )
    split_path: str | None = _setting(
        None,
        TABLE,
        "Classes: a file or table of `id` and `split`, which is train, val or test. Instead of `--train-ratio`.",
        "split",
    )
    hide: float = _setting(
        0.15,
        SHARE,
        "Ranking: the share of edges to hide at random. 0 is reconstruction. If it is not given, and the edges have "
        "times, the ranker is tested on the latest.",
    )
    split_at: str | None = _setting(
        None,
        MOMENT,
        "Links and ranking: train on the edges before this `--time`, and test on the new ones after. `85%` is the time "
        "by which that share of the edges is there.",
    )
    test_path: str | None = _setting(
        None,
        TABLE,
        "Links and ranking: a file or table of edges to test on, or of pairs with a `label` of 1 or 0. Never recorded.",
        "test",
    )
    relation: str | None = _setting(
        None,
        TEXT,
        "In a typed graph: the relation whose links to evaluate or predict. Only a gate records it.",
    )
    score: str | None = _setting(
        None,
        one_of("ranker", "cosine", "dot", "decoder"),
        "What scores a pair. By default the ranker; but for `--hide 0`, `--pairs` and `compare`, SDNE's decoder or "
        "else cosine. Never recorded.",
    )

    @property
    def hides(self) -> bool:
        """Whether a ranking is of edges that the model has not seen."""
        return bool(self.hide or self.split_at or self.test_path)


@dataclass(frozen=True)
class PredictSettings:
    search: str | None = _setting(
        None,
        one_of("exact", "approximate"),
        "How the nearest vectors are found. By default exactly, if that is quick.",
    )


@dataclass(frozen=True)
class WarmSettings:
    start: str | None = _setting(
        None, PLACE, "A run folder whose published skip-gram or GeVI to continue.", "warm_start"
    )
    share: float = _setting(
        0.15,
        POSITIVE,
        "The share of the walks that it takes, plus twice the share of new nodes.",
        "warm_share",
    )


@dataclass(frozen=True)
class GateSettings:
    """A gate that fails exits with status 3, and nothing is published."""

    min_auc: float | None = _setting(
        None, FRACTION, "The lowest Hadamard AUC that `evaluate links` may give."
    )
    min_f1: float | None = _setting(
        None,
        FRACTION,
        "The lowest Micro-F1 that `evaluate classes` may give: at its highest train ratio, or on `--split`'s val.",
    )
    min_recall: float | None = _setting(
        None, FRACTION, "The lowest recall@10 that `evaluate ranking` may give."
    )
    max_drift: float | None = _setting(
        None,
        FRACTION,
        "The highest 1 − median cosine with the warm start's vectors, or else the published ones.",
    )
    max_lost: float | None = _setting(
        None,
        FRACTION,
        "The highest share of the earlier graph's edges that may be gone. By default 0.25 with a warm start or "
        "another gate.",
    )


@dataclass(frozen=True)
class OutputSettings:
    table: str | None = _setting(
        None, TEXT, "A catalog table to replace with the vectors, too.", "output_table"
    )


@dataclass(frozen=True)
class ClusterSettings:
    """Nothing here changes the vectors, but for rounding in SDNE and HLANE."""

    master: str | None = _setting(None, TEXT, "The Spark master. By default a small job needs no Spark.")
    workers: int | None = _setting(None, whole(1, 1024), "Training tasks. By default to suit the graph.")
    threads: int | None = _setting(None, whole(1, 1024), "Threads in each. By default its executor's cores.")
    transport: str | None = _setting(
        None, one_of("horovod", "torch"), "What carries shards. By default Horovod, if it is installed."
    )
    memory: float | None = _setting(
        None,
        POSITIVE,
        "GB for data on each executor. By default the machine's or container's, less the JVM's and the libraries'.",
        "worker_memory",
    )
    pair_memory: int = _setting(512, whole(1, 2**20), "MiB of expanded pairs that a thread may hold.")
    timeout: int = _setting(600, whole(1, 10**6), "Seconds to wait for executors, or for another worker.")
    checkpoint_interval: float = _setting(
        300.0, NOT_NEGATIVE, "The most seconds of work that a killed run loses."
    )


@dataclass(frozen=True)
class Settings:
    run: RunSettings = RunSettings()
    text: TextSettings = TextSettings()
    edges: EdgeSettings = EdgeSettings()
    graph: GraphSettings = GraphSettings()
    walk: WalkSettings = WalkSettings()
    samples: SampleSettings = SampleSettings()
    train: TrainSettings = TrainSettings()
    deep: DeepSettings = DeepSettings()
    sdne: SdneSettings = SdneSettings()
    hlane: HlaneSettings = HlaneSettings()
    features: FeatureSettings = FeatureSettings()
    labels: LabelSettings = LabelSettings()
    evaluate: EvaluateSettings = EvaluateSettings()
    predict: PredictSettings = PredictSettings()
    warm: WarmSettings = WarmSettings()
    gates: GateSettings = GateSettings()
    output: OutputSettings = OutputSettings()
    cluster: ClusterSettings = ClusterSettings()

    @property
    def pairs_per_visit(self) -> int:
        """About how many positives a position on a walk is the centre of."""
        return min(self.samples.window + 1, self.walk.length - 1)

    @property
    def pairs_per_node(self) -> int:
        return self.walk.per_node * self.walk.length * self.pairs_per_visit

    @property
    def first_rate(self) -> float:
        """Of a model that learns from walks. With few pairs for each node, the usual one would hardly move it."""
        rate, pairs = (0.06, 550) if self.train.start == "graph" else (0.025, 8800)
        return self.train.rate or float(min(0.1, rate * (pairs / self.pairs_per_node) ** (1 / 3)))

    def episodes_for(self, shards: int) -> int:
        """Decay acts between episodes, and noise only after a centre's positives of a block. So each must be short."""
        if self.train.start == "graph":
            return self.samples.episodes or max(4, -(-self.pairs_per_node // 140))
        return self.samples.episodes or max(30, -(-self.pairs_per_node // (16 * shards)))
