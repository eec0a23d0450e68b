"""A path or URI, in the spellings that PyArrow and Spark each need."""

import json
import os
import re
import uuid
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSelector, FileSystem, FileType, LocalFileSystem

from sparkwalk.errors import InputError


@cache
def _filesystem(root: str) -> FileSystem:
    if not root:
        return LocalFileSystem()
    try:
        return FileSystem.from_uri(re.sub(r"^s3[an]:", "s3:", root))[0]
    except pa.ArrowInvalid as error:
        raise InputError(f"Cannot open {root}: {error}") from None


@dataclass(frozen=True)
class Location:
    """Holds only text, so each process finds its own credentials, and none travel with a task."""

    root: str
    """`scheme://authority`, or empty for this machine's files."""
    inside: str
    """An absolute path below the root."""

    @staticmethod
    def of(name: "str | os.PathLike[str]") -> "Location":
        text = os.fspath(name)
        if text.startswith("file:"):
            return Location("", os.path.abspath(unquote(urlsplit(text).path)))
        if match := re.fullmatch(r"(\w+://[^/]*)(.*?)/*", text):
            return Location(*match.groups())
        return Location("", os.path.abspath(os.path.expanduser(text)))

    def __str__(self) -> str:
        return self.root + self.inside

    def __truediv__(self, name: str) -> "Location":
        return Location(self.root, f"{self.inside.rstrip('/')}/{name}")

    @property
    def name(self) -> str:
        return self.inside.rpartition("/")[2]

    @property
    def parent(self) -> "Location":
        return Location(self.root, self.inside.rpartition("/")[0])

    @property
    def fs(self) -> FileSystem:
        return _filesystem(self.root)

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
        return (self.root or "file://") + re.sub(r"([\\*?\[\]{}])", r"\\\1", self.inside)

    def info(self) -> FileInfo:
        return self.fs.get_file_info(self.path)

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    def entries(self, recursive: bool = False) -> dict[str, FileInfo]:
        """What a folder holds, by path relative to it, in order; nothing if it is absent."""
        infos = self.fs.get_file_info(FileSelector(self.path, allow_not_found=True, recursive=recursive))
        skip = len(self.path.rstrip("/")) + 1
        return {info.path[skip:]: info for info in sorted(infos, key=lambda info: info.path)}

    def create(self) -> pa.NativeFile:
        """Open a file for writing front to back."""
        if self.can_rename:
            self.fs.create_dir(self.parent.path)
        return self.fs.open_output_stream(self.path, compression=None)

    def delete(self) -> None:
        kind = self.info().type
        if kind == FileType.Directory:
            self.fs.delete_dir(self.path)
        elif kind == FileType.File:
            self.fs.delete_file(self.path)

    def move(self, destination: "Location") -> None:
        self.fs.move(self.path, destination.path)

    def copy(self, destination: "Location") -> None:
        if destination.can_rename:
            self.fs.create_dir(destination.parent.path)
        self.fs.copy_file(self.path, destination.path)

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
