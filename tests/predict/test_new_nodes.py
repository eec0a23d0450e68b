"""Nodes that a model has not seen."""

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.linear_model import LogisticRegression

import sparkwalk
from graphs import QUICK, matrix_of, planted, published, write_edges
from sparkwalk import InputError

EDGES = planted(300, 3, seed=1)
OLD, NEW = ([edge for edge in EDGES if (edge[1] < 270) == old] for old in (True, False))


def encoded(edges, out, **options):
    summary = sparkwalk.encode(edges, out, out.with_name("encoded"), **options)
    return pq.read_table(out.with_name("encoded")).sort_by("id"), summary["encode"]


@pytest.mark.parametrize("start", ["graph", "random"])
@pytest.mark.parametrize("model", ["skipgram", "gevi-v1", "gevi-v2"])
def test_a_classifier_of_the_old_nodes_knows_the_new_ones(words, tmp_path, out, model, start):
    features = {} if model == "skipgram" else {"features": words}
    settings = QUICK | {"walks_per_node": 10, "model": model, "start": start} | features
    sparkwalk.embed(write_edges(tmp_path / "old.csv", OLD), out, **settings)
    old = matrix_of(published(out))[:270]
    edges = write_edges(tmp_path / "new.csv", [*NEW, (0, 1), (320, 321)])
    for options in [{}, features]:
        table, facts = encoded(edges, out, **options)
        assert table["id"].to_pylist() == [*range(270, 300), 320, 321]
        assert table["trained"].to_pylist() == [True] * 30 + [bool(options)] * 2
        assert (facts["nodes"], facts["unreached"], facts["old_rows"]) == (32, 2 * (not options), 1)
        new = matrix_of(table)[:30]
        assert LogisticRegression().fit(old, np.arange(270) % 3).score(new, np.arange(270, 300) % 3) > 0.9
        assert np.linalg.norm(new, axis=1).mean() == pytest.approx(
            np.linalg.norm(old, axis=1).mean(), rel=0.2
        )


def test_weights_count_and_the_order_of_the_rows_does_not(tmp_path, out):
    sparkwalk.embed(
        write_edges(tmp_path / "old.csv", [(*edge, 1.5) for edge in OLD]), out, start="random", **QUICK
    )
    old, rows = matrix_of(published(out)), [("x", 4, 1), (9, "x", 0.5), ("x", 9, 2.5), ("x", "y", 7)]
    first, second = (encoded(write_edges(tmp_path / "new.csv", own), out)[0] for own in (rows, rows[::-1]))
    assert first.equals(second)
    assert matrix_of(first)[0] == pytest.approx((old[4] + 3 * old[9]) / 4, abs=1e-6)
    with pytest.raises(InputError, match="`features` does nothing for skipgram"):
        encoded(tmp_path / "new.csv", out, features=tmp_path / "new.csv")


@pytest.mark.parametrize("score", ["ranker", "cosine"])
def test_new_nodes_get_links_in_their_own_community(tmp_path, out, score):
    sparkwalk.embed(write_edges(tmp_path / "old.csv", OLD), out, **QUICK | {"walks_per_node": 10})
    new = write_edges(tmp_path / "new.csv", [*NEW, (0, 1), (320, 321)])
    sparkwalk.predict_links(out, tmp_path / "links", k=5, new=new, score=score, explain=True)
    links, graph = pd.read_parquet(tmp_path / "links"), nx.Graph(EDGES)
    assert links["source"].value_counts().to_dict() == dict.fromkeys(range(270, 300), 5)
    assert (links["source"] % 3 == links["target"] % 3).mean() > 0.9
    for row in links.itertuples():
        assert row.target < 270
        assert not graph.has_edge(row.source, row.target)
        assert set(row.because) <= set(graph[row.source])


@pytest.mark.parametrize("kind", ["directed", "bipartite"])
def test_only_the_sources_of_new_edges_are_served(tmp_path, out, kind):
    sparkwalk.embed(write_edges(tmp_path / "old.csv", OLD), out, **QUICK, **{kind: True})
    new = write_edges(tmp_path / "new.csv", [(900, 200), (900, 203), (3, 901)])
    sparkwalk.predict_links(out, tmp_path / "links", k=3, new=new)
    assert pd.read_parquet(tmp_path / "links")["source"].tolist() == [900] * 3


def test_a_node_that_had_features_and_no_edge_is_offered_neither_itself_nor_its_new_neighbours(
    words, tmp_path, out
):
    sparkwalk.embed(write_edges(tmp_path / "old.csv", OLD), out, model="gevi-v2", features=words, **QUICK)
    links = sparkwalk.predict_links(out, tmp_path / "links", k=500, new=pd.DataFrame([(280, 1), (280, 283)]))
    assert set(links[links["source"] == 280]["target"]) == set(range(330)) - {1, 280, 283}


@pytest.mark.parametrize("header", ["item,user,qty", None])
def test_new_edges_are_read_as_the_models_own_were(tmp_path, out, header):
    old = write_edges(tmp_path / "old.csv", [(*edge, 1 + edge[0] % 4) for edge in OLD], header)
    sparkwalk.embed(old, out, bipartite=True, source=2, target=1, weight=3, start="random", **QUICK)
    table, _ = encoded(write_edges(tmp_path / "new.csv", [(1, 900, 1), (2, 900, 3)], header), out)
    items = published(out).to_pandas().query("side == 'target'").set_index("id")["vector"]
    assert table.select(["id", "side"]).to_pylist() == [{"id": 900, "side": "source"}]
    assert matrix_of(table)[0] == pytest.approx((items[1] + 3 * items[2]) / 4, abs=1e-6)


def test_the_order_of_named_columns_does_not_decide_which_end_is_which(tmp_path, out):
    sparkwalk.embed(write_edges(tmp_path / "old.csv", OLD, "user,item"), out, bipartite=True, **QUICK)
    sparkwalk.predict_links(
        out, tmp_path / "links", k=2, new=write_edges(tmp_path / "n.csv", [(200, 900)], "item,user")
    )
    assert pd.read_parquet(tmp_path / "links")["source"].tolist() == [900, 900]


@pytest.mark.parametrize("typed", [False, True])
def test_further_edges_are_read_by_the_header_that_the_models_had(tmp_path, out, typed):
    def saved(name, edges):
        rows = [(f"c{one}", f"p{other}", f"2026-03-{1 + one % 28:02}", 2.5) for other, one in edges]
        pd.DataFrame(rows, columns=["who", "what", "bought", "amount"]).to_csv(tmp_path / name, index=False)
        return tmp_path / name

    columns = {"source": "who", "target": "what", "time": "bought", "weight": "amount"}
    old, new = saved("old.csv", OLD), saved("new.csv", NEW)
    if typed:
        keys = {"name": "buys", "path": old, "source_type": "customer", "target_type": "product"} | columns
        (graph := tmp_path / "graph.toml").write_text(
            "[[relation]]\n" + "".join(f'{key} = "{value}"\n' for key, value in keys.items())
        )
        sparkwalk.publish(graph, out, **QUICK)
    else:
        sparkwalk.publish(old, out, bipartite=True, **columns, **QUICK)
    expected = {f"c{node}" for node in range(270, 300)}
    assert expected <= set(encoded(new, out)[0]["id"].to_pylist())
    with sparkwalk.open(out) as model:
        assert set(model.recommend(edges=new)["source"]) == expected
        assert set(model.recommend(edges=pd.read_csv(new)[["what", "who"]])["source"]) == expected
        assert set(model.recommend(edges=[("c999", "p3")])["source"]) == {"c999"}
