"""Find the caller's Spark session, or start a quiet one."""

import atexit
import logging
import os
import shutil
import signal
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from sparkwalk.engine.machine import machine_cores, machine_memory
from sparkwalk.errors import SparkwalkError
from sparkwalk.settings import ClusterSettings

_TASK_TRIES = 4
"""As on a cluster. Local mode would try once."""


def given_session() -> SparkSession | None:
    """The active session, or the one that Spark Connect or spark-submit provides. It is used as it is."""
    with suppress(RuntimeError):
        return SparkSession.active()
    if "SPARK_REMOTE" in os.environ:
        return SparkSession.builder.getOrCreate()
    if "PYSPARK_GATEWAY_PORT" in os.environ:  # spark-submit has started the JVM, and chosen the master
        spark = _start(SparkSession.builder)
        spark.sparkContext.setLogLevel("ERROR")
        return spark
    return None


def is_connect(spark: SparkSession) -> bool:
    return ".connect." in type(spark).__module__


def spark_property(spark: SparkSession, key: str) -> str:
    """Empty if it is not set, or if the platform hides it, as Databricks serverless does."""
    try:
        return spark.conf.get(key, None) or ""
    except PySparkException:
        return ""


def hidden_properties(spark: SparkSession) -> set[str]:
    """The names of those that look secret to Spark. A Spark Connect server may say that they are not set."""
    try:
        return {name for name, value in spark.sql("SET").collect() if "(redacted)" in value}
    except PySparkException:
        return set()


def find_session(settings: ClusterSettings) -> SparkSession:
    if spark := given_session():
        return spark
    java = Path(os.environ["JAVA_HOME"], "bin", "java") if os.environ.get("JAVA_HOME") else "java"
    if not shutil.which(java):
        raise SparkwalkError("Spark needs Java 17 or newer: install it, or set JAVA_HOME to it.")
    # Several workers must all run at once, even on fewer cores.
    master = settings.master or f"local[{max(machine_cores(), settings.workers or 1)},{_TASK_TRIES}]"
    builder = (
        SparkSession.builder.appName("sparkwalk")
        .master(master)
        .config("spark.ui.showConsoleProgress", "false")
    )
    if master.startswith("local"):
        os.environ["PYSPARK_PYTHON"] = sys.executable
        os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
        builder = builder.config(map=dict(_local_properties()))
    else:
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
    with _errors_to(spark_log()):
        try:
            return _start(builder)
        except Exception as error:
            log = spark_log().read_text(errors="replace")[-1500:]
            reason = "\n".join(str(error).splitlines()[:2])
            raise SparkwalkError(f"Spark did not start on {master}: {reason}\n{log}") from None


def _start(builder: SparkSession.Builder) -> SparkSession:
    """PySpark takes over Ctrl-C, and calls the JVM from within the interrupted call, which prints tracebacks."""
    handler = signal.getsignal(signal.SIGINT)
    spark = builder.getOrCreate()
    if handler is not None and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, handler)
    logging.getLogger().addFilter(lambda record: "py4j" not in Path(record.pathname).parts)
    logging.getLogger("py4j").setLevel(logging.CRITICAL)
    return spark


@cache
def spark_log() -> Path:
    """Where a session started here writes its log, for as long as this process lives."""
    handle, name = tempfile.mkstemp(prefix="sparkwalk-", suffix=".log")
    os.close(handle)
    atexit.register(Path(name).unlink, missing_ok=True)
    return Path(name)


def _local_properties() -> dict[str, str]:
    return {
        "spark.driver.host": "127.0.0.1",
        "spark.driver.bindAddress": "127.0.0.1",
        "spark.ui.enabled": "false",
        # The JVM only shuffles. The rest of the machine is for the Python tasks.
        "spark.driver.memory": f"{max(1024, min(machine_memory() // 4, machine_cores() * 2**30) // 2**20)}m",
        # Most queries are over before the optimising compiler would pay for the cores that it takes.
        "spark.driver.extraJavaOptions": "-XX:+UseParallelGC -XX:TieredStopAtLevel=1"
        " -XX:ReservedCodeCacheSize=256m",
        "spark.python.unix.domain.socket.enabled": "true",
        "spark.python.daemon.module": "sparkwalk.engine.spark.daemon",
        "spark.sql.shuffle.partitions": str(4 * machine_cores()),
    }


@contextmanager
def _errors_to(file: Path) -> Iterator[None]:
    """The JVM keeps the standard error that it is started with, and hands it to the Python workers."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with file.open("ab") as log:
            os.dup2(log.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
