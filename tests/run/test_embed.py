import shutil

import networkx as nx
import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score, roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity

import sparkwalk
from graphs import QUICK, flip_byte, fresh, matrix_of, planted, published, snapshot, write_edges
from sparkwalk import InputError, SparkwalkError


@pytest.mark.parametrize(
    "walk", [{"walk": "rlp-mhrw"}, {"walk": "mhrw"}, {"walk": "rw"}, {"walk": "node2vec", "q": 0.5}]
)
def test_every_walk_recovers_planted_communities(communities, out, walk):
    sparkwalk.embed(communities[0], out, **walk)
    table = published(out)
    found = KMeans(3, n_init=5, random_state=0).fit_predict(matrix_of(table))
    assert adjusted_rand_score(np.array(table["id"]) % 3, found) > 0.95


@pytest.mark.parametrize(
    "budget",
    [{"walks_per_node": 2, "walk_length": 20}, {"walks_per_node": 100, "shards": 1}],
    ids=["few", "many"],
)
@pytest.mark.parametrize("start", ["graph", "random"])
def test_the_default_rate_and_episodes_suit_any_number_of_walks(communities, out, budget, start):
    sparkwalk.embed(communities[0], out, start=start, dimensions=32, **budget)
    vectors, group = matrix_of(published(out)), np.arange(300) % 3
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    cosines, same = vectors @ vectors.T, group[:, None] == group
    assert cosines[~same].mean() < min(0.7, cosines[same].mean() - (0.15 if start == "graph" else 0.2))


def test_a_hub_is_near_its_neighbours_by_cosine_and_by_dot_product(tmp_path, out):
    graph = nx.powerlaw_cluster_graph(400, 4, 0.5, seed=1)
    sparkwalk.embed(write_edges(tmp_path / "e.csv", graph.edges), out)
    vectors, linked = matrix_of(published(out)), nx.to_numpy_array(graph, range(400)) > 0
    chosen = ~linked | (linked.sum(axis=1, keepdims=True) > 25)
    assert roc_auc_score(linked[chosen], cosine_similarity(vectors)[chosen]) > 0.94
    assert roc_auc_score(linked[chosen], (vectors @ vectors.T)[chosen]) > 0.8


def test_there_is_a_row_for_every_node_and_dead_ends_are_trained(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [("a", "b"), ("b", "end"), ("lone", "lone")])
    frame = sparkwalk.embed(edges, out, directed=True, dimensions=5)
    assert frame.dtypes == [("id", "string"), ("vector", "array<float>"), ("trained", "boolean")]
    rows = {row.id: (row.trained, len(row.vector), any(row.vector)) for row in frame.collect()}
    assert rows == dict.fromkeys(["a", "b", "end"], (True, 5, True)) | {"lone": (False, 5, False)}


def test_one_edge_works_even_with_more_workers_than_shards(tmp_path, out):
    sparkwalk.embed(write_edges(tmp_path / "e.csv", [(1, 2)]), out, workers=2)
    assert published(out)["trained"].to_pylist() == [True, True]


def test_a_large_star_trains_stably(spark, out):
    sparkwalk.embed(spark.range(1, 100_001).selectExpr("0L AS src", "id AS dst"), out, **QUICK)
    lengths = np.linalg.norm(matrix_of(published(out)), axis=1)
    assert len(lengths) == 100_001
    assert 0 < lengths.min() <= lengths.max() < 20


@pytest.mark.parametrize("walk", ["rw", "mhrw"])
def test_tiny_components_beside_a_hub_train_stably(tmp_path, out, walk):
    edges = [(0, leaf) for leaf in range(1, 300)] + [(node, node + 1) for node in range(300, 600, 2)]
    sparkwalk.embed(write_edges(tmp_path / "e.csv", edges + planted(60, 1, 0, 0.9)), out, walk=walk)
    assert np.linalg.norm(matrix_of(published(out)), axis=1).max() < 15


def test_stages_go_on_from_what_was_recorded_and_skip_what_is_done(communities, tmp_path, out):
    edges = shutil.copy(communities[0], tmp_path)
    assert fresh(sparkwalk.partition(edges, out, **QUICK)) == ["read", "partition"]
    write_edges(tmp_path / "edges.csv", [(1, 2)])  # the input changes between two scheduled tasks
    for stage in ("walk", "sample"):
        assert fresh(getattr(sparkwalk, stage)(out)) == [stage]
    assert fresh(sparkwalk.train(out)) == ["start", "train"]
    assert not (out / "embeddings").exists()
    assert fresh(sparkwalk.publish(out)) == ["publish"]
    assert matrix_of(published(out)).shape == (300, 16)
    assert fresh(sparkwalk.publish(communities[0], out, **QUICK)) == ["read"]
    assert fresh(sparkwalk.publish(out, dimensions=8)) == ["start", "train", "publish"]
    assert "train" not in fresh(sparkwalk.publish(out, dimensions=16))


def test_a_changed_input_under_the_same_name_is_noticed(tmp_path, out):
    before = sparkwalk.embed(write_edges(tmp_path / "e.csv", [(1, 2), (2, 3)]), out, **QUICK)
    sparkwalk.embed(write_edges(tmp_path / "e.csv", [(1, 2), (2, 4)]), out, **QUICK)
    assert published(out)["id"].to_pylist() == [1, 2, 4]
    assert sorted(row.id for row in before.collect()) == [1, 2, 3]


def test_reading_flags_need_the_edges(communities, out):
    sparkwalk.partition(communities[0], out)
    with pytest.raises(InputError, match=r"`weight` .* needs `edges`"):
        sparkwalk.walk(out, weight="count")


def test_nothing_of_the_users_is_deleted(communities, tmp_path, out):
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(InputError, match="not a run folder"):
        sparkwalk.embed(communities[0], tmp_path)
    sparkwalk.embed(communities[0], out, **QUICK)
    with pytest.raises(InputError, match=f"lies within a run folder. Give {out} as"):
        sparkwalk.open(out / "embeddings")
    (out / "embeddings" / "notes.txt").write_text("mine")
    before = snapshot(out / "embeddings")
    with pytest.raises(InputError, match=r"did not write, such as notes\.txt"):
        sparkwalk.embed(out, seed=1)
    assert snapshot(out / "embeddings") == before


def test_diverged_training_is_an_error_and_leaves_the_earlier_vectors(tmp_path, out):
    # It takes a hub: among like nodes, the bound on each step holds even an absurd rate in check.
    edges = planted(300, 3, seed=1) + [(0, leaf) for leaf in range(1, 400)]
    sparkwalk.embed(write_edges(tmp_path / "e.csv", edges), out, walk="rw", **QUICK)
    before = snapshot(out / "embeddings")
    with pytest.raises(InputError, match="diverged"):
        sparkwalk.embed(out, learning_rate=50, walks_per_node=60, weight_decay=0)
    assert snapshot(out / "embeddings") == before


def test_a_damaged_file_is_an_error_that_names_it(communities, out):
    sparkwalk.walk(communities[0], out, **QUICK)
    (file,) = out.glob("stages/walk/*/walks-*")
    flip_byte(file, 5000)
    with pytest.raises(SparkwalkError, match=f"{file.name}.*damaged: delete {file.parent} "):
        sparkwalk.embed(out)
    shutil.rmtree(file.parent)
    assert sparkwalk.embed(out).count() == 300


def test_too_many_workers_are_refused_at_once(communities, out):
    with pytest.raises(InputError, match="3 task slots"):
        sparkwalk.embed(communities[0], out, workers=4, shards=8, **QUICK)
