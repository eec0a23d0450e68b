"""Settings that name a typed graph's relations and types: when they are checked, and how long they hold."""

import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK
from shop import shop
from sparkwalk import GateError, InputError


def timed_shop():
    tables = shop()
    bought = tables["user", "bought", "item"]
    tables["user", "bought", "item"] = {"path": bought.assign(day=bought.index % 20), "time": "day"}
    return tables


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"command": "evaluate ranking", "relation": "zz"}, "no relation 'zz'"),
        ({"command": "evaluate ranking"}, "Say which links you mean"),
        ({"command": "evaluate links", "relation": "viewed", "split_at": "85%"}, "viewed has no times"),
        ({"min_recall": 0.1}, "Say which links you mean"),
        ({"metapath": "user,itm,user"}, "not 'itm'"),
        ({"metapath": "user,brand,user"}, "no relation joins user and brand"),
    ],
)
def test_a_dry_run_refuses_what_the_run_would(out, options, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.dry_run(timed_shop(), out, **options)


def test_a_relation_that_cannot_be_tested_is_told_why(out):
    with pytest.raises(InputError, match=r"viewed has no times.*relation=.bought"):
        sparkwalk.evaluate_links(timed_shop(), out, relation="viewed", split_at="85%", **QUICK)
    result = sparkwalk.evaluate_links(timed_shop(), out, split_at="85%", **QUICK)
    assert result.data["unscored"] == ["made_by", "viewed"]
    test = {"bought": pd.DataFrame({"user": [1], "item": [2]})}
    with pytest.raises(InputError, match="In `test`, there is no edge of the relation viewed"):
        sparkwalk.evaluate_links(out, relation="viewed", test=test)


def test_an_inherited_metapath_can_be_dropped(tmp_path, out):
    sparkwalk.embed(shop(), tmp_path / "earlier", metapath="item,brand,item", **QUICK)
    tables = {key: own for key, own in shop().items() if "brand" not in key}
    options = {"warm_start": tmp_path / "earlier", "max_lost": 1}
    with pytest.raises(InputError, match=r"item,brand,item comes from an earlier run.*metapath=.none"):
        sparkwalk.publish(tables, out, **options)
    assert sparkwalk.publish(tables, out, metapath="none", **options)["walk"]["kind"] != "metapath"


def test_a_gate_keeps_the_relation_that_it_judges(out):
    first = sparkwalk.publish(shop(), out, min_auc=0.01, relation="viewed", **QUICK)["gate-links"]["score"]
    assert sparkwalk.publish(out)["gate-links"]["score"] == first
    assert sparkwalk.publish(shop(), out, **QUICK)["gate-links"]["score"] == first
    with pytest.raises(InputError, match="Say which links you mean"):
        sparkwalk.evaluate_ranking(out)
    with pytest.raises(InputError, match="give `min_auc` again"):
        sparkwalk.publish(out, relation="bought")
    assert sparkwalk.publish(out, min_auc=0.01, relation="bought")["gate-links"]["score"] != first
    without = {key: own for key, own in shop().items() if "bought" not in key}
    with pytest.raises(InputError, match="judges the relation 'bought', which the graph lacks"):
        sparkwalk.publish(without, out, **QUICK)


def test_a_recorded_gate_judges_no_other_relation(out):
    sparkwalk.partition(shop(), out, min_auc=0.999, relation="viewed", **QUICK)
    assert sparkwalk.evaluate_links(out, relation="bought").data["relations"] == ["bought"]
    with pytest.raises(GateError):
        sparkwalk.evaluate_links(out, relation="viewed")
