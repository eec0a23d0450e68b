"""A path or URI, in the spellings that PyArrow and Spark each need."""

import json
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem, copy_files

from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.store import s3


@cache
def _filesystem(root: str, access: s3.Access) -> FileSystem:
    if not root:
        return LocalFileSystem()
    try:
        return s3.connect(root, access) if s3.holds(root) else FileSystem.from_uri(root)[0]
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"Cannot open {root}: {error}") from None


@dataclass(frozen=True)
class Location:
    root: str
    """`scheme://authority`, or empty for this machine's files."""
    inside: str
    """An absolute path below the root."""
    access: s3.Access = field(default=(), repr=False, compare=False)
    """Travels with a task, as Spark's own settings do, and is never shown or stored."""

    @staticmethod
    def of(name: "str | os.PathLike[str]") -> "Location":
        text = os.fspath(name)
        if re.match(r"\w+://[^/@:]*:[^@]*@", text):
            raise InputError(
                "A URI may not hold a password, which would end up in logs. Use the environment."
            )
        if text.startswith("file:"):
            return Location("", os.path.abspath(unquote(urlsplit(text).path)))
        if text.startswith(
            "dbfs:/"
        ):  # Databricks mounts volumes under their own name, and the rest under /dbfs
            path = "/" + text.removeprefix("dbfs:").lstrip("/")
            return Location("", os.path.normpath(path if path.startswith("/Volumes/") else "/dbfs" + path))
        if match := re.fullmatch(r"(\w+://[^/]*)(.*?)/*", text):
            return Location(match[1], match[2], s3.access() if s3.holds(text) else ())
        return Location("", os.path.abspath(os.path.expanduser(text)))

    def __str__(self) -> str:
        return self.root + self.inside

    def __truediv__(self, name: str) -> "Location":
        return replace(self, inside=f"{self.inside.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.inside.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return replace(self, inside=self.inside.rpartition("/")[0])

    @property
    def fs(self) -> FileSystem:
        return _filesystem(self.root, self.access)

    @property
    def can_rename(self) -> bool:
        """Object stores copy instead, and have no real folders."""
        return self.fs.type_name in ("local", "hdfs")

    @property
    def path(self) -> str:
        """For PyArrow, to which a bucket is the path's first part."""
        return (self.inside or "/") if self.can_rename else self.root.partition("://")[2] + self.inside

    @property
    def for_spark(self) -> str:
        """For Spark's readers, which take every path as a glob."""
        path = re.sub(r"([\\*?\[\]{}])", r"\\\1", self.inside)
        if (
            not self.root
            and "DATABRICKS_RUNTIME_VERSION" in os.environ
            and re.match("/(Volumes|dbfs)/", path)
        ):
            return "dbfs:" + path.removeprefix("/dbfs")
        return (self.root or "file://") + path

    def info(self) -> FileInfo:
        try:
            return self.fs.get_file_info(self.path)
        except OSError as error:
            raise InputError(f"Cannot reach {self}: {error}{s3.ADVICE * s3.holds(self.root)}") from None

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    def entries(self, recursive: bool = False) -> dict[str, FileInfo]:
        """What a folder holds, by path relative to it, in order; nothing if it is absent."""
        infos = self.fs.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=recursive))
        skip = len(self.path.rstrip("/")) + 1
        return {info.path[skip:]: info for info in sorted(infos, key=lambda info: info.path)}

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        """Open a file for writing front to back."""
        with self._written(), self.fs.open_output_stream(self.path, compression=None) as stream:
            yield stream

    def touch(self) -> None:
        with self.create():
            pass

    @contextmanager
    def _written(self) -> Iterator[None]:
        try:
            if self.can_rename:
                self.fs.create_dir(self.parent.path)
            yield
        except OSError as error:
            raise SparkwalkError(
                f"Cannot write {self}: {error}. If the disk is full, make room, as `sparkwalk clean` does, "
                "and run again."
            ) from None

    def delete(self) -> None:
        kind = self.info().type
        if kind == FileType.Directory:
            self.fs.delete_dir(self.path)
        elif kind == FileType.File:
            self.fs.delete_file(self.path)

    def discard(self) -> None:
        """Delete what no manifest lists. Another run may be at it too, and a leftover does no harm."""
        with suppress(OSError, SparkwalkError):
            self.delete()

    def move(self, destination: "Location") -> None:
        self.fs.move(self.path, destination.path)

    def copy(self, destination: "Location") -> None:
        with destination._written():
            if destination.root == self.root:
                self.fs.copy_file(self.path, destination.path)
            else:
                copy_files(self.path, destination.path, self.fs, destination.fs)

    def read_bytes(self) -> bytes:
        with self.fs.open_input_stream(self.path, compression=None) as stream:
            return bytes(stream.read())

    def read_json(self) -> Any:
        return json.loads(self.read_bytes())

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=1, ensure_ascii=False).encode())

    def write_bytes(self, content: bytes) -> None:
        """Readers see the old file or the whole new one."""
        draft = self.parent / f".{self.name}.{unique()}" if self.can_rename else self
        with draft.create() as stream:
            stream.write(content)
        if draft != self:
            draft.move(self)


def unique() -> str:
    """A name that no other task, retry or run will choose."""
    return uuid.uuid4().hex[:12]
