"""The built wheel, outside the checkout: on each Spark, from a git URL, and packed for a cluster. These need root."""

import os
import subprocess
import sys
import venv
from pathlib import Path

import pytest
from benchmarks.cluster import SPARK, Standalone

from graphs import published
from servers import ROOT

VERSIONS = ["3.5.7", "4.1.4", "4.3.0"]
CACHE = ROOT / ".venv-sparks"


def run(*command, cwd=ROOT, **environment):
    clean = {
        name: value
        for name, value in os.environ.items()
        if name not in ("PYTHONPATH", "SPARK_HOME", "PYSPARK_PYTHON")
    }
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=clean | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-3000:]
    return result.stdout


def install(target, *requirements):
    run(sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", target, *requirements)
    return target


def spark_of(version):
    folder = CACHE / version
    return folder if folder.exists() else install(folder, f"pyspark=={version}")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("sparkwalk-*-py3-none-any.whl"))


@pytest.fixture(scope="module")
def installed(wheel):
    return install(wheel.parent / "installed", wheel)


@pytest.mark.parametrize("connect", ["", "1"], ids=["classic", "connect"])
@pytest.mark.parametrize("version", VERSIONS)
def test_the_wheel_passes_the_pipeline_and_gives_the_same_bits(installed, tmp_path, version, connect):
    spark, ivy = spark_of(version), CACHE / f"ivy-{version}"
    if version.startswith("3") and not ivy.exists():  # its Connect server is a jar of its own
        (tmp_path / "empty.py").touch()
        options = [
            "--conf",
            f"spark.jars.ivy={ivy}",
            "--packages",
            f"org.apache.spark:spark-connect_2.12:{version}",
        ]
        run(
            spark / "pyspark/bin/spark-submit",
            *options,
            tmp_path / "empty.py",
            SPARK_HOME=str(spark / "pyspark"),
        )
    environment = {
        "PYTHONPATH": f"{installed}:{spark}",
        "SPARKWALK_CONNECT": connect,
        "SPARKWALK_EXPECTED_SPARK": version,
        "SPARKWALK_JARS": str(ivy / "jars"),
        "SPARKWALK_DIGESTS": str(installed / "digests"),
    }
    # In a network of its own, since Spark 3's Connect server may listen on every interface.
    alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    tests = [
        sys.executable,
        "-m",
        "pytest",
        "--tb=short",
        "tests/platforms/test_pipeline.py",
        f"--basetemp={tmp_path / 'tests'}",
    ]
    assert "2 passed" in run(*alone, *tests, **environment)
    assert len(set((installed / "digests").read_text().split())) == 1


def test_a_git_url_installs_beside_a_clusters_pyspark_and_runs_the_main_job(communities, tmp_path, out):
    venv.create(tmp_path / "env", with_pip=True)
    python, spark = tmp_path / "env/bin/python", spark_of(VERSIONS[0])
    run(python, "-m", "pip", "install", "--quiet", f"git+{ROOT.as_uri()}", "py4j")
    assert "pyspark" not in run(python, "-m", "pip", "list")
    run(tmp_path / "env/bin/sparkwalk", "embed", communities[0], out, cwd=tmp_path, PYTHONPATH=str(spark))
    assert len(published(out)) == 300


def test_a_packed_environment_runs_on_a_cluster_whose_python_lacks_the_package(communities, tmp_path, out):
    bare = Path(sys.base_prefix, "bin", "python3")
    assert (
        run(bare, "-c", "import importlib.util as u; print(u.find_spec('sparkwalk'))", cwd=tmp_path)
        == "None\n"
    )
    run(ROOT / "conf" / "pack.sh", tmp_path / "environment.tar.gz", PYTHON=str(bare))
    job = [ROOT / "jobs" / "embed.py", communities[0], out]
    with Standalone(tmp_path / "cluster", namespaces=True) as cluster:
        with pytest.raises(AssertionError, match="No module named"):
            run(*cluster.submit(*job, python=bare))
        archive = ["--archives", f"{tmp_path / 'environment.tar.gz'}#environment"]
        run(*cluster.submit(*archive, *job, python="./environment/bin/python"), SPARK_HOME=str(SPARK))
    assert len(published(out)) == 300
