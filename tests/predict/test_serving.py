"""Whom `predict links` serves, with what, and why."""

import resource
import subprocess

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from benchmarks.synthetic import shop
from sklearn.preprocessing import normalize

import sparkwalk
from graphs import QUICK, matrix_of, planted, published, sparkwalk_command, write_edges
from sparkwalk import InputError
from sparkwalk.cli import main

GRAPH = nx.Graph(planted(600, 6, seed=1, inside=0.08, across=0.001))


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    sparkwalk.embed(write_edges(folder / "e.csv", GRAPH.edges), folder / "out", **QUICK)
    return folder / "out"


@pytest.fixture
def links(tmp_path):
    def predict(out, **options):
        lists = {
            name: write_edges(tmp_path / f"{name}.csv", zip(options[name]), "id")
            for name in {"sources", "targets"} & set(options)
        }
        sparkwalk.predict_links(out, tmp_path / "links", **options | lists)
        return pd.read_parquet(tmp_path / "links")

    return predict


def test_all_other_nodes_follow_the_candidates_by_cosine(model, links):
    rows, vectors = links(model, k=1000, sources=[7]), normalize(matrix_of(published(model)))
    assert sorted(rows["target"]) == sorted(nx.non_neighbors(GRAPH, 7))
    assert rows["score"].is_monotonic_decreasing
    rest = rows[rows["score"] <= 0]
    assert 100 < len(rest) < len(rows) - 100
    assert rest["score"].to_numpy() == pytest.approx((vectors[rest["target"]] @ vectors[7] - 1) / 2, abs=1e-6)


@pytest.mark.parametrize("score", ["ranker", "cosine"])
def test_some_sources_get_what_they_would_among_all(model, links, score):
    everyone, some = links(model, score=score), links(model, score=score, sources=[5, 17, 5, 599])
    expected = everyone[everyone["source"].isin([5, 17, 599])]
    assert (
        some[["source", "target"]].to_numpy().tolist() == expected[["source", "target"]].to_numpy().tolist()
    )
    assert some["score"].to_numpy() == pytest.approx(expected["score"].to_numpy())


@pytest.mark.parametrize("score", ["ranker", "cosine"])
def test_each_source_gets_k_of_the_targets_in_the_same_order(model, links, score):
    targets = range(0, 600, 7)
    rows, everything = links(model, k=20, targets=targets, score=score), links(model, k=30, score=score)
    assert set(rows["target"]) <= set(targets)
    assert rows.groupby("source").size().tolist() == [20] * 600
    assert not any(
        GRAPH.has_edge(*pair) or pair[0] == pair[1] for pair in zip(rows["source"], rows["target"])
    )
    both = everything[everything["target"].isin(targets)].merge(rows, "left", ["source", "target"])
    assert both["score_y"].notna().all()
    assert both.groupby("source")["score_y"].is_monotonic_decreasing.all()


def test_ids_with_spaces_come_from_a_file_a_list_or_a_frame(tmp_path, out, links):
    edges = [(f"node no {one}", f"node no {other}") for one, other in nx.karate_club_graph().edges]
    sparkwalk.embed(write_edges(tmp_path / "e.csv", edges), out, **QUICK)
    some = ["node no 3", "node no 20"]
    expected = links(out, sources=some)
    assert set(expected["source"]) == set(some)
    assert sparkwalk.predict_links(out, tmp_path / "links", sources=pd.DataFrame({"id": some})).equals(
        expected
    )
    sparkwalk.predict_links(out, tmp_path / "links", sources=some)
    assert pd.read_parquet(tmp_path / "links").equals(expected)


def test_a_node_with_no_edge_counts_as_unknown(tmp_path, out):
    sparkwalk.embed(write_edges(tmp_path / "e.csv", [*nx.karate_club_graph().edges, (99, 99)]), out, **QUICK)
    links = sparkwalk.predict_links(out, tmp_path / "links", sources=pd.Series([99, 3]))
    assert (set(links["source"]), links.attrs["unknown_sources"]) == ({3}, 1)


def test_unknown_ids_are_counted_and_left_out(model, tmp_path, capsys):
    some = write_edges(tmp_path / "some.csv", [("x", 1), ("y", "nobody"), ("z", 9999), ("w", 8.0)], "name,ID")
    main(
        [
            "predict",
            "links",
            str(model),
            str(tmp_path / "links"),
            "--sources",
            str(some),
            "--targets",
            str(some),
        ]
    )
    assert "2 sources left out as unknown to the model; 2 targets left out" in capsys.readouterr().err
    assert sorted(pd.read_parquet(tmp_path / "links").iloc[:, :2].to_numpy().tolist()) == [[1, 8], [8, 1]]
    for rows, header, message in [
        ([("nobody",)], "id", "knows none of"),
        ([(1,), (2,)], None, "a column named id"),
    ]:
        with pytest.raises(InputError, match=message):
            sparkwalk.predict_links(model, tmp_path / "links", sources=write_edges(some, rows, header))


@pytest.mark.parametrize("score", ["ranker", "dot"])
def test_the_reasons_are_the_least_linked_common_neighbours_or_start_paths_of_three(model, links, score):
    rows = links(model, k=40, explain=True, score=score, sources=range(40))
    assert rows.drop(columns="because").equals(links(model, k=40, score=score, sources=range(40)))
    for source, target, _, because in rows.itertuples(index=False):
        common = set(nx.common_neighbors(GRAPH, source, target))
        through = common or {own for own in GRAPH[source] if set(GRAPH[own]) & set(GRAPH[target])}
        assert set(because) <= through
        assert len(because) == min(3, len(through))
        if common:
            assert [GRAPH.degree[own] for own in because] == sorted(GRAPH.degree[own] for own in common)[:3]


def test_customers_are_offered_products_because_of_those_that_they_bought(tmp_path, out, links):
    edges = shop(tmp_path / "shop.parquet", 0, customers=300, products=200, tastes=4)
    sparkwalk.embed(edges, out, bipartite=True, source="customer", target="product", **QUICK)
    bought = pd.read_parquet(edges).groupby("customer")["product"].apply(set)
    rows = links(out, k=5, sources=[3, 250], targets=range(150, 200), explain=True)
    assert rows["source"].value_counts().to_dict() == {3: 5, 250: 5}
    for row in rows.itertuples():
        assert row.target in set(range(150, 200)) - bought[row.source]
        assert set() < set(row.because) <= bought[row.source]


def test_a_graph_of_pairs_is_searched_within_bounded_memory(tmp_path, out):
    """Its vectors are noise, so the index fails at every effort."""
    edges = write_edges(tmp_path / "e.csv", [(2 * pair, 2 * pair + 1) for pair in range(4000)])
    sparkwalk.embed(edges, out, walks_per_node=1, walk_length=2)
    command = sparkwalk_command("predict", "links", out, tmp_path / "links", "--search", "approximate")
    subprocess.run(
        command, check=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_DATA, (3 * 2**30,) * 2)
    )
    assert np.bincount(pd.read_parquet(tmp_path / "links")["source"]).tolist() == [10] * 8000
