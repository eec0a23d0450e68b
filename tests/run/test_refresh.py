"""Warm starts, drift and gates."""

import json
import shutil

import numpy as np
import pyarrow.parquet as pq
import pytest

import sparkwalk
from graphs import QUICK, matrix_of, planted, prepared, published, snapshot, write_edges
from sparkwalk import GateError, InputError
from sparkwalk.cli import main
from sparkwalk.models.warm import match_earlier
from sparkwalk.store.parts import read_matrix

SETTINGS = QUICK | {"walks_per_node": 10, "walk_length": 40}


@pytest.fixture(scope="module")
def nights(tmp_path_factory):
    """On the second, nodes 0 to 5 are gone, and 294 to 299 are new."""
    folder, edges = tmp_path_factory.mktemp("nights"), planted(300, 3, seed=1)
    first = write_edges(folder / "first.csv", [edge for edge in edges if max(edge) < 294])
    return first, write_edges(folder / "second.csv", [edge for edge in edges if min(edge) > 5])


@pytest.fixture(scope="module", params=["graph", "random"])
def earlier(nights, tmp_path_factory, request):
    out = tmp_path_factory.mktemp("earlier")
    sparkwalk.embed(nights[0], out, start=request.param, **SETTINGS)
    sparkwalk.clean(out)
    return out


def unit(table):
    return matrix_of(table) / np.linalg.norm(matrix_of(table), axis=1, keepdims=True)


def assert_continues(summary, earlier, out):
    old, new = unit(published(earlier).slice(0, 294)), unit(published(out).slice(0, 294))
    cosines = (old[6:] * new[:288]).sum(axis=1)
    assert summary["drift"]["median_cosine"] == pytest.approx(np.median(cosines), abs=2e-3)
    assert np.median(cosines) > 0.95
    means = np.array([old[group::3].mean(axis=0) for group in range(3)])
    assert (new[288:] @ means.T).argmax(axis=1).tolist() == [0, 1, 2] * 2
    spaces = {
        pq.read_schema(file).metadata[b"sparkwalk.space"]
        for run in (earlier, out)
        for file in run.glob("embeddings/part*")
    }
    assert spaces == {summary["publish"]["space"].encode()}


def test_skipgram_continues_in_the_same_space_on_any_cluster(nights, earlier, tmp_path, out):
    summary = sparkwalk.publish(nights[1], out, warm_start=earlier, **SETTINGS)
    assert summary["warm"] == {"kept": 288, "new": 6, "unreached": 0, "removed": 6}
    assert published(out)["id"].to_pylist() == list(range(6, 300))
    assert_continues(summary, earlier, out)
    assert f"space {summary['publish']['space']}" in sparkwalk.report(out).html
    sparkwalk.embed(
        nights[1], tmp_path / "two", warm_start=earlier, workers=2, store_samples=True, **SETTINGS
    )
    assert published(tmp_path / "two").equals(published(out))


def test_gevi_keeps_its_feature_basis(nights, words, tmp_path, out):
    options = SETTINGS | {"model": "gevi-v1"}
    lines = [line for line in words.read_text().splitlines() if int(line.split(",")[0]) < 300]
    (tmp_path / "old.csv").write_text("\n".join(line for line in lines if int(line.split(",")[0]) < 294))
    (tmp_path / "new.csv").write_text("\n".join([*lines, "299,unheard,1"]))
    sparkwalk.embed(nights[0], tmp_path / "earlier", features=tmp_path / "old.csv", **options)
    sparkwalk.clean(tmp_path / "earlier")
    summary = sparkwalk.publish(
        nights[1], out, features=tmp_path / "new.csv", warm_start=tmp_path / "earlier", **options
    )
    assert summary["weigh"]["unused_features"] == 1
    assert_continues(summary, tmp_path / "earlier", out)
    assert np.array_equal(
        matrix_of(published(tmp_path / "earlier"))[20:40, 16:], matrix_of(published(out))[14:34, 16:]
    )


def test_a_new_node_starts_at_the_weighted_mean_of_its_neighbours(earlier, tmp_path, out):
    edges = write_edges(
        tmp_path / "e.csv", [(1, 2, 1), (1, "new", 1), (2, "new", 3), ("new", "far", 1), ("x", "y", 1)]
    )
    run, inputs = prepared(edges, out, warm_start=earlier, **SETTINGS)
    warm = match_earlier(run, inputs.graph, inputs.earlier)
    rows = dict(zip(inputs.graph.keys_of(0).to_pylist(), read_matrix(warm.start.file("rows"))))
    assert rows["new"] == pytest.approx((rows["1"] + 3 * rows["2"]) / 4, abs=1e-6)
    assert np.abs(rows["new"]).max() > 0.01
    assert rows["far"] == pytest.approx(rows["new"], abs=1e-6)
    assert warm.start.facts["unreached"] == 2


def test_a_refresh_in_place_can_be_retried(nights, earlier, out):
    shutil.copytree(earlier, out)
    sparkwalk.embed(nights[1], out, warm_start=out, **SETTINGS)
    before = snapshot(out / "embeddings")
    first = sparkwalk.publish(nights[1], out, warm_start=out, **SETTINGS)
    assert snapshot(out / "embeddings") == before
    assert (
        sparkwalk.train(nights[1], out, warm_start=out, seed=1, **SETTINGS)["train"]["earlier"]
        != first["train"]["earlier"]
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dimensions": 8}, 'model="skipgram", dimensions=16'),
        ({"model": "sdne"}, "cannot continue a model of sdne"),
    ],
)
def test_another_kind_of_model_is_refused(nights, earlier, out, options, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.embed(nights[1], out, warm_start=earlier, **options)


def test_an_evaluation_that_hides_edges_never_starts_warm(nights, earlier, tmp_path, out):
    sparkwalk.partition(nights[0], out, warm_start=earlier, **SETTINGS)
    start = json.loads((earlier / "recorded.json").read_text())["settings"]["train.start"]
    cold = sparkwalk.evaluate_links(nights[0], tmp_path / "cold", start=start, **SETTINGS)
    assert sparkwalk.evaluate_links(out).repeats == cold.repeats
    assert not (out / "stages" / "warm").exists()


def test_drift_past_the_gate_publishes_nothing(nights, earlier, tmp_path, out):
    shutil.copytree(earlier, out)
    before = snapshot(out / "embeddings"), (out / "published.json").read_bytes()
    for options, remedy in (({"seed": 1}, "`warm_start`"), ({"dimensions": 8}, 'max_drift="none"')):
        with pytest.raises(GateError, match=rf"max_drift=0\.2.*another space.*{remedy}"):
            sparkwalk.embed(nights[1], out, max_drift=0.2, **SETTINGS | options)
    with pytest.raises(GateError, match="292 nodes are gone"):
        sparkwalk.embed(
            write_edges(tmp_path / "cut.csv", [(1, 4)]),
            out,
            max_drift=0.2,
            max_lost="none",
            warm_start=out,
            **SETTINGS,
        )
    assert (snapshot(out / "embeddings"), (out / "published.json").read_bytes()) == before
    assert sparkwalk.publish(nights[1], out, max_drift=0.2, warm_start=out, **SETTINGS)["drift"]["same_space"]


def test_a_score_below_its_gate_exits_with_3_and_publishes_nothing(communities, out, capsys):
    def status(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        return stop.value.code

    sparkwalk.partition(
        communities[0], out, labels=communities[1], repeats=1, start="random", walk_length=2, walks_per_node=1
    )
    assert status("evaluate", "links", out, "--min-auc", 0.99, "--json") == 3
    assert json.loads(capsys.readouterr().out)["auc"]["hadamard"] < 0.99
    assert status("evaluate", "classes", out, "--min-f1", 0.99) == status("embed", out, "--min-f1", 0.99) == 3
    assert status("evaluate", "classes", out, "--min-auc", 0.5) == 2
    assert not (out / "embeddings").exists()
    assert sparkwalk.publish(out, min_f1=0.1)["gate-classes"]["score"] > 0.1
    assert "gate-classes" not in [report.stage for report in sparkwalk.publish(out, min_f1="none").stages]


def test_a_warm_start_keeps_the_two_sides(nights, tmp_path, out):
    cold = sparkwalk.publish(nights[0], tmp_path / "earlier", bipartite=True, **QUICK)
    warm = sparkwalk.publish(nights[0], out, warm_start=tmp_path / "earlier")
    assert warm["publish"]["space"] == cold["publish"]["space"]
    assert warm["drift"]["median_cosine"] > 0.9
    assert len(published(out)) == len(published(tmp_path / "earlier")) > 294
    assert sparkwalk.partition(out)["partition"]["nodes"] == len(published(out))
