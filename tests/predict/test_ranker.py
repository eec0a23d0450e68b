"""What the ranker learns, and from what."""

import shutil
from itertools import combinations, cycle

import networkx as nx
import numpy as np
import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, planted, write_edges
from sparkwalk import GateError, InputError
from sparkwalk.cli import main


def recommend(out, **options):
    """The rows, and each stage's report."""
    reports, listener = {}, sparkwalk.Listener()
    listener.finished = lambda report: reports.update({report.stage: report})
    sparkwalk.predict_links(out, out.with_name("links"), listener=listener, **options)
    return pd.read_parquet(out.with_name("links")), reports


def apart(rows, share=0.15):
    """Rows to train on, and rows to test on."""
    rows = [rows[index] for index in np.random.default_rng(0).permutation(len(rows))]
    return rows[int(share * len(rows)) :], rows[: int(share * len(rows))]


def recall_of(links, true):
    found = set(zip(links["source"], links["target"]))
    hits = pd.DataFrame([(source, (source, target) in found) for source, target in true])
    return hits.groupby(0)[1].mean().mean()


@pytest.mark.parametrize("directed", [False, True])
def test_an_evaluation_measures_the_very_links_that_are_predicted(tmp_path, out, directed):
    edges = list(nx.powerlaw_cluster_graph(500, 5, 0.7, seed=0).edges)
    train, test = apart(edges + [edge[::-1] for edge in edges[::2]] * directed)
    files = write_edges(tmp_path / "train.csv", train), write_edges(tmp_path / "test.csv", test)
    result = sparkwalk.evaluate_ranking(files[0], out, test=files[1], directed=directed, **QUICK)
    sparkwalk.embed(out)
    seen = {node for edge in train for node in edge}
    true = [edge for edge in test + [edge[::-1] for edge in test] * (not directed) if set(edge) <= seen]
    for k in (10, 100):
        links, reports = recommend(out, k=k)
        assert reports["ranker"].reused
        assert recall_of(links, true) == pytest.approx(result["recall_at"][str(k)])
    plain = max(own["recall_at"]["10"] for own in result["baselines"].values())
    assert result["recall_at"]["10"] > (1.5 if directed else 1) * plain
    assert result.verdict is None


def test_a_directed_ranking_hides_single_arcs_and_finds_those_that_answer_another(tmp_path, out):
    edges = list(nx.gnm_random_graph(600, 2400, seed=0).edges)
    file = write_edges(tmp_path / "e.csv", edges + [edge[::-1] for edge in edges])
    result = sparkwalk.evaluate_ranking(file, out, directed=True, **QUICK)
    assert (result.data["edges"], result.data["hidden"]) == (4800, 720)
    assert result["recall_at"]["5"] == pytest.approx(0.87, abs=0.06)  # those whose reverse is not hidden too


def test_the_test_edges_change_nothing_in_the_ranker(tmp_path):
    train, test = apart(planted(300, 3, seed=1))
    networks = []
    for name, rows in (("a", test), ("b", [(0, 1), (2, 3)])):
        files = write_edges(tmp_path / "train.csv", train), write_edges(tmp_path / "test.csv", rows)
        sparkwalk.evaluate_ranking(files[0], tmp_path / name, test=files[1], **QUICK)
        (file,) = (tmp_path / name).glob("stages/ranker/*/*")
        networks.append(dict(np.load(file, allow_pickle=False)))
    np.testing.assert_equal(*networks)


def test_with_times_it_learns_from_the_latest_edges_that_what_is_new_sells(tmp_path, out):
    random, days = np.random.default_rng(0), np.repeat(np.arange(200), 40)
    rows = zip(random.integers(300, size=len(days)), 2 * days + random.integers(40, size=len(days)), days)
    edges = write_edges(tmp_path / "e.csv", rows, "user,item,day")
    options = {"bipartite": True, "time": "day", "split_at": 195, **QUICK}
    result = sparkwalk.evaluate_ranking(edges, out, **options)
    assert result["recall_at"]["20"] > 0.5 > 10 * result["baselines"]["popularity"]["recall_at"]["20"]
    sparkwalk.embed(out)
    links, reports = recommend(out)
    assert reports["ranker"].facts["in_time"]
    assert links["target"].quantile(0.05) > 390


def test_weights_tell_it_which_edges_matter(tmp_path, out):
    """Each user rates 4 items of their taste highly, and 20 others poorly. Vectors of one number tell nothing."""
    random, rows = np.random.default_rng(0), []
    for user in range(800):
        rows += [(user, 20 * item + user % 20, 5) for item in random.choice(20, 4, replace=False)]
        rows += [(user, item, 1) for item in random.choice(400, 20) if item % 20 != user % 20]
    edges, shares = write_edges(tmp_path / "e.csv", rows), []
    for weight in (3, "none"):
        sparkwalk.embed(edges, out, bipartite=True, weight=weight, dimensions=1)
        links, _ = recommend(out)
        shares.append((links["source"] % 20 == links["target"] % 20).mean())
    assert shares[0] > 2 * shares[1]


def test_it_is_fitted_at_first_use_and_again_to_the_bit_after_cleaning(communities, out):
    assert "ranker" not in [report.stage for report in sparkwalk.publish(communities[0], out, **QUICK).stages]
    (first, built), (_, again) = recommend(out), recommend(out)
    assert (built["ranker"].reused, again["ranker"].reused, built["ranker"].facts["score"]) == (
        False,
        True,
        "ranker",
    )
    assert [len(list(out.glob(own))) for own in ("stages/train/*.json", "checkpoints/*")] == [1, 0]
    sparkwalk.clean(out)
    after, reports = recommend(out)
    assert not reports["ranker"].reused
    assert after.equals(first)


def test_the_published_model_keeps_its_inputs_when_a_later_night_fails(communities, words, tmp_path, out):
    sparkwalk.embed(communities[0], out, model="gevi-v2", features=words, **QUICK)
    before, _ = recommend(shutil.copytree(out, tmp_path / "copy"))
    with pytest.raises(GateError):
        sparkwalk.embed(
            write_edges(tmp_path / "few.csv", planted(30, 1, seed=0, inside=0.3)), out, max_lost=0.1, **QUICK
        )
    after, reports = recommend(out)
    assert reports["ranker"].facts["without"] is None
    assert after.equals(before)


def test_vectors_that_cannot_be_made_anew_are_left_out(communities, tmp_path, out, capsys):
    sparkwalk.embed(communities[0], tmp_path / "first", **QUICK)
    features = {"features": tmp_path / "first" / "embeddings", "feature_columns": "vector"}
    sparkwalk.embed(communities[0], out, model="gevi-v2", **features, **QUICK)
    main(["predict", "links", str(out), str(tmp_path / "links")])
    assert "without the vectors: the --features are a run's vectors" in capsys.readouterr().err
    links = pd.read_parquet(tmp_path / "links")
    assert (links["source"] % 3 == links["target"] % 3).mean() > 0.95


@pytest.mark.parametrize(
    ("edges", "score"),
    [
        (
            [pair for first in range(0, 60, 5) for pair in combinations(range(first, first + 6), 2)],
            "resource allocation",
        ),
        (list(nx.balanced_tree(2, 5).edges), "cosine"),
    ],
    ids=["cliques", "tree"],
)
def test_a_graph_too_small_to_learn_from_gets_the_best_plain_score(tmp_path, out, capsys, edges, score):
    sparkwalk.embed(write_edges(tmp_path / "e.csv", edges), out, dimensions=1)
    main(["predict", "links", str(out), str(tmp_path / "links"), "-k", "1"])
    assert f"too few edges to learn from, so it ranks by {score}" in capsys.readouterr().err
    links = pd.read_parquet(tmp_path / "links")
    assert len(links) == len(graph := nx.Graph(edges))
    if score != "cosine":
        assert {nx.shortest_path_length(graph, *pair) for pair in zip(links["source"], links["target"])} == {
            2
        }


def test_the_other_commands_keep_their_plain_score(communities, tmp_path, out):
    methods = ["walk=rw", "score=ranker"]
    comparison = sparkwalk.compare("ranking", communities[0], out, methods=methods, repeats=2, **QUICK)
    assert [own.data["score"] for own in comparison.results.values()] == ["cosine", "ranker"]
    assert sparkwalk.evaluate_ranking(out, hide=0).data["score"] == "cosine"
    with pytest.raises(InputError, match="does not go with `pairs` or hide=0"):
        sparkwalk.evaluate_ranking(out, hide=0, score="ranker")


def test_a_night_below_the_least_recall_is_not_published(communities, out):
    with pytest.raises(GateError, match=r"recall@10 is 0\.\d+, below min_recall=0\.9"):
        sparkwalk.embed(communities[0], out, min_recall=0.9, **QUICK)
    assert not (out / "embeddings").exists()
    assert (
        sparkwalk.publish(out, min_recall=0.05)["gate-ranking"]["score"]
        == sparkwalk.evaluate_ranking(out)["recall_at"]["10"]
    )


def test_a_baseline_that_wins_is_named_in_words(tmp_path, out, capsys):
    edges = write_edges(tmp_path / "e.csv", nx.powerlaw_cluster_graph(300, 5, 0.9, seed=0).edges)
    main(["evaluate", "ranking", str(edges), str(out), "--score", "cosine", "--dimensions", "1"])
    printed = capsys.readouterr().out
    assert "A plain baseline wins: by resource allocation, recall@10 is" in printed
    assert "precision of the whole graph's 10 best pairs" in printed
    assert "A plain baseline wins" in sparkwalk.report(out).html


def test_timed_edges_are_tested_on_the_latest_and_a_gate_keeps_its_split(tmp_path, out):
    rows = [(*edge, day) for edge, day in zip(planted(200, 2, seed=0), cycle(range(20)))]
    edges, options = write_edges(tmp_path / "e.csv", rows, "source,target,day"), {"time": "day", **QUICK}
    latest = sparkwalk.evaluate_ranking(edges, out, **options)
    assert latest.data["latest"]
    assert latest.data["hidden"] + latest.data["unseen"] == sum(day >= 17 for *_, day in rows)
    assert not sparkwalk.evaluate_ranking(out, hide=0.15, score="cosine").data["latest"]
    nights = [{"split_at": "70%", "min_recall": 0.01}, {}]
    first, second = (
        sparkwalk.publish(edges, out, **options, **own)["gate-ranking"]["score"] for own in nights
    )
    assert first == second != latest["recall_at"]["10"]
