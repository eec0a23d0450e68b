"""A master and two workers, each with its own address and scratch folder. Spark runs tasks twice where it can."""

import json
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from benchmarks.cluster import Standalone
from benchmarks.processes import kill_tree

import sparkwalk
from graphs import QUICK, await_file, published

SETTINGS = QUICK | {"shards": 8, "walk": "node2vec", "q": 2, "walk_length": 12, "episodes": 40}


@pytest.fixture(scope="module")
def cluster(root, tmp_path_factory):
    folder, hidden = tmp_path_factory.mktemp("cluster"), tmp_path_factory.mktemp("hidden")
    with Standalone(folder, namespaces=True, hidden=hidden, secret="for the test", gpus=True) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def submit(cluster):
    """Starts a call on the cluster, and gives the future of its answer."""
    eager = [
        "speculation=true",
        "speculation.multiplier=0",
        "speculation.quantile=0.1",
        "speculation.minTaskRuntime=0",
        "speculation.efficiency.enabled=false",
    ]
    others = ["executor.resource.gpu.amount=1", "task.resource.gpu.amount=1", "default.parallelism=64"]
    options = [f"--conf=spark.{setting}" for setting in [*eager, *others]]
    os.mkfifo(calls := cluster.folder / "calls")
    with (cluster.folder / "driver.log").open("w") as log:
        command = cluster.submit(*options, Path(__file__).with_name("driver.py"), calls)
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)

    def answer():
        for line in process.stdout:
            if line.startswith("answer "):
                return json.loads(line.removeprefix("answer "))
            print(line, end="")
        raise AssertionError((cluster.folder / "driver.log").read_text()[-3000:])

    def call(function, *places, **options):
        print(json.dumps([function, places, options], default=str), file=pipe, flush=True)
        return pool.submit(answer)

    with open(os.open(calls, os.O_RDWR), "w") as pipe, ThreadPoolExecutor(1) as pool:
        yield call
        kill_tree(process.pid)
    process.communicate()


@pytest.fixture(scope="module")
def reference(communities, tmp_path_factory):
    out = tmp_path_factory.mktemp("reference")
    sparkwalk.embed(communities[0], out, **SETTINGS)
    return published(out)


def test_executors_die_during_walks_and_training_and_no_bit_changes(
    cluster, submit, communities, out, reference
):
    options = SETTINGS | {
        "route": "partitioned",
        "workers": 2,
        "transport": "horovod",
        "checkpoint_interval": 0,
    }
    answer = submit("sample", communities[0], out, **options)
    await_file(out, "checkpoints/*/*.json", answer)
    kill_tree(cluster.executors()[0].pid)
    assert answer.result()["walk"]["route"] == "partitioned"

    answer = submit("publish", out)
    await_file(out, "stages/train/*", answer)
    await_file(out, "checkpoints/*/*/7.npz", answer)
    await_file(out, "checkpoints/*/*.json", answer)
    kill_tree(cluster.executors()[1].pid)
    trained = answer.result()["train"]
    assert (trained["workers"], trained["resumed_at"] > 0) == (2, True)
    assert published(out).equals(reference)


def test_a_folder_that_executors_cannot_reach_is_an_error(cluster, submit, communities):
    assert "cannot reach" in submit("publish", communities[0], cluster.hidden / "out").result()["error"]


def test_too_few_slots_are_an_error(submit, communities, out):
    assert (
        "2 task slots"
        in submit("publish", communities[0], out, workers=3, timeout=1, **SETTINGS).result()["error"]
    )


def test_a_run_sees_the_executors_as_they_come_with_their_cores_and_gpus(cluster, submit, out):
    def seen(executors, folder):
        deadline = time.monotonic() + 120
        while (found := submit("cluster", folder()).result())["executors"] != executors:
            assert time.monotonic() < deadline
            time.sleep(0.5)
        return found

    cluster.processes[1].send_signal(signal.SIGSTOP)  # so that it starts no other executor yet
    kill_tree(cluster.executors()[1].pid)
    seen(1, lambda: out / str(time.time()))
    assert submit("cluster", out / "late").result()["executors"] == 1
    cluster.processes[1].send_signal(signal.SIGCONT)
    found = seen(2, lambda: out / "late")
    assert (found["slots"], found["executor_cores"], found["gpus"]) == (2, 1, [2, 4])
    # Spark authenticates here, so even a huge graph gets a second worker only if it is asked for.
    assert found["workers"] == [1, 2]


def test_a_worker_that_is_lost_for_good_ends_in_an_error(cluster, submit, communities, out, reference):
    options = SETTINGS | {
        "workers": 2,
        "transport": "torch",
        "checkpoint_interval": 0,
        "timeout": 10,
    }
    answer = submit("publish", communities[0], out, **options)
    await_file(out, "stages/train/*", answer)
    await_file(out, "checkpoints/*/*.json", answer)
    cluster.processes[1].send_signal(signal.SIGSTOP)  # so that it starts no other executor
    kill_tree(cluster.executors()[1].pid)
    assert "stalled or was lost" in answer.result()["error"]
    assert submit("publish", out, workers=1, checkpoint_interval=300).result()["train"]["resumed_at"] > 0
    assert published(out).equals(reference)
