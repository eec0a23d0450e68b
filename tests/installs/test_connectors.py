"""Spark's own connectors read what PyArrow has written, given the same properties. test_s3.py has S3A."""

import sys

import pytest
from benchmarks.cluster import SPARK

import sparkwalk
from graphs import published
from installs.environments import run
from servers import ROOT, azure_server, gcs_server, write_site
from storage import SETTINGS

JOB = """
import sys
import sparkwalk
vectors = sparkwalk.embed(sys.argv[1], sys.argv[2], **{settings})
vectors.write.parquet(sys.argv[3])
"""
EMULATORS = {
    "fs.azure.account.hns.enabled": "false",
    "fs.azure.fns.account.service.type": "BLOB",
    "fs.gs.client.type": "HTTP_API_CLIENT",
}


@pytest.mark.parametrize(("server", "missing"), [(gcs_server, "GCS"), (azure_server, "Azure")])
def test_a_dataframe_has_the_local_bits_or_the_missing_connector_is_named(
    server, missing, communities, tmp_path, out
):
    (tmp_path / "job.py").write_text(JOB.format(settings=SETTINGS))
    jars = ",".join(f"local:{jar}" for jar in ROOT.glob(".venv-connectors/jars/*.jar"))
    submit = [SPARK / "bin/spark-submit", "--master", "local[2]", "--conf", "spark.ui.enabled=false"]
    with server(tmp_path) as storage:
        job = [tmp_path / "job.py", communities[0], f"{storage.root}/out", f"file:{tmp_path}/read/embeddings"]
        environment = {
            "HADOOP_CONF_DIR": str(
                write_site(tmp_path / "site/core-site.xml", storage.properties | EMULATORS)
            ),
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": str(ROOT / "lib"),
            "SPARK_HOME": str(SPARK),
            "SPARK_LOCAL_IP": "127.0.0.1",
        }
        with pytest.raises(
            AssertionError, match=f"is whole in {storage.root}.*lacks its {missing} connector"
        ):
            run(*submit, *job, cwd=tmp_path, **environment)
        run(*submit, "--jars", jars, *job, cwd=tmp_path, **environment)
    sparkwalk.publish(communities[0], out, **SETTINGS)
    assert published(tmp_path / "read").to_pylist() == published(out).to_pylist()


def test_a_spark_connect_sessions_properties_are_followed_or_refused(tmp_path):
    tests = "tests/platforms/test_s3.py::TestS3::test_"
    chosen = [
        f"{tests}input_out_and_dest_give_the_bits_of_local_files[spark]",
        f"{tests}nothing_is_written_without_the_configured_key[session]",
    ]
    command = [sys.executable, "-m", "pytest", "--tb=short", f"--basetemp={tmp_path / 'tests'}", *chosen]
    assert "2 passed" in run(*command, SPARKWALK_CONNECT="1", PYTHONPATH=str(ROOT / "lib"))
