"""What the cluster offers, and how many workers and threads to train with."""

import os
import re
from dataclasses import dataclass
from importlib.util import find_spec

from pyspark.sql import SparkSession

from sparkwalk.errors import InputError
from sparkwalk.settings import ClusterSettings

# Below this, a thread would spend longer starting and waiting for the others than training.
_PAIRS_PER_THREAD = 2e5
_PAIRS_PER_WORKER = 1e9


@dataclass(frozen=True)
class Resources:
    local: bool
    slots: int | None
    """How many tasks can run at once; None where the session cannot tell."""
    cores: int | None
    executor_cores: int | None
    dynamic: bool


@dataclass(frozen=True)
class Shape:
    workers: int
    threads: int | None
    """None leaves it to each worker, which then shares its machine's cores with its neighbours."""
    transport: str | None
    local: bool
    timeout: int


def machine_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def survey(spark: SparkSession) -> Resources:
    def conf(key: str, default: str) -> str:
        return spark.conf.get(key, default) or default

    master, task_cpus = conf("spark.master", ""), int(conf("spark.task.cpus", "1"))
    if match := re.fullmatch(r"local(?:\[(\d+|\*).*\])?", master):
        threads = machine_cores() if match[1] == "*" else int(match[1] or 1)
        cores = min(threads, machine_cores())
        return Resources(True, threads // task_cpus, cores, cores, False)
    dynamic = conf("spark.dynamicAllocation.enabled", "false").lower() == "true"
    connect = ".connect." in type(spark).__module__
    total = None if connect or dynamic else spark.sparkContext.defaultParallelism
    executor_cores = int(conf("spark.executor.cores", "0")) or None
    if executor_cores is None and master.startswith(("yarn", "k8s")):
        executor_cores = 1
    return Resources(False, total and total // task_cpus, total, executor_cores, dynamic)


def choose_shape(settings: ClusterSettings, offer: Resources, shards: int, pairs: float) -> Shape:
    """A shard is the unit of parallel work, so there are never more workers or threads than shards."""
    installed = [name for name in ("horovod", "torch") if find_spec(name) and find_spec("torch")]
    executors = offer.cores // offer.executor_cores if offer.cores and offer.executor_cores else 1
    suitable = max(1, min(executors, int(pairs / _PAIRS_PER_WORKER))) if installed else 1
    workers = min(settings.workers or suitable, shards)

    threads = settings.threads
    if threads is None and offer.executor_cores:
        available = offer.executor_cores // -(-workers // max(1, executors))
        threads = max(1, min(available, int(pairs / workers / _PAIRS_PER_THREAD)))
    if workers == 1:
        return Shape(1, threads, None, offer.local, settings.timeout)

    transport = settings.transport or next(iter(installed), "torch")
    if transport not in installed:
        remedy = "run conf/install-horovod.sh" if transport == "horovod" else "install sparkwalk[torch]"
        raise InputError(f"--workers {workers} needs {transport}: {remedy}, or use --workers 1.")
    if offer.dynamic:
        raise InputError(
            f"--workers {workers} needs a fixed set of executors: set spark.dynamicAllocation.enabled=false, "
            "or use --workers 1."
        )
    if offer.slots is not None and workers > offer.slots:
        raise InputError(
            f"--workers {workers} must all run at once, but Spark has {offer.slots} task slots. "
            "Lower --workers, or give Spark more cores."
        )
    return Shape(workers, threads, transport, offer.local, settings.timeout)
