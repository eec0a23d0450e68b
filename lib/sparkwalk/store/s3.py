"""Reach S3 with the address, region and identity that Spark's S3A connector has."""

import os
import re
from typing import Any

import pyarrow.fs

from sparkwalk.store.hadoop import Properties
from sparkwalk.store.stores import OWN_KEY_REMEDY, Access, ObjectStore

_KEYS = {
    "access_key": ("access.key", "AWS_ACCESS_KEY_ID"),
    "secret_key": ("secret.key", "AWS_SECRET_ACCESS_KEY"),
    "session_token": ("session.token", "AWS_SESSION_TOKEN"),
}
_CENTRAL = re.compile(r"^(https?://)?s3\.amazonaws\.com/?$")
"""Spark 3.5 fills it in where no endpoint is given. S3A then looks for the bucket's own region."""
_AWS_HOST = re.compile(r"(?:\w+://)?(?:.*\.)?s3([.-].*)\.amazonaws\.com(?:\.cn)?(?::\d+)?/?")
_REGION = re.compile(r"[a-z]{2}(?:-[a-z]+)+-\d+")

# Credential providers, by how their class names begin in either of AWS's Java libraries.
_FROM_PROPERTIES = ("SimpleAWS", "TemporaryAWS", "BasicAWS")
_FROM_ENVIRONMENT = ("EnvironmentVariable",)
_BY_AWS_RULES = ("DefaultAWSCredentials", "DefaultCredentials")
_FROM_MACHINE = ("IAMInstance", "InstanceProfile", "Container", "EC2Container", "WebIdentityToken", "Profile")

_IDENTITY_REMEDY = (
    "Give this bucket keys, an instance role or a role to assume, by fs.s3a.bucket.NAME.* properties."
)
_VOUCHED = "sparkwalk.encrypted.buckets"


class S3(ObjectStore):
    ADVICE = (
        " Give the endpoint and the keys as spark.hadoop.fs.s3a.* properties, or as AWS_ENDPOINT_URL, "
        "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
    )
    LARGEST_COPY = 5 * 10**9

    def find_access(self, properties: Properties) -> Access:
        self.refuse_keystore(properties)
        unfollowed = ["delegation.token.binding", "security.credential.provider.path", "accesspoint.arn"]
        self.refuse_any(properties, self._keys(*unfollowed), _IDENTITY_REMEDY)
        self.refuse_any(properties, ["fs.s3.customAWSCredentialsProvider"], _IDENTITY_REMEDY)

        if properties.get(*self._keys("endpoint.fips")).lower() == "true":
            raise self.refusal("fs.s3a.endpoint.fips", "Name the FIPS host in fs.s3a.endpoint instead.")

        endpoint, region = (properties.get(*self._keys(name)) for name in ("endpoint", "endpoint.region"))
        endpoint, for_spark = _CENTRAL.sub("", endpoint), {}
        if not endpoint and (endpoint := _variable("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL")):
            for_spark = {"fs.s3a.endpoint": endpoint, "fs.s3a.path.style.access": "true"}
        aws = _AWS_HOST.fullmatch(endpoint)
        if not region and aws and (named := _REGION.search(aws[1])):
            region = named[0]
        if not region:
            region = _variable("AWS_REGION", "AWS_DEFAULT_REGION") or "us-east-1" * bool(endpoint)
            for_spark |= {"fs.s3a.endpoint.region": region} if for_spark else {}

        plain = properties.get(*self._keys("connection.ssl.enabled")).lower() == "false"
        options = {"endpoint_override": endpoint, "region": region, "scheme": "http" * plain}
        # EMR and Databricks define `s3`. Hadoop itself has only `s3a`.
        scheme = self.scheme if properties.get(f"fs.{self.scheme}.impl") else "s3a"
        return Access(
            {name: value for name, value in (options | self._identity(properties)).items() if value},
            self._write_refusal(properties, bool(aws) or not endpoint),
            f"{scheme}://{self.authority}",
            for_spark,
        )

    def connect(self, **options: Any) -> pyarrow.fs.FileSystem:
        kind = self.arrow_class("S3FileSystem", "Install PyPI's build of it.")
        if "region" not in options:
            options["region"] = pyarrow.fs.resolve_s3_region(self.authority)
        return kind(**options)

    def _keys(self, *names: str) -> list[str]:
        """A bucket's own property comes before the general one, under any of its names."""
        bucket = f"fs.s3a.bucket.{self.authority}."
        return [prefix + name for prefix in (bucket, f"{bucket}fs.s3a.", "fs.s3a.") for name in names]

    def _identity(self, properties: Properties) -> dict[str, Any]:
        """The first of S3A's providers that has credentials. With none, each process goes by AWS's own rules."""
        given = ambient = {name: _variable(variable) for name, (_, variable) in _KEYS.items()}
        if not (ambient["access_key"] and properties.hides(*self._keys("access.key", "secret.key"))):
            given = {name: properties.get(*self._keys(key)) for name, (key, _) in _KEYS.items()}
        key, listed = properties.first(*self._keys("aws.credentials.provider"))
        providers = [name.rpartition(".")[2] for name in re.findall(r"[^,\s]+", listed)] or ["SimpleAWS"]
        databricks = properties.get(*self._keys("credentialsType"))
        if databricks == "Custom":
            raise self.refusal("fs.s3a.credentialsType", _IDENTITY_REMEDY)
        if databricks == "AssumeRole":
            providers = ["AssumedRole"]

        for provider in providers:
            if provider.startswith(_FROM_PROPERTIES):
                if given["access_key"]:
                    return given
            elif provider.startswith(_FROM_ENVIRONMENT):
                if ambient["access_key"]:
                    return ambient
            elif provider.startswith(_BY_AWS_RULES):
                return ambient
            elif provider.startswith("Anonymous"):
                return {"anonymous": True}
            elif provider.startswith("AssumedRole"):
                return self._role(properties, given["access_key"] not in ("", ambient["access_key"]))
            elif not provider.startswith(_FROM_MACHINE):
                raise self.refusal(f"{provider} in {key}", _IDENTITY_REMEDY)
            elif ambient["access_key"]:
                raise self.refusal(
                    f"{provider} in {key}", "It would take AWS_ACCESS_KEY_ID first: unset that."
                )
            else:
                break
        return ambient

    def _role(self, properties: Properties, by_own_keys: bool) -> dict[str, Any]:
        self.refuse_any(properties, self._keys("assumed.role.policy"), "Put that policy on the role itself.")
        if by_own_keys:
            raise self.refusal(
                "both fs.s3a.access.key and a role to assume",
                "Give the keys as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, on the executors too.",
            )
        if not (role := properties.get(*self._keys("assumed.role.arn", "stsAssumeRole.arn"))):
            raise self.refusal("a role that has no name", "Set fs.s3a.assumed.role.arn.")
        return {
            "role_arn": role,
            "session_name": properties.get(*self._keys("assumed.role.session.name")),
            "external_id": properties.get(*self._keys("assumed.role.external.id")),
        }

    def _write_refusal(self, properties: Properties, on_aws: bool) -> str:
        """PyArrow cannot ask for any encryption, and so gets the bucket's default."""
        key, method = properties.first(
            *self._keys("encryption.algorithm", "server-side-encryption-algorithm")
        )

        def emr(name: str) -> tuple[str, str]:
            return properties.first(f"fs.s3.bucket.{self.authority}.{name}", f"fs.s3.{name}")

        if emr("cse.enabled")[1].lower() == "true":
            key, method = emr("cse.enabled")[0], "CSE"
        elif emr("enableServerSideEncryption")[1].lower() == "true" and method.upper() in ("", "AES256"):
            key = emr("enableServerSideEncryption")[0]
            method = "SSE-KMS" if emr("serverSideEncryption.kms.keyId")[1] else "AES256"
        method = method.upper()
        if method not in ("", "AES256", "SSE-KMS", "DSSE-KMS"):  # reading needs the client's key too
            raise self.refusal(key, OWN_KEY_REMEDY)
        vouched = self.authority in re.findall(r"[^,\s]+", properties.get(_VOUCHED))
        if not method or vouched or (method == "AES256" and on_aws):  # AWS encrypts every object at least so
            return ""
        remedy = (
            f"So nothing is written there. Make that {method} the bucket's default encryption, with the same key, and "
            f"then say so with spark.hadoop.{_VOUCHED}={self.authority}."
        )
        return str(self.refusal(key, remedy))


def _variable(*names: str) -> str:
    return next(filter(None, map(os.environ.get, names)), "")
