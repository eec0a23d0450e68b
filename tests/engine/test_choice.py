"""A small job needs no Spark, and all else uses it."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from pyspark.sql import DataFrame

import sparkwalk
from graphs import QUICK, published, sparkwalk_command, write_edges
from sparkwalk.engine import choice
from sparkwalk.run.arguments import request

NO_JAVA = os.environ | {"PATH": str(Path(sys.executable).parent), "JAVA_HOME": ""}

EVERY_COMMAND = """
import sys
import sparkwalk
from sparkwalk.cli import main

edges, labels, words, out = sys.argv[1:]
sparkwalk.embed(edges, out, dimensions=8, walks_per_node=2, walk_length=10)
for line in (
    "embed {out} --warm-start {out} --min-auc 0.1",
    "evaluate classes {out} --labels {labels} --repeats 1",
    "evaluate ranking {out}",
    "similar {out} 3",
    "predict links {out} {out}-links",
    "export walks {out} {out}-walks",
    "clean {out}",
    "embed {edges} {out}-gevi --model gevi-v2 --features {words} --dimensions 4 --json",
):
    main(line.format(**globals()).split())
assert not {"pyspark", "torch"} & set(sys.modules)
sys.modules["pyspark"] = None
assert "sparkwalk.open" in repr(sparkwalk.load(out))
"""


def test_small_jobs_need_neither_java_nor_pyspark(communities, words, out):
    command = [sys.executable, "-c", EVERY_COMMAND, *communities, words, out]
    result = subprocess.run(command, env=NO_JAVA, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout.splitlines()[-1])["engine"] == "local"
    assert "local, in this process" in result.stderr


@pytest.mark.parametrize(
    ("command", "unwanted"), [("embed", "sklearn matplotlib scipy.sparse"), ("similar", "numba scipy")]
)
def test_a_command_loads_only_the_libraries_that_it_uses(communities, out, command, unwanted):
    sparkwalk.publish(communities[0], out, **QUICK)
    arguments = [communities[0], out, "--seed=1"] if command == "embed" else [out, 3]
    python, *rest = sparkwalk_command(command, *arguments)
    result = subprocess.run([python, "-X", "importtime", *rest], capture_output=True, text=True, check=True)
    assert not {*unwanted.split(), "pandas.core.frame"} & set(result.stderr.split())


@pytest.mark.parametrize(
    "options",
    [{"master": "local"}, {"workers": 2}, {"output_table": "t"}, {"largest_component": True}],
    ids=str,
)
def test_what_asks_for_spark_gets_it(communities, out, options):
    assert request(communities[0], out).run.engine.name == "local"
    assert request(communities[0], out, **options).run.engine.name == "spark"


def test_on_databricks_a_path_that_looks_local_is_the_clusters(communities, out, monkeypatch):
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "17.3")
    assert request(communities[0], out).run.engine.name == "spark"


def test_an_active_session_is_used(spark, communities, out):
    assert sparkwalk.partition(communities[0], out).engine == "spark"


@pytest.mark.parametrize(
    ("most", "engines"), [(100, {"spark"}), (20_000, {"local", "spark"})], ids=["file", "model"]
)
def test_a_job_that_is_too_large_moves_to_spark_with_the_same_bits(
    communities, tmp_path, out, monkeypatch, most, engines
):
    sparkwalk.publish(communities[0], tmp_path / "small", **QUICK)
    monkeypatch.setattr(choice, "MOST_LOCAL_BYTES", most)
    summary = sparkwalk.publish(communities[0], out, **QUICK)
    assert (summary.engine, {report.engine for report in summary.stages}) == ("spark", engines)
    assert published(out).equals(published(tmp_path / "small"))


def test_the_dataframe_of_a_local_run_is_a_real_one_once_it_is_used(tmp_path, out):
    vectors = sparkwalk.embed(write_edges(tmp_path / "e.csv", [(1, 2), (2, 3)]), out, **QUICK)
    assert isinstance(vectors, DataFrame)
    assert repr(vectors) == "DataFrame[id: bigint, vector: array<float>, trained: boolean]"
    assert vectors.sparkSession.range(3).join(sparkwalk.load(out), "id").count() == 2
    assert sparkwalk.similar(out, 1, k=5).count() == 2


def test_without_java_a_job_for_spark_gets_one_line(communities, out):
    result = subprocess.run(
        sparkwalk_command("embed", communities[0], out, "--master=local"),
        env=NO_JAVA,
        capture_output=True,
        text=True,
    )
    assert (result.returncode, result.stderr.count("\n"), out.exists()) == (1, 1, False)
    assert "needs Java 17" in result.stderr
