"""Reach S3 from PyArrow with the address and keys that Spark has."""

import os
import re
from collections.abc import Callable

import pyarrow.fs

Access = tuple[tuple[str, str], ...]
"""Arguments of PyArrow's S3FileSystem. What they leave out, each process finds by AWS's own rules."""

ADVICE = (
    ". Give the endpoint and the keys as spark.hadoop.fs.s3a.* properties, or as AWS_ENDPOINT_URL, "
    "AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."
)

_NAMES = {
    "endpoint_override": ("endpoint", "AWS_ENDPOINT_URL"),
    "region": ("endpoint.region", "AWS_REGION"),
    "access_key": ("access.key", "AWS_ACCESS_KEY_ID"),
    "secret_key": ("secret.key", "AWS_SECRET_ACCESS_KEY"),
    "session_token": ("session.token", "AWS_SESSION_TOKEN"),
}
_KEYS = ("access_key", "secret_key", "session_token")

_spark_property: Callable[[str], str] | None = None


def holds(uri: str) -> bool:
    return bool(re.match(r"s3[an]?://", uri))


def follow(spark_property: Callable[[str], str] | None) -> None:
    """From now on, prefer a session's S3A properties to the environment."""
    global _spark_property
    _spark_property = spark_property


def access() -> Access:
    found = {name: os.environ.get(variable, "") for name, (_, variable) in _NAMES.items()}
    if ask := _spark_property:
        given = {
            name: value for name, (key, _) in _NAMES.items() if (value := ask(f"spark.hadoop.fs.s3a.{key}"))
        }
        # Keys from two sources would not fit each other.
        found |= dict.fromkeys(_KEYS if "access_key" in given else (), "") | given
        found["scheme"] = "http" * (ask("spark.hadoop.fs.s3a.connection.ssl.enabled") == "false")
    return tuple((name, value) for name, value in found.items() if value)


def connect(root: str, given: Access) -> pyarrow.fs.FileSystem:
    options = dict(given)
    if "region" not in options:
        own_server = "endpoint_override" in options
        options["region"] = (
            "us-east-1" if own_server else pyarrow.fs.resolve_s3_region(root.partition("://")[2])
        )
    return pyarrow.fs.S3FileSystem(**options)
