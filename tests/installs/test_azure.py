import pytest

from servers import azure_server
from storage import OnEveryStorage


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    with azure_server(tmp_path_factory.mktemp("azure")) as storage:
        yield storage


class TestAzure(OnEveryStorage):
    """With Spark as the engine, this needs no connector: only a DataFrame of the results does."""
