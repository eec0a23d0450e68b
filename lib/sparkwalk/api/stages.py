"""Embed a graph, in one call or stage by stage."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from sparkwalk.api.results import Place, Summary, result_frame
from sparkwalk.engine.costs import Forecast
from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs.kinds import Source, is_graph_frame
from sparkwalk.run.arguments import request
from sparkwalk.run.clean import clean as clean_folder
from sparkwalk.run.forecast import STAGES, forecast
from sparkwalk.run.pipeline import run_until
from sparkwalk.run.reading import survey_inputs
from sparkwalk.store.parts import open_part

if TYPE_CHECKING:
    from pyspark.sql import DataFrame

_FORECASTS = (*STAGES, "evaluate links", "evaluate classes", "evaluate ranking")


def embed(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Any:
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
    run = _until("publish", edges, out, options)
    model = run.published(claim=False).model
    with open_part(model.file("vectors")) as part:
        schema = part.schema_arrow
    frame = result_frame(run, edges, model.files("vectors"), schema, {"vector": {"space": model.space}})
    if not is_graph_frame(edges):
        return frame
    from sparkwalk.inputs.graphframes import with_vectors

    return with_vectors(edges, frame)


@contextmanager
def embedded_on_spark(edges: Source, out: Place, **options: Any) -> Iterator["DataFrame"]:
    """This run's own vectors, whose files stay meanwhile, even if another run publishes to the same `out`."""
    call = request(edges, out, **options)
    with call.live("publish"):
        vectors = run_until("publish", call)
        assert vectors
        yield call.run.on_spark().vector_frame(vectors)


def partition(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Summary:
    """Clean the edges, and cut the graph into shards.

    Example:
        >>> sparkwalk.partition("edges.csv", "runs/new")["partition"]["nodes"]
        300
    """
    return Summary(_until("partition", edges, out, options).reports)


def walk(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Summary:
    """Run the stages up to the walks.

    Example:
        >>> sparkwalk.walk("edges.csv", "runs/new", walks_per_node=5)["walk"]["walks"]
        1500
    """
    return Summary(_until("walk", edges, out, options).reports)


def sample(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Summary:
    """Run the stages up to the positive and negative sets.

    Example:
        >>> sparkwalk.sample("edges.csv", "runs/new", walks_per_node=5, walk_length=10)["sample"]["visits"]
        15000
    """
    return Summary(_until("sample", edges, out, options).reports)


def train(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Summary:
    """Run the stages up to the trained model, and leave `out/embeddings` as it is.

    Example:
        >>> sparkwalk.train("edges.csv", "runs/new", dimensions=32)["train"]["dimensions"]
        32
    """
    return Summary(_until("train", edges, out, options).reports)


def publish(edges: "Source | None" = None, out: "Place | None" = None, **options: Any) -> Summary:
    """Run every stage, as `embed` does, and give the summary.

    Example:
        >>> sparkwalk.publish("edges.csv", "runs/new", min_auc=0.6)["publish"]["rows"]
        300
    """
    return Summary(_until("publish", edges, out, options).reports)


def dry_run(
    edges: "Source | None" = None,
    out: "Place | None" = None,
    until: str = "publish",
    *,
    command: str | None = None,
    **options: Any,
) -> Forecast:
    """The time, memory and disk that the stages `until` one would take. It reads the edges, and writes nothing.

    With `until="train"`, a `command` such as `"evaluate links"` adds that evaluation's own stages.

    Example:
        >>> forecast = sparkwalk.dry_run("edges.csv", "runs/new", until="walk")
        >>> forecast.to_pandas()["stage"].tolist()
        ['partition', 'walk']
    """
    if until not in STAGES:
        raise InputError(f"`until` takes one of {', '.join(STAGES)}, not {until!r}.")
    if (command := command or until) not in _FORECASTS:
        raise InputError(f"`command` takes one of {', '.join(_FORECASTS)}, not {command!r}.")
    call = request(edges, out, **options)
    with call.live(command):
        evaluation = command.partition("evaluate ")[2] or None
        return forecast(call.run, survey_inputs(call), "partition", until, evaluation)


def clean(out: Place, **options: Any) -> Summary:
    """Delete intermediate files. The published model, the recorded inputs and the results stay.

    Example:
        >>> sparkwalk.clean("runs/demo")["clean"]["bytes"] > 0
        True
    """
    call = request(None, out, trains=False, **options)
    with call.live("clean"):
        clean_folder(call.run)
    return Summary(call.run.reports)


def _until(stage: str, edges: "Source | None", out: "Place | None", options: dict[str, Any]) -> Run:
    call = request(edges, out, **options)
    with call.live(stage):
        run_until(stage, call)
    return call.run
