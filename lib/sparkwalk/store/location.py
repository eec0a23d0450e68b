"""A path or URI, in the spellings that PyArrow and Spark each need."""

import errno
import json
import os
import re
import shutil
import uuid
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from typing import Any
from urllib.parse import unquote, urlsplit

import pyarrow as pa
from pyarrow.fs import FileInfo, FileSystem, FileType

from sparkwalk.errors import DamagedError, InputError, SparkwalkError
from sparkwalk.store.azure import Azure
from sparkwalk.store.failures import accessing, reason, retried
from sparkwalk.store.gcs import Gcs
from sparkwalk.store.hdfs import Hdfs
from sparkwalk.store.s3 import S3
from sparkwalk.store.stores import Store

_STORES = {"s3": S3, "s3a": S3, "s3n": S3, "gs": Gcs, "gcs": Gcs, "abfs": Azure, "abfss": Azure, "hdfs": Hdfs}
_LOCAL = Store("")
# A secret key may hold slashes. Only after a name node's port is `@` part of the path.
_PASSWORD = re.compile(r"(?!(hdfs|viewfs)://[^/@]*:\d+/)\w+://[^/@:]*:[^@]*@|abfss?://.*[?&]sig=")


@dataclass(frozen=True)
class Location:
    root: str
    """`scheme://authority`, or empty for this machine's files."""
    inside: str
    """An absolute path below the root."""
    store: Store = field(default=_LOCAL, repr=False, compare=False)

    @staticmethod
    def of(name: "str | os.PathLike[str]") -> "Location":
        text = re.sub("^hdfs:/(?!/)", "hdfs:///", os.fspath(name))
        if _PASSWORD.match(text):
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
        if match := re.fullmatch(r"((\w+)://[^/]*)(.*?)/*", text):
            return Location(match[1], re.sub("//+", "/", match[3]), _STORES.get(match[2], Store)(match[1]))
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
        return self.store.fs

    @property
    def can_rename(self) -> bool:
        """Object stores copy instead, and have no real folders."""
        return self.store.can_rename

    @property
    def path(self) -> str:
        """For PyArrow."""
        return self.store.path(self.inside)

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
        return (self.store.access.spark_root or self.root or "file://") + path

    @property
    def spark_options(self) -> dict[str, str]:
        """For the same readers."""
        return dict(self.store.access.spark_options)

    def check_writable(self) -> None:
        """Spark's settings may ask for more than PyArrow can do."""
        if refusal := self.store.access.write_refusal:
            raise InputError(refusal)

    def resolved(self) -> "Location":
        """Where any symbolic links lead."""
        return self if self.root else replace(self, inside=os.path.realpath(self.path))

    @retried
    def info(self) -> FileInfo:
        with accessing("reach", self):
            try:
                return self.fs.get_file_info(self.path)
            except OSError as error:
                if error.errno not in (None, errno.EACCES):
                    raise
                raise InputError(f"Cannot reach {self}: {reason(error)}.{self.store.ADVICE}") from None

    def exists(self) -> bool:
        return bool(self.info().type != FileType.NotFound)

    @retried
    def entries(self, recursive: bool = False) -> dict[str, FileInfo]:
        """What a folder holds, by path relative to it, in order; nothing if it is absent."""
        with accessing("list", self):
            infos = self.store.listing(self.path, recursive)
        skip = len(self.path.rstrip("/")) + 1
        return {info.path[skip:]: info for info in sorted(infos, key=lambda info: info.path)}

    @contextmanager
    def create(self) -> Iterator[pa.NativeFile]:
        """Open a file for writing front to back."""
        with self._written(), self.fs.open_output_stream(self.path, compression=None) as stream:
            yield stream

    @retried
    def touch(self) -> None:
        with self.create():
            pass

    @contextmanager
    def _written(self) -> Iterator[None]:
        self.check_writable()
        with accessing("write", self):
            if self.can_rename:
                self.fs.create_dir(self.parent.path)
            yield

    def sync(self, names: Iterable[str] = ()) -> None:
        """Make this file or folder, and the named files in it, outlast a power cut. Other stores do so on closing."""
        for place in [] if self.root else [*(self / name for name in names), self]:
            with accessing("write", place):
                handle = os.open(place.path, os.O_RDONLY)
                try:
                    os.fsync(handle)
                except OSError as error:
                    if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.ENOSYS):  # as on some mounts
                        raise
                finally:
                    os.close(handle)

    @retried
    def delete(self) -> None:
        self.check_writable()
        kind = self.info().type
        with accessing("delete", self):
            if kind == FileType.Directory:
                self.store.delete_folder(self.path)
            elif kind == FileType.File:
                self.fs.delete_file(self.path)

    def discard(self) -> None:
        """Delete what no manifest lists. Another run may be at it too, and a leftover does no harm."""
        with suppress(SparkwalkError):
            self.delete()

    def move(self, destination: "Location") -> None:
        """Within one store. Where that cannot rename, only a file."""
        if self.can_rename:
            with accessing("move", self):
                self.fs.move(self.path, destination.path)
        else:
            self.copy(destination)
            self.discard()

    @retried
    def copy(self, destination: "Location") -> None:
        if destination.root == self.root and (self.info().size or 0) <= self.store.LARGEST_COPY:
            with destination._written():
                self.fs.copy_file(self.path, destination.path)
            return
        try:
            with destination.create() as stream:
                for block in self.blocks():
                    stream.write(block)
        except BaseException:
            destination.discard()  # PyArrow cannot abandon an upload, and has completed it
            raise

    def blocks(self) -> Iterator[bytes]:
        with accessing("read", self), self.fs.open_input_stream(self.path, compression=None) as stream:
            yield from iter(lambda: stream.read(2**22), b"")

    @retried
    def digest(self) -> str:
        """The size and the checksum of all its bytes."""
        size = checksum = 0
        for block in self.blocks():
            size, checksum = size + len(block), zlib.crc32(block, checksum)
        return f"{size}-{checksum:08x}"

    @retried
    def read_bytes(self) -> bytes:
        return b"".join(self.blocks())

    def read_json(self) -> Any:
        try:
            return json.loads(self.read_bytes())
        except ValueError:
            raise DamagedError(f"{self} is damaged: it is cut short, or no JSON.") from None

    def write_json(self, value: Any) -> None:
        self.write_bytes(json.dumps(value, indent=1, ensure_ascii=False).encode())

    @retried
    def write_bytes(self, content: bytes) -> None:
        """Readers see the old file or the whole new one, with the old one's mode."""
        file = self.resolved()
        draft = file.parent / f".{file.name}.{unique()}" if file.store.SHOWS_UNFINISHED else file
        try:
            with draft.create() as stream:
                if not file.root:
                    with suppress(OSError):
                        shutil.copymode(file.path, draft.path)
                stream.write(content)
            if draft != file:
                file.parent.sync([draft.name])
                draft.move(file)
                file.parent.sync()
        finally:
            if draft != file:
                draft.discard()


def unique() -> str:
    """A name that no other task, retry or run will choose."""
    return uuid.uuid4().hex[:12]
