"""The built wheel, outside the checkout: on each Spark, from a git URL, and packed for a cluster. These need root."""

import sys
import sysconfig
import venv

import pytest
from benchmarks.cluster import SPARK, Standalone

from dag import nights
from graphs import published
from installs.environments import BARE, Environment, run
from servers import ROOT


@pytest.mark.parametrize(
    ("version", "connect"), [("3.5.7", "1"), ("4.1.4", "1"), ("4.3.0", ""), ("4.3.0", "1")]
)
def test_each_spark_passes_the_pipeline_and_gives_the_same_bits(tmp_path, tmp_path_factory, version, connect):
    """With the tests' own libraries. test_runtimes.py has classic sessions of Spark 3.5 and 4.0."""
    environment = Environment(tmp_path / "environment", sys.executable)
    environment.add("--no-deps", f"pyspark=={version}")
    (own,) = environment.folder.glob("lib/*/site-packages")
    (own / "libraries.pth").write_text(f"import site; site.addsitedir({sysconfig.get_path('purelib')!r})")
    if version.startswith("3"):  # its Connect server is a jar of its own
        environment.fetch_jar(f"org.apache.spark:spark-connect_2.12:{version}")
    digests = tmp_path_factory.getbasetemp() / "digests"
    environment.test(
        "tests/platforms/test_pipeline.py",
        SPARKWALK_CONNECT=connect,
        SPARKWALK_EXPECTED_SPARK=version,
        SPARKWALK_DIGESTS=str(digests),
    )
    assert len(set(digests.read_text().split())) == 1


def test_a_git_url_installs_without_pyspark_and_runs_the_main_job(communities, tmp_path, out):
    venv.create(tmp_path / "env", with_pip=True)
    python = tmp_path / "env/bin/python"
    run(python, "-m", "pip", "install", "--quiet", f"git+{ROOT.as_uri()}")
    assert "pyspark" not in run(python, "-m", "pip", "list")
    run(tmp_path / "env/bin/sparkwalk", "embed", communities[0], out, cwd=tmp_path)
    assert len(published(out)) == 300


def test_a_packed_environment_runs_on_a_cluster_whose_python_lacks_the_package(
    archive, communities, tmp_path, out
):
    job = [ROOT / "jobs" / "embed.py", communities[0], out]
    with Standalone(tmp_path / "cluster", namespaces=True) as cluster:
        with pytest.raises(AssertionError, match="No module named"):
            run(*cluster.submit(*job, python=BARE))
        packed = ["--archives", f"{archive}#environment"]
        run(*cluster.submit(*packed, *job, python="./environment/bin/python"), SPARK_HOME=str(SPARK))
    assert len(published(out)) == 300


def test_the_dag_needs_only_the_archive_on_a_cluster(archive, communities, tmp_path):
    variables = {
        "AIRFLOW_VAR_SPARKWALK_ARCHIVE": str(archive),
        "PYSPARK_PYTHON": str(BARE),
        "SPARK_HOME": str(SPARK),
    }
    with Standalone(tmp_path / "cluster", workers=1) as cluster:
        (states,), log = nights(tmp_path, communities[0], cluster.url, [0.55], **variables)
    assert set(states.values()) == {"success"}, log[-5000:]
    assert len(published(min((tmp_path / "runs").iterdir()))) == 300
