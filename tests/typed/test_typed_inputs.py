from collections import Counter

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import sparkwalk
from graphs import QUICK, arcs_of, ids_of, start, write_edges
from shop import BY_COLUMNS, graph_file, one_table, read, shop, ties_of
from sparkwalk import InputError
from sparkwalk.cli import main
from sparkwalk.graph import partition


def frame(*rows, columns=("source", "target")):
    return pd.DataFrame(rows, columns=list(columns))


def test_every_form_of_one_graph_gives_the_same_bits(tmp_path):
    tables = shop()
    rows = one_table(tables).sample(frac=1, random_state=0)
    rows.to_csv(tmp_path / "all.csv", index=False)
    flags = [word for name, column in BY_COLUMNS.items() for word in (f"--{name.replace('_', '-')}", column)]
    quick = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    vectors = sparkwalk.embed(tables, tmp_path / "dict", **QUICK)
    sparkwalk.embed(graph_file(tmp_path, tables), tmp_path / "file", **QUICK)
    sparkwalk.embed(rows, tmp_path / "frame", **BY_COLUMNS, **QUICK)
    assert not main(["embed", str(tmp_path / "all.csv"), str(tmp_path / "text"), *flags, *quick, "--quiet"])
    first, *others = (
        read(tmp_path / own / "embeddings", "type", "id") for own in ("dict", "file", "frame", "text")
    )
    assert all(first.equals(other) for other in others)
    assert list(vectors.columns) == ["id", "type", "vector", "trained"]
    assert vectors.groupby("type")["id"].apply(list).to_dict() == {
        name: list(range(count)) for name, count in {"brand": 9, "item": 90, "user": 150}.items()
    }


ROWS = st.lists(
    st.tuples(st.integers(0, 4), st.integers(0, 4), st.sampled_from([0.1, 0.7, 3.0])), max_size=12
)


@settings(max_examples=15)
@given(ROWS, ROWS, ROWS, st.booleans())
def test_each_relation_keeps_its_own_edges_and_weights(tmp_path_factory, paid, knows, likes, by_exchange):
    relations = {("a", "paid", "b"): paid, ("a", "knows", "a"): knows, ("b", "likes", "a"): likes}
    tables, expected = {}, Counter()
    for (source, name, target), rows in relations.items():
        rows = [*rows, (0, 1, 0.5)]
        table = frame(*rows, columns=("source", "target", "weight"))
        tables[source, name, target] = {"path": table, "weight": "none" if name == "likes" else "weight"}
        for one, other, weight in rows:
            ends = f"{source}:{one}", f"{target}:{other}"
            for way in (ends, ends[::-1]) if len(set(ends)) == 2 else ():
                expected[(name, *way)] = 1 if name == "likes" else expected[(name, *way)] + weight
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(partition, "ROWS_PER_TASK", 8 if by_exchange else 1000)
        graph = start(tables, tmp_path_factory.mktemp("out"), shards=2)[1]
    assert ties_of(graph) == pytest.approx(dict(expected))
    assert set(arcs_of(graph)) == {key[1:] for key in expected}
    degrees = Counter(one for one, _ in arcs_of(graph))
    assert ids_of(graph) == sorted(ids_of(graph), key=lambda key: (-degrees[key], key))
    assert graph.relation_edges == [
        sum(key[0] == name for key in expected) // 2 for name in ("knows", "likes", "paid")
    ]


def test_the_unit_of_a_relations_weights_does_not_matter(tmp_path):
    def vectors(unit):
        tables = shop()
        bought = tables["user", "bought", "item"]
        bought["weight"] = unit * (1 + bought.index % 3)
        sparkwalk.embed(tables, tmp_path / str(unit), **QUICK)
        return read(tmp_path / str(unit) / "embeddings", "type", "id")

    assert vectors(1).equals(vectors(1024))


def test_a_header_that_names_the_types_outranks_the_order_of_the_columns(out):
    graph = start({("paper", "author"): frame((1, 7), columns=("author_id", "paper_id"))}, out)[1]
    assert set(ties_of(graph)) == {
        ("author-paper", "paper:7", "author:1"),
        ("author-paper", "author:1", "paper:7"),
    }


def test_one_name_between_other_types_is_another_relation_and_the_way_round_is_not(out):
    columns = ("src", "dst", "src_kind", "dst_kind", "how")
    rows = [(1, 1, "user", "post", "likes"), (2, 1, "user", "post", "likes"), (2, 1, "post", "user", "likes")]
    graph = start(frame(*rows, (1, 1, "user", "song", "likes"), columns=columns), out, **BY_COLUMNS)[1]
    assert dict(zip((own["name"] for own in graph.relations), graph.relation_edges)) == {
        "likes:user-post": 3,
        "likes:user-song": 1,
    }


def test_relations_of_a_bipartite_table_keep_its_sides(out):
    rows = one_table(shop()).query("how != 'made_by'")[["src", "dst", "how"]]
    vectors = sparkwalk.embed(rows, out, bipartite=True, relation_column="how", **QUICK)
    assert vectors["side"].value_counts().to_dict() == {"source": 150, "target": 90}


def test_ids_are_text_if_those_of_any_type_are(out):
    tables = {("user", "card"): frame((7, "007"), (8, "7")), ("user", "phone"): frame((7, 7))}
    vectors = sparkwalk.embed(tables, out, **QUICK)
    assert vectors[["type", "id"]].to_numpy().tolist() == [
        ["card", "007"], ["card", "7"], ["phone", "7"], ["user", "7"], ["user", "8"]
    ]  # fmt: skip


PAIR = frame((1, 2), (2, 3))


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        ({("a", "b"): PAIR}, {"directed": True}, "Drop directed=True"),
        ({("a", "b"): PAIR}, {"bipartite": True}, "Drop bipartite=True"),
        ({("a:x", "b"): PAIR}, {}, "no colon"),
        ({("a", "b"): PAIR, ("b", "a"): PAIR}, {}, "Two tables hold the relation 'a-b'"),
        ({("a", "b"): {"path": PAIR, "wieght": 1}}, {}, "has the key 'wieght'"),
        ({("a", "b"): {"path": PAIR, "share": 0}}, {}, "the share 0"),
        ({"r": {"path": PAIR, "source_type": "a"}}, {}, "Only one end has a type"),
        ({}, {}, "is empty"),
        ({("a", "b"): PAIR, "knows": PAIR}, {}, "has no types, and others have"),
        (PAIR, {"labels": {1: "x", 2: "y"}}, "gives labels by type"),
        (
            PAIR.assign(kind=["a", None]),
            {"source_type": "kind", "target_type": "kind"},
            "a type or the relation",
        ),
        ({("a", "b"): PAIR}, {"metapath": "a,c,a"}, "not 'c'"),
        ({("a", "b"): PAIR}, {"metapath": "a,a"}, "no relation joins a and a"),
        ({("a", "b"): PAIR}, {"metapath": "a,b"}, "end where they begin"),
        ({("a", "b"): PAIR}, {"metapath": "a,b,a", "walk": "node2vec"}, 'Give walk="rw"'),
        (PAIR, {"metapath": "a,b,a"}, "needs a graph with types"),
        ({("a", "b"): PAIR}, {"labels": frame((1, "x"), columns=("id", "label"))}, 'label_type="a" or'),
        (PAIR, {"labels": frame((1, "x"), columns=("id", "label")), "label_type": "a"}, "has no types"),
        ({("a", "b"): PAIR, ("a", "c"): PAIR}, {"min_recall": 0.1}, r"`relation` takes a-b \| a-c"),
    ],
)
def test_what_is_unclear_is_refused(out, edges, options, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.embed(edges, out, **options)


def test_one_type_must_be_spelt_alike_in_all_its_tables(tmp_path, out):
    tables = {
        ("user", "item"): write_edges(tmp_path / "a.csv", [(1, 2), (2, 3)], "user,item"),
        ("user", "card"): write_edges(tmp_path / "b.csv", [("1.0", 2), ("2.0", 3)], "user,card"),
    }
    with pytest.raises(InputError, match="two nodes of one"):
        sparkwalk.partition(tables, out)


@pytest.mark.parametrize("header", [None, True])
@pytest.mark.parametrize("prefix", ["", "n"])
def test_a_glob_of_different_kinds_of_thing_is_never_merged(tmp_path, out, prefix, header):
    rows = [(f"{prefix}{row}", f"{prefix}{row + 7}") for row in range(9)]
    for other in ("inventor", "topic"):
        write_edges(tmp_path / f"patent_{other}.csv", rows, f"patent,{other}")
    with pytest.raises(InputError, match=r"list them in a graph file|may be a header"):
        sparkwalk.partition(tmp_path / "*.csv", out, header=header)


def test_a_graph_file_says_where_it_looked_for_a_table(tmp_path, out):
    file = graph_file(tmp_path, shop())
    (tmp_path / "viewed.csv").unlink()
    with pytest.raises(InputError, match=f"no file or folder {tmp_path}/viewed.csv"):
        sparkwalk.partition(file, out)


def test_a_dry_run_counts_the_nodes_of_all_tables(out):
    assert sparkwalk.dry_run(shop(), out).nodes == 249
    assert not out.exists()
