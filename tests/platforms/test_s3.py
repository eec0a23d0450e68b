import os
import subprocess
import sys

import pytest

import sparkwalk
from graphs import published
from servers import KEY, ROOT, SECRET, s3_server, write_site
from sparkwalk import InputError
from sparkwalk.errors import StorageError
from sparkwalk.store.location import Location
from sparkwalk.store.s3 import S3
from storage import SETTINGS, OnEveryStorage, configure, put, rows_in

PROGRAM = """
import sparkwalk
out = "s3://graphs/run"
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
def storage(tmp_path_factory, communities):
    with s3_server(tmp_path_factory.mktemp("s3")) as storage:
        with pytest.MonkeyPatch.context() as patch:
            configure(patch, tmp_path_factory.mktemp("hadoop"), storage.properties)
            for name, file in zip(["in/edges.csv", "labels.csv"], communities):
                put(Location.of(storage.root) / name, file.read_bytes())
        yield storage


@pytest.fixture
def variables(storage, monkeypatch):
    address = storage.properties["fs.s3a.endpoint"]
    for name, value in {"ENDPOINT_URL": address, "ACCESS_KEY_ID": KEY, "SECRET_ACCESS_KEY": SECRET}.items():
        monkeypatch.setenv(f"AWS_{name}", value)


class TestS3(OnEveryStorage):
    def test_a_file_too_large_for_one_request_is_copied_in_parts(self, place, monkeypatch):
        """Only the server's own copy keeps an object's content type."""

        def content_type(file):
            with file.fs.open_input_stream(file.path) as stream:
                return stream.metadata()["Content-Type"]

        content = os.urandom(2**16)
        for name, largest in (("small", len(content)), ("large", len(content) - 1)):
            with place.fs.open_output_stream((place / "a").path, metadata={"Content-Type": "a/b"}) as stream:
                stream.write(content)
            monkeypatch.setattr(S3, "LARGEST_COPY", largest)
            (place / "a").move(place / name)
            assert (content_type(place / name) == b"a/b") == (name == "small")
            assert (place / name).read_bytes() == content
        assert list(place.entries()) == ["large", "small"]

    def test_a_copy_that_fails_half_way_leaves_no_file(self, place, monkeypatch, communities):
        def failing(_):
            yield b"half"
            raise StorageError("The read failed.")

        monkeypatch.setattr(Location, "blocks", failing)
        with pytest.raises(StorageError):
            Location.of(communities[0]).copy(place / "copy")
        assert place.entries() == {}

    @pytest.mark.parametrize("where", ["core-site.xml", "session", "hadoopConfiguration"])
    def test_nothing_is_written_without_the_configured_key(
        self, storage, place, expected, communities, monkeypatch, tmp_path, request, where
    ):
        name, options = "fs.s3a.bucket.graphs.server-side-encryption-algorithm", {}
        properties = storage.properties | {name: "SSE-KMS"}
        if where == "core-site.xml":
            configure(monkeypatch, tmp_path / "hadoop", properties)
        else:
            options["spark"] = spark = request.getfixturevalue("shared_spark")
            holder = spark.conf if where == "session" else spark.sparkContext._jsc.hadoopConfiguration()
            for key, value in properties.items():
                holder.set(key, value)
                request.addfinalizer(lambda key=key: holder.unset(key))
        calls = [
            lambda: sparkwalk.publish(communities[0], f"{place}/out", **options),
            lambda: sparkwalk.predict_links(expected / "out", f"{place}/links", **options),
            lambda: sparkwalk.export("word2vec", expected / "out", f"{place}/vectors", **options),
        ]
        for call in calls:
            sparkwalk.load(expected / "out")  # leaves no session for the next call to find
            with pytest.raises(InputError, match=f"{name}.*spark.hadoop.sparkwalk.encrypted.buckets=graphs"):
                call()
        assert Location.of(str(place)).entries() == {}

    def test_a_bucket_with_a_key_can_be_read_and_once_vouched_for_written(
        self, storage, place, monkeypatch, tmp_path, out
    ):
        properties = storage.properties | {"fs.s3a.encryption.algorithm": "SSE-KMS"}
        configure(monkeypatch, tmp_path / "hadoop", properties)
        assert sparkwalk.partition("s3a://graphs/in", out)["partition"]["nodes"] == 300
        configure(monkeypatch, tmp_path / "hadoop", properties | {"sparkwalk.encrypted.buckets": "a, graphs"})
        assert sparkwalk.partition("s3a://graphs/in", str(place))["partition"]["nodes"] == 300


def test_the_pipeline_runs_with_sparks_own_connector_and_keeps_no_key(
    storage, communities, tmp_path, out, monkeypatch
):
    """The keys stand in core-site.xml, and the endpoint is the bucket's own property."""
    site = dict(storage.properties)
    lines = [f"spark.hadoop.fs.s3a.bucket.graphs.endpoint {site.pop('fs.s3a.endpoint')}"]
    jars = [jar for jar in ROOT.glob(".venv/ivy/jars/*.jar") if "aws" in jar.name or "amazon" in jar.name]
    lines += [
        "spark.jars " + ",".join(f"local:{jar}" for jar in jars),
        "spark.ui.enabled false",
        "spark.sql.shuffle.partitions 4",
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1",
    ]
    (tmp_path / "properties").write_text("\n".join(lines))
    (tmp_path / "job.py").write_text(PROGRAM.format(settings=SETTINGS | {"episodes": 5}))
    command = ["spark-submit", "--master", "local[2]", "--properties-file", tmp_path / "properties"]
    environment = os.environ | {
        "PATH": f"{os.path.dirname(sys.executable)}:{os.environ['PATH']}",
        "HADOOP_CONF_DIR": str(write_site(tmp_path / "site/core-site.xml", site)),
    }
    result = subprocess.run(
        [*command, tmp_path / "job.py"], env=environment, capture_output=True, timeout=900
    )
    assert result.returncode == 0, result.stdout.decode()[-3000:]

    configure(monkeypatch, tmp_path / "hadoop", storage.properties)
    sparkwalk.embed(communities[0], out, **SETTINGS | {"episodes": 5})
    bucket = Location.of(storage.root)
    assert rows_in(bucket / "run/embeddings", "id").equals(published(out))
    files = [name for name, info in bucket.entries(recursive=True).items() if info.is_file]
    assert {"run/report.html", "walks/_SUCCESS"} <= set(files)
    for content in [result.stdout, result.stderr, *((bucket / file).read_bytes() for file in files)]:
        assert KEY.encode() not in content
        assert SECRET.encode() not in content


def test_the_environment_serves_too_also_for_a_dataframe_that_is_read_later(variables, shared_spark, request):
    frame = sparkwalk.embed("s3a://graphs/in", "s3://graphs/other", **SETTINGS)
    for name, value in {"access.key": KEY, "secret.key": SECRET}.items():  # Spark copies these as it starts
        shared_spark.conf.set(f"fs.s3a.{name}", value)
        request.addfinalizer(lambda name=name: shared_spark.conf.unset(f"fs.s3a.{name}"))
    assert frame.count() == 300


def test_a_wrong_key_is_an_error(variables, monkeypatch):
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "wrong")
    with pytest.raises(InputError, match=r"Cannot reach s3a://graphs/other.*AWS_ACCESS_KEY_ID"):
        sparkwalk.publish("s3a://graphs/other")
