"""One pipeline for each model, and every evaluation and prediction, in this process and on Spark."""

import pyarrow.parquet as pq
import pytest
from benchmarks.synthetic import shop

import sparkwalk
from graphs import QUICK, write_edges
from sparkwalk.graph import partition
from sparkwalk.models.table import MODELS


def rows_in(folder):
    table = pq.read_table(folder)
    return table.schema.remove_metadata(), sorted(map(repr, table.to_pylist()))


def assert_alike(pipeline, shared_spark, tmp_path):
    """`pipeline` takes a folder and the options that choose an engine, and gives that engine's name and its scores."""
    (local, ours), (spark, theirs) = (
        pipeline(tmp_path / name, options)
        for name, options in (("local", {}), ("spark", {"spark": shared_spark}))
    )
    assert (local, spark, ours) == ("local", "spark", theirs)
    for marker in (tmp_path / "local").rglob("_SUCCESS"):
        place = marker.parent.relative_to(tmp_path / "local")
        assert rows_in(marker.parent) == rows_in(tmp_path / "spark" / place), place


@pytest.mark.parametrize("name", MODELS)
def test_each_model(communities, words, shared_spark, tmp_path, name):
    model, new = MODELS[name], write_edges(tmp_path / "new.csv", [(1, 900), (900, 4), (901, 902)])
    settings = {"model": name, "threads": 1} | ({"layers": 16, "dimensions": 8} if name == "sdne" else QUICK)
    settings |= {"epochs": 2} if model.needs_torch else {}
    settings |= ({"features": words} if model.features else {}) | (
        {"labels": communities[1]} if model.labels else {}
    )

    def pipeline(folder, options):
        summary = sparkwalk.publish(communities[0], folder / "run", **settings, **options)
        if model.encoder:
            sparkwalk.encode(new, folder / "run", folder / "encoded", **options)
        if name in ("skipgram", "gevi-v1"):
            summary = sparkwalk.publish(
                communities[0], folder / "warm", warm_start=folder / "run", **settings, **options
            )
        return summary.engine, [
            report.facts for report in summary.stages if report.stage in ("drift", "lost", "warm")
        ]

    assert_alike(pipeline, shared_spark, tmp_path)


def test_each_evaluation_and_prediction(shared_spark, tmp_path, monkeypatch):
    monkeypatch.setattr(partition, "ROWS_PER_TASK", 1500)
    edges = shop(
        tmp_path / "shop.parquet", 0, customers=150, products=120, tastes=3
    )  # enough to learn a ranker from
    labels = {
        "labels": write_edges(tmp_path / "l.csv", [(n, n % 3) for n in range(100)], "id,label"),
        "label_side": "source",
    }
    pairs = write_edges(tmp_path / "p.csv", [(1, 2), (3, 999), (1, 2)])
    new, some = (
        write_edges(tmp_path / "n.csv", [(999, 2), (999, 5)]),
        write_edges(tmp_path / "s.csv", zip(range(30)), "id"),
    )
    columns = {"bipartite": True, "source": "customer", "target": "product", "time": "bought"}
    middle = str(sorted(pq.read_table(edges)["bought"].to_pylist())[-500])

    def pipeline(folder, options):
        out = folder / "run"
        engine = sparkwalk.publish(edges, out, **columns, **QUICK | {"walk_length": 5}, **options).engine
        sparkwalk.predict_links(out, folder / "links", k=3, explain=True, **options)
        sparkwalk.predict_links(out, folder / "new", new=new, targets=some, **options)
        sparkwalk.predict_links(out, folder / "pairs", pairs=pairs, **options)
        sparkwalk.predict_classes(out, folder / "classes", **labels, **options)
        for what in ("walks", "samples"):
            sparkwalk.export(what, out, folder / what, **options)
        return engine, [
            sparkwalk.evaluate_links(out, **options).repeats,
            sparkwalk.evaluate_ranking(out, split_at=middle, **options).repeats,
            sparkwalk.evaluate_classes(out, repeats=2, **labels, **options).repeats,
            sorted(sparkwalk.similar(out, 3, side="target", **options).collect()),
        ]

    assert_alike(pipeline, shared_spark, tmp_path)
