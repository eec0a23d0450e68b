import os
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
from pyarrow.fs import FileSelector

import sparkwalk
from graphs import QUICK, published
from servers import ROOT, s3_server
from sparkwalk import InputError

KEY, SECRET = "key-of-the-test", "secret-of-the-test"
SETTINGS = QUICK | {"walk_length": 4}

PROGRAM = """
import sparkwalk
out = "s3a://graphs/run"
sparkwalk.embed("s3a://graphs/in/*.csv", out, seed=1, **{settings})
options = dict(seed=0, route="partitioned", workers=2, transport="torch", checkpoint_interval=1)
assert sparkwalk.embed(out, **options).count() == 300
assert sparkwalk.evaluate_classes(out, labels="s3a://graphs/labels.csv", repeats=1)["micro_f1"]["0.5"] > 0
sparkwalk.export("walks", out, "s3a://graphs/walks")
sparkwalk.report(out)
sparkwalk.clean(out)
assert sparkwalk.load(out).count() == 300
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory, communities):
    with s3_server(tmp_path_factory.mktemp("s3"), KEY, SECRET) as (address, store):
        for name, file in zip(["in/edges.csv", "labels.csv"], communities):
            with store.open_output_stream(f"graphs/{name}") as stream:
                stream.write(file.read_bytes())
        yield address, store


def test_the_pipeline_runs_on_s3_with_sparks_keys_and_keeps_none(server, communities, tmp_path, out):
    address, store = server
    properties = {
        "endpoint": address,
        "access.key": KEY,
        "secret.key": SECRET,
        "endpoint.region": "us-east-1",
    }
    lines = [f"spark.hadoop.fs.s3a.{name} {value}" for name, value in properties.items()]
    lines += [
        "spark.jars "
        + ",".join(
            f"local:{jar}"
            for jar in ROOT.glob(".venv/ivy/jars/*.jar")
            if "aws" in jar.name or "amazon" in jar.name
        )
    ]
    lines += [
        "spark.ui.enabled false",
        "spark.sql.shuffle.partitions 4",
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1",
    ]
    (tmp_path / "properties").write_text("\n".join(lines))
    (tmp_path / "job.py").write_text(PROGRAM.format(settings=SETTINGS))
    command = [
        "spark-submit",
        "--master",
        "local[2]",
        "--properties-file",
        tmp_path / "properties",
        tmp_path / "job.py",
    ]
    environment = os.environ | {
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "AWS_EC2_METADATA_DISABLED": "true",
    }
    result = subprocess.run(command, env=environment, capture_output=True, timeout=600)
    assert result.returncode == 0, result.stdout.decode()[-3000:]

    sparkwalk.embed(communities[0], out, **SETTINGS)
    assert pq.read_table("graphs/run/embeddings", filesystem=store).sort_by("id").equals(published(out))
    files = [
        info.path for info in store.get_file_info(FileSelector("graphs", recursive=True)) if info.is_file
    ]
    assert {"graphs/run/embeddings/_SUCCESS", "graphs/run/report.html", "graphs/walks/_SUCCESS"} <= set(files)
    for content in [result.stdout, result.stderr, *(store.open_input_stream(file).read() for file in files)]:
        assert KEY.encode() not in content
        assert SECRET.encode() not in content


def test_the_environment_serves_too_and_a_wrong_key_is_an_error(server, monkeypatch):
    for name, value in {"ENDPOINT_URL": server[0], "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}.items():
        monkeypatch.setenv(f"AWS_{name}", value)
    assert sparkwalk.publish("s3a://graphs/in", "s3a://graphs/other", **SETTINGS)["publish"]["rows"] == 300
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match=r"Cannot reach s3a://graphs/other.*AWS_ACCESS_KEY_ID"):
        sparkwalk.publish("s3a://graphs/other")
    with pytest.raises(InputError, match="may not hold a password") as error:
        sparkwalk.publish(f"s3a://{KEY}:{SECRET}@graphs/other")
    assert SECRET not in str(error.value)
