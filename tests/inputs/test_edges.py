"""Each row of the input rules, on real files."""

import gzip
import itertools

import pandas as pd
import pytest

import sparkwalk
from graphs import arcs_of, both_ways, ids_of, start
from sparkwalk import InputError
from sparkwalk.inputs import text

TRIANGLE = both_ways({(1, 2): 1, (2, 3): 1, (1, 3): 1})
WEIGHTED = both_ways({(1, 2): 0.5, (2, 3): 1e-08, (1, 3): 3})
WORDS = both_ways({("a", "b"): 1, ("b", "c"): 1, ("a", "c"): 1})
NUMBERED = "".join(f"{row},{row // 4},{100 + row * 7 % 31}\n" for row in range(40))


@pytest.fixture
def read(tmp_path, out):
    def graph_and_facts(content, name="edges.txt", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        run, graph = start(tmp_path / name, out, **options)
        return graph, run.reports[0].facts

    return graph_and_facts


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        *((f"1{mark}2\n2{mark}3\n1{mark}3", TRIANGLE) for mark in (",", ";", "\t", "|", " ", "   ", " , ")),
        ("  1  2 \n2\t3\n1 \t 3\n", TRIANGLE),
        ('"1","2"\r\n\r\n"2", "3"\r\n,\r\n"1" ,"3"\r\n', TRIANGLE),
        ("1,2\r2,3\r1,3\r", TRIANGLE),
        ("\ufeff1,2\n2,3,\n1,3\n", TRIANGLE),
        ("# Nodes: 3\n#FromNodeId\tToNodeId\n1\t2\n2\t3\n1\t3\n", TRIANGLE),
        ("% sym\n%1 3 3\n1 2\n2 3\n1 3\n", TRIANGLE),
        ("Links of 2024\n\nsrc,dst\n1,2\n2,3\n1,3\n", TRIANGLE),
        ("Links, as exported\nleft,right\n1,2\n2,3\n1,3\n", TRIANGLE),
        ("Report,,\n,,\nFrom,To,\n1,2,\n2,3,\n1,3,\n", TRIANGLE),
        ("sep=;\nalpha;beta\n1;2\n2;3\n1;3\n", TRIANGLE),
        (",source,target\n0,1,2\n1,2,3\n2,1,3\n", TRIANGLE),
        ("SOURCE,Target\na,b\nb,c\na,c\n", WORDS),
        ("a,b\nb,c\na,c\n", WORDS),
        ("#my graph\na b\nb c\na c\n", WORDS),
        ("node1,node2\nnode2,id1\n", both_ways({("node1", "node2"): 1, ("node2", "id1"): 1})),
        pytest.param(
            "source,target,note\n" + '1,2,"a b\nc d\ne f"\n2,3,"a b\nc d"\n1,3,"a b\nc d"\n' * 40,
            TRIANGLE,
            id="notes",
        ),
        ("1;2;0.5\n2;3;1.125\n1;3;3\n", WEIGHTED | both_ways({(2, 3): 1.125})),
        ("(0, 0)\t(0, 1)\n" * 2, both_ways({("(0, 0)", "(0, 1)"): 1})),
        ("(a),[b]\n[b],{c}\n", both_ways({("(a)", "[b]"): 1, ("[b]", "{c}"): 1})),
        ("a b\nb a\n", both_ways({("a", "b"): 1})),
        ("1 2 0.5\n2 3 1e-08\n1 3 +3\n", WEIGHTED),
        ("1;2;0,5\n2;3;1e-08\n1;3;3\n", WEIGHTED),
        ("Weight,x,y\n.5,1,2\n1E-8,2,3\n3.,1,3\n", WEIGHTED),
        ("a;b;0,5\nb;c;1,5\n", both_ways({("a", "b"): 0.5, ("b", "c"): 1.5})),
        ("1,2\n2,1\n1,2\n2,3\n3,1\n", TRIANGLE),
        ("1,2,0.25\n2,1,0.25\n2,3,1e-08\n1,3,1\n1,3,2\n", WEIGHTED),
        (
            "# titles\n\n%C3\tb\nb\t#c\n#c\t%C3\n",
            both_ways({("%C3", "b"): 1, ("b", "#c"): 1, ("#c", "%C3"): 1}),
        ),
        (
            '"New York" Rome\nRome  "Los  Angeles"\n',
            both_ways({("New York", "Rome"): 1, ("Rome", "Los  Angeles"): 1}),
        ),
        ('"Weird Al" Y\tb\nb\t5" disk\n', both_ways({('"Weird Al" Y', "b"): 1, ("b", '5" disk'): 1})),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one(read, content, expected):
    assert arcs_of(read(content)[0]) == expected


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("# nothing\n", {}, "only comments"),
        ("source,target\n", {}, "no rows below"),
        ("1\n2\n", {}, "only one column"),
        ("1,1\n2,2\n", {}, "No edge is left.*2 are self-loops"),
        ("head,tail\na,b\nb,c\n", {}, "--header or --no-header"),
        ("Zürich,b\nb,c\n".encode("cp1252"), {}, "--encoding"),
        (b"1,2\n" * 3000 + b"\xff,3\n", {}, "--encoding"),
        ("1,2\n2,3\n".encode("utf-16"), {}, "--encoding"),
        ("1,2\n2,3\n".encode("utf-16-le"), {}, "--encoding"),
        ("1,2,1700000000\n2,3,1700000500\n", {}, "like timestamps.*--weight none"),
        ("1,2,2024-01-05\n2,3,2024-01-06\n", {}, "--source and --target"),
        ("x,y,z\n1,2,3\n2,3,4\n", {}, "--source and --target"),
        ("1 2 1 99\n2 3 1 98\n", {}, "--source and --target"),
        ("user_id,item_id\n1,2\n2,3\n", {}, "--no-bipartite"),
        (
            "1,2,1\n2,3,-1\n3,4,inf\n4,5,\n5,6,x\n6,,1\n7,8,1\n",
            {},
            "(?s)5 bad rows.*--skip-bad-rows.*negative",
        ),
        ("1,2\n2,3\n3,4\n4,5,6,7\n", {}, "(?s)1 bad row.*4,5,6,7"),
        ("5\n1,2\n2,3\n", {}, "1 bad row"),
        ('a,b\nb,"c\nc,d\nd,e"\nb,a\n', {}, "bad row"),
        ("src,dst\n1,2\nsrc,dst\n2,3\n", {}, "1 bad row"),
        ("1;2;0,5\n2;3;1.234\n", {}, "may group thousands"),
        ("a,x;b,y\nb,y;c,z\n", {}, "--delimiter"),
        ("src,dst\n1,2.0\n2,\n3,1.0\n", {"skip_bad_rows": True}, "2.0.*whole numbers"),
        ("src;dst\n17;2,6013E+18\n18;17\n", {}, "spreadsheet has rounded"),
        pytest.param("1,2\n" * 5000 + "1,2.6E+18\n", {}, "2.6E.18, which a spreadsheet", id="rounded late"),
        ("src;dst\n970;1003\n1.003;970\n", {}, "1.003.*plain whole numbers"),
        ("1;2;71\n2;3;1.203\n", {}, "1.203.*may group thousands.*--weight 3"),
        (",0,1\n0,1,2\n1,2,3\n", {"skip_bad_rows": True}, "--source and --target"),
        pytest.param(NUMBERED, {}, "counts its rows.*--source 2 --target 3", id="row numbers"),
        ('{"source":1,"target":2}\n{"source":2,"target":3}\n', {}, "is JSON"),
        ('[\n  {\n    "source": 1,\n', {}, "is JSON"),
        ("(1, 2)\n(2, 3)\n", {}, "in brackets"),
        ('[["a","b"],["b","c"]]', {}, "in brackets"),
        ('Creator "x"\ngraph\n[\n  node [\n    id 0\n', {}, "is GML"),
        ('<?xml version="1.0"?>\n<graphml a="b">\n', {}, "is XML"),
        ("src,dst\n1,2\n", {"weight": "cost"}, "--weight cost.*src, dst"),
        ("1,2\n", {"source": 0}, "position from 1"),
        ("1,2\n", {"source": 1, "target": 1}, "different columns"),
        (b"PK\x03\x04 a workbook", {}, "Excel"),
    ],
)
def test_doubt_or_damage_stops_the_run_and_names_the_remedy(read, content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


@pytest.mark.parametrize(
    ("content", "options", "expected"),
    [
        ("head,tail\na,b\nb,c\na,c\n", {"header": True}, WORDS),
        (",0,1\n0,1,2\n1,2,3\n2,1,3\n", {"source": 0, "target": 1}, TRIANGLE),
        ("1;2;71\n2;3;1.203\n", {"weight": 3}, both_ways({(1, 2): 71, (2, 3): 1.203})),
        ("x,y\n1,2\n", {"header": False}, both_ways({("x", "y"): 1, ("1", "2"): 1})),
        ("ü,b\nb,ü\n".encode("cp1252"), {"encoding": "cp1252"}, both_ways({("ü", "b"): 1})),
        ("src\tdst\r\n1\t2\r\n2\t3\r\n1\t3\r\n".encode("utf-16"), {"encoding": "utf-16"}, TRIANGLE),
        ("1,2,1700000000\n2,3,1700000500\n1,3,1700000900\n", {"weight": "none"}, TRIANGLE),
        ("1,2,1700000000\n", {"weight": 3}, both_ways({(1, 2): 1.7e9})),
        ("1,2\n2,1\n1,2\n2,3\n", {"weight": "count"}, both_ways({(1, 2): 3, (2, 3): 1})),
        ("n,P,q,cost\n9,1,2,4\n", {"source": "q", "target": "p", "weight": 4, "directed": True}, {(2, 1): 4}),
        ("target,source\n1,2\n1,2\n2,1\n3,1\n", {"directed": True}, {(2, 1): 1, (1, 2): 1, (1, 3): 1}),
        ("user_id,item_id\n1,2\n2,3\n1,3\n", {"bipartite": False}, TRIANGLE),
        ("user_id,item_id\n1,2\n", {}, both_ways({(1, 2): 1})),
        ("follower_id,followed_id\n1,2\n2,3\n1,3\n", {}, TRIANGLE),
        ("a,x;b,y\n", {"delimiter": ";", "header": False}, both_ways({("a,x", "b,y"): 1})),
    ],
)
def test_flags_settle_the_doubt(read, content, options, expected):
    assert arcs_of(read(content, **options)[0]) == expected


def test_either_reading_of_a_column_that_counts_the_rows_can_be_chosen(read):
    assert read(NUMBERED, source=2, target=3)[0].nodes == 10 + 31
    assert read(NUMBERED, weight=3)[0].nodes == 40
    assert read("".join(f"{node},{(node + 1) % 40},{node + 1}\n" for node in range(40)))[0].pairs == 40


def test_a_word_among_numeric_ids_is_named(read):
    assert read("1,2\n2,NULL\n")[1]["odd_id"] == "NULL"


def test_ids_are_kept_exactly_and_stay_distinct(read):
    ids = ["2601296972838024192", "007", "7", "nan", "NA", "null", "New York", "北京", "-5", "+5", "1.0", "1"]
    graph, _ = read("source,target\n" + "".join(f"{a},{b}\n" for a, b in itertools.pairwise(ids)))
    assert sorted(ids_of(graph)) == sorted(ids)


@pytest.mark.parametrize(
    ("other", "expected"), [("-5", -5), ("007", "007"), ("0x10", "0x10"), ("9" * 19, "9" * 19), ("-0", "-0")]
)
def test_ids_become_longs_only_if_all_survive_the_round_trip(read, other, expected):
    assert set(ids_of(read(f"2601296972838024193,{other}\n")[0])) == {
        type(expected)("2601296972838024193"),
        expected,
    }


def test_everything_dropped_is_counted_and_its_nodes_remain(read):
    graph, facts = read("# c\n1,2,1\n2,1,1\n3,3,1\n4,5,0\n6,7,-1\n8\n", skip_bad_rows=True)
    counts = {
        name: facts[name] for name in ("rows", "self_loops", "zero_weights", "bad_rows", "skipped_lines")
    }
    assert counts == {"rows": 6, "self_loops": 1, "zero_weights": 1, "bad_rows": 2, "skipped_lines": 1}
    assert (ids_of(graph), graph.linked, arcs_of(graph)) == ([1, 2, 3, 4, 5], 2, both_ways({(1, 2): 2}))


def test_a_first_row_is_data_if_a_value_recurs_beyond_the_sample(read):
    rows = "first,second\n" + "".join(f"n{i},n{i + 1}\n" for i in range(2000)) + "n0,second\n"
    assert ("first", "second") in arcs_of(read(rows)[0])


def test_gzip_reads_and_a_truncated_one_says_so(read):
    packed = gzip.compress("".join(f"{i},{i + 1}\n" for i in range(50_000)).encode())
    assert read(packed, "EDGES.CSV.GZ")[0].nodes == 50_001
    with pytest.raises(InputError, match="truncated"):
        read(packed[:-2000], "edges.csv.gz")


def test_a_large_file_is_cut_between_tasks_without_losing_a_row(read, monkeypatch):
    monkeypatch.setattr(text, "TASK_BYTES", 97)
    graph, facts = read("# c\r\nsrc,dst\r\n" + "".join(f"é{i},é{i + 1}\r\n" for i in range(100)))
    assert (facts["rows"], arcs_of(graph)) == (
        100,
        both_ways({(f"é{i}", f"é{i + 1}"): 1 for i in range(100)}),
    )


def test_folders_and_globs_read_every_part(tmp_path, out):
    parts = tmp_path / "parts [1]"
    parts.mkdir()
    for name, rows in {"0.csv": "", "1.csv": "1,2\n2,3\n", "2.csv": "1,3\n", "_x.csv": "8,9\n"}.items():
        (parts / name).write_text("src,dst\n" + rows)
    assert arcs_of(start(parts, out)[1]) == TRIANGLE
    assert arcs_of(start(parts / "[02].csv", out)[1]) == both_ways({(1, 3): 1})
    for header in ("dst,src", "a,b"):
        (parts / "3.csv").write_text(header + "\n4,5\n")
        with pytest.raises(InputError, match="different headers"):
            sparkwalk.partition(parts, out)


def test_every_parquet_file_is_read_whole_or_refused(tmp_path, out):
    def save(name, **columns):
        (tmp_path / "d" / name).parent.mkdir(parents=True, exist_ok=True)
        pd.DataFrame({**columns, "seen": pd.Timestamp(1)}).to_parquet(tmp_path / "d" / name)

    save("src=1/10:00.parquet", dst=[2, 3])
    save("more/src=2/b.parquet", dst=[3])
    assert arcs_of(start(tmp_path / "d", out)[1]) == TRIANGLE
    for columns in ({"dst": [4], "weight": [0.5]}, {"dst": ["x"]}):
        save("src=3/c.parquet", **columns)
        with pytest.raises(InputError, match="different columns"):
            sparkwalk.partition(tmp_path / "d", out)
    (tmp_path / "cut.parquet").write_bytes((tmp_path / "d/src=3/c.parquet").read_bytes()[:-20])
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        sparkwalk.partition(tmp_path / "cut.parquet", out)


@pytest.mark.parametrize(
    ("kind", "ids"), [("category", ["a", "b"]), ("uint64", [1, 2**63 + 1]), ("uint8", [1, 2])]
)
def test_parquet_ids_of_types_that_spark_lacks_are_kept(tmp_path, out, kind, ids):
    pd.DataFrame({"src": ids, "dst": ids[::-1]}).astype(kind).to_parquet(tmp_path / "e.parquet")
    assert (
        sorted(row.id for row in sparkwalk.embed(tmp_path / "e.parquet", out, dimensions=4).collect()) == ids
    )


@pytest.mark.parametrize(
    ("name", "message"), [("none.csv", "no file or folder"), ("db.none", "no table db.none")]
)
def test_a_missing_input_says_so(out, name, message):
    with pytest.raises(InputError, match=message):
        sparkwalk.partition(name, out)
    assert not out.exists()


def test_parquet_tables_and_frames_keep_their_id_type(spark, tmp_path, out):
    frame = spark.createDataFrame([(1, 2, 0.5), (2, 3, 1e-8), (1, 3, 3.0)], "src int, dst int, weight double")
    frame.write.parquet(str(tmp_path / "edges"))
    frame.write.saveAsTable("typed_edges")
    for source in (frame, tmp_path / "edges", tmp_path / "edges" / "*.parquet", "typed_edges"):
        graph = start(source, out)[1]
        assert (arcs_of(graph), graph.id_type) == (WEIGHTED, "int")
    assert ids_of(start(frame.selectExpr("string(src)", "string(dst)"), out)[1]) == ["1", "2", "3"]


def test_nulls_in_a_frame_are_bad_rows(spark, out):
    frame = spark.createDataFrame(
        [(1, 2, 1.0), (None, 3, 1.0), (1, 3, None)], "src long, dst long, weight double"
    )
    with pytest.raises(InputError, match="2 bad rows"):
        sparkwalk.partition(frame, out)


def test_pajek_keeps_lone_vertices_and_tells_arcs_from_edges(read):
    content = '% c\r\n*Vertices 4\r\n1 "New York" 0.1 0.2\r\n*Arcs\r\n 1 2 0.5\r\n*Edges\r\n2 3 c Blue\r\n'
    graph, facts = read(content, "g.net", directed=True)
    assert (arcs_of(graph), graph.nodes, facts["self_loops"]) == ({(1, 2): 0.5, (2, 3): 1, (3, 2): 1}, 4, 0)
    with pytest.raises(InputError, match="of 4 vertices"):
        read(content + "1 5\r\n", "g.net")


@pytest.mark.parametrize(
    ("file", "nodes", "rows", "pairs", "loops"),
    [
        ("facebook/facebook_combined.txt.gz", 4039, 88234, 88234, 0),
        ("astroph/ca-AstroPh.txt.gz", 18772, 396160, 198050, 60),
        ("grqc/ca-GrQc.txt.gz", 5242, 28980, 14484, 12),
        ("usair/USAir97.net", 332, 2126, 2126, 0),
        ("metabolic/edges.tsv", 453, 2025, 2025, 0),
        ("foodweb/out.foodweb-baydry", 128, 2137, 2106, 0),
        ("cora/cora.cites", 2708, 5429, 5278, 0),
        ("citeseer/citeseer.cites", 3327, 4732, 4552, 124),
        ("pubmed/edges.tsv.gz", 19717, 44327, 44324, 3),
        ("blogcatalog/edges.csv.gz", 10312, 333983, 333983, 0),
        ("cora_hierarchy/edges.tsv.gz", 11881 - 410, 34648, 31482, 1934),
        ("wikispeedia/links.tsv.gz", 4604 - 12, 119882, 106537, 110),
        ("twitter/twitter_combined.txt.gz", 81306, 1768149, 1342296, 14),
    ],
)
def test_public_graphs_load_as_they_are_with_their_published_counts(
    data, out, file, nodes, rows, pairs, loops
):
    summary = sparkwalk.partition(data / file, out)
    read, graph = summary["read"], summary["partition"]
    assert (graph["nodes"], read["rows"], graph["pairs"], read["self_loops"]) == (nodes, rows, pairs, loops)


def test_one_column_that_a_flag_names_makes_a_header(read):
    graph, facts = read("who,whom,met\na,b,2026-01-01\nb,c,2026-01-02\na,c,2026-01-03\n", time="met")
    assert (arcs_of(graph), facts["header"]) == (WORDS, True)


def test_a_way_to_weigh_is_no_name_of_a_column(read):
    assert ("count", "b") in arcs_of(read("count,b\nb,c\ncount,c\n", weight="count")[0])
