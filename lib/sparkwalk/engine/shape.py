"""What the machines have, and how many workers and threads to train with."""

import math
from dataclasses import dataclass
from importlib.util import find_spec

from sparkwalk.errors import InputError
from sparkwalk.settings import ClusterSettings

# Below this, a thread would spend longer starting and waiting for the others than training.
_PAIRS_PER_THREAD = 2e5
_PAIRS_PER_WORKER = 1e9


@dataclass(frozen=True)
class Resources:
    local: bool
    executors: int
    executor_cores: int
    slots: int | None
    """How many tasks can run at once; None where the session cannot tell."""
    dynamic: bool
    memory: float
    """Bytes of data that the Python tasks of one executor may hold together."""
    scratch: float
    """Free bytes on an executor's own disk."""
    machine_memory: float = math.inf
    stage_seconds: float = 1
    """What a stage takes however little it does."""
    capped: bool = False
    """Whether `memory` is each task's own, as on Databricks serverless."""
    secured: bool = False
    """Whether Spark authenticates or encrypts its own traffic. That between workers has neither."""

    @property
    def cores(self) -> int:
        return self.executors * self.executor_cores

    def sharing(self, tasks: float = math.inf) -> float:
        """How many of so many tasks draw on `memory` at once."""
        return 1 if self.capped else min(tasks, self.executor_cores)

    def workers_sharing(self, workers: int) -> int:
        return 1 if self.capped else math.ceil(workers / self.executors)


@dataclass(frozen=True)
class Shape:
    workers: int
    threads: int
    """In each."""
    busy: int
    """The threads of all workers that have work."""
    transport: str | None
    local: bool
    timeout: int


def transports() -> list[str]:
    """Those that are installed, the best first."""
    return [name for name in ("horovod", "torch") if find_spec(name) and find_spec("torch")]


def choose_shape(
    settings: ClusterSettings, resources: Resources, shards: int, pairs: float, shared: float
) -> Shape:
    """`shared` bytes are divided among the workers. A shard is the unit of parallel work, and bounds their number."""
    installed = transports() if settings.workers or resources.executors > 1 else []
    wanted = max(1, int(pairs / _PAIRS_PER_WORKER), math.ceil(2 * shared / resources.memory))
    possible = min(resources.executors, resources.slots or 1) if installed and not resources.secured else 1
    suitable = min(possible, wanted)
    workers = min(settings.workers or suitable, shards)

    available = resources.executor_cores // math.ceil(workers / resources.executors)
    threads = settings.threads or max(1, min(available, int(pairs / workers / _PAIRS_PER_THREAD)))
    if workers == 1:
        return Shape(1, threads, threads, None, resources.local, settings.timeout)

    transport = settings.transport or next(iter(installed), "torch")
    if transport not in installed:
        remedy = "run conf/install-horovod.sh" if transport == "horovod" else "install sparkwalk[torch]"
        raise InputError(f"--workers {workers} needs {transport}: {remedy}, or use --workers 1.")
    if resources.dynamic:
        raise InputError(
            f"--workers {workers} needs a fixed set of executors: set spark.dynamicAllocation.enabled=false, "
            "or use --workers 1."
        )
    if resources.slots is not None and workers > resources.slots:
        raise InputError(
            f"--workers {workers} must all run at once, but Spark has {resources.slots} task slots. "
            "Lower --workers, or give Spark more cores."
        )
    return Shape(workers, threads, workers * threads, transport, resources.local, settings.timeout)
