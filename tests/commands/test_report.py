import json
import re

import pytest

import sparkwalk
from graphs import QUICK, write_edges
from sparkwalk import InputError
from sparkwalk.cli import main


def test_the_page_is_self_contained_and_shows_what_was_measured(communities, tmp_path, out):
    names = ["<script>alert(1)</script>", "$x^{$", "_hidden"]
    labels = write_edges(tmp_path / "labels.csv", [(node, names[node % 3]) for node in range(300)])
    rows = [(*line.split(","), 1) for line in communities[0].read_text().split()]
    edges = write_edges(tmp_path / "e.csv", [*rows, (5, 5, 1)], "source,target,<b>")
    sparkwalk.embed(edges, out, **QUICK | {"walks_per_node": 20})
    links, classes = sparkwalk.evaluate_links(out), sparkwalk.evaluate_classes(out, labels=labels, repeats=2)
    ranking = sparkwalk.evaluate_ranking(out, hide=0)

    report = sparkwalk.report(out)
    page = (out / "report.html").read_text(encoding="utf-8")
    assert report._repr_html_() in page
    assert list(report.figures) == ["stage times", "loss", "t-SNE", "ranking 1", "classes 2", "links 3"]
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 6
    assert ("<b>" in page, "&lt;b&gt;" in page, "1 self-loop dropped" in page) == (False, True, True)
    for figure in (links["baselines"]["degree_product"], classes["macro_f1"]["0.5"], ranking["map"]):
        assert f"{figure:.4f}" in page
    loss = report.figures["loss"].axes[0].lines[0].get_ydata()
    assert loss[-1] < loss[0] < 1
    picture = report.figures["t-SNE"]
    assert re.search(r"300 nodes; KL divergence \d", picture.axes[0].get_title())
    assert {text.get_text().replace("\\", "") for text in picture.legends[0].texts} == set(names)


def test_tiny_and_unfinished_runs_are_reported_or_refused(tmp_path, out, capsys):
    sparkwalk.partition(write_edges(tmp_path / "e.csv", [("a b", "007")]), out, **QUICK)
    with pytest.raises(InputError, match="nothing to report"):
        sparkwalk.report(out)
    sparkwalk.embed(out)
    assert list(sparkwalk.report(out).figures) == ["stage times", "loss"]
    main(["similar", str(out), "007", "-k", "3", "--json"])
    assert [row["id"] for row in json.loads(capsys.readouterr().out)["similar"]] == ["a b"]
