"""Reach Google Cloud Storage with the address and identity that Spark's connector has."""

import os
from contextlib import suppress
from datetime import timedelta
from typing import Any

from pyarrow.fs import FileInfo, FileSystem, FileType

from sparkwalk.store.hadoop import Properties
from sparkwalk.store.stores import OWN_KEY_REMEDY, Access, ObjectStore

_KEY_FILE = "GOOGLE_APPLICATION_CREDENTIALS"
_IDENTITY_REMEDY = f"Use the machine's service account, or a JSON key file that {_KEY_FILE} names."
_FOLLOWED_TYPES = (
    "",
    "APPLICATION_DEFAULT",
    "COMPUTE_ENGINE",
    "SERVICE_ACCOUNT_JSON_KEYFILE",
    "UNAUTHENTICATED",
)
_UNFOLLOWED = [
    "auth.access.token.provider",
    "auth.access.token.provider.impl",
    "auth.client.id",
    "auth.service.account.keyfile",
    "auth.service.account.private.key",
    "delegation.token.binding",
]
_PATIENCE = timedelta(minutes=1)
"""PyArrow's own is a quarter of an hour, also for a wrong address."""


class Gcs(ObjectStore):
    ADVICE = f" Check the bucket's name and rights. Outside Google Cloud, set {_KEY_FILE}."

    def find_access(self, properties: Properties) -> Access:
        self.refuse_keystore(properties)
        self.refuse_any(properties, _keys("encryption.key", "encryption.algorithm"), OWN_KEY_REMEDY)
        self.refuse_any(properties, _keys(*_UNFOLLOWED), _IDENTITY_REMEDY)
        key, kind = properties.first(*_keys("auth.type"))
        if kind.upper() not in _FOLLOWED_TYPES:
            raise self.refusal(key, _IDENTITY_REMEDY)
        if kind.upper() == "COMPUTE_ENGINE" and os.environ.get(_KEY_FILE):
            raise self.refusal(key, f"It would take {_KEY_FILE} first: unset that.")
        no_account = properties.get(*_keys("auth.service.account.enable")) == "false"
        null = no_account and properties.get(*_keys("auth.null.enable")) == "true"
        acting = "auth.impersonation.service.account"
        scheme, _, endpoint = properties.get("fs.gs.storage.root.url").rstrip("/").rpartition("://")
        options = {
            "anonymous": null or kind.upper() == "UNAUTHENTICATED",
            "key_file": properties.get(*_keys("auth.service.account.json.keyfile")),
            "target_service_account": properties.get(*_keys(f"{acting}.for.user.{properties.user}", acting)),
            "scheme": scheme,
            "endpoint_override": endpoint,
        }
        return Access({name: value for name, value in options.items() if value})

    def connect(self, key_file: str = "", **options: Any) -> FileSystem:
        if key_file and os.path.realpath(key_file) != os.path.realpath(os.environ.get(_KEY_FILE, "")):
            raise self.refusal(
                "fs.gs.auth.service.account.json.keyfile",
                f"Set {_KEY_FILE} to {key_file}, and spark.executorEnv.{_KEY_FILE} too.",
            )
        kind = self.arrow_class("GcsFileSystem", "Install PyPI's build of it.")
        return kind(retry_time_limit=_PATIENCE, **options)

    def listing(self, path: str, recursive: bool) -> list[FileInfo]:
        """PyArrow shows only folders that have a marker object, so the others are found from what they hold."""
        found = {}
        for info in super().listing(path, recursive=True):
            found[info.path] = info
            folder = info.path
            while len(folder := folder.rpartition("/")[0]) > len(path) and folder not in found:
                found[folder] = FileInfo(folder, FileType.Directory)
        return [info for name, info in found.items() if recursive or name.rpartition("/")[0] == path]

    def delete_folder(self, path: str) -> None:
        """PyArrow deletes the content, and then fails if there is no marker object to delete."""
        self.fs.delete_dir_contents(path, missing_dir_ok=True)
        with suppress(OSError):
            self.fs.delete_dir(path)


def _keys(*names: str) -> list[str]:
    return [prefix + name for name in names for prefix in ("fs.gs.", "google.cloud.")]
