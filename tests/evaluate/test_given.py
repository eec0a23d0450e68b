"""Evaluations on the user's own test edges."""

import networkx as nx
import pytest
from sklearn.metrics import roc_auc_score

import sparkwalk
from graphs import QUICK, planted, write_edges
from sparkwalk import InputError

EDGES = planted(300, 3, seed=1)
TRAIN, TRUE = [edge for index, edge in enumerate(EDGES) if index % 10], EDGES[::10]
FALSE = [pair for pair in planted(300, 1, seed=2, inside=0.005) if pair not in EDGES]


@pytest.fixture
def train(tmp_path):
    return write_edges(tmp_path / "train.csv", TRAIN)


def test_links_are_scored_on_just_the_labelled_pairs(train, tmp_path, out):
    rows = [(*pair, int(pair in TRUE)) for pair in TRUE + FALSE]
    test = write_edges(
        tmp_path / "test.csv", [*rows, (*TRAIN[0], 1), (0, 999, 1), (4, 4, 0)], "source,target,label"
    )
    result = sparkwalk.evaluate_links(train, out, test=test, **QUICK)
    assert [result.data[name] for name in ("hidden", "false", "known", "unseen")] == [
        len(TRUE),
        len(FALSE),
        1,
        1,
    ]
    scores = [score for *_, score in nx.resource_allocation_index(nx.Graph(TRAIN), TRUE + FALSE)]
    expected = roc_auc_score([row[2] for row in rows], scores)
    assert result["baselines"]["resource_allocation"] == pytest.approx(expected, abs=1e-3)
    assert max(result["auc"].values()) > 0.7


def test_a_ranking_takes_the_true_pairs_of_either_form_and_the_test_is_not_recorded(train, tmp_path, out):
    labelled = write_edges(
        tmp_path / "l.csv", [(int(own in TRUE), *own) for own in TRUE + FALSE], "label,src,dst"
    )
    first, second = (
        sparkwalk.evaluate_ranking(train, out, test=test, score="cosine", **QUICK)
        for test in (labelled, write_edges(tmp_path / "plain.csv", TRUE))
    )
    assert first.repeats == second.repeats
    assert first.data["hidden"] == len(TRUE)
    assert sparkwalk.evaluate_ranking(out, score="cosine").data["hidden"] == int(0.15 * len(TRAIN))


@pytest.mark.parametrize(
    ("rows", "header", "options", "message"),
    [
        ([(*TRUE[0], 2)], "source,target,label", {}, "takes 1 or 0, not 2"),
        ([(*TRUE[0], 1), (*FALSE[0], 0)], None, {}, "head it `label`"),
        ([(*TRUE[0], 1), (*FALSE[0], -1)], "source,target,label", {}, "takes 1 or 0, not -1"),
        ([(*TRUE[0], 1), (*FALSE[0], 0)], "source,target,y", {}, "column y .* head it `label`"),
        (TRAIN[:5], None, {}, "5 are edges of the graph"),
        (TRUE, None, {"hide": 0.2}, "Give `hide` or `test`, not both"),
    ],
)
def test_a_doubtful_test_is_an_error(train, tmp_path, out, rows, header, options, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.evaluate_ranking(
            train, out, test=write_edges(tmp_path / "t.csv", rows, header), **options, **QUICK
        )


def test_two_sides_have_no_baseline_of_common_neighbours(train, out):
    assert list(sparkwalk.evaluate_links(train, out, bipartite=True, **QUICK)["baselines"]) == [
        "degree_product"
    ]
    assert list(sparkwalk.evaluate_ranking(out, score="cosine")["baselines"]) == ["popularity"]
