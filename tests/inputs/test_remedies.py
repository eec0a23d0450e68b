"""Text as other tools write it gives the right graph, at once or after the remedy that its error offers."""

import shlex
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest

from graphs import arcs_of, both_ways, ids_of, start, write_edges
from sparkwalk import InputError
from sparkwalk.features.labels import match_labels
from sparkwalk.inputs.read import read_features, read_labels

SQUARE = [(11, 12), (12, 13), (13, 14), (11, 14)]
PLAIN = both_ways(dict.fromkeys(SQUARE, 1))
WORDS = both_ways({("elk", "fox"): 1, ("fox", "gnu"): 1, ("elk", "gnu"): 1})
FAN = both_ways(dict.fromkeys([(1, 2), (1, 3), (1, 4), (2, 3), (4, 5), (4, 6), (4, 2)], 1))
TYPED = [(row % 3, 100 + row, 900 + row * 7) for row in range(60)]
CHAIN = [(f"n{node}", f"n{node + 1}") for node in range(12)]
RING = [(node, (node + 1) % 9) for node in range(9)]
SETS = {node: {str(node % 2), *(["7"] * (node % 3 == 0))} for node in range(9)}


def lines(rows, mark=" "):
    return "".join(mark.join(map(str, row)) + "\n" for row in rows)


def options_of(flags):
    options = {}
    for flag, value in pairwise([*shlex.split(flags), "--"]):
        if flag.startswith("--"):
            name = flag.removeprefix("--").removeprefix("no-").replace("-", "_")
            options[name] = not flag.startswith("--no-") if value.startswith("--") else value
    return options


def followed(read, flags):
    """Without the flags it must stop, and name them. Its first advice is not to skip rows."""
    if flags:
        with pytest.raises(InputError) as error:
            read()
        assert flags in str(error.value)
        assert flags == "--skip-bad-rows" or not str(error.value).partition(" --")[2].startswith("skip")
    return read(**options_of(flags))


def saved(tmp_path, content):
    """A file, or a folder of them."""
    for name, text in content.items() if isinstance(content, dict) else [("", content)]:
        (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "in" / name).write_text(text)
    return tmp_path / "in"


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        # A header that is one field short
        ('"a" "b"\n"4" "elk" "fox"\n"7" "fox" "gnu"\n"9" "elk" "gnu"\n', "", WORDS),
        ("V1 V2\n" + lines((row + 1, *pair) for row, pair in enumerate(SQUARE)), "", PLAIN),
        ("p,q\n" + lines(((row * 3, *pair) for row, pair in enumerate(SQUARE)), ","), "", PLAIN),
        ("from\tto\tweight\nr1\t1\t2\t0.5\nr2\t2\t3\t4\n", "", both_ways({(1, 2): 0.5, (2, 3): 4})),
        ("My graph\n5 2 0.5\n2 3 4\n", "", both_ways({(5, 2): 0.5, (2, 3): 4})),
        ("src,dst\n1,2,.5\n2,3,4\n", "--source 1 --target 2 --weight 3", both_ways({(1, 2): 0.5, (2, 3): 4})),
        ("src,dst\n0,11,12\n1,12,13\n0,13,14\n1,11,14\n", "--source 2 --target 3", PLAIN),
        ("p q\n3 11 12\n7 12 13\n8 13 14\n9 11 14\n", "--header", PLAIN),
        ("My graph\n1 2 5\n2 3 4\n", "--no-header", both_ways({(1, 2): 5, (2, 3): 4})),
        ("0,1\n" + lines(((row, *pair) for row, pair in enumerate(SQUARE)), ","), "--header", PLAIN),
        ("src,dst,note\n0,elk,fox,\n1,fox,gnu,x\n2,elk,gnu,\n", "", WORDS),
        ("Links, as exported\n5,2,7\n2,3,4\n", "", both_ways({(5, 2): 7, (2, 3): 4})),
        # Quotes, delimiters and numbers
        ('src,dst\n"a \\"b\\", c\\\\",d\\e\n', "--quotes backslash", both_ways({('a "b", c\\', "d\\e"): 1})),
        ('src\tdst\n"5\\" disk"\tb\n', "--quotes backslash", both_ways({('5" disk', "b"): 1})),
        ('src\tdst\n"5\\" disk"\tb\n', "--quotes none", both_ways({('"5\\" disk"', "b"): 1})),
        ('src,dst\n"a\\\\b,",c\n', "", both_ways({("a\\\\b,", "c"): 1})),
        ('src,dst\n"C:\\","a ""b"""\n', "", both_ways({("C:\\", 'a "b"'): 1})),
        ('a:b::"c::d"\ne::a:b\n', "--delimiter ::", both_ways({("a:b", "c::d"): 1, ("e", "a:b"): 1})),
        (
            '1,2,"12,500"\n2,3,"1,000,000.5"\n3,1,9\n',
            "--decimal point",
            both_ways({(1, 2): 12500, (2, 3): 1000000.5, (3, 1): 9}),
        ),
        ("1\t2\t0,25\n2\t3\t1.200\n", "--decimal comma", both_ways({(1, 2): 0.25, (2, 3): 1200})),
        ("1;2;71\n2;3;1.203\n", "--decimal comma", both_ways({(1, 2): 71, (2, 3): 1203})),
        (
            "from,to\n2e+06,5\n1.2e+07,2000000\n",
            "",
            both_ways({(2_000_000, 5): 1, (12_000_000, 2_000_000): 1}),
        ),
        (lines((f"{a:.18e}", f"{b:.18e}") for a, b in SQUARE), "", PLAIN),
        ("src,dst\n1e+05,x\nx,100000\n", "", both_ways({("1e+05", "x"): 1, ("x", "100000"): 1})),
        # Counts on the first line
        ("4 4\n" + lines(SQUARE), "--header", PLAIN),
        ("4 4\n" + lines(SQUARE), "--no-header", PLAIN),
        ("4 4\n" + lines((*pair, 2) for pair in SQUARE), "--header", dict.fromkeys(PLAIN, 2)),
        ("14 14 4\n" + lines((*pair, 2) for pair in SQUARE), "--header", dict.fromkeys(PLAIN, 2)),
        ("4\n" + lines((*pair, row % 2) for row, pair in enumerate(SQUARE)), "--header --weight none", PLAIN),
        ("4 15\n" + lines(SQUARE), "--header", PLAIN),
        # Weights that are ids
        (
            lines((row % 2, *pair) for row, pair in enumerate([*SQUARE, (14, 11)])),
            "--source 2 --target 3",
            PLAIN,
        ),
        (lines((a, "likes", b) for a, b in [*SQUARE, (14, 11)]), "--source 1 --target 3", PLAIN),
        (lines(TYPED), "--source 2 --target 3", both_ways({row[1:]: 1 for row in TYPED})),
        (lines(TYPED), "--weight 3", both_ways({row[:2]: row[2] for row in TYPED})),
        # Lists
        ('node,near\n1,"[2, 3, 4]"\n2,[3]\n4,"[5, 6, 2]"\n5,[]\n', "--target-list ,", FAN),
        ("src\tdst\nelk\t['fox' 'gnu']\nfox\t['gnu']\n", "--target-list space", WORDS),
        ("src,dst\nelk,fox|gnu\nfox,gnu\n", "--target-list '|'", WORDS),
        ("src,dst\n1,2;3\n", "--target-list none", both_ways({("1", "2;3"): 1})),
        ("1 2 3 4\n2 3\n4 5 6 2\n5\n", "--target-list fields", FAN),
        ("1: 2 3 4\n2: 3\n3: 1\n4: 5 6 2\n", "--delimiter : --target-list space", FAN),
        ("1 2\n1 3\n1 4\n2 3\n4 5 6 2\n", "--target-list fields", FAN),
        # Nulls
        ("elk\tfox\nfox\tgnu\n\\N\telk\nelk\tgnu\n", "--skip-bad-rows", WORDS),
        (
            lines([*CHAIN, *((a, "NULL") for a, _ in CHAIN)]),
            "--null-words --skip-bad-rows",
            both_ways(dict.fromkeys(CHAIN, 1)),
        ),
        (lines((a, "NA") for a, _ in CHAIN), "--no-null-words", both_ways({(a, "NA"): 1 for a, _ in CHAIN})),
        # Two sides
        ("% bip posweighted\n1 1 3\n", "--bipartite", both_ways({("source:1", "target:1"): 3})),
        (
            ":START_ID(A),:END_ID(B),weight:int,:TYPE\nx,x,3,T\n",
            "--bipartite",
            both_ways({("source:x", "target:x"): 3}),
        ),
        (":END_ID(A),:START_ID(A),:TYPE\nelk,fox,T\nfox,gnu,T\ngnu,elk,T\n", "", WORDS),
        (
            {"part-00000-1f-c000.csv": 'src,dst\n"a\\\\b,",c\n'},
            "--quotes backslash",
            both_ways({("a\\b,", "c"): 1}),
        ),
        # Folders that hold a column
        (
            {"src=1/a.csv": "2,5\n", "src=2/a.csv": "3,6\n"},
            "--target 1 --weight 2",
            both_ways({(1, 2): 5, (2, 3): 6}),
        ),
        ({"dst=elk/a.csv": "src\nfox\ngnu\n", "dst=fox/a.csv": "src\ngnu\n"}, "", WORDS),
        ({"who=11/a.csv": "12\n14\n", "who=13/a.csv": "12\n14\n"}, "", PLAIN),
        ({"src=a%2Fb/a.csv": "dst,weight\nc,2\n"}, "", both_ways({("a/b", "c"): 2})),
        ({"day=11/zone=x/a.csv": lines(SQUARE[:2]), "day=12/zone=y/a.csv": lines(SQUARE[2:])}, "", PLAIN),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_edges_are_right_at_once_or_after_the_remedy(tmp_path, out, content, flags, expected):
    edges = saved(tmp_path, content)
    assert arcs_of(followed(lambda **options: start(edges, out, **options)[1], flags)) == expected


def test_a_source_with_an_empty_list_is_a_node(tmp_path, out):
    assert ids_of(start(saved(tmp_path, "a,b\n1,[2]\n3,[]\n"), out, target_list=",")[1]) == [1, 2, 3]


@pytest.mark.parametrize(
    ("content", "unused"),
    [
        ('"from" "to"\n"1" 5 6\n', ["row names"]),
        (",src,dst\n0,5,6\n", ["column 1"]),
        ({"day=1/a.csv": "5,6\n"}, ["day"]),
    ],
)
def test_a_field_that_is_not_used_is_named(tmp_path, out, content, unused):
    assert start(saved(tmp_path, content), out)[0].reports[0].facts["unused_columns"] == unused


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (",x,y,z\nx,0,1,0\ny,1,0,2\nz,0,2,0\n", "adjacency matrix"),
        ('"x" "y" "z"\n"x" 0 1 0\n"y" 1 0 2\n"z" 0 2 0\n', "adjacency matrix"),
        ("0 1 0\n1 0 2\n0 2 0\n", "adjacency matrix"),
        (lines(1 - np.eye(5, dtype=int), ","), "adjacency matrix"),
        ("1 2 4 1700000000\n1 3 5 1700000050\n2 3 1 1700000090\n", "Name the two ends"),
        ("src,dst\nOrr, Ada,bix\nbix,cor\n", "(?s)1 bad row.*Orr, Ada"),
        ("src,dst\n1.23457e+06,5\n5,6\n", "has rounded"),
        ({"user=ann/a.csv": "7,1\n", "user=bob/a.csv": "8,5\n"}, "column 2, user.*--source"),
        ({"g.graph": "4 4\n2 3 4\n1 3\n1 2\n1\n"}, "METIS"),
    ],
)
def test_what_is_no_edge_list_is_called_by_its_name(tmp_path, out, content, message):
    edges = saved(tmp_path, content)
    with pytest.raises(InputError, match=message):
        start(next(edges.glob("*.graph"), edges), out)


@pytest.fixture
def labelled(tmp_path, out):
    edges = write_edges(tmp_path / "ring.csv", RING)

    def classes(source, **options):
        run, graph = start(edges, out, **options)
        labels = match_labels(run, graph, read_labels(run, source))
        ids, (nodes, marks) = ids_of(graph), labels.read()
        return {ids[node]: {labels.classes[i] for i in row.indices} for node, row in zip(nodes, marks)}

    return classes


def cells(spell):
    return "id\tkinds\n" + lines(((node, spell(sorted(own))) for node, own in SETS.items()), "\t")


@pytest.mark.parametrize(
    ("content", "flags", "expected"),
    [
        (lines((node, *sorted(own)) for node, own in SETS.items()), "", SETS),
        ("0,a,b\n1,b\n2,a\n3,b,c,a\n", "--label-list fields", {0: {*"ab"}, 1: {"b"}, 2: {"a"}, 3: {*"abc"}}),
        (cells(";".join), "--label-list ';'", SETS),
        (cells(" ".join), "--label-list space", SETS),
        (cells(lambda own: str(tuple(own))), "--label-list ,", SETS),
        ("node labels\n" + lines((node, *sorted(own)) for node, own in SETS.items()), "", SETS),
        ("0 5\n1 6\n2 5 6\n", "--label-list fields", {0: {"5"}, 1: {"6"}, 2: {"5", "6"}}),
        ("0 5 6\n1 6 7\n", "--label-list fields", {0: {"5", "6"}, 1: {"6", "7"}}),
        (cells(str), "--label-list ,", SETS),
        ("0\t['a, b', \"it's\"]\n1\t['c']\n2\t[]\n", "--label-list ,", {0: {"a, b", "it's"}, 1: {"c"}}),
        ("0,a|b\n1,a\n", "--label-list none", {0: {"a|b"}, 1: {"a"}}),
        ("0\tBend, OR\n1\tSalem, OR\n", "", {0: {"Bend, OR"}, 1: {"Salem, OR"}}),
        ('"id" "kind"\n"1" 0 "a"\n"2" 5 "b"\n', "", {0: {"a"}, 5: {"b"}}),
        ('"x"\n"3" "a"\n"5" "b"\n', "", {3: {"a"}, 5: {"b"}}),
        ("0,1\n1,NA\n2,0\n", "--null-words", {0: {"1"}, 2: {"0"}}),
        ("0\ta\n1\t\\N\n2\tb\n", "", {0: {"a"}, 2: {"b"}}),
        ('id,label\n0,"a \\"b\\""\n1,c\n', "--quotes backslash", {0: {'a "b"'}, 1: {"c"}}),
        ("2\n0 a\n1 b\n", "--label-header", {0: {"a"}, 1: {"b"}}),
        ("0::a\n1::b\n", "--label-delimiter ::", {0: {"a"}, 1: {"b"}}),
        ({"kind=a/0.csv": "0\n1\n", "kind=b/0.csv": "2\n"}, "", {0: {"a"}, 1: {"a"}, 2: {"b"}}),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_labels_are_right_at_once_or_after_the_remedy(labelled, tmp_path, content, flags, expected):
    source = saved(tmp_path, content)
    assert followed(lambda **options: labelled(source, **options), flags) == expected


@pytest.mark.parametrize(
    ("flags", "first"), [("--label-list ,", {"jazz", "folk"}), ("--label-separator /", {"jazz", "jazz/folk"})]
)
def test_label_arrays_that_form_no_tree_are_sets_or_paths_as_told(labelled, flags, first):
    frame = pd.DataFrame({"id": [0, 1], "tags": [["jazz", "folk"], ["folk"]]})
    assert followed(lambda **options: labelled(frame, **options), flags) == {0: first, 1: {"folk"}}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("Id,Label\n" + lines(((node, f"Town {node}") for node in range(9)), ","), "a class for nearly each"),
        ("0\n1\n1\n", "Add an id column"),
    ],
)
def test_labels_that_are_names_or_have_no_ids_are_refused(labelled, tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        labelled(saved(tmp_path, content))


@pytest.mark.parametrize(
    ("content", "flags"),
    [
        ('"id" "a" "b" "c"\n"1" 0 1500 2 3\n"2" 1 4 0.5 6\n', ""),
        ('"a" "b" "c"\n"0" 1500 2 3\n"1" 4 0.5 6\n', "--feature-id-column"),
        ('id,a,b,c\n0,"1,500",2,3\n1,4,0.5,6\n', "--decimal point"),
        ("id,a,b,c\n0.000e+00,1.5e+03,2,3\n1.000e+00,4,0.5,6\n", ""),
        ({"id=0/0.csv": "a,b,c\n1500,2,3\n", "id=1/0.csv": "a,b,c\n4,0.5,6\n"}, ""),
    ],
)
def test_features_are_right_at_once_or_after_the_remedy(tmp_path, out, content, flags):
    edges = write_edges(tmp_path / "ring.csv", RING)
    clean = write_edges(tmp_path / "clean.csv", [(0, 1500, 2, 3), (1, 4, 0.5, 6)], "id,a,b,c")

    def content_of(source, feature_id_column=None, **options):
        run, _ = start(edges, out, feature_id_column=feature_id_column and 1, **options)
        return read_features(run, source).content

    source = saved(tmp_path, content)
    assert followed(lambda **options: content_of(source, **options), flags) == content_of(clean)


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("0.5,1.5,2\n0.25,3,1\n", {}, "Add an id column"),
        ("id,a,b,c\n0,1.125,0.5,1\n", {"decimal": "comma"}, "one decimal mark"),
        ("2 3\n0 1 2 3\n1 4 5 6\n", {}, "counts the 2 rows.*--feature-header"),
    ],
)
def test_features_that_contradict_their_reading_are_refused(tmp_path, out, content, options, message):
    run, _ = start(write_edges(tmp_path / "ring.csv", RING), out, **options)
    with pytest.raises(InputError, match=message):
        read_features(run, saved(tmp_path, content))
