"""Embed a graph each night, check it, and publish it. Each run continues the last one that published.

Airflow needs an environment of its own, so this file does not import sparkwalk. It reads these Variables:

    sparkwalk_edges     a path, URI or table name
    sparkwalk_runs      where each run gets a folder
    sparkwalk_jobs      where spark-submit finds the scripts of jobs/
    sparkwalk_archive   optional: what conf/pack.sh wrote
    sparkwalk_latest    which it writes itself: the folder of the last run that published
"""

import os
import re
import subprocess
from datetime import datetime, timedelta, timezone
from tempfile import TemporaryDirectory
from typing import Any

from airflow.providers.apache.spark.operators.spark_submit import SparkSubmitOperator
from airflow.sdk import DAG, Connection, Param, Variable, chain, task


class Submit(SparkSubmitOperator):
    """In client mode the driver starts here, where Spark unpacks no archive for it."""

    conf: dict[str, str]

    def execute(self, context: Any) -> None:
        archive = self.conf.get("spark.archives", "").rpartition("#")[0].removeprefix("file://")
        if not archive or Connection.get("spark_default").extra_dejson.get("deploy-mode") == "cluster":
            return super().execute(context)
        with TemporaryDirectory() as folder:
            if not (python := os.environ.get("PYSPARK_DRIVER_PYTHON")):
                if not os.path.isfile(archive):
                    raise ValueError(
                        f"The driver runs here, and {archive} is no file here. Set PYSPARK_DRIVER_PYTHON to a Python "
                        "that has sparkwalk, or give the connection the deploy mode `cluster`."
                    )
                subprocess.run(["tar", "-xf", archive, "-C", folder], check=True)
                python = f"{folder}/bin/python"
            # Spark would take the executors' spark.pyspark.python before PYSPARK_DRIVER_PYTHON.
            self.conf = self.conf | {"spark.pyspark.driver.python": python}
            return super().execute(context)


with DAG(
    "sparkwalk_nightly",
    doc_md=__doc__,
    schedule="@daily",
    start_date=datetime(2026, 1, 1, tzinfo=timezone.utc),
    catchup=False,
    max_active_runs=1,
    default_args={"retries": 2, "retry_delay": timedelta(minutes=5)},
    render_template_as_native_obj=True,
    params={
        "options": Param(
            [], type="array", items={"type": "string"}, description="Flags, such as --dimensions=64."
        ),
        "warm_start": Param(True, type="boolean", description="Keep the vectors in the last run's space."),
        "min_auc": Param(0.8, type="number"),
        "min_recall": Param(
            None, type=["null", "number"], description="The lowest recall@10 of recommendations."
        ),
        "max_drift": Param(0.1, type="number"),
        "max_lost": Param(0.25, type=["null", "number"], description="Raise it for a sliding window."),
        "output_table": Param(None, type=["null", "string"]),
    },
) as dag:

    @task(multiple_outputs=True)
    def prepare(**context: Any) -> dict[str, Any]:
        """Decided once, so that a retry submits the very same command. A run started by hand may have no date."""
        params, name = context["params"], re.sub(r"[^\w.-]", "_", context["run_id"])
        out = f"{Variable.get('sparkwalk_runs').rstrip('/')}/{name}"
        earlier = params["warm_start"] and Variable.get("sparkwalk_latest", None)
        first = [Variable.get("sparkwalk_edges"), out, *params["options"]]
        archive = Variable.get("sparkwalk_archive", None)
        environment = {
            "spark.archives": f"{archive}#environment",
            "spark.pyspark.python": "./environment/bin/python",
        }
        gates = [
            f"--{name.replace('_', '-')}={str(params[name]).lower()}"
            for name in ("min_auc", "max_drift", "max_lost", "min_recall")
        ]
        return {
            "conf": environment if archive else {},
            "first": first + [f"--warm-start={earlier}"] * bool(earlier),
            # Without EDGES, a stage goes on from the copy that the first one made.
            "next": [out],
            "gate": [out, gates[0]],
            "last": [out, *gates]
            + [f"--output-table={params['output_table']}"] * bool(params["output_table"]),
        }

    @task
    def remember(arguments: list[str]) -> None:
        Variable.set("sparkwalk_latest", arguments[0])

    commands = prepare()

    def submit(name: str, job: str, arguments: str = "next", **options: Any) -> Submit:
        return Submit(
            task_id=name,
            name=f"sparkwalk-{name}",
            application=f"{{{{ var.value.sparkwalk_jobs }}}}/{job}.py",
            application_args=commands[arguments],
            conf=commands["conf"],
            durable=False,  # a job that is submitted again goes on by itself
            **options,
        )

    chain(
        submit("partition", "partition", "first"),
        submit("walk", "walk"),
        submit("sample", "sample"),
        submit("train", "train"),
        submit("evaluate", "evaluate_links"),
        submit("gate", "evaluate_links", "gate", retries=0),  # it scores the model that `evaluate` built
        submit("publish", "publish", "last"),
        remember(commands["next"]),
    )
