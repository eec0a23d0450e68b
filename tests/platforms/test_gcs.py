import pytest

from servers import gcs_server
from storage import OnEveryStorage


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    with gcs_server(tmp_path_factory.mktemp("gcs")) as storage:
        yield storage


class TestGcs(OnEveryStorage):
    """With Spark as the engine, this needs no connector: only a DataFrame of the results does."""
