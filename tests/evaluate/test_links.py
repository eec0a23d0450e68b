import json
from dataclasses import replace

import networkx as nx
import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import sparkwalk
from graphs import (
    QUICK,
    arcs_of,
    frame_of,
    ids_of,
    matrix_of,
    planted,
    prepared,
    published,
    snapshot,
    start,
    write_edges,
)
from sparkwalk import InputError
from sparkwalk.evaluate import holdout, links
from sparkwalk.evaluate.links import score_links
from sparkwalk.graph import nodes as node_table
from sparkwalk.kernels.random import bits, stream
from sparkwalk.predict import sums
from sparkwalk.run.pipeline import learn


def split_of(edges, out, repeat=0, **options):
    run, graph = start(edges, out, **QUICK, **options)
    held = holdout.hold_out(run, graph, 0.5, repeat)
    return run, held, frame_of(run, held.pairs(run))


def pairs_in(rows):
    return [frozenset(pair) for pair in zip(rows["source"], rows["target"])]


@pytest.mark.parametrize(
    ("nodes", "edges"), [(200, 900), (200, 230), (20, 150)], ids=["usual", "sparse", "dense"]
)
def test_the_split_keeps_components_whole_and_draws_true_non_edges(tmp_path, out, monkeypatch, nodes, edges):
    monkeypatch.setattr(holdout, "PAIRS_PER_TASK", 100)
    full = nx.Graph(nx.gnm_random_graph(nodes, edges, seed=0).edges)
    _, _, rows = split_of(write_edges(tmp_path / "e.csv", full.edges), out, shards=4)
    assert len(set(pairs_in(rows))) == len(rows)
    assert [full.has_edge(*pair) for pair in pairs_in(rows)] == list(rows["edge"])
    assert (rows["edge"].sum(), (~rows["edge"]).sum()) == (edges, min(edges, len(list(nx.non_edges(full)))))
    kept = nx.Graph(map(tuple, pairs_in(rows.query("edge and not test"))))
    components = {frozenset(component) for component in nx.connected_components(full)}
    assert {frozenset(component) for component in nx.connected_components(kept)} == components
    assert len(rows.query("edge and test")) == min(edges // 2, edges - len(full) + len(components))


def test_the_forest_is_networkxs_minimum_one_under_the_random_ranks(tmp_path, out, monkeypatch):
    monkeypatch.setattr(holdout, "PAIRS_PER_TASK", 10)  # so that it takes several passes
    edges = write_edges(tmp_path / "e.csv", planted(300, 3, 0, across=0))
    run, graph = start(edges, out, shards=8)
    rows = frame_of(run, holdout.hold_out(run, graph, 0.99, 0).pairs(run, edge=True))
    key, ranked = stream(0, "forest", 0), nx.Graph()
    for low, high in zip(rows["low"], rows["high"]):
        ranked.add_edge(low, high, weight=int(bits(key, low << 32 | high)))
    kept = rows.query("not test")
    assert set(zip(kept["low"], kept["high"])) == {
        tuple(sorted(pair)) for pair in nx.minimum_spanning_tree(ranked).edges
    }


def test_a_split_depends_on_the_repeat_and_not_on_the_method(communities, tmp_path):
    first, other_walk, second = (
        set(pairs_in(split_of(communities[0], tmp_path / str(index), **options)[2].query("test")))
        for index, options in enumerate([{}, {"walk": "rw"}, {"repeat": 1}])
    )
    assert first == other_walk
    assert len(first & second) < 0.4 * len(first)


@pytest.mark.parametrize("held_keys", [0, 30], ids=["keys by a join", "keys in the task"])
def test_both_arcs_of_a_pair_are_hidden_together(tmp_path, out, monkeypatch, held_keys):
    monkeypatch.setattr(node_table, "MOST_HELD_KEYS", held_keys)
    arcs = {
        (f"n{a}", f"n{b}"): 1.0 + index
        for index, (a, b) in enumerate(nx.gnm_random_graph(30, 300, 0, directed=True).edges)
    }
    edges = write_edges(tmp_path / "e.csv", [(*pair, weight) for pair, weight in arcs.items()])
    run, held, rows = split_of(edges, out, directed=True)
    hidden = set(pairs_in(rows.query("test")))
    assert arcs_of(held.partition_kept(run)) == {
        pair: weight for pair, weight in arcs.items() if frozenset(pair) not in hidden
    }


@pytest.mark.parametrize("spread", [False, True], ids=["held", "streamed"])
def test_scores_equal_scikit_learns_on_an_embedding_of_the_kept_edges_alone(
    communities, tmp_path, out, monkeypatch, spread
):
    if spread:
        monkeypatch.setattr(sums, "TASK_BYTES", 0)
        monkeypatch.setattr(links, "PAIRS_PER_TASK", 500)
    run, held, rows = split_of(communities[0], out)
    found, _ = score_links(
        run,
        held,
        learn(run, replace(prepared(None, out)[1], graph=held.partition_kept(run))),
        links.OPERATORS,
    )

    kept = rows.query("edge and not test")[["source", "target"]].to_numpy().tolist()
    sparkwalk.embed(write_edges(tmp_path / "kept.csv", kept), tmp_path / "kept", **QUICK)
    vectors = matrix_of(published(tmp_path / "kept"))
    assert sorted(ids_of(held.partition_kept(run))) == list(range(300))
    x, y, test, edge = vectors[rows["source"]], vectors[rows["target"]], rows["test"], rows["edge"]
    formulas = {"hadamard": x * y, "average": (x + y) / 2, "l1": abs(x - y), "l2": (x - y) ** 2}
    for name in formulas:
        features = formulas[name] - formulas[name][~test].mean(axis=0)
        features *= 3 / np.sqrt((features[~test] ** 2).sum(axis=1).mean())
        model = LogisticRegression(tol=1e-8, max_iter=1000).fit(features[~test], edge[~test])
        expected = roc_auc_score(edge[test], model.decision_function(features[test]))
        assert found["auc"][name] == pytest.approx(expected, abs=1e-3)
    graph, pairs = nx.Graph(kept), rows[test][["source", "target"]].to_numpy()
    assert found["baselines"] == pytest.approx(
        {
            "common_neighbours": roc_auc_score(
                edge[test], [len(nx.common_neighbors(graph, *pair)) for pair in pairs]
            ),
            "resource_allocation": roc_auc_score(
                edge[test],
                [np.float32(own) for *_, own in nx.resource_allocation_index(graph, pairs.tolist())],
            ),
            "degree_product": roc_auc_score(
                edge[test], [graph.degree[a] * graph.degree[b] for a, b in pairs]
            ),
        }
    )


def test_nothing_leaks_on_a_random_graph(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", nx.fast_gnp_random_graph(2000, 20 / 1999, seed=0).edges)
    result = sparkwalk.evaluate_links(edges, out)
    assert [*result["auc"].values(), *result["baselines"].values()] == pytest.approx([0.5] * 7, abs=0.03)


def test_an_evaluation_keeps_its_repeats_and_leaves_the_embeddings_alone(communities, out):
    sparkwalk.embed(communities[0], out, **QUICK)
    before = snapshot(out / "embeddings")
    result = sparkwalk.evaluate_links(out, repeats=2, walks_per_node=20)
    sparkwalk.evaluate_classes(out, labels=communities[1], repeats=1, seed=5)
    assert snapshot(out / "embeddings") == before
    assert all(report.reused for report in sparkwalk.publish(out).stages)
    kept = json.loads(next(out.glob("metrics/links-*.json")).read_text())
    assert kept["settings"]["walk"]["per_node"] == 20
    assert (
        kept["auc"]["l2"]
        == result["auc"]["l2"]
        == np.mean([scores["auc"]["l2"] for scores in kept["repeats"]])
    )
    assert result["auc"]["l2"] > 0.65


@pytest.mark.parametrize(
    ("edges", "message"), [([(1, 2), (2, 3)], "no cycle"), (planted(5, 1, 0, 1), "no non-edges")]
)
def test_a_graph_that_cannot_be_split_says_why(tmp_path, out, edges, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.evaluate_links(write_edges(tmp_path / "e.csv", edges), out)
