"""Find out what the cluster offers, and whether its executors can reach the run folder."""

import math
import re
import socket
import time
from collections import Counter

from pyspark.sql import SparkSession

from sparkwalk.engine.machine import LIBRARY_BYTES
from sparkwalk.engine.shape import Resources
from sparkwalk.engine.spark.allotment import Allotment, allotment, is_serverless, task_memory
from sparkwalk.engine.spark.failures import explained, supervised
from sparkwalk.engine.spark.session import is_connect, spark_property
from sparkwalk.engine.spark.tasks import run_tasks
from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.settings import ClusterSettings
from sparkwalk.store.location import Location

_PROBES = 16
_JVM_BYTES = 2**29
"""The least that a JVM keeps from Python."""
_REGISTRATION_SECONDS = 20
_SECURING = ("authenticate", "network.crypto.enabled", "ssl.enabled", "ssl.rpc.enabled")


def survey(spark: SparkSession, settings: ClusterSettings, mark: Location | None) -> Resources:
    """`mark` is a file that every executor must see."""
    master = spark_property(spark, "spark.master")
    local = re.fullmatch(r"local(?:\[(\d+|\*).*\])?", master)
    dynamic = not local and _is_on(spark, "dynamicAllocation.enabled")
    found = [allotment()] if local and not is_connect(spark) else _probe(spark, settings, mark, dynamic)

    executors, cores, slots = len(found), min(own.cores for own in found), None
    if local:
        total = cores if local[1] == "*" else int(local[1] or 1)
        executors, cores, slots = 1, min(total, cores), total // _number(spark, "task.cpus", 1)
    elif registered := _executor_cores(spark):
        # A lost executor stays listed for some seconds, without its slots.
        executors, cores = max(1, min(len(registered), task_slots(spark))), min(cores, *registered)
        slots = None if dynamic else task_slots(spark)
    else:
        cores = min(
            cores, _number(spark, "executor.cores", 1 if master.startswith(("yarn", "k8s")) else cores)
        )

    heap = _JVM_BYTES if local else _bytes(spark, "executor.memory", "1g")
    on_host = Counter(own.host for own in found)
    memory = min(min(own.memory, own.physical_memory / (1 if local else on_host[own.host])) for own in found)
    if master.startswith("yarn"):
        memory = min(memory, heap + _yarn_overhead(spark, heap))
    cap = min((own.task_memory for own in found if own.task_memory), default=None)
    # A heap is seldom full while Python is busy, and may have been set with no thought of Python.
    usable = cap or max(memory - heap - LIBRARY_BYTES, memory / 4)
    return Resources(
        bool(local),
        executors,
        cores,
        slots,
        dynamic,
        settings.memory * 1e9 if settings.memory else usable,
        min(own.free_disk for own in found),
        memory,
        capped=cap is not None,
        secured=any(_is_on(spark, name) for name in _SECURING),
    )


def _executor_cores(spark: SparkSession) -> list[int]:
    """Of each executor that has registered. Spark Connect cannot tell."""
    if is_connect(spark):
        return []
    listed = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    executors = [listed.apply(index) for index in range(listed.size())]
    return [executor.totalCores() for executor in executors if executor.id() != "driver"]


def task_slots(spark: SparkSession) -> int:
    """As the scheduler counts them for a barrier stage: by cores, and by GPUs."""
    if is_connect(spark):
        return 0
    context = spark.sparkContext._jsc.sc()
    return int(context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile()))


def _probe(
    spark: SparkSession, settings: ClusterSettings, mark: Location | None, dynamic: bool
) -> list[Allotment]:
    """Each executor that takes one of some short tasks."""
    started, serverless = time.monotonic(), is_serverless()

    def look(_: int) -> Allotment:
        if mark and not mark.exists():
            raise InputError(
                f"The executor on {socket.gethostname()} cannot reach {mark.parent}. "
                "On a cluster, OUT must be a URI, or lie on a mount that all machines share."
            )
        return allotment(task_memory(serverless))

    def check() -> None:
        if time.monotonic() - started > settings.timeout + _REGISTRATION_SECONDS:
            raise SparkwalkError(
                f"Spark has run no task for {settings.timeout} s. Check that the cluster has free executors, "
                "or raise --timeout."
            )

    def ask() -> list[Allotment]:
        if dynamic or is_connect(spark):
            return run_tasks(spark, look, range(_PROBES))
        run_tasks(spark, look, [0])
        # Executors register one by one.
        deadline = time.monotonic() + min(settings.timeout, _REGISTRATION_SECONDS)
        while (
            len(_executor_cores(spark)) < _expected_executors(spark, settings) and time.monotonic() < deadline
        ):
            time.sleep(0.2)
        return run_tasks(spark, look, range(2 * max(1, task_slots(spark))))

    with explained("its first job"):
        return list({(own.host, own.scratch): own for own in supervised(spark, ask, check, 1)}.values())


def _expected_executors(spark: SparkSession, settings: ClusterSettings) -> int:
    """As many as Spark was asked for; where it takes whatever there is, one for each worker."""
    return (
        _number(spark, "executor.instances", 0)
        or _number(spark, "databricks.clusterUsageTags.clusterWorkers", 0)
        or _number(spark, "cores.max", 0) // _number(spark, "executor.cores", 2**31)
        or settings.workers
        or 1
    )


def _yarn_overhead(spark: SparkSession, heap: float) -> float:
    """What a container has beside the heap. YARN watches it from outside, so no limit shows within."""
    share = float(spark_property(spark, "spark.executor.memoryOverheadFactor") or 0.1)
    overhead = _bytes(spark, "executor.memoryOverhead", f"{max(384, math.floor(share * heap / 2**20))}m")
    return overhead + _bytes(spark, "executor.pyspark.memory", "0")


def _is_on(spark: SparkSession, name: str) -> bool:
    return spark_property(spark, f"spark.{name}").lower() == "true"


def _number(spark: SparkSession, name: str, default: int) -> int:
    return int(spark_property(spark, f"spark.{name}") or default)


def _bytes(spark: SparkSession, name: str, default: str) -> float:
    """Of one of Spark's sizes, such as `4g`."""
    size = spark_property(spark, f"spark.{name}") or default
    number, unit = re.findall(r"(\d+)\s*([kmgt]?)", size.lower())[0]
    return float(int(number) * 1024 ** (1 + "kmgt".index(unit or "m")))
