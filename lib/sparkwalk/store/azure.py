"""Reach Azure's storage with the address and identity that Spark's ABFS connector has."""

import re
from typing import Any
from urllib.parse import urlsplit

import pyarrow as pa
from pyarrow.fs import FileSystem

from sparkwalk.errors import InputError
from sparkwalk.store.hadoop import Properties
from sparkwalk.store.stores import OWN_KEY_REMEDY, Access, ObjectStore

_IDENTITY_REMEDY = "Give this account a key, a fixed SAS token, a client secret or a managed identity."
_UPGRADE = "Upgrade it to 21 or newer. On Databricks, a path under /Volumes needs no upgrade."
_OWN_KEYS = [
    "encryption.encoded.client-provided-key",
    "encryption.context.provider.type",
    "client-provided-encryption-key",
]


class Azure(ObjectStore):
    ADVICE = " Give the account's key or identity as spark.hadoop.fs.azure.account.* properties."
    LARGEST_COPY = 2**28  # before PyArrow 19
    SHOWS_UNFINISHED = True

    def __init__(self, root: str) -> None:
        super().__init__(root)
        if not (parts := re.fullmatch(r"([^@]+)@(([^.@]+)\.(?:dfs|blob)\.(.+))", self.authority)):
            raise InputError(
                f"{root} lacks a container or an account. "
                f"Write {self.scheme}://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH."
            )
        self._container, self._host, self._account, self._domain = parts.groups()

    def find_access(self, properties: Properties) -> Access:
        self.refuse_keystore(properties)
        self.refuse_any(properties, self._keys(*_OWN_KEYS), OWN_KEY_REMEDY)
        endpoint = properties.get(*self._keys("abfs.endpoint"))
        plain = self.scheme == "abfs" and properties.get(*self._keys("always.use.https")).lower() == "false"
        options = {"account_name": self._account} | self._identity(properties)
        for service in ("blob", "dfs"):
            options[f"{service}_storage_authority"] = endpoint or f".{service}.{self._domain}"
            options[f"{service}_storage_scheme"] = "http" if plain else "https"
        return Access({name: value for name, value in options.items() if value})

    def connect(self, **options: Any) -> FileSystem:
        try:
            return self.arrow_class("AzureFileSystem", _UPGRADE)(**options)
        except TypeError:  # tokens and client secrets came later than keys
            raise InputError(
                f"PyArrow {pa.__version__} cannot reach {self.root} with this kind of identity. {_UPGRADE}"
            ) from None

    def path(self, inside: str) -> str:
        return self._container + inside

    def _keys(self, *names: str) -> list[str]:
        """An account's own property comes before the general one."""
        return [f"fs.azure.{name}{suffix}" for name in names for suffix in (f".{self._host}", "")]

    def _identity(self, properties: Properties) -> dict[str, str]:
        """With none, each process goes by Azure's own rules."""

        def value(name: str) -> str:
            return properties.get(*self._keys(name))

        key, kind = properties.first(*self._keys("account.auth.type"))
        if kind in ("", "SharedKey"):
            key, provider = properties.first(*self._keys("account.keyprovider"))
            if not provider or provider.endswith(".SimpleKeyProvider"):
                return {"account_key": value("account.key")}
        elif kind == "SAS":
            own = f"fs.azure.sas.fixed.token.{self._container}.{self._host}"
            token, provider = (
                properties.get(own) or value("sas.fixed.token"),
                value("sas.token.provider.type"),
            )
            if token and (not provider or provider.endswith(".FixedSASTokenProvider")):
                return {"sas_token": "?" + token.lstrip("?")}
        elif kind == "OAuth":
            provider, client = value("account.oauth.provider.type"), value("account.oauth2.client.id")
            if provider.endswith(".MsiTokenProvider"):
                return {"client_id": client}
            if provider.endswith(".ClientCredsTokenProvider"):
                tenant = urlsplit(value("account.oauth2.client.endpoint")).path.strip("/").partition("/")[0]
                secret = value("account.oauth2.client.secret")
                return {"tenant_id": tenant, "client_id": client, "client_secret": secret}
        raise self.refusal(key, _IDENTITY_REMEDY)
