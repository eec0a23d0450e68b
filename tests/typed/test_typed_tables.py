"""How the tables of a typed graph are understood: headers, blank columns, and the keys of a graph file."""

import re

import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, start, write_edges
from shop import BY_COLUMNS, graph_file, one_table, read, shop, ties_of
from sparkwalk import InputError


def frame(header, *rows):
    return pd.DataFrame(rows, columns=header.split(","))


def joined(graph):
    return {key[1:] for key in ties_of(graph) if key[1] < key[2]}


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    out = tmp_path_factory.mktemp("published")
    sparkwalk.embed(shop(), out, **QUICK)
    return out


@pytest.mark.parametrize("header", ["source,target,source_type,target_type", "src,dst,SrcKind,DstKind"])
def test_columns_of_types_are_never_passed_over(out, header):
    rows = frame(f"{header},relation", (7, 7, "user", "item", "saw"), (7, 8, "user", "item", "saw"))
    source, target = header.split(",")[2:]
    flags = f'source_type="{source}", target_type="{target}", relation_column="relation"; or bipartite=False'
    with pytest.raises(InputError, match=flags):
        sparkwalk.partition(rows, out)
    typed = start(rows, out, source_type=source, target_type=target, relation_column="relation")[1]
    assert joined(typed) == {("item:7", "user:7"), ("item:8", "user:7")}
    assert start(rows, out, bipartite=False)[1].nodes == 2


@pytest.mark.parametrize("header", ["item,brand", "item_id,brand_id", "Items,Brands", "sku,maker"])
def test_a_header_alone_is_no_edge(tmp_path, out, published, header):
    empty = write_edges(tmp_path / "empty.csv", [], header)
    message = "may be a header" if header == "sku,maker" else "a header, and no rows"
    with pytest.raises(InputError, match=f"'made_by'.*{message}"):
        sparkwalk.partition(shop() | {("item", "made_by", "brand"): empty}, out)
    with pytest.raises(InputError, match=message):
        sparkwalk.encode(empty, published, tmp_path / "new", relation="made_by")
    with pytest.raises(InputError, match="may be a header"):
        sparkwalk.partition(empty, out)


def test_a_lone_row_of_words_is_an_edge_if_the_user_says_so(tmp_path, out):
    (tmp_path / "one.csv").write_text("ann,bob\n")
    assert start(tmp_path / "one.csv", out, header=False)[1].edges == 1


def test_one_new_edge_of_text_ids_is_data_unless_it_is_the_graphs_header(tmp_path, out):
    rows = [("ann", "bob"), ("bob", "cy"), ("cy", "ann")]
    sparkwalk.embed(write_edges(tmp_path / "e.csv", rows, "who,whom"), out, header=True, **QUICK)
    sparkwalk.encode(write_edges(tmp_path / "new.csv", [("dee", "ann")]), out, tmp_path / "new")
    assert read(tmp_path / "new")["id"].to_pylist() == ["dee"]
    with pytest.raises(InputError, match="has a header, and no rows below it"):
        sparkwalk.encode(write_edges(tmp_path / "new.csv", [], "who,whom"), out, tmp_path / "new")


def test_the_types_tell_a_header_above_text_ids(tmp_path, out):
    made = write_edges(tmp_path / "made.csv", [("lamp", "acme"), ("desk", "oak")], "item,brand")
    graph = start({("item", "brand"): made}, out)[1]
    assert joined(graph) == {("brand:acme", "item:lamp"), ("brand:oak", "item:desk")}


@pytest.mark.parametrize(
    ("header", "types"),
    [
        ("item_id,user_id", ("user", "product")),
        ("product_id,user_id", ("user", "item")),
        ("item_id,user_id", ("users", "items")),
        ("items,users", ("user", "item")),
        ("item,buyer", ("user", "item")),
    ],
)
def test_one_crossed_heading_turns_the_ends_round(out, header, types):
    graph = start({types: frame(header, (1, 7))}, out)[1]
    assert joined(graph) == {(f"{types[1]}:1", f"{types[0]}:7")}


def test_the_word_source_is_an_end_even_where_it_is_a_type(out):
    graph = start({("paper", "source"): frame("source,target", (1, 7))}, out)[1]
    assert joined(graph) == {("paper:1", "source:7")}


def test_a_heading_for_another_type_is_asked_about(tmp_path, published):
    rows = frame("item,user", (900, 1))
    with pytest.raises(InputError, match=r"types item and brand, but .* named for item and user"):
        sparkwalk.predict_links(published, tmp_path / "links", pairs=rows, relation="made_by")
    sparkwalk.encode(rows, published, tmp_path / "new", relation="made_by", source="item", target="user")
    assert read(tmp_path / "new")["type"].to_pylist() == ["item"]


def test_further_edges_follow_their_header_however_the_relation_is_told(tmp_path, published):
    rows = frame("item_id,user_id", (1, 900))
    for edges in ({"viewed": rows}, rows.assign(relation="viewed")):
        sparkwalk.encode(edges, published, tmp_path / "new")
        assert read(tmp_path / "new").select(["type", "id"]).to_pylist() == [{"type": "user", "id": 900}]


def with_stars_and_days():
    tables = shop()
    bought = tables["user", "bought", "item"]
    extra = pd.DataFrame({"stars": 1 + bought.index % 5, "day": bought.index % 50})
    return tables, extra, one_table(tables).join(extra)


@pytest.mark.parametrize("blank", [None, "", "NA"])
def test_one_table_may_leave_a_relation_without_weights_or_times(tmp_path, blank):
    tables, extra, rows = with_stars_and_days()
    key, columns = ("user", "bought", "item"), {"weight": "stars", "time": "day"}
    tables[key] = {"path": tables[key].join(extra), **columns}
    if blank is not None:
        rows.to_csv(tmp_path / "all.csv", index=False, na_rep=blank)
        rows = tmp_path / "all.csv"
    expected, found = (
        start(tables, tmp_path / "dict")[1],
        start(rows, tmp_path / "one", **BY_COLUMNS, **columns)[1],
    )
    assert ties_of(found) == ties_of(expected)
    assert [(own["weight"], own["timed"]) for own in found.relations] == [
        ("stars", True),
        *[(None, False)] * 2,
    ]


def test_a_blank_among_a_relations_values_is_still_a_bad_row(out):
    rows = with_stars_and_days()[2]
    rows.loc[0, "stars"] = rows.loc[1, "day"] = None
    with pytest.raises(InputError, match="has 2 bad rows"):
        sparkwalk.partition(rows, out, **BY_COLUMNS, weight="stars", time="day")


def test_a_flag_outranks_the_key_of_a_relation(out):
    tables = {
        ("a", "b"): {"path": frame("a,b,stars", (1, 2, 5)), "weight": "stars", "source": "a", "target": "b"}
    }
    assert set(ties_of(start(tables, out)[1]).values()) == {5}
    assert set(ties_of(start(tables, out, weight="none")[1]).values()) == {1}


def test_a_type_chooses_among_the_tables_of_labels(tmp_path, published):
    own = pd.DataFrame({"id": range(60), "label": [f"taste {node % 3}" for node in range(60)]})
    labels = {"user": own, "item": own}
    sparkwalk.predict_classes(published, tmp_path / "classes", labels=labels, label_type="item")
    assert set(read(tmp_path / "classes")["type"].to_pylist()) == {"item"}
    with pytest.raises(InputError, match=r"no labels of the type 'brand'. `label_type` takes user \| item"):
        sparkwalk.predict_classes(published, tmp_path / "classes", labels=labels, label_type="brand")
    mixed = pd.concat([own.assign(type="item"), own.assign(type="shop")])
    sparkwalk.predict_classes(published, tmp_path / "mixed", labels=mixed, label_type="item")
    assert read(tmp_path / "mixed").equals(read(tmp_path / "classes"))


def test_a_column_type_of_the_targets_may_hold_categories(tmp_path, published):
    targets = frame("id,type", (3, "lamp"), (4, "desk"))
    links = sparkwalk.predict_links(
        published, tmp_path / "links", targets=targets, relation="bought", score="cosine"
    )
    assert set(links["target"]) == {3, 4}


@pytest.mark.parametrize(
    ("entry", "message", "mended"),
    [
        ('[[features]]\ntype = "item"', "Name those that are with `columns`.", 'columns = ["price"]'),
        ('[[features]]\ntype = "itm"\ncolumns = ["price"]', "`type` takes brand | item | user, not 'itm'", None),
        ('[[relation]]\nsource_type = "item"\ntarget_type = "tag"', "with `source` and `target`",
         'source = "id"\ntarget = "title"'),
        ('[[relation]]\nsource_type = "item"\ntarget_type = "tag"\nweight = "prce"', '`weight = "prce"`: ', None),
        ('[[relation]]\nsource_type = "item"\ntarget_type = "tag"\nheader = 7', "`header` takes", None),
    ],
)  # fmt: skip
def test_an_error_in_a_graph_file_names_the_entry_and_the_key(tmp_path, out, entry, message, mended):
    file, heading = graph_file(tmp_path, shop()), entry.partition("\n")[0]
    rows = [(item, item % 7 + 0.5, f"thing {item % 3}") for item in range(90)]
    frame("id,price,title", *rows).to_csv(tmp_path / "items.csv", index=False)
    file.write_text(f'{file.read_text()}\n{entry}\npath = "items.csv"\n')
    options = {"features": file, "model": "gevi-v1"} if "features" in heading else {}
    with pytest.raises(InputError, match=re.escape(message)) as caught:
        sparkwalk.partition(file, out, **options)
    assert str(caught.value).startswith(f"{heading} {1 if options else 4} of {file}: ")
    assert " --" not in str(caught.value)
    if mended:
        file.write_text(file.read_text() + mended)
        sparkwalk.partition(file, out, **options)


def test_an_empty_frame_is_named_by_its_relation(out):
    with pytest.raises(InputError, match=r"\('item', 'sold_by', 'shop'\).* has no edges"):
        sparkwalk.partition(shop() | {("item", "sold_by", "shop"): frame("item,shop")}, out)


@pytest.mark.parametrize(("header", "remedy"), [("a,b", "with a glob"), ("b,a", "rows in one table")])
def test_a_glob_is_advised_only_where_it_works(tmp_path, out, header, remedy):
    first, second = (
        write_edges(tmp_path / f"{n}.csv", [(n, 5)], own) for n, own in enumerate(["a,b", header])
    )
    with pytest.raises(InputError, match=remedy):
        sparkwalk.partition({("a", "b"): first, ("b", "a"): second}, out)
