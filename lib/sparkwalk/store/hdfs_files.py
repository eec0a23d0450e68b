"""HDFS as one of PyArrow's file systems, through `hdfs-native`.

PyArrow's own client starts a JVM in every Python worker, and needs libhdfs and a CLASSPATH there. The fsspec adapter
of `hdfs-native` cuts a path at `#` or `?`, and its errors have no numbers.
"""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import pyarrow as pa
from hdfs_native import Client, FileStatus, WriteOptions
from pyarrow.fs import FileInfo, FileSelector, FileSystemHandler, FileType

_NUMBERS = {
    "FileNotFound": errno.ENOENT,
    "ParentNotDirectory": errno.ENOTDIR,
    "is not a directory": errno.ENOTDIR,
    "PermissionError": errno.EACCES,
    "AccessControlException": errno.EACCES,
    "FileExistsError": errno.EEXIST,
    "IsADirectory": errno.EISDIR,
    "QuotaExceeded": errno.EDQUOT,
}


@contextmanager
def _numbered() -> Iterator[None]:
    """Failures as the operating system would report them, and without the name node's stack trace."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        text = f"{type(error).__name__}: {error}".partition("\n")[0].partition("\\n")[0]
        number = next((number for sign, number in _NUMBERS.items() if sign in text), None)
        raise (OSError(number, text) if number else OSError(text)) from None


class _File:
    """What `pa.PythonFile` calls."""

    def __init__(self, file: Any) -> None:
        self._file, self.closed = file, False

    @_numbered()
    def read(self, size: int = -1) -> bytes:
        return bytes(self._file.read(size))

    @_numbered()
    def write(self, content: Any) -> None:
        self._file.write(bytes(content))

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> None:
        """The client refuses to go past the end."""
        start = (0, self.tell(), len(self._file))[whence]
        self._file.seek(min(start + offset, len(self._file)))

    def tell(self) -> int:
        return int(self._file.tell())

    def flush(self) -> None:
        """Nothing is read before it is closed."""

    @_numbered()
    def close(self) -> None:
        if not self.closed:
            self.closed = True
            self._file.close()


class HdfsFiles(FileSystemHandler):
    def __init__(self, url: str, user: str, umask: int, **properties: str) -> None:
        os.environ["HADOOP_USER_NAME"] = user  # the client takes it in no other way
        self._umask = umask
        with _numbered():
            self._client = Client(url, properties)

    def get_type_name(self) -> str:
        return "hdfs"

    def normalize_path(self, path: str) -> str:
        return path

    def get_file_info(self, paths: list[str]) -> list[FileInfo]:
        return list(map(self._info, paths))

    def get_file_info_selector(self, selector: FileSelector) -> list[FileInfo]:
        absent = (FileNotFoundError,) if selector.allow_not_found else ()
        with suppress(*absent), _numbered():
            found = list(self._client.list_status(selector.base_dir, False))
            if any(status.path == selector.base_dir for status in found):
                raise NotADirectoryError(f"{selector.base_dir} is not a directory")
            infos = list(map(_described, found))
            for status in found:  # one at a time, since another run may delete any of them
                if selector.recursive and status.isdir:
                    infos += self.get_file_info_selector(FileSelector(status.path, True, True))
            return infos
        return []

    @_numbered()
    def create_dir(self, path: str, recursive: bool) -> None:
        self._client.mkdirs(path, 0o777 & ~self._umask, recursive)

    @_numbered()
    def delete_dir(self, path: str) -> None:
        self._client.delete(path, recursive=True)

    @_numbered()
    def delete_file(self, path: str) -> None:
        self._client.delete(path)

    @_numbered()
    def move(self, source: str, destination: str) -> None:
        self._client.rename(source, destination, overwrite=True)

    @_numbered()
    def open_input_file(self, path: str) -> pa.NativeFile:
        return pa.PythonFile(_File(self._client.read(path)), "r")

    open_input_stream = open_input_file

    @_numbered()
    def open_output_stream(self, path: str, metadata: object) -> pa.NativeFile:
        options = WriteOptions(permission=0o666 & ~self._umask, overwrite=True)
        return pa.PythonFile(_File(self._client.create(path, options)), "w")

    def _unused(self, *arguments: object, **options: object) -> None:
        raise NotImplementedError("sparkwalk neither appends to a file, empties a folder, nor has HDFS copy")

    copy_file = delete_dir_contents = delete_root_dir_contents = open_append_stream = _unused

    def _info(self, path: str) -> FileInfo:
        with suppress(FileNotFoundError, NotADirectoryError), _numbered():
            return _described(self._client.get_file_info(path))
        return FileInfo(path, FileType.NotFound)


def _described(status: FileStatus) -> FileInfo:
    kind, size = (FileType.Directory, None) if status.isdir else (FileType.File, status.length)
    return FileInfo(status.path, kind, size=size, mtime_ns=status.modification_time * 10**6)
