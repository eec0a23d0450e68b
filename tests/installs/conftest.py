import sys

import pytest

from installs.environments import BARE, run
from servers import ROOT


@pytest.fixture(scope="session")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("sparkwalk-*-py3-none-any.whl"))


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    assert (
        run(BARE, "-c", "import importlib.util as u; print(u.find_spec('sparkwalk'))", cwd=folder) == "None\n"
    )
    run(ROOT / "conf" / "pack.sh", folder / "environment.tar.gz", PYTHON=str(BARE))
    return folder / "environment.tar.gz"
