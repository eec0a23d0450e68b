"""Formats that declare themselves, as their own libraries write them, and the objects that a program holds."""

import gzip
import pickle
import subprocess
import sys

import networkx as nx
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest
from pyarrow import feather, orc
from scipy import io, sparse

import sparkwalk
from graphs import QUICK, arcs_of, both_ways, ids_of, matrix_of, planted, published, start, write_edges
from sparkwalk import InputError
from sparkwalk.reporting.summary import summarise

NODES = 40
PAIRS = np.array(planted(NODES, 2, seed=3, inside=0.4, across=0.05))
WEIGHTS = 1 + PAIRS.sum(axis=1) % 4 / 2
FRAME = pd.DataFrame({"src": PAIRS[:, 0], "dst": PAIRS[:, 1], "weight": WEIGHTS})
UPPER = sparse.coo_array((WEIGHTS, PAIRS.T), (NODES, NODES))
FEATURES = np.random.default_rng(0).poisson(0.5, (NODES, 6)) + np.eye(6)[np.arange(NODES) % 2]
CLASSES = np.arange(NODES) % 2


def network(kind=nx.Graph):
    graph = kind()
    graph.add_nodes_from(range(NODES))
    graph.add_weighted_edges_from((int(a), int(b), float(w)) for (a, b), w in zip(PAIRS, WEIGHTS))
    return graph


def bits(edges, out, **options):
    sparkwalk.publish(edges, out, **QUICK, **options)
    table = published(out)
    return table["id"].to_pylist(), matrix_of(table).tobytes()


def written(file, write):
    write(file)
    return file


def test_one_graph_in_any_form_gives_the_same_bits(tmp_path):
    table, symmetric = pa.Table.from_pandas(FRAME), sparse.csr_matrix(UPPER + UPPER.T)

    def stream(file):
        with pa.ipc.new_stream(file, table.schema) as writer:
            writer.write_table(table)

    files = {
        "e.orc": lambda file: orc.write_table(table, file),
        "e.feather": lambda file: feather.write_feather(table, file),
        "e.arrows": stream,
        "e.npy": lambda file: np.save(file, FRAME.to_numpy()),
        "sparse.npz": lambda file: sparse.save_npz(file, symmetric),
        "columns.npz": lambda file: np.savez(file, **FRAME),
        "e.graphml.gz": lambda file: nx.write_graphml(network(), file),
        "graphml.xml": lambda file: nx.write_graphml(network(), file),
        "e.gexf": lambda file: nx.write_gexf(network(), file),
        "e.gml": lambda file: nx.write_gml(network(), file),
        "edgelist.txt": lambda file: nx.write_edgelist(
            nx.from_pandas_edgelist(FRAME, "src", "dst", True), file
        ),
        "lines.adjlist": lambda file: nx.write_multiline_adjlist(network(), file),
        "hive": lambda file: ds.write_dataset(
            table, file, format="feather", partitioning=["src"], partitioning_flavor="hive"
        ),
    }
    forms = {
        "pandas": FRAME.sample(frac=1, random_state=0),
        "indexed": FRAME.set_index(["src", "dst"]),
        "unnamed": pd.DataFrame(FRAME.to_numpy()).astype({0: int}),
        "Polars": pl.from_pandas(FRAME),
        "lazy": pl.from_pandas(FRAME).lazy(),
        "Arrow": table,
        "NetworkX": network(),
        "upper": UPPER,
        "symmetric": symmetric,
        **{name: written(tmp_path / name, write) for name, write in files.items()},
    }
    expected = bits(written(tmp_path / "e.csv", lambda file: FRAME.to_csv(file, index=False)), tmp_path / "o")
    assert [name for name, own in forms.items() if bits(own, tmp_path / f"{name}-out") != expected] == []


def test_an_array_of_two_long_rows_holds_the_two_ends(out):
    assert arcs_of(start(PAIRS.T, out)[1]) == both_ways(dict.fromkeys(map(tuple, PAIRS.tolist()), 1))


def test_features_in_any_form_give_the_same_bits(tmp_path):
    wide, graph = pd.DataFrame(FEATURES).add_prefix("f"), network()
    nx.set_node_attributes(graph, wide.to_dict("index"))
    forms = {
        "NumPy": (FRAME, {"features": FEATURES}),
        "SciPy": (UPPER, {"features": sparse.csc_matrix(FEATURES)}),
        "file": (FRAME, {"features": written(tmp_path / "x.npy", lambda file: np.save(file, FEATURES))}),
        "index": (FRAME, {"features": wide.rename_axis("id")[::-1]}),
        "Polars": (FRAME, {"features": pl.DataFrame({"id": range(NODES), "x": FEATURES})}),
        "attributes": (graph, {"feature_columns": "f*"}),
        "GraphML": (
            written(tmp_path / "g.graphml", lambda file: nx.write_graphml(graph, file)),
            {"feature_columns": "f*"},
        ),
    }
    text = written(tmp_path / "x.csv", lambda file: wide.to_csv(file, index_label="id"))
    expected = bits(FRAME, tmp_path / "o", model="gevi-v1", features=text)
    found = {name: bits(own, tmp_path / name, model="gevi-v1", **rest) for name, (own, rest) in forms.items()}
    assert [name for name, own in found.items() if own != expected] == []


def test_labels_and_splits_in_any_form_give_the_same_scores(tmp_path, out):
    parts = np.array(["train", "train", "test", "test"] * (NODES // 4))
    graph = network()
    nx.set_node_attributes(graph, dict(enumerate(CLASSES.tolist())), "club")

    def scores(edges=FRAME, **options):
        return sparkwalk.evaluate_classes(edges, out, **QUICK, **options).repeats

    labels = write_edges(tmp_path / "l.csv", enumerate(CLASSES))
    expected = scores(labels=labels, split=write_edges(tmp_path / "s.csv", enumerate(parts), "id,split"))
    assert scores(labels=CLASSES, split=parts) == expected
    assert scores(labels=pd.Series(CLASSES)[::-1], split=pd.Series(parts, dtype="category")) == expected
    split = pl.DataFrame({"id": range(NODES), "split": parts})
    assert scores(labels=sparse.csr_array(np.eye(2)[CLASSES]), split=split) == expected
    assert scores(graph, label_column="club", split=split.to_arrow()) == expected


@pytest.mark.parametrize(
    ("make", "kind"), [(pd.DataFrame, pd.DataFrame), (pl.DataFrame, pl.DataFrame), (pa.table, pa.Table)]
)
def test_a_function_gives_back_the_kind_of_frame_that_it_was_given(out, make, kind):
    vectors = sparkwalk.embed(make(FRAME.to_dict("list")), out, **QUICK)
    alike = sparkwalk.similar(out, make({"id": [5, 3]}), k=2)
    assert (type(vectors), type(alike)) == (kind, kind)
    matrix = matrix_of(published(out))
    assert np.array_equal(matrix_of(pa.table(vectors)), matrix)
    unit = matrix / np.linalg.norm(matrix, axis=1, keepdims=True)
    nearest = np.argsort(-unit[[3, 5]] @ unit.T)[:, 1:3].ravel().tolist()
    assert pa.table(alike)["neighbour"].to_pylist() == nearest
    assert sparkwalk.similar(out, [3, 5], k=2)["neighbour"].tolist() == nearest


def test_pairs_in_any_form_get_the_same_scores(tmp_path, out):
    sparkwalk.publish(FRAME, out, **QUICK)
    pairs = pd.DataFrame({"src": [0, 4], "dst": [9, 5]})
    forms = [
        write_edges(tmp_path / "p.csv", pairs.to_numpy()),
        pairs,
        pl.from_pandas(pairs),
        sparse.coo_array(([1, 1], pairs.to_numpy().T), (NODES, NODES)),
    ]
    scores = []
    for form in forms:
        sparkwalk.predict_links(out, tmp_path / "scores", pairs=form)
        scores.append(pq.read_table(tmp_path / "scores").sort_by("source").to_pylist())
    assert [len(scores[0]), *scores[1:]] == [2, *[scores[0]] * 3]


def test_tables_in_memory_serve_a_run_on_spark(spark, tmp_path, out):
    vectors = sparkwalk.embed(FRAME, out, model="gevi-v1", features=FEATURES, **QUICK)
    mixed = spark.createDataFrame(FRAME.astype({"dst": float}))
    assert (
        np.stack(vectors["vector"]).tobytes()
        == bits(mixed, tmp_path / "o", model="gevi-v1", features=FEATURES)[1]
    )
    assert sparkwalk.similar(out, pd.Series([3]), k=2)["rank"].tolist() == [1, 2]


def test_a_networkx_graph_gives_its_own_nodes_in_its_own_order(out):
    graph = nx.Graph()
    graph.add_node("alone")
    graph.update(nx.grid_2d_graph(3, 4))
    features = np.random.default_rng(0).normal(size=(13, 4))
    vectors = sparkwalk.embed(graph, out, **QUICK)
    assert (vectors["id"].tolist(), vectors["trained"].tolist()) == (list(graph), [False] + [True] * 12)
    table = pd.DataFrame(features, index=list(map(str, graph)))
    assert bits(graph, out, model="gevi-v1", features=features) == bits(
        graph, out, model="gevi-v1", features=table
    )


@pytest.mark.parametrize("form", ["object", "graphml", "gexf", "gml"])
def test_direction_lone_nodes_and_missing_weights_are_obeyed_now_and_later(tmp_path, out, form):
    graph = nx.DiGraph([("a", "b", {"weight": 2.5}), ("c", "b")])
    graph.add_node("d")
    if form != "object":
        graph = written(tmp_path / f"g.{form}", lambda file: getattr(nx, f"write_{form}")(graph, file))
    arcs = {("a", "b"): 2.5, ("c", "b"): 1}
    for found in (start(graph, out)[1], start(None, out)[1]):
        assert (arcs_of(found), found.nodes) == (arcs, 4)
    assert arcs_of(start(graph, out, directed=False)[1]) == both_ways(arcs)


def test_an_undirected_edge_is_two_arcs_under_directed(out):
    graph = nx.Graph([(1, 2, {"cost": 3}), (2, 3)])
    start(graph, out, weight="cost")
    assert arcs_of(start(None, out, directed=True)[1]) == both_ways({(1, 2): 3, (2, 3): 1})


@pytest.mark.parametrize("content", ["% asym unweighted\n1 2\n", "*Vertices 2\n*Arcs\n1 2\n"])
def test_the_summary_says_when_arcs_are_read_as_edges(tmp_path, out, content):
    file = written(tmp_path / ("g.net" if "*" in content else "out.g"), lambda file: file.write_text(content))
    assert "see --directed" in str(summarise(sparkwalk.partition(file, out).stages))
    assert "see --directed" not in str(summarise(sparkwalk.partition(file, out, directed=True).stages))


def test_a_rectangular_matrix_has_two_sides_now_and_later(tmp_path, out):
    matrix = sparse.coo_array(([2.0, 3.0], ([0, 1], [0, 0])), (2, 3))
    file = written(tmp_path / "m.mtx", lambda file: io.mmwrite(file, matrix))
    packed = written(tmp_path / "m.mtx.gz", lambda own: own.write_bytes(gzip.compress(file.read_bytes())))
    for graph in (start(packed, out)[1], start(None, out)[1]):
        assert arcs_of(graph) == both_ways({("source:1", "target:1"): 2, ("source:2", "target:1"): 3})
        assert sorted(ids_of(graph)) == ["source:1", "source:2", "target:1", "target:2", "target:3"]
    with pytest.raises(InputError, match="--bipartite"):
        start(tmp_path / "*.mtx", out)
    vectors = sparkwalk.embed(matrix, out, **QUICK)
    assert list(zip(vectors["side"].str[0], vectors["id"])) == [
        ("s", 0),
        ("s", 1),
        ("t", 0),
        ("t", 1),
        ("t", 2),
    ]


def test_the_sides_of_a_networkx_graph_come_from_its_attribute(out):
    graph = nx.Graph([("x", "a"), ("b", "x")])
    with pytest.raises(InputError, match="attribute `bipartite`"):
        start(graph, out, bipartite=True)
    nx.set_node_attributes(graph, {"a": 0, "b": 0, "x": 1}, "bipartite")
    assert ids_of(start(graph, out, bipartite=True)[1]) == ["target:x", "source:a", "source:b"]


def test_partitions_may_be_null_or_be_in_the_files_too(tmp_path, out):
    for folder, source, zone in (
        ("src=007/zone=__HIVE_DEFAULT_PARTITION__", "007", None),
        ("src=7/zone=1", "7", 1),
    ):
        rows = pa.table({"dst": ["x"], "zone": pa.array([zone], pa.int64()), "src": [source]})
        for name, own in (("both", rows), ("apart", rows.select(["dst"]))):
            (tmp_path / name / folder).mkdir(parents=True)
            pq.write_table(own, tmp_path / name / folder / "0.parquet")
    for name in ("both", "apart"):
        assert arcs_of(start(tmp_path / name, out)[1]) == both_ways({("007", "x"): 1, ("7", "x"): 1})


@pytest.mark.parametrize(
    ("edges", "options", "message"),
    [
        (pd.DataFrame({"src": [2.0**53], "dst": [1.0]}), {}, "has rounded"),
        (pd.DataFrame({"src": [2**24 + 1], "dst": [1]}, dtype="float32"), {}, "has rounded"),
        (pd.DataFrame({"src": [1], "dst": [2.5]}), {}, "2.5 beside whole numbers"),
        (pd.DataFrame({"src": [1, 2], "dst": [2, None]}), {}, "1 bad row"),
        (UPPER.toarray(), {}, "adjacency matrix"),
        (nx.Graph([(1, "1")]), {}, "spelt alike"),
        (nx.empty_graph(3), {}, "has no edges"),
        ({"src": [1]}, {}, "give a DataFrame"),
        (PAIRS + 1, {"features": FEATURES}, "nodes 0 to 39, but the graph has the node 40"),
        (network(), {"features": FEATURES[1:]}, "has 40 nodes"),
        (nx.Graph(PAIRS.tolist()), {"features": FEATURES}, "in another order"),
    ],
)
def test_an_object_that_leaves_a_doubt_is_refused(out, edges, options, message):
    with pytest.raises(InputError, match=message):
        start(edges, out, **options, **({"model": "gevi-v1"} if options else {}))


class Marker:
    """Unpickling it creates a file."""

    def __init__(self, file):
        self.file = file

    def __reduce__(self):
        return open, (str(self.file), "w")


@pytest.mark.parametrize("name", ["e.pkl", "e.npy", "e.npz"])
def test_nothing_is_unpickled(tmp_path, out, name):
    objects = np.array([[Marker(tmp_path / "ran")] * 2])
    np.save(tmp_path / "e.npy", objects)
    np.savez(tmp_path / "e.npz", edges=objects)
    (tmp_path / "e.pkl").write_bytes(pickle.dumps(objects))
    with pytest.raises(InputError, match="pickle"):
        start(tmp_path / name, out)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("write", [orc.write_table, feather.write_feather])
def test_a_file_that_is_cut_short_is_an_input_error(tmp_path, out, write):
    write(pa.Table.from_pandas(FRAME), tmp_path / "e")
    (tmp_path / "e").write_bytes((tmp_path / "e").read_bytes()[:-40])
    with pytest.raises(InputError, match="cannot be read as"):
        start(tmp_path / "e", out)


def test_a_missing_networkx_is_named(tmp_path, out):
    nx.write_gml(network(), tmp_path / "g.gml")
    program = "import sys; sys.modules['networkx'] = None; from sparkwalk.cli import main; sys.exit(main())"
    command = [sys.executable, "-c", program, "partition", tmp_path / "g.gml", out]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, "sparkwalk[networkx]" in result.stderr) == (2, True)
