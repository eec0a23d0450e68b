"""The built wheel, among the packages of each Databricks runtime, and among the oldest that it admits."""

import re
import shutil

import pytest
import tomllib

from installs.environments import Environment, interpreter, run
from installs.runtimes import RUNTIMES, pins
from servers import ROOT

INSIDE = "tests/installs/in_runtime.py"
PIPELINE = "tests/platforms/test_pipeline.py::test_every_stage_and_evaluation[ansi]"


@pytest.fixture
def folder(tmp_path):
    """One with PyTorch takes 5 GB."""
    yield tmp_path / "environment"
    shutil.rmtree(tmp_path / "environment/lib", ignore_errors=True)


@pytest.mark.parametrize("kind", ["ml", "plain"])
@pytest.mark.parametrize("name", RUNTIMES)
def test_the_wheel_replaces_nothing_on_a_runtime_and_all_runs(wheel, folder, name, kind):
    runtime = RUNTIMES[name]
    environment, torch = Environment(folder, interpreter(runtime.python)), f"torch=={runtime.torch}"
    environment.add(*pins(runtime.plain), *([*pins(runtime.ml), torch] if kind == "ml" else []))
    if kind == "ml" and runtime.horovod:
        run(ROOT / "conf/install-horovod.sh", environment.python)

    before = environment.packages()
    run(environment.python, "-m", "pip", "install", wheel)
    assert before <= environment.packages()

    environment.add("pytest", "hypothesis", "implicit", "networkx")
    environment.test(INSIDE, "-k", "plain_install")
    environment.add(torch)
    environment.test(INSIDE, PIPELINE, "tests/platforms/test_notebooks.py", "-k", "not plain_install")


def test_every_lower_bound_runs(wheel, folder):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    extras = [
        own for extra, wanted in project["optional-dependencies"].items() if extra != "dev" for own in wanted
    ]
    oldest = [requirement.replace(">=", "==") for requirement in project["dependencies"] + extras]
    assert all("==" in requirement for requirement in oldest)
    environment = Environment(folder, interpreter(project["requires-python"].removeprefix(">=")))
    environment.add(wheel, *oldest, "pytest", "hypothesis")
    (version,) = re.findall(r"graphframes-py==(.*)", "\n".join(environment.packages()))
    environment.fetch_jar(f"io.graphframes:graphframes-spark3_2.12:{version}")
    environment.test(INSIDE, PIPELINE, "tests/platforms/test_graphframes.py")
