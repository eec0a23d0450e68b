import json
import re
import shutil
from pathlib import Path

import pytest

import sparkwalk
from graphs import QUICK, planted, write_edges
from sparkwalk import GateError, InputError
from sparkwalk.cli import main

FORMATS = Path(__file__).parents[1] / "formats"


@pytest.fixture
def words_only(monkeypatch):
    """For the tests of what the page says. Its pictures take most of its time."""
    monkeypatch.setattr("sparkwalk.reporting.markup.as_png", lambda _: b"")
    monkeypatch.setattr("sparkwalk.reporting.page.map_nodes", lambda *_: None)


def nights(tmp_path):
    """The second loses node 0 and some edges, and gains two nodes."""
    first = planted(300, 3, seed=1)
    second = [edge for edge in first[:-20] if 0 not in edge] + [(1, 300), (4, 300), (2, 301)]
    files = [write_edges(tmp_path / f"{name}.csv", own) for name, own in (("a", first), ("b", second))]
    return files, len(first), len(second)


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
    assert re.findall(r'(?:src|href)="(\w+)', page) == ["data"] * 7
    assert ("<b>" in page, "&lt;b&gt;" in page, "1 self-loop dropped" in page) == (False, True, True)
    for figure in (links["baselines"]["degree_product"], classes["macro_f1"]["0.5"], ranking["map"]):
        assert f"{figure:.4f}" in page
    loss = report.figures["loss"].axes[0].lines[0].get_ydata()
    assert loss[-1] < loss[0] < 1
    picture = report.figures["t-SNE"]
    assert re.search(r"300 nodes; KL divergence \d", picture.axes[0].get_title())
    assert {text.get_text().replace("\\", "") for text in picture.legends[0].texts} == set(names)

    headings = re.findall("<h2>(.*?)</h2>", page)
    assert headings == ["Map", "Evaluations", "Settings used", "Stages"]
    assert (
        page.index("The model beats")
        < page.index("<h2>")
        < page.rindex("<img")
        == page.index('<img alt="stage times"')
    )
    assert [name in page for name in ("walks_per_node = 20", "batch_size", "warm_share", " q = ")] == [
        True,
        *[False] * 3,
    ]
    table = report.to_pandas().set_index("measure")
    assert table["score"].to_dict() == {
        "recall@10": ranking["recall_at"]["10"],
        "Micro-F1 at 0.5": classes["micro_f1"]["0.5"],
        "Hadamard AUC": links["auc"]["hadamard"],
    }
    assert table["baseline_score"]["Hadamard AUC"] == max(links["baselines"].values())
    assert table["spread"]["Micro-F1 at 0.5"] == classes.spread["micro_f1"]["0.5"]
    assert list(table["scored"]) == [
        *["the published model"] * 2,
        f"a copy, with {links.data['hidden']:,} edges hidden",
    ]
    assert str(report) == repr(report)
    assert (len(str(report).splitlines()), str(report).splitlines()[-1]) == (5, str(out / "report.html"))
    assert len(report.html) < 4_000_000


def test_tiny_and_unfinished_runs_are_reported_or_refused(tmp_path, out, capsys):
    sparkwalk.partition(write_edges(tmp_path / "e.csv", [("a b", "007")]), out, **QUICK)
    with pytest.raises(InputError, match="nothing to report"):
        sparkwalk.report(out)
    sparkwalk.embed(out)
    assert list(sparkwalk.report(out).figures) == ["stage times", "loss"]
    main(["similar", str(out), "007", "-k", "3", "--json"])
    assert [row["id"] for row in json.loads(capsys.readouterr().out)["similar"]] == ["a b"]


@pytest.mark.usefixtures("words_only")
def test_the_verdict_takes_no_score_of_another_model_or_graph(communities, tmp_path, out):
    (first, second), *_ = nights(tmp_path)
    sparkwalk.evaluate_links(first, out, **QUICK)
    assert "Nothing is published" in str(sparkwalk.report(out))

    sparkwalk.embed(second, out, **QUICK)
    sparkwalk.evaluate_links(out, dimensions=8)
    sparkwalk.evaluate_classes(out, labels=communities[1], repeats=1, seed=1)
    report = sparkwalk.report(out)
    assert report.to_pandas().empty
    assert f"have not been evaluated.\nRun `sparkwalk evaluate links {out}`" in str(report)
    assert report.html.index("<details>") < report.html.index("This scored another model")

    own = sparkwalk.evaluate_links(out)
    sparkwalk.evaluate_links(out, window=2)
    assert list(sparkwalk.report(out).to_pandas()["score"]) == [own["auc"]["hadamard"]]


@pytest.mark.usefixtures("words_only")
def test_a_warm_night_is_set_against_the_one_before_and_a_failed_one_is_named(communities, tmp_path, out):
    (first, second), before, now = nights(tmp_path)
    gates = {"min_auc": 0.5, "min_f1": 0.5, "labels": communities[1], "repeats": 1}
    old = sparkwalk.publish(first, out, **QUICK, **gates)
    new = sparkwalk.publish(second, out, warm_start=out, **gates)
    sparkwalk.clean(out)
    report = sparkwalk.report(out)
    for words in (
        "Nodes: 2 new and 1 gone, which makes 301.",
        f"Edges: 3 new and {before + 3 - now} gone, which makes {now:,}.",
        f"a drift of {new['drift']['drift']:g}.",
        f"<code>--min-auc 0.5</code> with {new['gate-links']['score']:.3g}",
    ):
        assert words in report.html
    assert report.to_pandas()[["earlier_score", "score"]].to_numpy().tolist() == [
        [night[gate]["score"] for night in (old, new)] for gate in ("gate-classes", "gate-links")
    ]

    with pytest.raises(GateError):
        sparkwalk.publish(first, out, min_auc=0.999, **QUICK)
    failed = sparkwalk.report(out)
    assert failed.to_pandas()["score"].equals(report.to_pandas()["score"])
    assert re.search(r"has read other edges since.*\n.*failed a gate.*--min-auc 0.999", str(failed))


@pytest.mark.usefixtures("words_only")
def test_a_cold_night_is_counted_and_is_in_a_new_space(tmp_path, out):
    (first, second), before, now = nights(tmp_path)
    sparkwalk.publish(first, out, **QUICK)
    assert "knows no earlier model" in sparkwalk.report(out).html
    sparkwalk.publish(second, out, **QUICK)
    html = sparkwalk.report(out).html
    assert "Nodes: 301, which is 1 more than before." in html
    assert f"Edges: {now:,}, which is {before - now} fewer than before." in html
    sparkwalk.clean(out)
    html = sparkwalk.report(out).html
    assert ("Nodes:" in html, "in a new space" in html) == (False, True)


@pytest.mark.parametrize("name", sorted(folder.name for folder in FORMATS.glob("[0-9]*")))
def test_a_cleaned_folder_of_every_format_is_reported(name, out, monkeypatch):
    monkeypatch.setattr("sparkwalk.reporting.markup.as_png", lambda _: b"")
    shutil.copytree(FORMATS / name, out)
    sparkwalk.clean(out)
    html = sparkwalk.report(out).html
    assert "5 nodes and" in html
    assert ("alpha = " in html, "window = " in html) == ("sdne" in name, "sdne" not in name)


def test_a_notebook_gets_a_picture_where_the_map_is_too_large(tmp_path, out, monkeypatch, shared_spark):
    monkeypatch.setattr("sparkwalk.reporting.page.MOST_INLINE_BYTES", 1_000_000)
    sparkwalk.publish(write_edges(tmp_path / "e.csv", planted(40, 2, seed=0, inside=0.3)), out, **QUICK)
    report = sparkwalk.report(out, spark=shared_spark)
    assert len(report.html) < 1_000_000
    assert f"too large for a notebook. It is in {report.path}" in report.html
    assert "<iframe" in (out / "report.html").read_text(encoding="utf-8")
