"""Spark's side of storage: its own connectors, but for S3A, which test_s3.py has; and Spark Connect."""

import sys

import pytest
from benchmarks.cluster import SPARK
from pyspark.sql.connect.session import SparkSession as ConnectSession

import sparkwalk
from graphs import published
from installs.environments import run
from servers import KEY, ROOT, SECRET, azure_server, connect_server, gcs_server, s3_server, write_site
from sparkwalk import InputError
from sparkwalk.store.location import Location
from storage import SETTINGS, rows_in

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


def test_spark_connect_shows_the_endpoint_and_encryption_and_hides_the_keys(
    communities, tmp_path, out, monkeypatch
):
    sparkwalk.publish(communities[0], out, **SETTINGS)
    with s3_server(tmp_path) as storage:
        options = [f"--conf=spark.hadoop.{name}={value}" for name, value in storage.properties.items()]
        with connect_server(tmp_path, options) as address:
            spark = ConnectSession.builder.remote(address).create()

            def publish(name):
                return sparkwalk.publish(communities[0], f"s3://graphs/{name}", spark=spark, **SETTINGS)

            with pytest.raises(InputError, match=r"has fs\.s3a\.access\.key, and hides it.*HADOOP_CONF_DIR"):
                publish("run")
            keys = {"fs.s3a.access.key": KEY, "fs.s3a.secret.key": SECRET}
            monkeypatch.setenv("HADOOP_CONF_DIR", str(write_site(tmp_path / "site/core-site.xml", keys)))
            assert publish("run").engine == "spark"
            assert rows_in(Location.of("s3://graphs/run/embeddings"), "id").equals(published(out))

            monkeypatch.delenv("HADOOP_CONF_DIR")
            monkeypatch.setenv("AWS_ACCESS_KEY_ID", KEY)
            monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", SECRET)
            spark.conf.set("fs.s3a.encryption.algorithm", "SSE-KMS")
            with pytest.raises(InputError, match="So nothing is written there"):
                publish("encrypted")
            assert not Location.of("s3://graphs/encrypted").exists()
            spark.stop()
