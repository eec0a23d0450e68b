"""The packed job on Hadoop's own servers, with its files on HDFS. Their network of its own needs root."""

import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest
from benchmarks.cluster import SPARK

import sparkwalk
from graphs import published
from installs.environments import run
from servers import ROOT, hadoop_program, hdfs_server, running, write_site

USER = "ann"
"""The containers belong to root."""

YARN = {
    "yarn.resourcemanager.hostname": "localhost",
    "yarn.resourcemanager.scheduler.class": "org.apache.hadoop.yarn.server.resourcemanager.scheduler"
    ".fifo.FifoScheduler",
    "yarn.scheduler.minimum-allocation-mb": 256,
    "yarn.nodemanager.hostname": "localhost",
    "yarn.nodemanager.vmem-check-enabled": "false",
    "yarn.nodemanager.disk-health-checker.max-disk-utilization-per-disk-percentage": 100,
}
SIZES = {
    "spark.executor.instances": 2,
    "spark.executor.cores": 1,
    "spark.executor.memory": "512m",
    "spark.executor.memoryOverhead": "1500m",
    "spark.driver.memoryOverhead": "1g",
    "spark.sql.shuffle.partitions": 4,
    "spark.yarn.maxAppAttempts": 1,
    "spark.yarn.jars": f"local:{SPARK}/jars/*",
    "spark.ui.enabled": "false",
}
SURVEY = """
from pyspark.sql import SparkSession
from sparkwalk.engine.spark.survey import survey
from sparkwalk.settings import ClusterSettings

found = survey(SparkSession.builder.getOrCreate(), ClusterSettings(), None)
print("found", found.executors, found.executor_cores, found.machine_memory / 2**20)
"""


class Cluster:
    def __init__(self, folder, stack):
        self.folder = folder
        alone = ["unshare", "--net", "--uts", "sh", "-c"]
        alone.append("ip link set lo up && hostname localhost && echo ready && exec sleep infinity")
        holder = stack.enter_context(running(alone, folder / "network.log", "ready"))
        self.inside = ["nsenter", f"--target={holder.pid}", "--net", "--uts"]
        self.java = os.environ.get("JAVA_HOME") or str(Path(shutil.which("java")).resolve().parents[1])

        (folder / "hdfs").mkdir()
        hdfs = stack.enter_context(hdfs_server(folder / "hdfs", self.inside))
        self.site = write_site(
            folder / "site/core-site.xml", hdfs.properties | {"hadoop.tmp.dir": folder / "tmp"}
        )
        write_site(self.site / "yarn-site.xml", YARN | {"yarn.nodemanager.log-dirs": folder / "containers"})
        for main, ready in [
            ("resourcemanager.ResourceManager", "Transitioned to active state"),
            ("nodemanager.NodeManager", "Registered with ResourceManager"),
        ]:
            command = [*self.inside, *hadoop_program(self.site, f"yarn.server.{main}")]
            stack.enter_context(running(command, folder / f"{main}.log", ready, JAVA_HOME=self.java))
        self.files("-mkdir", "-p", f"/user/{USER}")
        self.files("-chown", USER, f"/user/{USER}")

    def files(self, *arguments):
        return run(*self.inside, *hadoop_program(self.site, "fs.FsShell", *arguments))

    def submit(self, *arguments):
        options = [word for key, value in SIZES.items() for word in ("--conf", f"{key}={value}")]
        environment = {
            "HADOOP_CONF_DIR": str(self.site),
            "HADOOP_USER_NAME": USER,
            "SPARK_HOME": str(SPARK),
            "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        }
        command = [SPARK / "bin/spark-submit", "--properties-file", ROOT / "conf/spark/yarn.properties"]
        command += ["--archives", "hdfs:///environment.tar.gz#environment", *options, *arguments]
        return run("timeout", 1200, *self.inside, *command, cwd=self.folder, **environment)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, archive, communities):
    """From HDFS, the archive is unpacked once for all jobs."""
    with ExitStack() as stack:
        cluster = Cluster(tmp_path_factory.mktemp("yarn"), stack)
        cluster.files("-put", communities[0], "/edges.csv")
        cluster.files("-put", archive, "/environment.tar.gz")
        yield cluster


@pytest.mark.parametrize("mode", ["client", "cluster"])
def test_the_packed_job_gives_the_bits_of_a_local_run(cluster, communities, tmp_path, out, mode):
    folder = f"/user/{USER}/{mode}"
    job = [ROOT / "jobs/embed.py", "hdfs:///edges.csv", f"hdfs://{folder}"]
    cluster.submit("--deploy-mode", mode, *job)

    cluster.files("-get", folder, tmp_path / "fetched")
    sparkwalk.publish(communities[0], out)
    assert published(tmp_path / "fetched").equals(published(out))
    listed = [line.split() for line in cluster.files("-ls", "-R", folder).splitlines() if folder in line]
    assert {words[2] for words in listed} == {USER}


def test_a_run_counts_on_the_containers_and_not_on_their_machine(cluster, tmp_path):
    (script := tmp_path / "survey.py").write_text(SURVEY)
    assert f"found 2 1 {512 + 1500}.0" in cluster.submit(script)
