"""A random graph with awkward ids, saved by a library's own writer, is read back, at most after following a remedy."""

import csv
import re

import networkx as nx
import numpy as np
import polars as pl
import pytest
from scipy import io, sparse

from graphs import arcs_of, both_ways, ids_of, start
from sparkwalk import InputError

WORDS = [
    "007",
    "7",
    "NA",
    "nan",
    "1e+05",
    "1.0",
    "é北",
    "#tag",
    "50%",
    "it's",
    "a|b",
    "a;b",
    "C:\\x",
    "<&>",
    "[x]",
]
PHRASES = ["New York", "Orr, Ada", 'the "Ace"', '"Owl", east', '5" disk', "a::b"]
NUMBERS = [0, -5, 2**31, 2**53 + 1, 2**63 - 1, *range(100, 112)]
SEEDS = range(6)


def random_graph(seed, ids):
    random = np.random.default_rng(seed)
    shape = nx.gnm_random_graph(12, 20, seed=seed)
    graph = nx.relabel_nodes(shape, dict(enumerate(ids[place] for place in random.permutation(len(ids)))))
    for _, _, own in graph.edges(data=True):
        own["weight"] = float(random.choice([0.5, 1, 3, 1250.25, 1e-7]))
    return graph


def frame_of(graph):
    return nx.to_pandas_edgelist(graph)


def read_back(source, out):
    """The first flags that an error offers are taken, with no knowledge of the file."""
    options = {}
    for _ in range(3):
        try:
            return start(source, out, **options)[1]
        except InputError as error:
            remedy = re.search(r"[Aa]dd --([a-z-]+) (\w+)", str(error))
            if not remedy or remedy[1] in options:
                raise
            options[remedy[1].replace("-", "_")] = remedy[2]
    pytest.fail(f"{options} did not help")


def arcs_in(graph, weighted=True):
    return both_ways({(a, b): weight if weighted else 1 for a, b, weight in graph.edges(data="weight")})


def pandas_csv(**options):
    return lambda graph, file: frame_of(graph).to_csv(file, **options)


TABLES = {
    "index.csv": pandas_csv(),
    "row-names.csv": pandas_csv(index_label=False),
    "tabs.tsv.gz": pandas_csv(sep="\t", index=False),
    "spaces.txt": pandas_csv(sep=" ", index_label=False, quoting=csv.QUOTE_NONNUMERIC),
    "german.csv": pandas_csv(sep=";", decimal=",", index=False, encoding="utf-8-sig"),
    "escaped.csv": pandas_csv(index=False, doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL),
    "pandas.parquet": lambda graph, file: frame_of(graph).to_parquet(file),
    "by-source": lambda graph, file: frame_of(graph).to_parquet(file, partition_cols=["source"]),
    "pandas.feather": lambda graph, file: frame_of(graph).to_feather(file),
    "pandas.orc": lambda graph, file: frame_of(graph).to_orc(file),
    "polars.csv": lambda graph, file: pl.from_pandas(frame_of(graph)).write_csv(file),
    "polars.arrow": lambda graph, file: pl.from_pandas(frame_of(graph)).write_ipc(file),
    "tabs.edgelist": lambda graph, file: nx.write_edgelist(graph, file, delimiter="\t"),
}
GRAPHS = {"g.graphml": nx.write_graphml, "g.gexf": nx.write_gexf, "g.gml": nx.write_gml}
LISTS = {"g.edgelist": nx.write_edgelist, "g.adjlist": nx.write_adjlist}


@pytest.mark.parametrize("name", [*TABLES, *GRAPHS, *LISTS])
def test_what_pandas_polars_and_networkx_write_is_read_back(tmp_path, name):
    for seed in SEEDS:
        graph = random_graph(seed, NUMBERS if seed % 3 == 0 else WORDS + PHRASES * (name not in LISTS))
        (TABLES | GRAPHS | LISTS)[name](graph, file := tmp_path / f"{seed}-{name}")
        found = read_back(file, tmp_path / f"out{seed}")
        assert arcs_of(found) == arcs_in(graph, weighted=name != "g.adjlist"), seed
        if name in (*GRAPHS, "g.adjlist"):
            assert set(ids_of(found)) == set(graph)


@pytest.mark.parametrize("symmetry", ["general", "symmetric"])
def test_what_scipy_writes_is_read_back(tmp_path, symmetry):
    for seed in SEEDS:
        graph = random_graph(seed, range(1, 16))
        graph.add_nodes_from(range(1, 16))
        matrix = nx.to_scipy_sparse_array(graph, range(1, 16))
        io.mmwrite(tmp_path / "m.mtx", matrix, symmetry=symmetry)
        found = read_back(tmp_path / "m.mtx", tmp_path / f"out{seed}")
        assert (arcs_of(found), found.nodes) == (arcs_in(graph), 15)
        sparse.save_npz(tmp_path / "m.npz", matrix)
        from_zero = nx.relabel_nodes(graph, lambda node: node - 1)
        assert arcs_of(read_back(tmp_path / "m.npz", tmp_path / f"out{seed}")) == arcs_in(from_zero)


@pytest.mark.parametrize(
    ("form", "options"),
    [
        ("csv", {"header": True}),
        ("csv", {"header": True, "sep": "\t", "compression": "gzip"}),
        ("csv", {"header": True, "partitionBy": "source"}),
        ("parquet", {"partitionBy": "target"}),
        ("orc", {"partitionBy": "source"}),
    ],
    ids=str,
)
def test_what_spark_writes_is_read_back(shared_spark, tmp_path, form, options):
    # A folder's name is in the JVM's own encoding, which may be ASCII.
    words = [word for word in WORDS if word.isascii()]
    for seed, ids in enumerate([words + PHRASES, NUMBERS]):
        graph, folder = random_graph(seed, ids), tmp_path / f"edges{seed}"
        frame = shared_spark.createDataFrame(frame_of(graph)).coalesce(2)
        frame.write.save(str(folder), form, **options)
        assert arcs_of(read_back(folder, tmp_path / f"out{seed}")) == arcs_in(graph)
