"""What a process is given, and what the workers leave open."""

import socket
import subprocess
import sys
from pathlib import Path

import numpy as np
import psutil
import pytest

from sparkwalk.engine.costs import Size
from sparkwalk.engine.machine import own_gpu
from sparkwalk.engine.shape import Resources, Shape
from sparkwalk.engine.spark.allotment import task_memory
from sparkwalk.engine.spark.barrier import launch
from sparkwalk.models.defaults import completed
from sparkwalk.run.forecast import stage_costs
from sparkwalk.settings import Settings
from sparkwalk.store.location import Location

QUOTAS = {
    "": "echo 50000 100000 > cpu.max",
    "cpu": "mkdir cpu && echo 50000 > cpu/cpu.cfs_quota_us && echo 100000 > cpu/cpu.cfs_period_us",
}
CONTROLLERS = {
    name for line in Path("/proc/self/cgroup").read_text().split() for name in line.split(":")[1].split(",")
}


@pytest.mark.parametrize("controller", sorted(CONTROLLERS & set(QUOTAS)))
def test_a_quota_of_half_a_core_gives_one_as_joblib_counts_it(root, controller):
    within = f'mount -t tmpfs none /sys/fs/cgroup && cd /sys/fs/cgroup && {QUOTAS[controller]} && exec "$@"'
    program = "import joblib, sparkwalk.engine.machine as m; print(m.machine_cores(), joblib.cpu_count())"
    command = ["unshare", "--mount", "sh", "-c", within, "sh", sys.executable, "-c", program]
    assert subprocess.check_output(command, text=True) == "1 1\n"


def test_serverless_tasks_hold_a_graph_of_300_000_nodes_at_the_defaults(monkeypatch):
    monkeypatch.setenv("IS_SERVERLESS", "TRUE")
    room = task_memory(False)
    assert 0.6e9 < room < 2**30
    resources, settings = Resources(False, 1, 8, None, False, room, 1e11, capped=True), completed(Settings())
    assert (
        max(cost.memory for cost in stage_costs(Size.about(300_000, 10**6, settings), settings, resources))
        < room
    )


def test_with_no_gpu_given_the_workers_of_one_host_take_turns(spark, tmp_path):
    assert launch(spark, Shape(2, 1, 2, "torch", True, 60), Location.of(tmp_path), lambda _: own_gpu()) == [
        0,
        1,
    ]


@pytest.mark.parametrize("transport", ["horovod", "torch"])
def test_nothing_accepts_a_connection_once_the_workers_have_met(spark, tmp_path, transport):
    def work(transport):
        answers = []
        for own in psutil.Process().net_connections("tcp"):
            if own.status == psutil.CONN_LISTEN:
                with socket.socket(own.family) as client:
                    client.settimeout(0.3)
                    answers.append((own.laddr.ip, client.connect_ex(own.laddr) == 0))
        return answers, int(transport.add_up(np.ones(1))[0])

    results = launch(spark, Shape(2, 1, 2, transport, True, 60), Location.of(tmp_path), work)
    assert [total for _, total in results] == [2, 2]
    assert {answer for answers, _ in results for answer in answers} <= {("127.0.0.1", False)}
    assert transport == "horovod" or results[0][0]
