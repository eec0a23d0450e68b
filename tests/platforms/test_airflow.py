"""The DAG, in real Airflow, with a real spark-submit for each task."""

import json
import os
import subprocess
import sys
from pathlib import Path

from graphs import QUICK, published
from servers import ROOT

PROGRAM = """
import json, sys
from sparkwalk_nightly import dag
for conf in json.loads(sys.argv[1]):
    run = dag.test(run_conf=conf)
    print("states", json.dumps({"run": run.state, **{task.task_id: task.state for task in run.get_task_instances()}}))
"""


def test_a_passing_run_publishes_and_one_whose_gate_fails_does_not(communities, tmp_path):
    (tmp_path / "spark-defaults.conf").write_text(
        "spark.ui.enabled false\nspark.sql.shuffle.partitions 2\n"
        "spark.driver.extraJavaOptions -XX:TieredStopAtLevel=1\n"
    )
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "SPARK_CONF_DIR": str(tmp_path),
        "AIRFLOW_HOME": str(tmp_path / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "jobs" / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": "local[1]"}),
        "AIRFLOW_VAR_SPARKWALK_EDGES": str(communities[0]),
        "AIRFLOW_VAR_SPARKWALK_RUNS": str(tmp_path / "runs"),
        "AIRFLOW_VAR_SPARKWALK_JOBS": str(ROOT / "jobs"),
    }

    def airflow(*arguments):
        command = [ROOT / ".venv-airflow/bin/python", *arguments]
        result = subprocess.run(
            command,
            cwd=ROOT / "jobs" / "airflow",
            env=environment,
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout

    airflow("-m", "airflow", "db", "migrate")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    log = airflow(
        "-c", PROGRAM, json.dumps([{"options": options, "min_auc": least} for least in (0.55, 0.999)])
    )
    passing, failing = (
        json.loads(line.partition(" ")[2]) for line in log.splitlines() if line.startswith("states ")
    )
    assert set(passing.values()) == {"success"}, log[-5000:]
    stopped = {"run": "failed", "gate": "failed", "publish": "upstream_failed", "remember": "upstream_failed"}
    assert failing == passing | stopped
    assert "Error code is: 3" in log

    first, second = sorted((tmp_path / "runs").iterdir())
    assert len(published(first)) == 300
    assert not (second / "embeddings").exists()
    assert json.loads((second / "recorded.json").read_text())["settings"]["warm.start"] == str(first)
