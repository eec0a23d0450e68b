"""How Spark's settings become PyArrow's. Nothing here opens a connection."""

import os
import pickle

import pyarrow.fs
import pytest

import sparkwalk
from servers import write_site
from sparkwalk import InputError
from sparkwalk.inputs.files import list_input
from sparkwalk.inputs.table_folders import TableFolder, read_table_folder
from sparkwalk.store import hadoop
from sparkwalk.store.location import Location
from storage import configure

S3, GCS, AZURE = "s3a://b/x", "gs://b/x", "abfss://c@a.dfs.core.windows.net/x"
OWN = ".a.dfs.core.windows.net"
KEYS = {"fs.s3a.access.key": "id", "fs.s3a.secret.key": "hush"}
PROVIDER = "fs.s3a.aws.credentials.provider"
ROLE = {
    PROVIDER: "org.apache.hadoop.fs.s3a.auth.AssumedRoleCredentialProvider",
    "fs.s3a.assumed.role.arn": "arn:r",
}
OAUTH = {"fs.azure.account.auth.type": "OAuth", "fs.azure.account.oauth2.client.id": "me"}


@pytest.fixture
def given(monkeypatch, tmp_path):
    for name in list(os.environ):
        if name.startswith(("AWS_", "GOOGLE_")) and name != "AWS_EC2_METADATA_DISABLED":
            monkeypatch.delenv(name)
    return lambda properties: configure(monkeypatch, tmp_path / "hadoop", properties)


def options_of(uri):
    return dict(Location.of(uri).store.access.options)


@pytest.mark.parametrize(
    ("endpoint", "region"),
    [
        ("s3.eu-west-2.amazonaws.com", "eu-west-2"),
        ("https://s3-ap-southeast-1.amazonaws.com/", "ap-southeast-1"),
        ("s3.dualstack.us-gov-west-1.amazonaws.com", "us-gov-west-1"),
        ("s3.cn-north-1.amazonaws.com.cn", "cn-north-1"),
        ("https://bucket.vpce-0a1-b2.s3.eu-central-1.vpce.amazonaws.com", "eu-central-1"),
        ("http://127.0.0.1:9000", "us-east-1"),
    ],
)
def test_the_region_comes_from_the_endpoint(given, endpoint, region):
    given({"fs.s3a.endpoint": endpoint})
    assert options_of(S3) == {"endpoint_override": endpoint, "region": region}


@pytest.mark.parametrize(
    ("uri", "properties", "options"),
    [
        (S3, {"fs.s3a.endpoint": "s3.amazonaws.com"}, {}),
        (S3, KEYS | {"fs.s3a.bucket.b.access.key": "own"}, {"access_key": "own", "secret_key": "hush"}),
        (S3, {"fs.s3a.bucket.other.endpoint.region": "x", "fs.s3a.endpoint.region": "y"}, {"region": "y"}),
        (
            S3,
            KEYS | {PROVIDER: "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider"},
            {"anonymous": True},
        ),
        (S3, KEYS | {PROVIDER: "com.amazonaws.auth.InstanceProfileCredentialsProvider"}, {}),
        (S3, ROLE | {"fs.s3a.assumed.role.external.id": "e"}, {"role_arn": "arn:r", "external_id": "e"}),
        (S3, {"fs.s3a.assumed.role.arn": "arn:r"}, {}),  # S3A too needs the provider
        (S3, {"fs.s3a.credentialsType": "AssumeRole", "fs.s3a.stsAssumeRole.arn": "d"}, {"role_arn": "d"}),
        (GCS, {"fs.gs.auth.impersonation.service.account": "a@p"}, {"target_service_account": "a@p"}),
        (GCS, {"fs.gs.auth.type": "COMPUTE_ENGINE"}, {}),
        (
            "hdfs:///x",
            {"fs.defaultFS": "hdfs://${host}", "host": "name", "hadoop.rpc.protection": "privacy"},
            {"url": "hdfs://name:8020", "user": "ann", "umask": 0o22, "hadoop.rpc.protection": "privacy"},
        ),
    ],
)
def test_properties_are_followed(given, monkeypatch, uri, properties, options):
    monkeypatch.setenv("SPARK_USER", "ann")
    given(properties)
    assert options_of(uri) == options


@pytest.mark.parametrize(
    ("properties", "identity"),
    [
        ({}, {}),
        (
            {f"fs.azure.account.key{OWN}": "aHVzaA==", "fs.azure.account.key": "eA=="},
            {"account_key": "aHVzaA=="},
        ),
        (
            {f"fs.azure.account.auth.type{OWN}": "SAS", "fs.azure.sas.fixed.token": "sv=1"},
            {"sas_token": "?sv=1"},
        ),
        (OAUTH | {"fs.azure.account.oauth.provider.type": "x.MsiTokenProvider"}, {"client_id": "me"}),
        (
            OAUTH
            | {
                "fs.azure.account.oauth.provider.type": "x.ClientCredsTokenProvider",
                "fs.azure.account.oauth2.client.secret": "hush",
                "fs.azure.account.oauth2.client.endpoint": "https://login.microsoftonline.com/t/oauth2/token",
            },
            {"tenant_id": "t", "client_id": "me", "client_secret": "hush"},
        ),
    ],
)
def test_abfss_has_its_identity_and_is_never_in_the_clear(given, properties, identity):
    given(properties | {"fs.azure.always.use.https": "false"})
    place = Location.of(AZURE)
    address = {f"{part}_storage_authority": f".{part}.core.windows.net" for part in ("blob", "dfs")}
    address |= {f"{part}_storage_scheme": "https" for part in ("blob", "dfs")}
    assert options_of(AZURE) == {"account_name": "a", **address, **identity}
    assert (place.path, place.for_spark, place.fs.type_name) == ("c/x", AZURE, "abfs")


@pytest.mark.parametrize(
    ("uri", "properties"),
    [
        (S3, {PROVIDER: "com.example.VaultProvider"}),
        (S3, {"fs.s3a.delegation.token.binding": "hush"}),
        (S3, ROLE | {"fs.s3a.assumed.role.policy": "hush"}),
        (S3, ROLE | {"fs.s3a.access.key": "hush"}),
        (S3, {"fs.s3a.encryption.key": "hush", "fs.s3a.encryption.algorithm": "SSE-C"}),
        (S3, {"fs.s3a.bucket.b.server-side-encryption-algorithm": "CSE-KMS"}),
        (S3, {"fs.s3.cse.enabled": "true"}),
        (S3, {"hadoop.security.credential.provider.path": "jceks://file/hush"}),
        (GCS, {"fs.gs.encryption.key": "hush"}),
        (GCS, {"google.cloud.auth.service.account.private.key": "hush"}),
        (GCS, {"fs.gs.auth.type": "USER_CREDENTIALS"}),
        (GCS, {"fs.gs.auth.service.account.json.keyfile": "/key.json"}),
        (AZURE, {f"fs.azure.encryption.encoded.client-provided-key{OWN}": "hush"}),
        (AZURE, {"fs.azure.account.auth.type": "Custom"}),
        (AZURE, {"fs.azure.account.keyprovider": "x.ShellDecryptionKeyProvider"}),
    ],
)
def test_what_cannot_be_followed_is_refused_by_name(given, uri, properties):
    given(properties)
    with pytest.raises(InputError, match=f"{list(properties)[-1]}.* cannot follow") as error:
        _ = Location.of(uri).fs
    assert "hush" not in str(error.value)


@pytest.mark.parametrize(
    ("properties", "allowed"),
    [
        ({"fs.s3a.encryption.algorithm": "AES256"}, True),
        ({"fs.s3a.encryption.algorithm": "AES256", "fs.s3a.endpoint": "http://127.0.0.1:9000"}, False),
        ({"fs.s3a.encryption.algorithm": "DSSE-KMS"}, False),
        (
            {
                "fs.s3a.encryption.algorithm": "AES256",
                "fs.s3a.bucket.b.server-side-encryption-algorithm": "SSE-KMS",
            },
            False,
        ),
        ({"fs.s3a.bucket.other.encryption.algorithm": "SSE-KMS"}, True),
        ({"fs.s3.enableServerSideEncryption": "true"}, True),
        ({"fs.s3.enableServerSideEncryption": "true", "fs.s3.serverSideEncryption.kms.keyId": "k"}, False),
    ],
)
def test_s3_is_written_only_if_its_default_encryption_is_enough(given, properties, allowed):
    given(properties)
    assert (not Location.of(S3).store.access.write_refusal) == allowed


def test_keys_in_the_environment_do_not_replace_the_machines_role(given, monkeypatch):
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "id")
    given({PROVIDER: "org.apache.hadoop.fs.s3a.auth.IAMInstanceCredentialsProvider"})
    with pytest.raises(InputError, match="AWS_ACCESS_KEY_ID"):
        options_of(S3)


def test_the_files_of_a_spark_that_starts_later_count_in_its_order(given, monkeypatch, tmp_path):
    given({"fs.s3a.endpoint": "site", "fs.s3a.endpoint.region": "site", "fs.s3a.access.key": "site"})
    (tmp_path / "spark-defaults.conf").write_text(
        "# spark.hadoop.fs.s3a.access.key no\nspark.hadoop.fs.s3a.endpoint  file\n"
        "spark.hadoop.fs.s3a.endpoint.region=file"
    )
    monkeypatch.setenv("SPARK_CONF_DIR", str(tmp_path))
    monkeypatch.setenv("PYSPARK_SUBMIT_ARGS", "--conf spark.hadoop.fs.s3a.endpoint=flag pyspark-shell")
    assert options_of(S3) == {"endpoint_override": "flag", "region": "file", "access_key": "site"}

    monkeypatch.setenv("HADOOP_CONF_DIR", str(write_site(tmp_path / "broken/core-site.xml", {"<": ""})))
    with pytest.raises(InputError, match=r"Cannot read .*core-site\.xml"):
        options_of(S3)


def test_a_task_gets_the_drivers_access_and_shows_none_of_it(given):
    given(KEYS)
    sent = pickle.dumps(Location.of(S3) / "y")
    given({})
    place = pickle.loads(sent)
    assert place.store.access.options["secret_key"] == "hush"
    assert "hush" not in f"{place} {place!r} {place.store!r} {place.store.access!r} {place.spark_options}"


def test_a_classic_session_opens_a_keystore(given, shared_spark, tmp_path, request):
    key, java = "hadoop.security.credential.provider.path", shared_spark._jvm.org.apache.hadoop
    shared_spark.conf.set(key, f"localjceks://file{tmp_path}/keys.jceks")
    request.addfinalizer(lambda: shared_spark.conf.unset(key))
    request.addfinalizer(lambda: hadoop.follow(None))
    configuration = shared_spark._jsparkSession.sessionState().newHadoopConf()
    (keystore,) = java.security.alias.CredentialProviderFactory.getProviders(configuration)
    for name, value in KEYS.items():
        keystore.createCredentialEntry(
            name, shared_spark._jvm.java.nio.CharBuffer.allocate(len(value)).put(value).array()
        )
    keystore.flush()
    hadoop.follow(hadoop.ClassicProperties(shared_spark))
    assert options_of(S3) == {"access_key": "id", "secret_key": "hush"}


def test_s3_keeps_its_spelling_where_the_platform_defines_it(given):
    given({})
    assert Location.of("s3://b/x").for_spark == "s3a://b/x"
    given({"fs.s3.impl": "com.amazon.ws.emr.hadoop.fs.EmrFileSystem"})
    assert Location.of("s3://b/x").for_spark == "s3://b/x"


@pytest.mark.parametrize(
    ("path", "mount"), [("dbfs:/data/t", "/dbfs/data/t"), ("dbfs:/Volumes/t", "/Volumes/t")]
)
def test_a_delta_folder_on_databricks_goes_to_spark_in_its_own_spelling(
    monkeypatch, shared_spark, path, mount
):
    """Open-source Spark has no such scheme, and says so."""
    monkeypatch.setenv("DATABRICKS_RUNTIME_VERSION", "15.4")
    folder = Location.of(path)
    assert (folder.path, folder.for_spark) == (mount, path)
    with pytest.raises(InputError, match='No FileSystem for scheme "dbfs"'):
        read_table_folder(path, list_input(folder), [TableFolder("Delta", folder, [])], lambda: shared_spark)


@pytest.mark.parametrize(
    "uri", ["s3a://id:hush@b/x", "s3://id:12/hush@b", "hdfs://id:hush@name:8020/x", f"{AZURE}?sv=1&sig=hush"]
)
def test_a_uri_may_not_hold_a_secret(uri):
    with pytest.raises(InputError, match="may not hold a password") as error:
        sparkwalk.publish(uri)
    assert "hush" not in str(error.value)


def test_unclear_places_and_an_old_pyarrow_are_explained(given, monkeypatch):
    given({})
    with pytest.raises(InputError, match="CONTAINER@ACCOUNT"):
        sparkwalk.publish("abfss://container/x")
    with pytest.raises(InputError, match="HADOOP_CONF_DIR, or write hdfs://HOST:PORT"):
        sparkwalk.publish("hdfs:///x")
    monkeypatch.delattr(pyarrow.fs, "AzureFileSystem")
    with pytest.raises(InputError, match=r"cannot reach abfss://c@old\..*Upgrade it"):
        _ = Location.of("abfss://c@old.dfs.core.windows.net/x").fs
