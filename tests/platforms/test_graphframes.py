import subprocess
import sys

import networkx as nx
import pytest
from graphframes import GraphFrame

import sparkwalk
from graphs import QUICK, planted, published, write_edges
from sparkwalk import InputError
from sparkwalk.graph import component


@pytest.fixture
def graph(spark):
    vertices = [(f"n{node}", 20 + node % 3 * 9 + node % 4, f"class{node % 3}") for node in range(92)]
    edges = [(f"n{a}", f"n{b}", "knows") for a, b in planted(90, 3, 0, 0.3)]
    return GraphFrame(
        spark.createDataFrame(vertices, "id string, age int, kind string"),
        spark.createDataFrame(edges, "src string, dst string, how string"),
    )


def test_a_graphframe_comes_out_with_vectors_on_all_its_vertices(graph, out):
    result = sparkwalk.embed(sparkwalk.embed(graph, out, **QUICK), out, seed=1, **QUICK)
    assert result.vertices.columns == ["id", "age", "kind", "vector", "trained"]
    assert sorted(row.id for row in result.vertices.where("NOT trained").collect()) == ["n90", "n91"]
    assert (result.vertices.count(), result.degrees.count(), len(published(out))) == (92, 90, 92)


def test_vertex_attributes_are_features_and_labels_only_when_named(graph, out):
    with pytest.raises(InputError, match="needs `features`"):
        sparkwalk.embed(graph, out, model="gevi-v1")
    named = {"feature_columns": ["age"], "label_column": "kind"}
    assert (
        sparkwalk.evaluate_classes(graph, out, model="gevi-v1", repeats=1, **named, **QUICK)["micro_f1"][
            "0.5"
        ]
        > 0.9
    )
    assert sparkwalk.embed(out).where("trained").count() == 92


def test_the_largest_component_is_networkxs(tmp_path, out):
    graph = nx.gnm_random_graph(120, 90, seed=0)
    summary = sparkwalk.publish(
        write_edges(tmp_path / "e.csv", graph.edges), out, largest_component=True, **QUICK
    )
    components = [nodes for nodes in nx.connected_components(graph) if len(nodes) > 1]
    assert set(published(out)["id"].to_pylist()) == max(components, key=len)
    assert summary["component"]["components"] == len(components)
    assert summary["component"]["dropped_nodes"] == sum(map(len, components)) - max(map(len, components))


def test_without_the_jar_or_the_package_it_says_what_to_install(communities, out, monkeypatch):
    command = [
        sys.executable,
        "-m",
        "sparkwalk",
        "partition",
        communities[0],
        out,
        "--largest-component",
        "--quiet",
    ]
    result = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (result.returncode, result.stderr.count("\n")) == (2, 1)
    assert "--packages io.graphframes" in result.stderr
    monkeypatch.setattr(component, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r"sparkwalk\[graphframes\]"):
        sparkwalk.partition(communities[0], out, largest_component=True)


def test_a_column_of_the_vertices_gives_their_types(graph, out):
    result = sparkwalk.embed(graph, out, source_type="kind", relation_column="how", **QUICK)
    assert result.vertices.columns == ["id", "age", "kind", "vector", "trained"]
    assert result.vertices.where("trained").count() == 90
    table = published(out)
    assert dict(zip(table["id"].to_pylist(), table["type"].to_pylist())) == {
        f"n{node}": f"class{node % 3}" for node in range(92)
    }
