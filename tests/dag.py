"""Run the nightly DAG in real Airflow."""

import json
import os
import subprocess
import sys
from pathlib import Path

from graphs import QUICK
from servers import ROOT

PROGRAM = """
import json, sys
from sparkwalk_nightly import dag
for conf in json.loads(sys.argv[1]):
    run = dag.test(run_conf=conf)
    print("states", json.dumps({"run": run.state, **{task.task_id: task.state for task in run.get_task_instances()}}))
"""
QUICK_START = "-XX:TieredStopAtLevel=1"


def nights(folder, edges, master, least_aucs, **variables):
    """One run for each gate, in `folder/runs`. Gives each one's states by task, and the log."""
    (folder / "spark-defaults.conf").write_text(
        "spark.ui.enabled false\nspark.sql.shuffle.partitions 2\nspark.driver.host 127.0.0.1\n"
        f"spark.driver.extraJavaOptions {QUICK_START}\nspark.executor.extraJavaOptions {QUICK_START}\n"
    )
    environment = os.environ | {
        "PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}",
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_CONF_DIR": str(folder),
        "AIRFLOW_HOME": str(folder / "airflow"),
        "AIRFLOW__CORE__DAGS_FOLDER": str(ROOT / "jobs" / "airflow"),
        "AIRFLOW__CORE__LOAD_EXAMPLES": "false",
        "AIRFLOW_CONN_SPARK_DEFAULT": json.dumps({"conn_type": "spark", "host": master}),
        "AIRFLOW_VAR_SPARKWALK_EDGES": str(edges),
        "AIRFLOW_VAR_SPARKWALK_RUNS": str(folder / "runs"),
        "AIRFLOW_VAR_SPARKWALK_JOBS": str(ROOT / "jobs"),
    }

    def airflow(*arguments):
        result = subprocess.run(
            [ROOT / ".venv-airflow/bin/python", *arguments],
            cwd=ROOT / "jobs" / "airflow",
            env=environment | variables,
            capture_output=True,
            text=True,
            timeout=1800,
        )
        assert result.returncode == 0, result.stdout[-3000:] + result.stderr[-3000:]
        return result.stdout

    airflow("-m", "airflow", "db", "migrate")
    options = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]
    log = airflow("-c", PROGRAM, json.dumps([{"options": options, "min_auc": least} for least in least_aucs]))
    return [
        json.loads(line.partition(" ")[2]) for line in log.splitlines() if line.startswith("states ")
    ], log
