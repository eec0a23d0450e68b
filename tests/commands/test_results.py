"""A result looks the same at Python's prompt, in a notebook and on the command line."""

import json
import re
from xml.etree import ElementTree

import numpy as np
import pytest

import sparkwalk
from graphs import QUICK, write_edges
from shop import shop
from sparkwalk.cli import main


@pytest.fixture(scope="module")
def model(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("model")
    sparkwalk.publish(communities[0], out, labels=communities[1], **QUICK)
    return out


def words_in(html):
    return " ".join(ElementTree.fromstring(f"<div>{html}</div>").itertext()).split()


@pytest.mark.parametrize(
    ("call", "line"),
    [
        (sparkwalk.evaluate_links, "evaluate links {}"),
        (lambda out: sparkwalk.evaluate_ranking(out, score="dot"), "evaluate ranking {} --score dot"),
        (
            lambda out: sparkwalk.compare("classes", out, methods=["smooth=0", "smooth=1"], repeats=2),
            "compare classes {} --method smooth=0 --method smooth=1 --repeats 2",
        ),
        (sparkwalk.partition, "partition {}"),
    ],
)
def test_a_result_prints_and_shows_as_the_commands_table(model, capsys, call, line):
    result = call(model)
    main(line.format(model).split())
    printed = capsys.readouterr()
    assert f"{result}\n" == f"{result!r}\n" == (printed.out or printed.err)
    assert words_in(result._repr_html_()) == str(result).split()


def test_a_forecast_has_a_row_for_each_stage(model):
    forecast = sparkwalk.dry_run(model)
    frame = forecast.to_pandas()
    assert frame["disk"].tolist() == [cost.disk for cost in forecast.costs]
    assert [line.split()[0] for line in str(forecast).splitlines()] == ["stage", *frame["stage"], "at"]


def test_names_from_the_data_stay_text(tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [(1, 2, "x"), (2, 3, "y")], "src,dst,<b>[red]&")
    summary = sparkwalk.partition(edges, out)
    assert "not used: <b>[red]&" in str(summary)
    assert words_in(summary._repr_html_()) == str(summary).split()
    assert summary.to_pandas().set_index("stage")["facts"]["partition"]["nodes"] == 3


def test_a_k_or_a_ratio_is_found_as_a_number_and_as_text(model):
    ranking, classes = (
        sparkwalk.evaluate_ranking(model, score="dot"),
        sparkwalk.evaluate_classes(model, repeats=2),
    )
    kept = json.loads(json.dumps(ranking.to_dict()))
    assert ranking["recall_at"][10] == ranking["recall_at"]["10"] == kept["recall_at"]["10"]
    assert ranking["baselines"]["popularity"]["ndcg_at"].get(np.int64(10)) > 0
    assert 0.5 in classes.spread["micro_f1"]
    assert ("recall_at" in ranking, "auc" in ranking, "partition" in sparkwalk.partition(model)) == (
        True,
        False,
        True,
    )
    with pytest.raises(KeyError, match=r"no 0\.3 among 0\.1, 0\.5"):
        classes["micro_f1"][0.3]

    rows = ranking.to_pandas().set_index(["measure", "scorer"])["mean"]
    assert rows["recall@10", "dot"] == kept["recall_at"]["10"]
    assert rows["map", "popularity"] == kept["baselines"]["popularity"]["map"]
    row = classes.to_pandas().query("measure == 'macro_f1' and train_ratio == 0.1 and not baseline")
    each = [scores["macro_f1"]["0.1"] for scores in classes.repeats]
    assert row[["mean", "spread"]].to_numpy().tolist() == [
        pytest.approx([np.mean(each), np.std(each, ddof=1)])
    ]


def test_an_empty_prediction_of_classes_says_why(model, communities, tmp_path, capsys):
    main(f"predict classes {model} {tmp_path / 'none'} --labels {communities[1]}".split())
    printed = capsys.readouterr()
    assert "no trained node lacks a label" in printed.out + printed.err


def test_a_typed_graphs_links_have_rows_for_each_relation(out):
    links = sparkwalk.evaluate_links(shop(), out, **QUICK)
    rows = links.to_pandas().query("scorer == 'l2'").fillna({"relation": "all"})
    assert dict(zip(rows["relation"], rows["mean"])) == {
        "all": links["auc"]["l2"],
        **{name: own["auc"]["l2"] for name, own in links["relations"].items()},
    }
    links.repeats[0]["relations"]["bought"]["baselines"]["degree_product"] = 2.0
    assert re.search("A baseline wins in the relations? .*'bought'", repr(links))
