"""Two kinds of node, whose ids overlap."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from benchmarks.synthetic import shop
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import ndcg_score

import sparkwalk
from graphs import QUICK, frame_of, prepared, write_edges
from sparkwalk import InputError
from sparkwalk.evaluate.holdout import hold_out
from sparkwalk.evaluate.non_edges import PossiblePairs
from sparkwalk.evaluate.ranking import score_ranking
from sparkwalk.predict.scorers import model_scorer
from sparkwalk.run.pipeline import learn

SETTINGS = QUICK | {"bipartite": True, "source": "customer", "target": "product", "walks_per_node": 10}


@pytest.fixture(scope="module")
def purchases(tmp_path_factory):
    return shop(tmp_path_factory.mktemp("shop") / "shop.parquet", 0, customers=150, products=120, tastes=3)


@pytest.fixture(scope="module")
def model(purchases, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    sparkwalk.embed(purchases, out, **SETTINGS)
    return out


def test_user_42_is_not_item_42(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [(42, 42), (42, 7), (7, 42)], "user_id,item_id")
    with pytest.raises(InputError, match="Add bipartite=True"):
        sparkwalk.embed(edges, out)
    vectors = sparkwalk.embed(edges, out, bipartite=True, **QUICK)
    assert vectors.dtypes[:2] == [("id", "bigint"), ("side", "string")]
    assert sorted(tuple(row) for row in vectors.select("id", "side", "trained").collect()) == [
        (node, side, True) for node in (7, 42) for side in ("source", "target")
    ]
    sparkwalk.export("walks", out, tmp_path / "walks")
    for walk, side in pd.read_parquet(tmp_path / "walks")[["walk", "first_side"]].itertuples(index=False):
        assert side in ("source", "target")
        assert (7, 7) not in pairwise(walk)


class Sides:
    """As much of a graph as `PossiblePairs` looks at."""

    bipartite, end_types, types_of = True, (0, 1), None

    def __init__(self, targets, shards):
        self.linked, self.shards, self.by_node = len(targets), shards, lambda _: np.array(targets)


@given(st.lists(st.booleans(), min_size=4, max_size=12), st.sampled_from([1, 2, 4]), st.randoms())
def test_the_non_edges_are_exactly_the_other_pairs_of_a_source_and_a_target(targets, shards, random):
    possible = PossiblePairs(Sides(targets, shards))
    for shard in range(shards):
        nodes = range(len(targets))
        pairs = [
            low << 32 | high
            for low in nodes[shard::shards]
            for high in nodes[low:]
            if targets[low] != targets[high]
        ]
        edges = np.array([pair for pair in pairs if random.random() < 0.4], np.int64)
        drawn = possible.non_edges(shard, edges, np.arange(possible.count(shard) - len(edges)))
        assert drawn.tolist() == [pair for pair in pairs if pair not in edges]


def test_knowing_the_side_alone_scores_at_chance(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", np.random.default_rng(0).integers(200, size=(4000, 2)).tolist())
    assert max(sparkwalk.evaluate_links(edges, out, bipartite=True, **QUICK)["auc"].values()) < 0.55


def test_recall_and_ndcg_are_those_of_a_dense_ranking(purchases, out):
    run, inputs = prepared(purchases, out, **SETTINGS)
    holdout = hold_out(run, inputs.graph, 0.3, 0)
    vectors = learn(run, replace(inputs, graph=holdout.partition_kept(run)))
    scores = score_ranking(run, vectors.graph, holdout, model_scorer(vectors, "dot"))

    rows = (
        pd.concat(pd.read_parquet(file.path) for file in vectors.model.files("vectors"))
        .set_index(["side", "id"])
        .sort_index()["vector"]
    )
    matrix = np.stack(rows["source"]) @ np.stack(rows["target"]).T
    hidden = np.zeros(matrix.shape, bool)
    for pair in frame_of(run, holdout.pairs(run, edge=True)).itertuples():
        place = tuple(rows[name.split(":")[0]].index.get_loc(int(name[7:])) for name in sorted(pair[-2:]))
        hidden[place], matrix[place] = pair.test, matrix[place] if pair.test else -1e9
    matrix, hidden = matrix[hidden.any(axis=1)], hidden[hidden.any(axis=1)]
    found = np.take_along_axis(hidden, np.argsort(-matrix, axis=1)[:, :10], axis=1)
    assert scores["recall_at"]["10"] == pytest.approx(np.mean(found.sum(axis=1) / hidden.sum(axis=1)))
    assert scores["ndcg_at"]["20"] == pytest.approx(ndcg_score(hidden, matrix, k=20))


def test_predictions_cross_the_sides_and_similar_nodes_do_not(purchases, model, tmp_path):
    bought = set(pd.read_parquet(purchases)[["customer", "product"]].itertuples(index=False))
    links = sparkwalk.predict_links(model, tmp_path / "links", k=3).toPandas()
    assert (len(links), links["target"].max() < 120) == (3 * 150, True)
    assert not bought & set(zip(links["source"], links["target"]))
    assert np.mean(links["source"] % 3 == links["target"] % 3) > 0.85
    again = sparkwalk.predict_links(
        model,
        tmp_path / "again",
        pairs=write_edges(tmp_path / "p.csv", links[["source", "target"]].values[:5]),
    )
    sparkwalk.predict_links(model, tmp_path / "cosines", k=120, score="cosine")
    cosines = links[["source", "target"]][:5].merge(pd.read_parquet(tmp_path / "cosines"))["score"]
    assert sorted(row.score for row in again.collect()) == pytest.approx(sorted(cosines), abs=1e-5)

    with pytest.raises(InputError, match='side="source"'):
        sparkwalk.similar(model, 42)
    assert len(sparkwalk.similar(model, 42, k=500, side="source").collect()) == 149


def test_labels_and_features_name_their_side(purchases, model, tmp_path, out):
    labels = write_edges(tmp_path / "l.csv", [(node, node % 3) for node in range(100)], "id,label")
    with pytest.raises(InputError, match="label_side"):
        sparkwalk.evaluate_classes(model, labels=labels)
    found = sparkwalk.predict_classes(
        model, tmp_path / "classes", labels=labels, label_side="source"
    ).toPandas()
    assert (sorted(found["id"]), set(found["side"])) == (list(range(100, 150)), {"source"})

    rows = [("target", 1, "red"), ("Source", 1, "blue"), ("target", 999, "red"), ("target", "x", "red")]
    features = write_edges(tmp_path / "f.csv", rows, "side,id,text")
    summary = sparkwalk.publish(purchases, out, model="gevi-v2", features=features, **SETTINGS)
    assert (summary["features"]["given"], summary["features"]["unknown_nodes"]) == (3, 1)
    assert sparkwalk.load(out).where("id = 999").first().side == "target"


def test_a_warm_start_matches_by_side(model, tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [(1, 1), (1, 140), (140, 1)])
    assert sparkwalk.train(edges, out, warm_start=model, bipartite=True, **QUICK)["warm"]["new"] == 1
