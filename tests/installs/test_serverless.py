"""Spark Connect, where the kernel ends any Python task that takes more than 1 GiB. It needs version 1 of cgroups."""

import json
import os
import sys
import time

import numpy as np
import pandas as pd
import pytest
from benchmarks.cluster import own_memory_group

from installs.environments import run
from servers import connect_server
from sparkwalk.engine.spark.allotment import SERVERLESS_BYTES

NODES, EDGES, GROUPS = 400_000, 2_000_000, 4000


@pytest.fixture
def capped(root, tmp_path, monkeypatch):
    """Gives the server's address."""
    (groups := own_memory_group() / f"sparkwalk-{os.getpid()}").mkdir()
    (python := tmp_path / "python").write_text(
        f"#!/bin/sh -e\nmkdir {groups}/$$\necho {SERVERLESS_BYTES} > {groups}/$$/memory.limit_in_bytes\n"
        f'echo $$ > {groups}/$$/cgroup.procs\nexec {sys.executable} "$@"\n'
    )
    python.chmod(0o755)
    options = ["--conf", "spark.python.use.daemon=false", "--driver-memory", "2g"]
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(python))
        with connect_server(tmp_path, options) as address:
            patch.undo()
            yield address
    tasks = [own for own in groups.iterdir() if own.is_dir()]
    while any((own / "cgroup.procs").read_text() for own in tasks):
        time.sleep(0.1)
    killed = ["oom_kill 0" not in (own / "memory.oom_control").read_text() for own in tasks]
    for group in [*tasks, groups]:
        group.rmdir()
    assert tasks
    assert not any(killed)


def test_the_main_job_and_recommendations_need_no_flag(capped, tmp_path, out):
    random = np.random.default_rng(0)
    source, target = (NODES * random.random((2, EDGES)) ** 2).astype(int)
    target = np.where(random.random(EDGES) < 0.9, target - target % GROUPS + source % GROUPS, target)
    pd.DataFrame({"source": source, "target": target}).to_parquet(edges := tmp_path / "edges.parquet")

    embed = [sys.executable, "-m", "sparkwalk", "embed", edges, out]
    assert json.loads(run(*embed, "--dry-run", "--json", SPARK_REMOTE=capped))["memory"] < SERVERLESS_BYTES
    run(*embed, SPARK_REMOTE=capped)
    run(sys.executable, "-m", "sparkwalk", "predict", "links", out, tmp_path / "links", SPARK_REMOTE=capped)
    links = pd.read_parquet(tmp_path / "links")
    assert len(links) > 9.9 * len(np.union1d(source, target))
    assert (links["source"] % GROUPS == links["target"] % GROUPS).mean() > 0.8
