"""Real servers for the tests, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape

import pyarrow.fs
import pytest
from benchmarks.cluster import SPARK, await_log, free_port
from benchmarks.processes import kill_tree

ROOT = Path(__file__).resolve().parents[1]
KEY, SECRET = "key-of-the-test", "c2VjcmV0LW9mLXRoZS10ZXN0"
ACCOUNT = "sparkwalk"


class Storage(NamedTuple):
    root: str
    """The URI of a bucket or folder that can be written to."""
    properties: dict[str, str]
    """With which Hadoop reaches it."""


def write_site(file, properties):
    """One of Hadoop's files of properties. Gives its folder."""
    entries = (
        f"<property><name>{name}</name><value>{escape(str(value))}</value></property>"
        for name, value in properties.items()
    )
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(f"<configuration>{''.join(entries)}</configuration>")
    return file.parent


@contextmanager
def running(command, log, ready, **environment):
    with log.open("wb") as file:
        process = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=file, env=os.environ | environment
        )
    try:
        await_log(log, ready, process)
        yield process
    finally:
        kill_tree(process.pid)
        process.wait()


@contextmanager
def connect_server(folder, options):
    port = free_port()
    command = [SPARK / "bin" / "spark-submit", "--master", "local[3]", *options]
    for setting in ("ui.enabled=false", "sql.shuffle.partitions=4", "connect.grpc.binding.address=127.0.0.1"):
        command += ["--conf", f"spark.{setting}"]
    command += [
        "--conf",
        f"spark.connect.grpc.binding.port={port}",
        "--driver-java-options",
        "-XX:TieredStopAtLevel=1",
    ]
    command += ["--class", "org.apache.spark.sql.connect.service.SparkConnectServer", "spark-internal"]
    environment = {"SPARK_HOME": str(SPARK), "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable}
    with running(command, folder / "server.log", "Spark Connect server started", **environment):
        yield f"sc://127.0.0.1:{port}"


@contextmanager
def s3_server(folder):
    """SeaweedFS."""
    identity = {
        "name": "test",
        "credentials": [{"accessKey": KEY, "secretKey": SECRET}],
        "actions": ["Admin"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    options = ports | {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "s3.config": folder / "s3.json",
    }
    options |= {
        "master.telemetry": "false",
        "s3.port.iceberg": 0,
        "master.volumeSizeLimitMB": 64,
        "volume.max": 20,
    }
    options |= {"master.raftHashicorp": "true", "master.electionTimeout": "1s"}
    command = [
        ROOT / ".venv-weed/bin/weed",
        "server",
        "-s3",
        *(f"-{name}={value}" for name, value in options.items()),
    ]
    with running(command, folder / "log", "S3 API Server"):
        address = f"http://127.0.0.1:{ports['s3.port']}"
        store = pyarrow.fs.S3FileSystem(
            access_key=KEY,
            secret_key=SECRET,
            endpoint_override=address,
            region="us-east-1",
            allow_bucket_creation=True,
        )
        for _ in range(300):
            with suppress(OSError):
                store.create_dir("graphs")
                with store.open_output_stream("graphs/ready") as stream:
                    stream.write(b"ready")
                break
            time.sleep(0.2)
        properties = {
            "endpoint": address,
            "endpoint.region": "us-east-1",
            "access.key": KEY,
            "secret.key": SECRET,
        }
        yield Storage("s3://graphs", {f"fs.s3a.{name}": value for name, value in properties.items()})


@contextmanager
def gcs_server(folder):
    """gcp-storage-emulator."""
    port = free_port()
    command = [ROOT / ".venv-gcs/bin/python", "-u", "-m", "gcp_storage_emulator", "start", "--in-memory"]
    command += ["--host", "127.0.0.1", "--port", port, "--default-bucket", "graphs"]
    with running(command, folder / "log", "All services started"):
        address = f"http://127.0.0.1:{port}/"
        yield Storage(
            "gs://graphs", {"fs.gs.storage.root.url": address, "fs.gs.auth.type": "UNAUTHENTICATED"}
        )


@contextmanager
def azure_server(folder, tls=False):
    """Azurite, which has no hierarchical namespace. With `tls`, clients trust its certificate meanwhile."""
    address, host = f"127.0.0.1:{free_port()}", f"{ACCOUNT}.dfs.core.windows.net"
    command = [ROOT / ".venv-azurite/bin/node", ROOT / ".venv-azurite/node_modules/.bin/azurite-blob"]
    command += ["--blobHost", "127.0.0.1", "--blobPort", address.partition(":")[2], "--inMemoryPersistence"]
    command += ["--disableTelemetry", "--skipApiVersionCheck"]
    with pytest.MonkeyPatch.context() as patch:
        if tls:
            key, certificate = folder / "key.pem", folder / "certificate.pem"
            request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
            subprocess.run(["openssl", *request.split(), "-keyout", key, "-out", certificate], check=True)
            command += ["--cert", certificate, "--key", key]
            for name in ("SSL_CERT_FILE", "NODE_EXTRA_CA_CERTS"):  # Azurite asks itself for a copy's source
                patch.setenv(name, str(certificate))
        with running(command, folder / "log", "successfully listens", AZURITE_ACCOUNTS=f"{ACCOUNT}:{SECRET}"):
            where = {f"{service}_storage_authority": address for service in ("blob", "dfs")}
            where |= {f"{service}_storage_scheme": "https" if tls else "http" for service in ("blob", "dfs")}
            pyarrow.fs.AzureFileSystem(ACCOUNT, account_key=SECRET, **where).create_dir("graphs")
            properties = {
                "abfs.endpoint": address,
                "always.use.https": "false",
                f"account.key.{host}": SECRET,
            }
            yield Storage(
                f"{'abfss' if tls else 'abfs'}://graphs@{host}",
                {f"fs.azure.{name}": value for name, value in properties.items()},
            )


def hadoop_program(configuration, main, *arguments):
    """The command that runs a class of Hadoop's."""
    (client,) = ROOT.glob(
        ".venv/lib/*/site-packages/pyspark/jars"
    )  # the servers' version, whichever Spark is tested
    path = [configuration, ROOT / ".venv-hadoop/jars/*", client / "*"]
    java = ["java", "-Xmx512m", "-XX:TieredStopAtLevel=1", "--add-opens=java.base/java.lang=ALL-UNNAMED"]
    java.append(
        "-Djdk.lang.Process.launchMechanism=vfork"
    )  # without its C library, YARN runs chmod for each file
    log = configuration / "log4j2.properties"
    log.write_text("appender.out.type=Console\nappender.out.name=out\nrootLogger=INFO, out\n")
    return [*java, "-cp", ":".join(map(str, path)), f"org.apache.hadoop.{main}", *arguments]


@contextmanager
def hdfs_server(folder, inside=()):
    """Hadoop's mini cluster, with one data node. `inside` comes before its command."""
    port = free_port()
    command = hadoop_program(folder, "test.MiniDFSClusterManager", f"-Dhdfs.minidfs.basedir={folder / 'dfs'}")
    with running([*inside, *command, "-format", "-nnport", port], folder / "log", "Started MiniDFSCluster"):
        yield Storage(f"hdfs://127.0.0.1:{port}", {"fs.defaultFS": f"hdfs://127.0.0.1:{port}"})
