import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

import sparkwalk
from graphs import QUICK, ids_of, matrix_of, published, start, write_edges
from sparkwalk import InputError
from sparkwalk.features import estimate
from sparkwalk.graph import nodes
from sparkwalk.store.location import Location
from sparkwalk.store.parts import read_matrix


@pytest.mark.parametrize(
    ("model", "walk", "width"),
    [
        ("gevi-v1", "rw", 32),
        ("gevi-v2", "mhrw", 16),
        ("gevi-v1", "rlp-mhrw", 32),
        ("gevi-v2", "node2vec", 16),
    ],
)
def test_nodes_with_only_edges_or_only_features_are_placed_right(communities, words, out, model, walk, width):
    summary = sparkwalk.publish(communities[0], out, model=model, features=words, walk=walk, **QUICK)
    assert (summary["features"]["estimated"], summary["partition"]["nodes"]) == (10, 330)
    table = published(out)
    vectors, classes = matrix_of(table), np.arange(330) % 3
    assert all(table["trained"].to_pylist())
    assert np.linalg.norm(vectors.reshape(330, width // 16, 16), axis=2) == pytest.approx(3, abs=1e-4)
    right = (
        LogisticRegression().fit(vectors[10:300, :16], classes[10:300]).predict(vectors[:, :16]) == classes
    )
    assert right[:10].all()
    assert right[300:].mean() >= 0.9


@pytest.mark.parametrize("model", ["gevi-v1", "gevi-v2"])
def test_phi_is_the_minimum_of_the_papers_loss(tmp_path, out, model):
    edges = write_edges(tmp_path / "e.csv", [(0, 1), (1, 2), (2, 0), (2, 3), (3, 4), (4, 5), (5, 3)])
    table = write_edges(tmp_path / "f.csv", [(0, 1.5), (1, 2), (2, 3), (3, 5), (4, 8), (5, 7)])
    options = {"dimensions": 2, "window": 2, "walks_per_node": 60, "weight_decay": 0, "learning_rate": 0.02}
    sparkwalk.embed(edges, out, model=model, features=table, start="random", **options)
    sparkwalk.export("samples", out, tmp_path / "samples")
    samples = (
        pd.read_parquet(tmp_path / "samples").groupby(["centre", "context", "sign"], as_index=False).sum()
    )
    ids = ids_of(start(None, out)[1])
    phi, f = (
        read_matrix(Location.of(next(out.glob(f"stages/*/*/{name}-0000*"))))[np.argsort(ids)]
        for name in ("centres", "contexts")
    )
    for node, own in samples.groupby("centre"):
        best = LogisticRegression(C=1e9, fit_intercept=False).fit(
            f[own["context"]], own["sign"], own["weight"]
        )
        assert phi[node] == pytest.approx(best.coef_[0], abs=0.15)
    expected = [3 * normalize(phi - phi.mean(axis=0))] + [3 * f] * (model == "gevi-v1")
    assert matrix_of(published(out)) == pytest.approx(np.hstack(expected), abs=1e-5)


@pytest.mark.parametrize(("model", "own_pairs"), [("gevi-v1", 0), ("gevi-v2", 2 * 4 * 20)])
def test_only_v2_pairs_a_position_with_itself(tmp_path, out, model, own_pairs):
    edges, table = (
        write_edges(tmp_path / "e.csv", [(0, 1)]),
        write_edges(tmp_path / "f.csv", [(0, 1), (1, 2)]),
    )
    sparkwalk.sample(edges, out, model=model, features=table, **QUICK | {"window": 1})
    sparkwalk.export("samples", out, tmp_path / "samples")
    assert len(pd.read_parquet(tmp_path / "samples").query("sign == 1 and centre == context")) == own_pairs


def test_missing_features_come_from_the_nearest_neighbours_that_have_them(tmp_path, out, monkeypatch):
    monkeypatch.setattr(estimate, "FLOATS_PER_TASK", 8)
    monkeypatch.setattr(nodes, "FLOATS_PER_TASK", 8)
    edges = write_edges(
        tmp_path / "e.csv", [(0, 2, 1), (2, 1, 3), (2, 3, 9), (4, 3, 1), (5, 6, 1), (7, 7, 1)]
    )
    table = write_edges(tmp_path / "f.csv", [(0, 1.5), (1, 4), ("seven", 3)])
    summary = sparkwalk.publish(
        edges, out, model="gevi-v1", features=table, directed=True, shards=4, dimensions=4
    )
    assert [summary["features"][name] for name in ("given", "estimated", "without", "unknown_nodes")] == [
        2,
        3,
        3,
        1,
    ]
    vectors = matrix_of(published(out))
    f = vectors[:, 4:] / 3
    assert f[2:5] == pytest.approx(normalize([f[0] + 3 * f[1]] * 3), abs=1e-6)
    assert published(out)["trained"].to_pylist() == [True] * 5 + [False] * 3
    assert not vectors[5:].any()


@pytest.mark.parametrize("model", ["gevi-v1", "gevi-v2"])
def test_vectors_are_bit_identical_on_any_cluster(communities, words, shared_spark, tmp_path, model):
    frame = shared_spark.read.csv(str(words), "id long, feature string, value int").repartition(7)
    shapes = [
        {"features": words, "threads": 1},
        {"features": frame, "threads": 2, "store_samples": True},
        {"features": words, "workers": 3, "transport": "horovod"},
        {"features": frame, "workers": 2, "transport": "torch", "store_samples": True},
    ]
    for index, shape in enumerate(shapes):
        sparkwalk.publish(communities[0], tmp_path / str(index), model=model, **QUICK, **shape)
        assert published(tmp_path / str(index)).equals(published(tmp_path / "0"))


def test_later_commands_use_the_recorded_features(communities, words, tmp_path, out):
    copy = tmp_path / "words.csv"
    copy.write_bytes(words.read_bytes())
    sparkwalk.partition(communities[0], out, model="gevi-v2", features=copy, **QUICK)
    copy.unlink()
    assert sparkwalk.evaluate_classes(out, labels=communities[1], repeats=2)["micro_f1"]["0.5"] > 0.95
    assert sparkwalk.evaluate_links(out)["auc"]["l2"] > 0.7
    assert sparkwalk.embed(out).count() == 330
    assert sparkwalk.embed(out, model="skipgram").count() == 300


def test_a_model_and_its_features_must_go_together(communities, words, out):
    with pytest.raises(InputError, match="needs `features`"):
        sparkwalk.embed(communities[0], out, model="gevi-v1")
    with pytest.raises(InputError, match="`features` does nothing for skipgram"):
        sparkwalk.embed(communities[0], out, features=words)


def test_a_label_that_was_read_as_a_feature_is_never_scored(communities, tmp_path, out):
    table = write_edges(
        tmp_path / "nodes.csv", [(node, node / 7, node % 2) for node in range(300)], "id,a,churn"
    )
    sparkwalk.partition(communities[0], out, model="gevi-v1", features=table, **QUICK)
    with pytest.raises(InputError, match="would see the answers"):
        sparkwalk.evaluate_classes(out, labels=table, label_column="churn")
    result = sparkwalk.evaluate_classes(out, features=table, labels=table, label_column="churn")
    assert result["micro_f1"]["0.5"] < 0.6


def test_a_refused_command_leaves_the_earlier_record(communities, words, tmp_path, out):
    sparkwalk.embed(communities[0], out, model="gevi-v1", features=words, **QUICK)
    with pytest.raises(InputError, match="No node with an edge has features"):
        sparkwalk.embed(out, features=write_edges(tmp_path / "f.csv", [(900, 1), (901, 2)]))
    assert all(report.reused for report in sparkwalk.publish(out).stages)
