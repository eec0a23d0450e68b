"""A real Spark standalone cluster on this machine: a master, and workers that each have a scratch folder.

    python -m benchmarks.cluster FOLDER [--workers 2] [--namespaces] [--memory-cap GB]

It listens on loopback; or, with --namespaces, each member has an address of its own on a private bridge. That, and a
memory cap, need root. The cap needs version 1 of the memory cgroup.
"""

import argparse
import json
import re
import shlex
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path

import psutil
import pyspark

from benchmarks.processes import kill_tree
from sparkwalk.store.location import unique

SPARK = Path(pyspark.__file__).parent


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as server:
        return int(server.getsockname()[1])


def own_memory_group() -> Path:
    (own,) = re.findall(r":memory:(.*)", Path("/proc/self/cgroup").read_text())
    return Path(f"/sys/fs/cgroup/memory{own}")


def await_log(log: Path, text: str, process: "subprocess.Popen[bytes]") -> None:
    deadline = time.monotonic() + 180
    while text not in log.read_text(errors="replace"):
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"{log} does not say {text!r}:\n{log.read_text(errors='replace')[-3000:]}")
        time.sleep(0.1)


@dataclass
class Standalone:
    """Member 0 is the master's machine, where drivers run too."""

    folder: Path
    workers: int = 2
    namespaces: bool = False
    memory_cap: float | None = None
    """GB for each worker, with its executor and their Python."""
    hidden: Path | None = None
    """A folder that each worker sees empty, as it would a disk of the driver's."""
    secret: str | None = None
    """With which Spark authenticates its own traffic."""
    gpus: bool = False
    """Whether worker N tells Spark that it has the GPU 2N."""

    def __enter__(self) -> "Standalone":
        self._name, self._port = f"sw{unique()[:6]}", free_port()
        self.folder.mkdir(parents=True, exist_ok=True)
        with ExitStack() as self._stack:
            if self.namespaces:
                self._connect()
            master = self._start(0, "master.Master", "--port", self._port)
            await_log(self.folder / "0.log", "elected leader", master)
            resources = ["--cores", 1, "--memory", "8g", "--work-dir"]
            self.processes = [
                self._start(member, "worker.Worker", *resources, self.folder / f"work-{member}", self.url)
                for member in range(1, self.workers + 1)
            ]
            for member, process in enumerate(self.processes, 1):
                await_log(self.folder / f"{member}.log", "Successfully registered", process)
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @property
    def url(self) -> str:
        return f"spark://{self.address(0)}:{self._port}"

    def address(self, member: int) -> str:
        return f"10.77.0.{member + 1}" if self.namespaces else "127.0.0.1"

    def on(self, member: int, *command: object) -> list[str]:
        """The command, as run on a member's machine."""
        # `ip netns exec` would hide the cgroups, from which an executor learns its memory.
        inside = ["nsenter", f"--net=/run/netns/{self._name}-{member}"] * self.namespaces
        return [
            *inside,
            "env",
            f"SPARK_LOCAL_IP={self.address(member)}",
            f"SPARK_HOME={SPARK}",
            *map(str, command),
        ]

    def submit(self, *arguments: object, python: str = sys.executable) -> list[str]:
        """A spark-submit command. `python` is the executors'."""
        properties = {
            "spark.ui.enabled": "false",
            "spark.driver.host": self.address(0),
            "spark.pyspark.driver.python": sys.executable,
            "spark.pyspark.python": python,
            "spark.executor.memory": "512m",
            "spark.sql.shuffle.partitions": 8,
            "spark.log.level": "ERROR",
            # On one machine, the optimising compiler of each JVM would take the others' cores.
            "spark.executor.extraJavaOptions": "-XX:TieredStopAtLevel=1",
            **self._security,
        }
        options = [word for key, value in properties.items() for word in ("--conf", f"{key}={value}")]
        options += ["--master", self.url, "--driver-java-options", "-XX:TieredStopAtLevel=1"]
        return self.on(0, SPARK / "bin" / "spark-submit", *options, *arguments)

    def executors(self) -> list[psutil.Process]:
        return [child for process in self.processes for child in psutil.Process(process.pid).children()]

    @property
    def _security(self) -> dict[str, str]:
        return {"spark.authenticate": "true", "spark.authenticate.secret": self.secret} if self.secret else {}

    def _start(self, member: int, kind: str, *arguments: object) -> "subprocess.Popen[bytes]":
        scratch = self.folder / f"scratch-{member}"
        scratch.mkdir(exist_ok=True)
        java = ["java", "-Xmx256m", "-XX:TieredStopAtLevel=1", "-cp", SPARK / "jars" / "*"]
        java += [f"-D{key}={value}" for key, value in self._security.items()]
        if member and self.gpus:
            gpu = {
                "id": {"componentName": "spark.worker", "resourceName": "gpu"},
                "addresses": [str(2 * member)],
            }
            (listing := self.folder / f"gpus-{member}.json").write_text(json.dumps([gpu]))
            java += ["-Dspark.worker.resource.gpu.amount=1", f"-Dspark.worker.resourcesFile={listing}"]
        scala = next(SPARK.glob("jars/spark-core_*")).name.removeprefix("spark-core_").partition("-")[0]
        environment = [f"SPARK_LOCAL_DIRS={scratch}", f"SPARK_SCALA_VERSION={scala}"]
        main = [f"org.apache.spark.deploy.{kind}", "--host", self.address(member), "--webui-port", 0]
        command = self.on(member, *environment, *java, "-Dspark.master.rest.enabled=false", *main, *arguments)
        if member and self.hidden:
            hide = f'mount -t tmpfs none {shlex.quote(str(self.hidden))} && exec "$@"'
            command = ["unshare", "--mount", "sh", "-c", hide, "sh", *command]
        if member and self.memory_cap:
            join = f'echo $$ > {shlex.quote(str(self._capped(member, self.memory_cap)))}/cgroup.procs && exec "$@"'
            command = ["sh", "-c", join, "sh", *command]
        with (self.folder / f"{member}.log").open("wb") as log:
            process = subprocess.Popen(command, stdout=log, stderr=log)
        self._stack.callback(process.wait)
        self._stack.callback(kill_tree, process.pid)
        return process

    def _capped(self, member: int, gigabytes: float) -> Path:
        group = own_memory_group() / f"{self._name}-{member}"
        group.mkdir()

        def remove() -> None:
            while (group / "cgroup.procs").read_text():
                time.sleep(0.1)
            group.rmdir()

        self._stack.callback(remove)
        (group / "memory.limit_in_bytes").write_text(str(int(gigabytes * 1e9)))
        return group

    def _connect(self) -> None:
        def ip(command: str) -> None:
            subprocess.run(["ip", *command.split()], check=True)

        hub = f"{self._name}-0"
        for member in range(self.workers + 1):
            space = f"{self._name}-{member}"
            ip(f"netns add {space}")
            self._stack.callback(ip, f"netns delete {space}")
            if member:
                ip(f"-n {hub} link add port{member} type veth peer name eth0 netns {space}")
                ip(f"-n {hub} link set port{member} master eth0 up")
            else:
                ip(f"-n {hub} link add eth0 type bridge")
            ip(f"-n {space} address add {self.address(member)}/24 dev eth0")
            ip(f"-n {space} link set eth0 up")
            ip(f"-n {space} link set lo up")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("folder", type=lambda name: Path(name).resolve())
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--namespaces", action="store_true")
    parser.add_argument("--memory-cap", type=float)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Standalone(**vars(parser.parse_args())) as cluster, suppress(KeyboardInterrupt):
        print(shlex.join(cluster.submit("jobs/embed.py")), "EDGES OUT\nCtrl-C stops the cluster.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
