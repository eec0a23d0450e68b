import base64
import hmac
from urllib.parse import urlencode

import pytest

import sparkwalk
from graphs import published
from servers import ACCOUNT, SECRET, azure_server
from sparkwalk import InputError, SparkwalkError
from sparkwalk.store.location import Location
from storage import SETTINGS, OnEveryStorage, configure, put, rows_in


@pytest.fixture(scope="module")
def storage(tmp_path_factory):
    with azure_server(tmp_path_factory.mktemp("azure")) as storage:
        yield storage


class TestAzure(OnEveryStorage):
    """With Spark as the engine, this needs no connector: only a DataFrame of the results does."""


def sas_token(key):
    fields = {"sp": "rwdlac", "ss": "b", "srt": "sco", "st": "", "se": "2999-01-01T00:00:00Z", "sip": ""}
    fields |= {"spr": "https", "sv": "2020-12-06", "ses": ""}
    signed = "".join(f"{line}\n" for line in [ACCOUNT, *fields.values()])
    signature = base64.b64encode(hmac.digest(key, signed.encode(), "sha256")).decode()
    return urlencode({name: value for name, value in fields.items() if value} | {"sig": signature})


def test_abfss_runs_over_tls_and_no_error_shows_a_sas_token(communities, monkeypatch, tmp_path, out):
    """Azurite cannot delete a folder with a token, so the run itself has the key."""

    def use(token):
        sas = {"fs.azure.account.auth.type": "SAS", "fs.azure.sas.fixed.token": token}
        configure(monkeypatch, tmp_path / "hadoop", storage.properties | sas)

    sparkwalk.publish(communities[0], out, **SETTINGS)
    with azure_server(tmp_path, tls=True) as storage:
        configure(monkeypatch, tmp_path / "hadoop", storage.properties)
        put(Location.of(f"{storage.root}/edges.csv"), communities[0].read_bytes())
        sparkwalk.publish(f"{storage.root}/edges.csv", f"{storage.root}/out", **SETTINGS)

        use(sas_token(base64.b64decode(SECRET)))
        Location.of(f"{storage.root}/note").write_bytes(b"written")
        assert Location.of(f"{storage.root}/note").read_bytes() == b"written"
        assert rows_in(Location.of(f"{storage.root}/out/embeddings"), "id").equals(published(out))

        missing = Location.of(f"{storage.root}/missing")
        with pytest.raises(SparkwalkError, match="sig=…&"):
            missing.copy(missing.parent / "copy")
        use(wrong := sas_token(b"wrong"))
        with pytest.raises(InputError, match=r"Cannot reach abfss://graphs@.*") as error:
            sparkwalk.publish(f"{storage.root}/out")
        assert wrong.partition("sig=")[2][:10] not in str(error.value)
