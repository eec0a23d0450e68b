"""The DAG, in real Airflow, with a real spark-submit for each task."""

import json

from dag import nights
from graphs import published


def test_a_passing_run_publishes_and_one_whose_gate_fails_does_not(communities, tmp_path):
    (passing, failing), log = nights(tmp_path, communities[0], "local[1]", [0.55, 0.999])
    assert set(passing.values()) == {"success"}, log[-5000:]
    stopped = {"run": "failed", "gate": "failed", "publish": "upstream_failed", "remember": "upstream_failed"}
    assert failing == passing | stopped
    assert "Error code is: 3" in log

    first, second = sorted((tmp_path / "runs").iterdir())
    assert len(published(first)) == 300
    assert not (second / "embeddings").exists()
    assert json.loads((second / "recorded.json").read_text())["settings"]["warm.start"] == str(first)
