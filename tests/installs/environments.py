"""Python environments like the users', built by uv from conda-forge's interpreters and PyPI's packages."""

import os
import subprocess
import sys
from pathlib import Path

from servers import ROOT

BARE = Path(sys.base_prefix, "bin", "python3")


def run(*command, cwd=ROOT, **environment):
    unset = ("PYTHONPATH", "SPARK_HOME", "PYSPARK_PYTHON")
    clean = {name: value for name, value in os.environ.items() if name not in unset}
    result = subprocess.run(
        list(map(str, command)), cwd=cwd, env=clean | environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:] + result.stderr[-3000:]
    return result.stdout


def uv(*arguments, **environment):
    return run(sys.executable, "-m", "uv", "--quiet", "--system-certs", *arguments, **environment)


def interpreter(version):
    prefix = ROOT / f".venv-python-{version}"
    if not (prefix / "bin/python").exists():
        run(
            ROOT / ".venv-rattler/bin/python",
            ROOT / "conf/install-program.py",
            prefix,
            "python",
            f"{version}.*",
        )
    return prefix / "bin/python"


class Environment:
    def __init__(self, folder, python):
        uv("venv", "--clear", "--python", python, folder)
        self.folder, self.python = folder, folder / "bin/python"

    def packages(self):
        return set(run(sys.executable, "-m", "uv", "pip", "freeze", "--python", self.python).splitlines())

    def add(self, *requirements):
        """What it has already stays."""
        (kept := self.folder / "kept.txt").write_text("\n".join(self.packages()))
        # pandas 1.5 has no wheel for Python 3.12, and builds only with an old setuptools.
        (building := self.folder / "building.txt").write_text("setuptools<75")
        limits = ["--constraint", kept, "--build-constraint", building]
        uv("pip", "install", "--python", self.python, *limits, *requirements, CFLAGS="-O0 -g0")

    def fetch_jar(self, coordinates):
        """Spark fetches it as it starts an empty program."""
        (empty := self.folder / "empty.py").touch()
        options = ["--conf", f"spark.jars.ivy={self.folder}", "--packages", coordinates]
        run(self.folder / "bin/spark-submit", *options, empty, PATH=self._path)

    @property
    def _path(self):
        return f"{self.python.parent}:{os.environ['PATH']}"

    def test(self, *files, **environment):
        """In a network of its own, since Spark 3's Connect server may listen on every interface."""
        alone = ["unshare", "--net", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
        environment = {
            "SPARKWALK_JARS": str(self.folder / "jars"),
            "CI": "1",
            "PATH": self._path,
        } | environment
        options = ["--tb=short", "-p", "no:cacheprovider", f"--basetemp={self.folder / 'tests'}"]
        assert "skipped" not in run(*alone, self.python, "-m", "pytest", *options, *files, **environment)
