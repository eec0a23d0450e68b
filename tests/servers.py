"""Real servers for the tests, on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

from benchmarks.cluster import SPARK, await_log, free_port
from benchmarks.processes import kill_tree
from pyarrow.fs import S3FileSystem

ROOT = Path(__file__).resolve().parents[1]


@contextmanager
def running(command, log, ready, **environment):
    with log.open("wb") as file:
        process = subprocess.Popen(
            list(map(str, command)), stdout=file, stderr=file, env=os.environ | environment
        )
    try:
        await_log(log, ready, process)
        yield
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
def s3_server(folder, key, secret):
    """SeaweedFS, with the bucket `graphs`. Gives its address."""
    identity = {
        "name": "test",
        "credentials": [{"accessKey": key, "secretKey": secret}],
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
        store = S3FileSystem(
            access_key=key,
            secret_key=secret,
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
        yield address, store
