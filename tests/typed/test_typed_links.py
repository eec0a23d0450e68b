from statistics import fmean

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

import sparkwalk
from graphs import QUICK, frame_of, prepared, start
from shop import BY_COLUMNS, one_table, pairs_in, read, shop, ties_of
from sparkwalk import InputError
from sparkwalk.evaluate.holdout import hold_out
from sparkwalk.evaluate.non_edges import PossiblePairs
from sparkwalk.graph.edges import timed_rows
from sparkwalk.graph.partition import partition_whole
from sparkwalk.graph.timeline import match_times

TABLES = shop()
BOUGHT, VIEWED, MADE_BY = map(pairs_in, TABLES.values())


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    out = tmp_path_factory.mktemp("shop")
    sparkwalk.embed(TABLES, out, **QUICK)
    return out


class Typed:
    """As much of a graph as `PossiblePairs` looks at."""

    bipartite, types, types_of = False, "abc", None

    def __init__(self, types, ends, shards):
        self.linked, self.shards, self.end_types = len(types), shards, ends
        self.by_node = lambda _: np.array(types)


TYPE = st.integers(0, 2)


@given(st.lists(TYPE, min_size=4, max_size=12), st.tuples(TYPE, TYPE), st.sampled_from([1, 2]), st.randoms())
def test_the_non_edges_are_exactly_the_other_pairs_of_the_relations_types(types, ends, shards, random):
    possible, nodes = PossiblePairs(Typed(types, ends, shards)), range(len(types))
    for shard in range(shards):
        pairs = [
            low << 32 | high
            for low in nodes[shard::shards]
            for high in nodes[low + 1 :]
            if sorted([types[low], types[high]]) == sorted(ends)
        ]
        edges = np.array([pair for pair in pairs if random.random() < 0.4], np.int64)
        drawn = possible.non_edges(shard, edges, np.arange(possible.count(shard) - len(edges)))
        assert drawn.tolist() == [pair for pair in pairs if pair not in edges]


@pytest.mark.parametrize("ranking", [False, True])
def test_a_hidden_edge_is_gone_from_every_relation_or_else_counted(out, ranking):
    run, graph = start(TABLES, out, shards=4)
    holdout = hold_out(run, graph.focused("bought"), 0.5, 0, ranking)
    rows = frame_of(run, holdout.pairs(run))[["source", "target", "edge", "test"]].to_numpy()
    hidden = {frozenset(row[:2]) for row in rows if row[2] and row[3]}
    whole, kept = ties_of(graph), ties_of(holdout.partition_kept(run))
    assert len(hidden) == len(BOUGHT) // 2
    assert set(kept) == {
        tie for tie in whole if frozenset(tie[1:]) not in hidden or (ranking and tie[0] != "bought")
    }
    assert holdout.split.elsewhere == len(hidden & {frozenset(tie[1:]) for tie in kept})
    assert bool(holdout.split.elsewhere) == ranking
    assert len(nx.node_connected_component(nx.Graph(tie[1:] for tie in kept), "user:0")) == graph.nodes
    for one, other, edge, _ in rows:
        assert {one[:4], other[:4]} == {"user", "item"}
        assert edge == (("bought", one, other) in whole)


def test_links_are_scored_for_each_relation_that_has_an_edge_to_spare(out):
    leaves = {("user", "has", "card"): pd.DataFrame({"user": range(9), "card": range(9)})}
    result = sparkwalk.evaluate_links(TABLES | leaves, out, **QUICK)
    areas = {name: own["auc"]["hadamard"] for name, own in result["relations"].items()}
    assert list(areas) == ["bought", "made_by", "viewed"]
    assert result["auc"]["hadamard"] == pytest.approx(fmean(areas.values()))
    assert min(areas.values()) > 0.6
    assert "no edge to test on in has" in " ".join(result.notes)
    assert sparkwalk.evaluate_links(out, relation="viewed")["auc"]["hadamard"] == areas["viewed"]


def test_given_pairs_are_tested_in_their_own_relation(out):
    random = np.random.default_rng(0)
    pairs = sorted({(random.integers(150), random.integers(90)) for _ in range(400)} | (VIEWED - BOUGHT))
    test = pd.DataFrame(pairs, columns=["source", "target"]).assign(relation="bought")
    test["label"] = ((test["source"] - test["target"]) % 3 == 0).astype(int)
    result = sparkwalk.evaluate_links(TABLES, out, test=test, **QUICK)
    new = test[[pair not in BOUGHT for pair in pairs]]
    true = pairs_in(new.query("label == 1"))
    assert [result.data[name] for name in ("hidden", "known", "elsewhere")] == [
        len(true),
        len(test) - len(new),
        len(true & VIEWED),
    ]
    assert f"joins the nodes of {len(true & VIEWED)} of" in " ".join(result.notes)
    graph = nx.Graph((f"u{user}", f"i{item}") for user, item in BOUGHT | VIEWED)
    products = [
        graph.degree[f"u{user}"] * (graph.degree[f"i{item}"] + 1)
        for user, item in zip(new["source"], new["target"])
    ]
    assert result["baselines"]["degree_product"] == pytest.approx(roc_auc_score(new["label"], products))


def test_the_ranker_takes_another_relation_as_evidence(tmp_path):
    tables = shop(users=600, items=300)
    bought = {key: table for key, table in tables.items() if key[1] == "bought"}
    alone, with_others = (
        sparkwalk.evaluate_ranking(own, tmp_path / str(len(own)), relation="bought", **QUICK)
        for own in (bought, tables)
    )
    assert with_others.data["score"] == "ranker"
    assert with_others["recall_at"]["5"] > 0.6 > 0.2 > alone["recall_at"]["5"]


@pytest.mark.parametrize("score", ["ranker", "cosine"])
def test_suggested_links_are_all_the_pairs_that_the_relation_lacks(model, tmp_path, score):
    def suggested(relation, **options):
        sparkwalk.predict_links(model, tmp_path / "links", relation=relation, k=500, score=score, **options)
        return read(tmp_path / "links").to_pandas()

    links = suggested("bought", sources=[0, 1, 2])
    assert pairs_in(links) == {(user, item) for user in range(3) for item in range(90)} - BOUGHT
    assert set(zip(links["source_type"], links["target_type"])) == {("user", "item")}
    assert (
        pairs_in(suggested("made_by"))
        == {(item, brand) for item in range(90) for brand in range(9)} - MADE_BY
    )


def test_a_new_user_is_offered_what_was_only_viewed_with_reasons(model, tmp_path):
    new = pd.DataFrame({"source": 900, "target": [0, 3, 6], "relation": ["bought", "bought", "viewed"]})
    links = sparkwalk.predict_links(model, tmp_path / "links", relation="bought", new=new, k=90, explain=True)
    assert pairs_in(links) == {(900, item) for item in range(90) if item not in (0, 3)}
    assert links["because"].map(len).tolist() == links["because_types"].map(len).tolist()
    assert {name for names in links["because_types"] for name in names} <= {"user", "item", "brand"}
    assert links["because"].map(len).any()


def test_given_pairs_of_any_two_types_get_their_cosine(model, tmp_path):
    pairs = pd.DataFrame({"source": 1, "target": 2, "source_type": "user", "target_type": ["brand", "item"]})
    scores = sparkwalk.predict_links(model, tmp_path / "scores", pairs=pairs).set_index("target_type")[
        "score"
    ]
    vectors = read(model / "embeddings").to_pandas().set_index(["type", "id"])["vector"]
    for name, score in scores.items():
        one, other = vectors["user", 1], vectors[name, 2]
        assert score == pytest.approx(one @ other / np.linalg.norm(one) / np.linalg.norm(other), abs=1e-5)


def test_links_need_a_relation_where_there_are_several(model, tmp_path):
    for options in ({}, {"relation": "sold"}):
        with pytest.raises(InputError, match=r"`relation` takes bought \| made_by \| viewed"):
            sparkwalk.predict_links(model, tmp_path / "links", **options)


def with_times():
    bought, viewed = (TABLES["user", name, "item"] for name in ("bought", "viewed"))
    return TABLES | {
        ("user", "bought", "item"): {"path": bought.assign(day=bought.index % 10), "time": "day"},
        ("user", "viewed", "item"): {"path": viewed.assign(at=viewed.index % 20), "time": "at"},
    }


def test_a_split_in_time_cuts_every_relation_that_has_times_and_keeps_the_others(out):
    tables = with_times()
    result = sparkwalk.evaluate_ranking(tables, out, relation="bought", split_at=8, **QUICK)
    bought, viewed = (tables["user", name, "item"]["path"] for name in ("bought", "viewed"))
    later = pairs_in(bought) - pairs_in(bought.query("day < 8"))
    assert (result.data["hidden"], result.data["unseen"]) == (len(later), 0)
    assert result.data["elsewhere"] == len(later & pairs_in(viewed[viewed["at"] < 8]))


@pytest.mark.parametrize(("relation", "latest"), [("bought", True), ("made_by", False)])
def test_a_ranking_is_tested_on_the_latest_edges_only_if_its_own_relation_has_times(out, relation, latest):
    tables = with_times() | {("item", "made_by", "brand"): pd.DataFrame({"item": range(90), "brand": 0})}
    assert sparkwalk.evaluate_ranking(tables, out, relation=relation, **QUICK).data["latest"] == latest


def test_new_edges_are_read_by_the_columns_that_their_relation_was(tmp_path, out):
    rows = one_table(TABLES).query("how != 'made_by'").set_axis(["who", "what", "a", "b", "relation"], axis=1)
    columns = {"source": "who", "target": "what", "relation_column": "relation"}
    sparkwalk.embed(rows, out, bipartite=True, **columns, **QUICK)
    new = pd.DataFrame({"what": [0, 3], "who": 900, "relation": "bought"})
    links = sparkwalk.predict_links(out, tmp_path / "links", relation="bought", new=new, k=90)
    assert pairs_in(links) == {(900, item) for item in range(90) if item not in (0, 3)}


def test_the_rankers_own_split_in_time_does_not_bring_a_hidden_edge_back(out):
    run, inputs = prepared(with_times(), out)
    kept = hold_out(run, inputs.graph.focused("bought"), 0.3, 0, ranking=True).partition_kept(run)
    timed = timed_rows(inputs.edges)
    timeline = match_times(run, kept, timed)
    assert ties_of(partition_whole(run, timeline.edge_rows(run, kept, timed))) == ties_of(kept)
    assert timeline.moment(0.99) == 9


def test_a_typed_pipeline_gives_the_same_bits_on_both_engines(shared_spark, tmp_path):
    def results(name, edges, **options):
        out = tmp_path / name
        sparkwalk.embed(
            edges,
            out,
            shards=2,
            metapath=["user,item,user", "item,brand,item"],
            **BY_COLUMNS,
            **QUICK | {"walk_length": 5},
            **options,
        )
        sparkwalk.predict_links(
            out, tmp_path / f"{name}-links", relation="bought", spark=options.get("spark")
        )
        return read(out / "embeddings", "type", "id"), read(tmp_path / f"{name}-links", "source", "target")

    rows = one_table(TABLES)
    on_spark = results("spark", shared_spark.createDataFrame(rows), spark=shared_spark, route="partitioned")
    assert all(one.equals(other) for one, other in zip(results("local", rows), on_spark))
