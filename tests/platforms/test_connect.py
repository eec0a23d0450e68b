import os
import subprocess
import sys

from servers import ROOT


def test_the_pipeline_runs_through_a_spark_connect_server(tmp_path):
    command = [
        sys.executable,
        "-m",
        "pytest",
        "tests/platforms/test_pipeline.py",
        "-k",
        "ansi",
        f"--basetemp={tmp_path}",
    ]
    result = subprocess.run(
        command, cwd=ROOT, env=os.environ | {"SPARKWALK_CONNECT": "1"}, capture_output=True, text=True
    )
    assert "1 passed" in result.stdout, result.stdout[-5000:]
