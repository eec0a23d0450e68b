"""Each notebook, cell by cell, with stand-ins for what Databricks provides."""

from types import SimpleNamespace

import pytest

from servers import ROOT

WIDGETS = {"repeats": "2", "methods": "walk=rlp-mhrw; walk=node2vec p=0.25 q=4", "table": "notebook_vectors"}
CLAIMS = {
    "quick_start": lambda names: (
        names["links"]["auc"]["l2"] > 0.65 and names["spark"].table("notebook_vectors").count() == 500
    ),
    "attributed_graphs": lambda names: (
        names["comparison"].differences["model=hlane"]["micro_f1"]["0.8"] > 0.1
    ),
    "choosing_a_walk": lambda names: names["comparison"].results[names["best"]]["auc"]["hadamard"] > 0.6,
    "typed_graphs": lambda names: (
        names["segments"].where("type = 'customer' AND label = concat('segment ', id % 10)").count() > 270
    ),
    "recommendations": lambda names: (
        min(names["recalls"]["sparkwalk"], 3 * names["recalls"]["item-kNN"])
        > 2 * names["recalls"]["popularity"]
    ),
}


@pytest.mark.parametrize("file", sorted((ROOT / "notebooks").glob("*.py")), ids=lambda file: file.stem)
def test_a_notebook_runs_and_shows_pictures(spark, out, file):
    values, pages = WIDGETS | {"out": str(out)}, []

    def declare(name, default, *_):
        values.setdefault(name, default)

    def display(table):
        assert len(table.head(3))

    widgets = SimpleNamespace(text=declare, dropdown=declare, get=values.__getitem__)
    names = {
        "spark": spark,
        "dbutils": SimpleNamespace(widgets=widgets),
        "display": display,
        "displayHTML": pages.append,
    }
    heading, _, body = file.read_text().partition("\n")
    assert heading == "# Databricks notebook source"
    for cell in body.split("# COMMAND ----------"):
        exec(compile(cell, file, "exec"), names)
    assert "<img" in pages[-1]
    assert CLAIMS[file.stem](names)
