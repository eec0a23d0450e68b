"""Reach HDFS as the user that Spark is, at the name nodes that it knows."""

import re
from typing import Any

from pyarrow.fs import FileSystem, PyFileSystem

from sparkwalk.errors import InputError
from sparkwalk.store.hadoop import Properties
from sparkwalk.store.stores import Access, Store

_PORT = 8020
_UMASK = "fs.permissions.umask-mode"
_CLIENT_KEYS = [
    "dfs.client.use.datanode.hostname",
    "dfs.data.transfer.protection",
    "hadoop.rpc.protection",
    "hadoop.security.authentication",
    "hadoop.security.key.provider.path",
]


class Hdfs(Store):
    ADVICE = " Check the name node's address, and that HADOOP_CONF_DIR names the cluster's configuration."
    LARGEST_COPY = -1

    @property
    def can_rename(self) -> bool:
        return True

    def find_access(self, properties: Properties) -> Access:
        """It holds all that an executor needs, since a Python worker may have no HADOOP_CONF_DIR."""
        service = self.authority
        if not service:
            if not (default := re.match("hdfs://([^/]+)", properties.get("fs.defaultFS", "fs.default.name"))):
                raise InputError(
                    "hdfs:/// needs an HDFS in fs.defaultFS. Set HADOOP_CONF_DIR, or write hdfs://HOST:PORT/PATH."
                )
            service = default[1]
        keys = [*_CLIENT_KEYS, f"dfs.ha.namenodes.{service}", f"dfs.client.failover.proxy.provider.{service}"]
        nodes = re.findall(r"[^,\s]+", properties.get(f"dfs.ha.namenodes.{service}"))
        keys += [f"dfs.namenode.rpc-address.{service}.{node}" for node in nodes]
        if not nodes and ":" not in service:
            service = properties.get(f"dfs.namenode.rpc-address.{service}") or f"{service}:{_PORT}"
        if not re.fullmatch("[0-7]+", umask := properties.get(_UMASK) or "022"):
            raise InputError(f"{_UMASK} is {umask!r}. Give it as an octal number, such as 027.")
        options = {"url": f"hdfs://{service}", "user": properties.user, "umask": int(umask, 8)}
        return Access(options | {key: value for key in keys if (value := properties.get(key))})

    def connect(self, **options: Any) -> FileSystem:
        from sparkwalk.store.hdfs_files import HdfsFiles  # its library is large

        return PyFileSystem(HdfsFiles(**options))
