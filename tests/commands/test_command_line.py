import json
import os
import runpy
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import sparkwalk
from graphs import QUICK, published, write_edges
from sparkwalk.cli import main
from sparkwalk.settings import SETTINGS

ROOT = Path(__file__).resolve().parents[2]
BIN = Path(sys.executable).parent
FLAGS = [f"--{name.replace('_', '-')}={value}" for name, value in QUICK.items()]


def run(*command, **environment):
    return subprocess.run(
        list(map(str, command)),
        capture_output=True,
        text=True,
        timeout=300,
        env=os.environ | environment,
        check=False,
    )


@pytest.fixture
def command(capsys):
    def call(*arguments):
        main(list(map(str, arguments)))
        return capsys.readouterr()

    return call


def test_help_names_every_flag_and_loads_no_heavy_library():
    result = run(sys.executable, "-X", "importtime", "-m", "sparkwalk", "--help")
    assert result.returncode == 0, result.stderr
    assert [setting.flag for setting in SETTINGS.values() if setting.flag not in result.stdout] == []
    assert not {"numpy", "pyspark"} & set(result.stderr.split())


def test_results_go_to_standard_output_and_the_summary_to_standard_error(command, tmp_path, out):
    edges = write_edges(tmp_path / "e.csv", [(1, 2, 1), (2, 1, 1), (3, 3, 1), (2, 4, 0)])
    printed = command("embed", edges, "--dimensions", 4, out)
    assert printed.out == ""
    for fact in (
        "weights from column 3",
        "1 self-loop dropped",
        "1 zero weight",
        "1 repeated row",
        "4 rows in",
    ):
        assert fact in printed.err
    printed = command("embed", out, "--json", "--quiet")
    assert printed.err == ""
    assert all(stage["reused"] for stage in json.loads(printed.out)["stages"])


def test_evaluations_print_the_promised_keys(command, communities, out):
    links = json.loads(command("evaluate", "links", communities[0], out, "--json", *FLAGS).out)
    assert list(links["auc"]) == ["hadamard", "average", "l1", "l2"]
    assert list(links["baselines"]) == ["common_neighbours", "resource_allocation", "degree_product"]
    arguments = [
        "evaluate",
        "classes",
        out,
        "--labels",
        communities[1],
        "--train-ratio",
        "0.2,.50",
        "--repeats",
        2,
    ]
    classes = json.loads(command(*arguments, "--json").out)
    assert list(classes["micro_f1"]) == list(classes["macro_f1"]) == ["0.2", "0.5"]
    assert f"{classes['micro_f1']['0.5']:.4f} ±" in command(*arguments).out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "Give a command"),
        (["embd", "o"], "Did you mean `embed`"),
        (["embed", "o", "--dimension", "3"], "Did you mean --dimensions"),
        (["embed", "o", "--verbose"], "no flag --verbose. See `sparkwalk --help`"),
        (["fit", "o"], "no command `fit`. See `sparkwalk --help`"),
        (["evalute", "links", "o"], "Did you mean `evaluate links`"),
        (["embed", "a", "b", "c"], "Put a glob in quotes"),
        (["embed", "o", "--set", "seed"], "section.key=value"),
        (["embed", "o", "--config", "none.toml"], "none.toml"),
        (["embed", "o"], "no recorded graph"),
        (["embed", "none.csv", "o"], "no file"),
        (["evaluate", "classes", "e.csv", "o"], "needs --labels"),
        (["export", "word2vec", "o", "d"], "Nothing is published"),
    ],
)
def test_bad_input_exits_with_2_and_one_line(arguments, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit) as stop:
        main(arguments)
    (line,) = capsys.readouterr().err.splitlines()
    assert (stop.value.code, list(tmp_path.iterdir())) == (2, [])
    assert message in line


def test_the_installed_command_is_silent_and_needs_no_pytorch(communities, tmp_path, out):
    (tmp_path / "torch.py").write_text("raise ImportError('PyTorch was imported')")
    result = run(BIN / "sparkwalk", "embed", communities[0], out, "--quiet", *FLAGS, PYTHONPATH=str(tmp_path))
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")
    sparkwalk.embed(communities[0], tmp_path / "here", **QUICK)
    assert published(out).equals(published(tmp_path / "here"))


def test_kernels_compile_where_no_cache_can_be_written():
    code = "from sparkwalk.kernels.random import uniform as u; print(u(1, 2), type(u._cache).__name__)"
    result = run(
        sys.executable, "-c", code, NUMBA_CACHE_LOCATOR_CLASSES="UserProvidedCacheLocator", NUMBA_CACHE_DIR=""
    )
    assert result.stdout.split()[1:] == ["NullCache"], result.stderr


def test_jobs_run_by_spark_submit(communities, tmp_path, out):
    """Those of the single stages and of `evaluate links` run in test_airflow.py."""

    def submit(job, *arguments):
        options = [
            "--master",
            "local[2]",
            "--properties-file",
            ROOT / "conf" / "spark" / "standalone.properties",
        ]
        options += ["--conf", "spark.ui.enabled=false", "--driver-java-options", "-XX:TieredStopAtLevel=1"]
        script = ROOT / "jobs" / f"{job}.py"
        result = run(
            BIN / "spark-submit", *options, script, *arguments, "--json", PATH=f"{BIN}:{os.environ['PATH']}"
        )
        assert result.returncode == 0, result.stdout + result.stderr
        return json.loads(result.stdout.splitlines()[-1])

    submit("embed", communities[0], out, "--config", ROOT / "conf" / "laptop.toml", "--workers", 2)
    sparkwalk.embed(communities[0], tmp_path / "here", config=ROOT / "conf" / "laptop.toml")
    assert published(out).equals(published(tmp_path / "here"))
    assert (
        submit("evaluate_classes", out, "--labels", communities[1], "--repeats", 1)["micro_f1"]["0.5"] > 0.95
    )
    submit("export", "walks", out, tmp_path / "walks")
    assert len(pd.read_parquet(tmp_path / "walks")) == 300


@pytest.mark.parametrize("script", sorted((ROOT / "jobs").glob("*.py")), ids=lambda script: script.stem)
def test_each_job_is_the_command_of_its_name(script, monkeypatch, capsys):
    monkeypatch.setattr("sys.argv", [str(script)])
    with pytest.raises(SystemExit):
        runpy.run_path(str(script), run_name="__main__")
    assert f"Usage: sparkwalk {script.stem.replace('_', ' ')} " in capsys.readouterr().err
