import json

import numpy as np
import pandas as pd
import pytest
from benchmarks.synthetic import power_law
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression

import sparkwalk
from graphs import QUICK, matrix_of, planted, published, write_edges
from sparkwalk import InputError
from sparkwalk.cli import main
from sparkwalk.kernels.nearest import NONE, keep_best
from sparkwalk.predict import index


@pytest.fixture(scope="module")
def model(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    sparkwalk.embed(communities[0], out, **QUICK | {"walks_per_node": 20})
    return out


@given(
    st.lists(st.integers(0, 4), min_size=1, max_size=12),
    st.integers(1, 5),
    st.sets(st.integers(0, 11)),
    st.randoms(),
)
def test_the_best_do_not_depend_on_the_order_of_the_candidates(scores, k, barred, random):
    best = np.full((1, k), -np.inf, np.float32), np.full((1, k), NONE, np.int32)
    for some in np.array_split(np.array(random.sample(range(len(scores)), len(scores)), np.int32), 2):
        keep_best(
            np.float32(scores)[some][None],
            some[None],
            np.array([[0, len(barred)]]),
            np.int32(sorted(barred)),
            *best,
        )
    ranked = sorted(set(range(len(scores))) - barred, key=lambda node: (-scores[node], node))
    assert best[1][0].tolist() == (ranked + [NONE] * k)[:k]


def test_new_links_are_the_exact_best_by_either_score(model, tmp_path):
    vectors = matrix_of(published(model))
    for score, rows in [
        ("cosine", vectors / np.linalg.norm(vectors, axis=1, keepdims=True)),
        ("dot", vectors),
    ]:
        links = sparkwalk.predict_links(model, tmp_path / "links", k=4, score=score)
        assert links.schema["score"].metadata == {"search": "exact", "score": score}
        dense, (low, high) = rows @ rows.T, np.transpose(planted(300, 3, seed=1))
        dense[low, high] = dense[high, low] = dense[np.diag_indices(300)] = -np.inf
        found = pd.read_parquet(tmp_path / "links").sort_values(["source", "score"])
        assert list(found) == ["source", "target", "score"]
        assert found["score"].to_numpy() == pytest.approx(dense[found["source"], found["target"]], rel=1e-5)
        assert found["score"].to_numpy() == pytest.approx(np.sort(dense)[:, -4:].ravel(), rel=1e-5)


def test_an_approximate_search_reports_its_true_recall(tmp_path, out, monkeypatch):
    edges = power_law(tmp_path, 5000)[0]
    sparkwalk.embed(edges, out, **QUICK | {"dimensions": 31})
    monkeypatch.setattr(index, "FLOATS_PER_BAND", 100_000)
    found = {
        search: sparkwalk.predict_links(out, tmp_path / search, search=search, score="cosine")
        for search in ("exact", "approximate")
    }
    exact, rough, old = (
        set(pd.read_parquet(file).iloc[:, :2].itertuples(index=False))
        for file in [*(tmp_path / name for name in found), edges]
    )
    assert len(exact) == len(rough) == 50_000
    assert not rough & (old | {pair[::-1] for pair in old})
    recall = len(exact & rough) / len(exact)
    assert found["approximate"].schema["score"].metadata["recall"] == pytest.approx(recall, abs=0.01)
    assert 0.95 <= recall < 1


def test_given_pairs_keep_their_rows_and_an_unknown_node_has_no_score(model, tmp_path, capsys):
    pairs = write_edges(
        tmp_path / "p.csv", [(1, 4, -1), (1, 4, 0), (2, 2, 0), (3, "nobody", 0)], "source,target,weight"
    )
    main(
        [
            "predict",
            "links",
            str(model),
            str(tmp_path / "scores"),
            "--pairs",
            str(pairs),
            "--score",
            "dot",
            "--json",
        ]
    )
    assert json.loads(capsys.readouterr().out)["stages"][-1]["facts"]["rows"] == 4
    vectors, scores = (
        matrix_of(published(model)),
        pd.read_parquet(tmp_path / "scores").sort_values("source")["score"],
    )
    assert list(scores) == pytest.approx(
        [vectors[1] @ vectors[4]] * 2 + [vectors[2] @ vectors[2], np.nan], nan_ok=True
    )


def test_a_prediction_stays_out_of_the_runs_own_folders(model):
    with pytest.raises(InputError, match="Choose another place"):
        sparkwalk.predict_links(model, model / "embeddings" / "links")


def test_probabilities_are_scikit_learns(model, tmp_path):
    labels = write_edges(tmp_path / "l.csv", [(node, f"c{node % 3}") for node in range(200)], "id,label")
    sparkwalk.predict_classes(model, tmp_path / "all", labels=labels, k=3)
    vectors = matrix_of(published(model))
    scaled = (vectors - vectors[:200].mean(axis=0)) * 3 / np.sqrt(vectors[:200].var(axis=0).sum())
    expected = LogisticRegression(tol=1e-8).fit(scaled[:200], np.arange(200) % 3).predict_proba(scaled[200:])
    found = pd.read_parquet(tmp_path / "all").pivot(index="id", columns="label", values="probability")
    assert found.to_numpy() == pytest.approx(expected, abs=2e-3)
    best = sparkwalk.predict_classes(model, tmp_path / "best", labels=labels).toPandas().sort_values("id")
    assert list(best["label"]) == list(found.idxmax(axis=1))


def test_a_path_comes_with_its_ancestors_and_is_never_likelier(model, tmp_path):
    rows = [(node, f"c{node % 3}" + f"/{node % 2}" * (node % 3 > 0)) for node in range(200)]
    found = sparkwalk.predict_classes(
        model, tmp_path / "paths", labels=write_edges(tmp_path / "l.csv", rows), label_separator="/"
    )
    chances = {(row.id, row.label): row.probability for row in found.collect()}
    assert {node for node, label in chances if "/" in label} >= {node for node in range(200, 300) if node % 3}
    assert all(chance <= chances[node, label[:2]] for (node, label), chance in chances.items())


def test_a_comparison_pairs_the_evaluations_of_its_methods(communities, out, capsys):
    flags = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    methods = ["--method", "walk=rw", "--method", "walk-length=2 dimensions=2"]
    arguments = [
        "compare",
        "classes",
        str(communities[0]),
        str(out),
        "--labels",
        str(communities[1]),
        *methods,
        *flags,
    ]
    main([*arguments, "--json"])
    result = json.loads(capsys.readouterr().out)
    first, second = (
        np.array(
            [
                scores["micro_f1"]["0.5"]
                for scores in sparkwalk.evaluate_classes(out, repeats=5, **own).repeats
            ]
        )
        for own in ({"walk": "rw"}, {"walk_length": 2, "dimensions": 2})
    )
    assert result["differences"][methods[3]]["micro_f1"]["0.5"] == pytest.approx(np.mean(second - first))
    assert result["spread"][methods[3]]["micro_f1"]["0.5"] == pytest.approx(np.std(second - first, ddof=1))
    main(arguments)
    assert "commonest labels (baseline)" in capsys.readouterr().out
    assert "comparison 1" in sparkwalk.report(out).figures
    with pytest.raises(InputError, match="`seed` outside `methods`"):
        sparkwalk.compare("links", out, methods=["seed=1", "seed=2"])
