import json
import pickle

import numpy as np
import pytest

import sparkwalk
from graphs import QUICK
from sparkwalk import InputError
from sparkwalk.cli import main
from sparkwalk.cluster import tasks
from sparkwalk.cluster.resources import Resources
from sparkwalk.settings import resolve
from sparkwalk.stages.costs import Size, stage_costs, training_shape, walk_parts


def ring(spark, nodes):
    return spark.range(0, 3 * nodes, 1, 2).selectExpr(
        f"id % {nodes} AS src", f"(id + 1 + id DIV {nodes}) % {nodes} AS dst"
    )


def test_a_dry_run_writes_nothing_and_foresees_the_disk(spark, out, capsys):
    expected = sparkwalk.dry_run(ring(spark, 20_000), out, **QUICK)
    assert not out.exists()
    assert (expected.nodes, expected.edges) == (pytest.approx(20_000, rel=0.05), 60_000)
    sparkwalk.embed(ring(spark, 20_000), out, **QUICK)
    written = sum(file.stat().st_size for file in out.rglob("*") if "/read/" not in str(file))
    assert written == pytest.approx(sum(cost.disk for cost in expected.costs), rel=0.15)
    main(["walk", str(out), "--dry-run", "--json"])
    printed = capsys.readouterr()
    assert [cost["stage"] for cost in json.loads(printed.out)["costs"]] == ["partition", "walk"]
    assert "expect" in printed.err


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"dimensions": 4096, "walk_length": 2}, "raise --workers"),
        ({"walks_per_node": 1000, "episodes": 1, "pair_memory": 1}, "raise --episodes"),
        ({"model": "sdne"}, "--layers"),
    ],
)
def test_what_cannot_fit_is_refused_before_any_long_work(communities, out, options, remedy):
    with pytest.raises(InputError, match=f"train stage needs about .*{remedy}"):
        sparkwalk.embed(communities[0], out, worker_memory=0.003, **options)
    assert [folder.name for folder in (out / "stages").iterdir()] == ["read"]


def test_a_billion_edges_are_spread_over_a_cluster_by_default():
    offer = Resources(False, 32, 16, 512, False, memory=40e9, scratch=1e12)
    size, settings = Size(10**8, 10**9, 1024), resolve({})
    assert training_shape(size, settings, offer).workers == 32
    assert walk_parts(size, settings.walk, offer) == 128
    assert max(cost.memory for cost in stage_costs(size, settings, offer)) < offer.memory


def test_the_driver_gets_no_more_from_a_larger_graph(spark, tmp_path, monkeypatch):
    def measured(rows):
        received.append(sum(len(pickle.dumps(row)) for row in rows))
        return unpack(rows)

    unpack, totals = tasks.unpack, []
    monkeypatch.setattr(tasks, "unpack", measured)
    for nodes in (5000, 25_000):
        received, out = [], tmp_path / str(nodes)
        labels = spark.range(0, nodes, 1, 2).selectExpr("id", "id % 2 AS label")
        options = {"dimensions": 4, "walks_per_node": 1, "walk_length": 4, "shards": 4, "repeats": 1}
        sparkwalk.evaluate_classes(ring(spark, nodes), out, labels=labels, **options)
        sparkwalk.evaluate_links(out)
        totals.append(np.sum(received))
    assert totals[1] < 1.05 * totals[0]
