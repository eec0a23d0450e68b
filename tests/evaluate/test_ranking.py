from itertools import product

import networkx as nx
import numpy as np
import pytest
from sklearn.metrics import average_precision_score
from sklearn.neighbors import NearestNeighbors
from sklearn.preprocessing import normalize

import sparkwalk
from graphs import QUICK, arcs_of, ids_of, matrix_of, planted, published, start, write_edges
from sparkwalk import InputError
from sparkwalk.evaluate import ranking
from sparkwalk.evaluate.holdout import hold_out
from sparkwalk.predict.scorers import Scorer, common_neighbours, resource_allocation


def dense(arcs, ids):
    return nx.to_numpy_array(nx.DiGraph(list(arcs)), ids) > 0


def expected_scores(scores, true, allowed):
    queries = np.flatnonzero(true.any(axis=1))
    hits = true[allowed][np.argsort(-scores[allowed])]
    precision = {str(k): hits[:k].mean() for k in ranking.CUTOFFS if k <= len(hits)}
    return np.mean(
        [average_precision_score(true[i, allowed[i]], scores[i, allowed[i]]) for i in queries]
    ), precision


@pytest.mark.parametrize(("hide", "directed"), [(0, False), (0.2, False), (0, True), (0.2, True)])
def test_map_and_precision_equal_a_ranking_of_the_dense_matrix(tmp_path, out, monkeypatch, hide, directed):
    monkeypatch.setattr(ranking, "PAIRS_PER_TASK", 8000)
    monkeypatch.setattr(ranking, "PAIRS_PER_BLOCK", 500)
    edges = write_edges(tmp_path / "e.csv", [*nx.gnm_random_graph(150, 900, 0, directed).edges, (999, 999)])
    run, full = start(edges, out, directed=directed, shards=4)
    holdout = hold_out(run, full, hide, 0, ranking=True) if hide else None
    graph = holdout.partition_kept(run) if hide else full
    ids = ids_of(graph)[:150]
    known, everything = dense(arcs_of(graph), ids), dense(arcs_of(full), ids)
    true, allowed = (everything & ~known, ~known) if hide else (known, np.ones_like(known))
    np.fill_diagonal(allowed, False)

    scores = (np.random.default_rng(0).normal(size=(graph.nodes,) * 2)).astype(np.float32)
    scores[:150, :150] += 2 * true
    units = np.eye(graph.nodes, dtype=np.float32)
    found = ranking.score_ranking(
        run,
        graph,
        holdout,
        Scorer("", lambda shard: scores[shard::4], lambda shard: units[shard::4], len(units)),
    )
    mean, precision = expected_scores(scores[:150, :150], true, allowed)
    assert (found["map"], found["precision_at"]) == (pytest.approx(mean), pytest.approx(precision))

    # Common neighbours tie often. Ties must fall by chance, and not for or against the true pairs.
    either = (known | known.T).astype(float)
    chances = [
        expected_scores(either @ either + np.random.default_rng(seed).random(true.shape) / 2, true, allowed)
        for seed in range(5)
    ]
    found = ranking.score_ranking(run, graph, holdout, common_neighbours(graph))
    assert found["map"] == pytest.approx(np.mean([mean for mean, _ in chances]), abs=0.012)
    assert found["precision_at"]["10000"] == pytest.approx(
        np.mean([at["10000"] for _, at in chances]), abs=0.008
    )


def test_resource_allocation_is_that_of_networkx(communities, out):
    _, graph = start(communities[0], out, shards=1)
    scorer, ids = resource_allocation(graph), ids_of(graph)
    scores = (scorer.queries(0) @ scorer.candidates(0).T).toarray()
    for one, other, expected in nx.resource_allocation_index(
        nx.Graph(planted(300, 3, 1)), product(range(9), range(9, 99))
    ):
        assert scores[ids.index(one), ids.index(other)] == pytest.approx(expected)


def test_reconstruction_scores_the_published_vectors_by_cosine(communities, out):
    sparkwalk.embed(communities[0], out, **QUICK | {"walks_per_node": 30})
    result = sparkwalk.evaluate_ranking(out, hide=0)
    vectors, true = (
        normalize(matrix_of(published(out))),
        nx.to_numpy_array(nx.Graph(planted(300, 3, 1)), range(300)) > 0,
    )
    mean, precision = expected_scores(vectors @ vectors.T, true, ~np.eye(300, dtype=bool))
    assert (result["map"], result["precision_at"]) == (
        pytest.approx(mean, abs=1e-3),
        pytest.approx(precision, abs=0.005),
    )
    with pytest.raises(InputError, match='needs model="sdne"'):
        sparkwalk.evaluate_ranking(out, hide=0, score="decoder")


def test_similar_equals_scikit_learns_nearest_neighbours(spark, tmp_path, out):
    sparkwalk.embed(
        write_edges(tmp_path / "e.csv", [*planted(300, 3, 1), (300, 300)]),
        out,
        **QUICK | {"walks_per_node": 30},
    )
    distances, neighbours = (
        NearestNeighbors(n_neighbors=5, metric="cosine").fit(matrix_of(published(out))[:300]).kneighbors()
    )
    rows = (
        sparkwalk.similar(out, spark.range(301).selectExpr("string(id) AS node"), k=5)
        .orderBy("id", "rank")
        .toPandas()
    )
    assert np.array_equal(rows["neighbour"].to_numpy().reshape(300, 5), neighbours)
    assert rows["similarity"].to_numpy().reshape(300, 5) == pytest.approx(1 - distances, abs=1e-5)
    everyone = sparkwalk.similar(out, 7, k=1000).orderBy("rank").toPandas()["neighbour"]
    assert (list(everyone[:5]), len(everyone)) == (list(neighbours[7]), 299)
    with pytest.raises(InputError, match="no node '301'"):
        sparkwalk.similar(out, 301)
