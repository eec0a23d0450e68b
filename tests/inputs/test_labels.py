import pytest

from graphs import ids_of, start, write_edges
from sparkwalk import InputError
from sparkwalk.features.labels import match_labels
from sparkwalk.inputs.read import read_labels


def labels_on(edges, source, out, **options):
    run, graph = start(edges, out, **options)
    labels = match_labels(run, graph, read_labels(run, source))
    ids, (nodes, marks) = ids_of(graph), labels.read()
    named = {ids[node]: {labels.classes[i] for i in row.indices} for node, row in zip(nodes, marks)}
    return named, labels.facts


@pytest.fixture
def read(tmp_path, out):
    edges = write_edges(tmp_path / "edges.csv", [(1, 2), (2, 3), (4, 4)])

    def matched(content, name="labels.csv", **options):
        if isinstance(content, str):
            (tmp_path / name).write_text(content)
        return labels_on(edges, tmp_path / name if isinstance(content, str) else content, out, **options)

    return matched


@pytest.mark.parametrize(
    ("content", "options"),
    [
        ("1,a\n2,b\n", {}),
        ("Label;ID\na;1\nb;2\n", {}),
        ("paper\tfield\n1\ta\n2\tb\n3\t\n", {}),
        ("age,id,kind\n30,1,a\n40,2,b\n", {"label_column": "kind"}),
        ("1\t0\t1\ta\n2\t1\t1\tb\n", {"name": "x.content"}),
    ],
)
def test_label_tables_in_any_form_agree(read, content, options):
    assert read(content, **options)[0] == {1: {"a"}, 2: {"b"}}


def test_one_column_that_a_flag_names_makes_a_header(tmp_path, out):
    (file := tmp_path / "labels.csv").write_text("who,trade\nx,a\ny,b\n")
    edges = write_edges(tmp_path / "edges.csv", [("x", "y"), ("y", "z"), ("x", "z")])
    assert labels_on(edges, file, out, label_column="trade")[0] == {"x": {"a"}, "y": {"b"}}


def test_what_is_left_out_is_counted(read):
    named, facts = read("1,a\n1,b\n1,b\n2,b\n4,a\n9,a\n9,b\n")
    assert named == {1: {"a", "b"}, 2: {"b"}}
    assert [
        facts[name] for name in ("multi_label", "unknown_nodes", "isolated_nodes", "unlabelled_nodes")
    ] == [True, 1, 1, 1]


@pytest.mark.parametrize(("ids", "kind"), [(["1", "2"], "string"), ([1, 2], "int"), ([1.0, 2.0], "double")])
def test_ids_typed_differently_are_matched(read, spark, ids, kind):
    assert read(spark.createDataFrame(list(zip(ids, [0, 1])), f"id {kind}, label int"))[0] == {
        1: {"0"},
        2: {"1"},
    }


def test_a_label_is_its_whole_path(read, spark):
    expected = {1: {"Men", "Men/Shoes"}, 2: {"Women", "Women/Shoes"}, 3: {"Women"}}
    assert read("1,Men/Shoes\n2,Women/Shoes\n3,Women\n", label_separator="/")[0] == expected
    rows = [(1, ["Men", "Shoes"]), (2, ["Women", "Shoes"]), (3, ["Women"]), (3, None)]
    assert read(spark.createDataFrame(rows, "id long, label array<string>"))[0] == expected


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('1,"a\n2,b\n3,c"\n4,a\n', "spans lines"),
        ("1,a\n2,a\n", "a single class"),
        ("id,label\nn1,a\nn2,b\n", r"No label matches.*'n1'.*\[2, 1"),
        ("id,age,label\n1,30,a\n2,40,b\n", "--label-column"),
    ],
)
def test_unusable_labels_say_why(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content)


@pytest.mark.parametrize(
    ("edges", "labels", "classes", "nodes"),
    [
        ("cora/cora.cites", "cora/cora.content.gz", 7, 2708),
        ("citeseer/citeseer.cites", "citeseer/citeseer.content.gz", 6, 3312),
        ("pubmed/edges.tsv.gz", "pubmed/labels.tsv", 3, 19717),
        ("blogcatalog/edges.csv.gz", "blogcatalog/group-edges.csv", 39, 10312),
        ("cora_hierarchy/edges.tsv.gz", "cora_hierarchy/labels.tsv", 70, 11881 - 187),
        ("wikispeedia/links.tsv.gz", "wikispeedia/categories.tsv", 129, 4604 - 6),
    ],
)
def test_public_labels_load_as_they_are(data, out, edges, labels, classes, nodes):
    _, facts = labels_on(data / edges, data / labels, out)
    assert len(facts["classes"]) == classes
    assert facts["labelled"] + facts["unknown_nodes"] + facts["isolated_nodes"] == nodes
