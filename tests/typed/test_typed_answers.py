"""What commands on a published typed graph read, and what they say."""

import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK
from shop import BY_COLUMNS, one_table, pairs_in, read, shop
from sparkwalk import InputError
from sparkwalk.reporting.summary import summarise


def test_further_edges_are_read_by_the_type_and_relation_columns_of_the_graph(tmp_path, out):
    sparkwalk.embed(one_table(shop()), out, **BY_COLUMNS, **QUICK)
    new = one_table(
        {
            ("user", "viewed", "item"): pd.DataFrame([(900, 1)]),
            ("item", "made_by", "brand"): pd.DataFrame([(500, 2)]),
        }
    )
    for options in ({}, {"relation": "viewed"}):
        sparkwalk.encode(new, out, tmp_path / "new", **options)
        assert read(tmp_path / "new", "id").select(["type", "id"]).to_pylist() == [
            {"type": "item", "id": 500},
            {"type": "user", "id": 900},
        ]
    links = sparkwalk.predict_links(out, tmp_path / "links", new=new, relation="viewed", score="cosine")
    assert set(links["source"]) == {900}
    scored = sparkwalk.predict_links(out, tmp_path / "pairs", pairs=new.assign(src=3))
    assert set(scored["target_type"]) == {"item", "brand"}


def test_a_type_that_no_walk_reaches_is_named(tmp_path, out):
    sparkwalk.embed(shop(), out, metapath="user,item,user", start="random", **QUICK)
    brand = pd.DataFrame({"id": [1], "type": ["brand"]})
    with pytest.raises(InputError, match="No node of type brand is trained"):
        sparkwalk.similar(out, brand)
    with pytest.raises(InputError, match="No node of type brand is trained"):
        sparkwalk.open(out).similar(brand)
    with pytest.raises(InputError, match=r"No node of type brand is trained.*metapath=.none"):
        sparkwalk.predict_links(out, tmp_path / "links", relation="made_by")
    sparkwalk.publish(out, metapath="none")
    assert len(sparkwalk.similar(out, brand, k=3)) == 3


def test_the_summary_tells_edges_from_pairs_and_a_count_from_a_share(out):
    def summary():
        return " ".join(
            row[2] for row in summarise(sparkwalk.publish(tables, out, max_lost=1, **QUICK).stages)
        )

    tables = shop()
    bought, viewed, made = map(pairs_in, tables.values())
    edges, pairs = len(bought) + len(viewed) + len(made), len(bought | viewed) + len(made)
    assert f"{edges:,} edges between {pairs:,} pairs of nodes" in summary()
    tables["item", "made_by", "brand"] = tables["item", "made_by", "brand"][:45]
    assert "45 of the earlier graph's 90 edges of made_by are gone, a share of 0.5" in summary()
