import subprocess
import sys

import pytest

import sparkwalk
from graphs import published
from servers import hdfs_server
from sparkwalk import InputError
from sparkwalk.store.location import Location
from storage import SETTINGS, OnEveryStorage, configure, put


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    with hdfs_server(tmp_path_factory.mktemp("hdfs")) as storage:
        yield storage


class TestHdfs(OnEveryStorage):
    def test_the_default_name_node_serves_and_spark_reads_what_was_written(
        self, place, communities, expected, shared_spark
    ):
        """Java's client checks each block's checksums."""
        put(place / "edges.csv", communities[0].read_bytes())
        sparkwalk.publish(f"hdfs:{place.inside}/*.csv", f"hdfs://{place.inside}/out", **SETTINGS)
        rows = sparkwalk.load(f"{place}/out", spark=shared_spark).sort("id").collect()
        assert [row.vector for row in rows] == published(expected / "out")["vector"].to_pylist()

    def test_a_name_service_and_the_umask_are_followed(
        self, storage, place, monkeypatch, tmp_path, shared_spark
    ):
        properties = {
            "dfs.ha.namenodes.cluster": "one",
            "dfs.namenode.rpc-address.cluster.one": storage.root.removeprefix("hdfs://"),
            "fs.permissions.umask-mode": "027",
        }
        configure(monkeypatch, tmp_path / "hadoop", properties)
        Location.of(f"hdfs://cluster{place.inside}/file").write_bytes(b"1")
        folder = shared_spark._jvm.org.apache.hadoop.fs.Path(str(place))
        java = folder.getFileSystem(shared_spark._jsc.hadoopConfiguration())
        assert java.getFileStatus(folder).getPermission().toString() == "rwxr-x---"
        assert [own.getPermission().toString() for own in java.listStatus(folder)] == ["rw-r-----"]

    def test_a_container_acts_as_sparks_user_and_not_as_its_own(self, place, communities, monkeypatch):
        put(place / "file", b"")
        monkeypatch.setenv("SPARK_USER", "guest")
        command = [sys.executable, "-m", "sparkwalk", "partition", communities[0], f"{place}/out"]
        result = subprocess.run(command, capture_output=True, text=True, timeout=120)
        assert result.returncode == InputError.exit_status
        assert "Permission denied: user=guest" in result.stderr
        assert "OUT must be a folder that can be written to" in result.stderr
        assert "\tat " not in result.stderr
