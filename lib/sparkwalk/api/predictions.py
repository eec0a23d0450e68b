"""Write answers from the published model, and exports."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from sparkwalk.api.results import Place, Summary, checked_count, result_frame
from sparkwalk.engine.rows import Rows
from sparkwalk.errors import InputError
from sparkwalk.graph.listed import Listed, match_ids
from sparkwalk.inputs.kinds import Source, is_spark_frame
from sparkwalk.inputs.node_lists import read_ids
from sparkwalk.inputs.read import read_features
from sparkwalk.predict.export import sample_rows, walk_rows, write_rows, write_word2vec
from sparkwalk.predict.links import best_links
from sparkwalk.predict.new_nodes import Encoded, encode_new
from sparkwalk.predict.pairs import score_pairs
from sparkwalk.predict.pool import Pool
from sparkwalk.predict.scorers import model_scorer
from sparkwalk.predict.untrained import require_trained
from sparkwalk.run.arguments import request
from sparkwalk.run.further import as_published, read_like_published
from sparkwalk.run.pipeline import prepare, samples_of, walking_run, walks_of
from sparkwalk.run.reading import read_inputs, read_labels
from sparkwalk.run.recommending import link_scorer
from sparkwalk.run.request import Request
from sparkwalk.run.standing import Standing, standing
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_part
from sparkwalk.store.results import check_replaceable
from sparkwalk.store.stage import Facts


def predict_links(
    out: Place,
    destination: Place,
    k: int | None = None,
    pairs: "Source | None" = None,
    *,
    sources: "Source | None" = None,
    targets: "Source | None" = None,
    new: "Source | None" = None,
    explain: bool = False,
    **options: Any,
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
    lists = {"-k": k, "--sources": sources, "--targets": targets, "--new": new, "--explain": explain or None}
    if pairs is not None and (flags := [flag for flag, value in lists.items() if value is not None]):
        raise InputError(f"Give {flags[0]} or --pairs, not both.")
    if sources is not None and new is not None:
        raise InputError("Give --sources or --new, not both.")
    if pairs is not None and not options.get("weight"):
        options["weight"] = "none"
    frames: list[Any] = list(filter(is_spark_frame, (sources, targets)))
    if frames:
        options.setdefault("spark", frames[0].sparkSession)
    command = "predict links" + " --pairs" * (pairs is not None) + " --new" * (new is not None)
    place, edges = Location.of(destination), new if pairs is None else pairs
    with _on_published(command, edges, out, place, "links", options) as (call, published):
        run, vectors = call.run, published.vectors
        if pairs is None:
            rows, facts = _recommend(
                call,
                published.focused(run.settings.evaluate.relation),
                checked_count(10 if k is None else k),
                sources,
                targets,
                explain,
            )
        else:
            scorer = model_scorer(vectors, run.settings.evaluate.score)
            rows, facts = (
                score_pairs(
                    run,
                    vectors,
                    scorer,
                    read_like_published(run, call.given["edges"], published, any_pair=True),
                ),
                {"score": scorer.name},
            )
        files, schema = write_rows(run, rows, place, "links", **facts), rows.schema
    given = next((own for own in (edges, sources, targets) if own is not None), None)
    return result_frame(run, given, files, schema, {"score": facts})


def predict_classes(out: Place, destination: Place, k: int | None = None, **options: Any) -> Any:
    """Fit on the nodes that have `labels`, and write and give `id, label, probability` for the others.

    Each gets its `k` likeliest labels; or by default its best, and any other that is likelier than not.

    Example:
        >>> labels = pd.read_csv("labels.csv").head(100)
        >>> sparkwalk.predict_classes("runs/demo", "classes", labels=labels).shape
        (200, 3)
    """
    from sparkwalk.predict.labels import likely_labels  # SciPy is slow to import

    place = Location.of(destination)
    with _on_published("predict classes", None, out, place, "classes", options) as (call, published):
        call.require("labels", "Predicting classes")
        rows = likely_labels(
            call.run, published.vectors, read_labels(call), None if k is None else checked_count(k)
        )
        files, schema = write_rows(call.run, rows, place, "classes"), rows.schema
    return result_frame(call.run, options.get("labels"), files, schema)


def encode(edges: Source, out: Place, destination: Place, **options: Any) -> Summary:
    """Embed the nodes of `edges` that the published model has not seen, and write them as Parquet.

    GeVI also takes their `features`.

    Example:
        >>> sparkwalk.encode("new_edges.csv", "runs/demo", "new_vectors")["encode"]["nodes"]
        1
    """
    place = Location.of(destination)
    with _on_published("encode", edges, out, place, "new vectors", options) as (call, published):
        write_rows(call.run, _encoded(call, published).rows(published.vectors.graph), place, "new vectors")
    return Summary(call.run.reports)


def export(what: str, out: Place, destination: Place, **options: Any) -> Summary:
    """Write the recorded `"walks"` or `"samples"` as Parquet, or the published vectors as `"word2vec"` text.

    Example:
        >>> sparkwalk.export("word2vec", "runs/demo", "vectors.txt")["export"]["rows"]
        300
    """
    if what not in ("walks", "samples", "word2vec"):
        raise InputError(f"Export walks, samples or word2vec, not {what!r}.")
    call, place = request(None, out, trains=what != "word2vec", **options), Location.of(destination)
    with call.live(f"export {what}"):
        if what == "word2vec":
            write_word2vec(call.run, call.run.published(), place)
        else:
            _export_pairs_or_walks(call, what, place)
    return Summary(call.run.reports)


def _recommend(
    call: Request,
    published: Standing,
    k: int,
    sources: "Source | None",
    targets: "Source | None",
    explain: bool,
) -> tuple[Rows, Facts]:
    run, vectors, graph, counts = call.run, published.vectors, published.vectors.graph, Facts()

    def listed(name: str, table: "Source | None", end: int) -> Listed | None:
        if table is None:
            return None
        side = graph.ids.types[graph.end_types[end]] if graph.ids.types else None
        ids = read_ids(run.aside(), table, f"--{name}", side, graph.ids)
        found = match_ids(run.aside(), vectors, graph.end_types[end], ids)
        if not found.known:
            theirs, ours = read_part(ids.file("ids"))["id"][:3].to_pylist(), graph.keys_of(0)[:3].to_pylist()
            raise InputError(
                f"The model knows none of the --{name}, such as {theirs}. It has ids such as {ours}."
            )
        counts[f"unknown_{name}"] = found.unknown
        return found

    if graph.ids.named:
        for node_type in graph.end_types[
            "edges" in call.given :
        ]:  # new nodes need no trained ones of their type
            require_trained(vectors, [graph.ids.types[node_type]])
    offered, asking = listed("targets", targets, 1), listed("sources", sources, 0)
    if "edges" in call.given and run.settings.evaluate.score == "decoder":
        raise InputError("--score decoder cannot score new nodes. Leave it out.")
    new = _encoded(call, published) if "edges" in call.given else None
    pool = Pool(vectors, link_scorer(run, published, offered), graph.end_types[1], offered)
    rows, facts = best_links(run, pool, k, new or asking, explain)
    return rows, facts | counts | {"score": pool.scorer.name}


def _encoded(call: Request, published: Standing) -> Encoded:
    graph, given = published.vectors.graph, call.given
    features = read_features(call.run, given["features"], ids=graph.ids) if "features" in given else None
    return encode_new(
        call.run, published.vectors, read_like_published(call.run, given["edges"], published), features
    )


def _export_pairs_or_walks(call: Request, what: str, place: Location) -> None:
    check_replaceable(place, what)
    with call.run.writing_to(place):
        inputs = prepare(call, read_inputs(call), "walk")
        if not (run := walking_run(call.run, inputs)):
            raise InputError(f"This {call.run.settings.train.model} model learns from no {what}.")
        if what == "walks":
            write_rows(run, walk_rows(run, inputs.graph, walks_of(run, inputs)), place, what)
        else:
            write_rows(run, sample_rows(run, samples_of(run, inputs)), place, what)


@contextmanager
def _on_published(
    command: str,
    edges: "Source | None",
    out: Place,
    destination: Location,
    kind: str,
    options: dict[str, Any],
) -> Iterator[tuple[Request, Standing]]:
    call = request(edges, out, trains=False, **options)
    settings = as_published(call.run.settings, call.run.published(claim=False))
    call = replace(call, run=call.run.with_settings(settings))
    check_replaceable(destination, kind)
    with call.live(command), call.run.writing_to(destination):
        yield call, standing(call.run)
