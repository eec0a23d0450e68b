import json
import tracemalloc

import numpy as np
import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, start
from sparkwalk import InputError
from sparkwalk.cli import main
from sparkwalk.engine.costs import Size
from sparkwalk.engine.shape import Resources
from sparkwalk.engine.spark import tasks
from sparkwalk.evaluate import holdout
from sparkwalk.evaluate.links import score_links
from sparkwalk.graph import edges, partition
from sparkwalk.models.defaults import completed
from sparkwalk.models.grid_costs import grid_shape
from sparkwalk.predict import logistic, sums
from sparkwalk.run.forecast import stage_costs
from sparkwalk.settings import Settings
from sparkwalk.walks.costs import walk_parts


def ring(folder, nodes):
    """Each node is joined to the next three."""
    source = np.tile(np.arange(nodes), 3)
    rows = pd.DataFrame({"src": source, "dst": (source + np.repeat([1, 2, 3], nodes)) % nodes})
    rows.to_parquet(folder / f"{nodes}.parquet", row_group_size=nodes)
    return folder / f"{nodes}.parquet"


def test_a_dry_run_writes_nothing_and_foresees_the_disk(tmp_path, out, capsys):
    expected = sparkwalk.dry_run(ring(tmp_path, 20_000), out, **QUICK)
    assert not out.exists()
    assert (expected.nodes, expected.edges) == (pytest.approx(20_000, rel=0.05), 60_000)
    sparkwalk.embed(ring(tmp_path, 20_000), out, **QUICK)
    written = sum(file.stat().st_size for file in out.rglob("*") if "/read/" not in str(file))
    assert written == pytest.approx(sum(cost.disk for cost in expected.costs), rel=0.15)
    main(["walk", str(out), "--dry-run", "--json"])
    printed = capsys.readouterr()
    assert [cost["stage"] for cost in json.loads(printed.out)["costs"]] == ["partition", "walk"]
    assert "expect" in printed.err


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"dimensions": 4096, "walk_length": 2}, "raise `workers`"),
        ({"walks_per_node": 1000, "episodes": 1, "pair_memory": 1}, "raise `episodes`"),
        ({"model": "sdne"}, "`layers`"),
    ],
)
def test_what_cannot_fit_is_refused_before_any_long_work(communities, out, options, remedy):
    with pytest.raises(InputError, match=f"(start|train) stage needs about .*{remedy}"):
        sparkwalk.embed(communities[0], out, worker_memory=0.003, **options)
    assert [folder.name for folder in (out / "stages").iterdir()] == ["read"]


@pytest.mark.parametrize(
    "options",
    [
        {"dimensions": 512, "walks_per_node": 1, "walk_length": 5},
        {"dimensions": 4, "episodes": 1, "walks_per_node": 2},
    ],
    ids=["the model fills it", "the pairs fill it"],
)
def test_the_forecast_of_memory_is_near_what_training_allocates(tmp_path, out, options):
    sparkwalk.train(ring(tmp_path, 200), tmp_path / "first", **options)  # loads the kernels
    sparkwalk.sample(ring(tmp_path, 20_000), out, **options)
    (expected,) = (cost.memory for cost in sparkwalk.dry_run(out).costs if cost.stage == "train")
    tracemalloc.start()
    try:
        sparkwalk.train(out)
        assert tracemalloc.get_traced_memory()[1] == pytest.approx(expected, rel=0.35)
    finally:
        tracemalloc.stop()


def test_a_billion_edges_are_spread_over_a_cluster_as_worked_out_on_paper():
    cluster = Resources(False, 32, 16, 512, False, memory=40e9, scratch=1e12)
    size, settings = Size(10**8, 10**9, 1024), completed(Settings())
    costs = {cost.stage: cost for cost in stage_costs(size, settings, cluster)}
    # 25 GB of step tables are more than half an executor, and make 95 parts of 256 MiB.
    assert (grid_shape(size, settings, cluster).workers, walk_parts(size, settings.walk, cluster)) == (
        32,
        128,
    )
    # A worker has a 32nd of two matrices of 512 bytes a node. In an episode a node has 12.5 visits, each with
    # 130 bytes and 11 pairs of 8. Every worker also has 32 bytes for each node.
    assert costs["train"].memory == pytest.approx(3.2e9 + 5.1e9 + 3.4e9 + 3.2e9, rel=0.05)
    assert costs["publish"].disk == 51.2e9


def test_the_driver_gets_and_holds_no_more_of_a_larger_graph(spark, tmp_path, monkeypatch):
    """Every size threshold is passed, so that each stage takes the way that a large graph takes."""

    def measured(rows):
        received.append(sum(len(row.result) for row in rows))
        return unpack(rows)

    unpack, minimize, largest, held = tasks.unpack, logistic.minimize, [], []
    monkeypatch.setattr(tasks, "unpack", measured)
    monkeypatch.setattr(sums, "TASK_BYTES", 0)
    # Each pass of the fit is a job, and they are all alike.
    monkeypatch.setattr(
        logistic, "minimize", lambda *given, options, **rest: minimize(*given, options={"maxfun": 0}, **rest)
    )
    for nodes in (4000, 200_000):
        for module, name in ((partition, "ROWS"), (edges, "ROWS"), (holdout, "PAIRS")):
            monkeypatch.setattr(module, f"{name}_PER_TASK", 2 * nodes)
        received, out, labels = (
            [],
            tmp_path / str(nodes),
            spark.range(0, nodes, 1, 2).selectExpr("id", "id % 2 AS label"),
        )
        options = {
            "dimensions": 4,
            "walks_per_node": 1,
            "walk_length": 3,
            "shards": 2,
            "route": "partitioned",
        }
        file = ring(tmp_path, nodes)
        tracemalloc.start()
        sparkwalk.publish(file, out, labels=labels, min_f1=0, train_ratio=0.5, repeats=1, **options)
        run, graph = start(None, out)
        score_links(run, holdout.hold_out(run, graph, 0.5, 0), run.published(), ["l2"])
        held.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        largest.append(max(received))
    assert largest[1] < max(2 * largest[0], nodes / 2)
    assert held[1] < held[0] + 2 * nodes
