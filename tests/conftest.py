import os
import shlex
from contextlib import ExitStack
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings
from pyspark.sql import SparkSession

from graphs import planted, write_edges
from servers import connect_server
from sparkwalk.engine.choice import provided_session
from sparkwalk.engine.spark.session import find_session
from sparkwalk.settings import ClusterSettings

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ROOT = Path(__file__).resolve().parents[1]

os.environ["AWS_EC2_METADATA_DISABLED"] = "true"  # so that no client asks the machine for a region or keys


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no core idles at the end."""
    items.sort(key=lambda item: item.path.stem not in ("test_airflow", "test_standalone", "test_faults"))


def start_spark(folder, stack):
    """With slots for three workers, and the jars that `make test` has fetched."""
    options = ["--conf", f"spark.sql.warehouse.dir={folder / 'warehouse'}"]
    if jars := [
        f"local:{jar}"
        for jar in Path(os.environ.get("SPARKWALK_JARS", ROOT / ".venv/ivy/jars")).glob("*.jar")
    ]:
        options += ["--jars", ",".join(jars)]
    if any("delta" in jar for jar in jars):
        options += ["--conf", "spark.sql.extensions=io.delta.sql.DeltaSparkSessionExtension"]
        options += [
            "--conf",
            "spark.sql.catalog.spark_catalog=org.apache.spark.sql.delta.catalog.DeltaCatalog",
        ]
    if os.environ.get("SPARKWALK_CONNECT"):
        session = SparkSession.builder.remote(
            stack.enter_context(connect_server(folder, options))
        ).getOrCreate()
    else:
        with pytest.MonkeyPatch.context() as patch:
            patch.setenv("PYSPARK_SUBMIT_ARGS", shlex.join([*options, "pyspark-shell"]))
            session = find_session(ClusterSettings(master="local[3]"))
    stack.callback(session.stop)
    return session


@pytest.fixture(scope="session", autouse=True)
def one_session(tmp_path_factory):
    """All tests of a process share one real session, which starts when the first of them needs it.

    It stays active from then on, so it is hidden from the tests that do not ask for `spark`. They run in this process.
    """
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        session = cache(lambda: start_spark(tmp_path_factory.mktemp("spark"), stack))
        patch.setattr("sparkwalk.engine.spark.engine.find_session", lambda _: session())
        patch.setattr("sparkwalk.run.arguments.provided_session", lambda: None)
        yield session


@pytest.fixture(scope="session")
def shared_spark(one_session):
    """The session, for a test that hands it to some calls and not to others."""
    return one_session()


@pytest.fixture
def spark(shared_spark, monkeypatch):
    """The session, which every call of the test then finds active."""
    monkeypatch.setattr("sparkwalk.run.arguments.provided_session", provided_session)
    return shared_spark


@pytest.fixture(params=["local", "spark"])
def engine_options(request, one_session):
    """Runs a test on each engine."""
    return {"spark": one_session()} if request.param == "spark" else {}


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("SPARKWALK_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"the public graphs are not in {folder}; set SPARKWALK_DATA")
    return folder


@pytest.fixture(scope="session")
def communities(tmp_path_factory):
    """Files of 300 nodes in 3 planted communities, where a node's class is `node % 3`."""
    folder = tmp_path_factory.mktemp("communities")
    edges = write_edges(folder / "edges.csv", planted(300, 3, seed=1))
    labels = write_edges(
        folder / "labels.csv", [(node, f"class{node % 3}") for node in range(300)], "id,label"
    )
    return edges, labels


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def words(tmp_path_factory):
    """Words that hint at `node % 3`, for nodes 10 to 329. The graph has nodes 0 to 299."""
    random, nodes = np.random.default_rng(0), np.arange(10, 330)
    chance = np.where(nodes[:, None] % 3 == np.arange(60) % 3, 0.35, 0.04)
    rows = [
        (nodes[row], f"w{column}", 1) for row, column in np.argwhere(random.random(chance.shape) < chance)
    ]
    return write_edges(tmp_path_factory.mktemp("words") / "words.csv", rows)


@pytest.fixture(scope="session")
def root():
    """CI always runs these."""
    if os.geteuid() and not os.environ.get("CI"):
        pytest.skip("network namespaces and mounts need root")
