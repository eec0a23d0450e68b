"""Find an input's files, and open them as text."""

import io
import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatchcase
from urllib.parse import unquote

import pyarrow as pa
from pyarrow.fs import FileType

from sparkwalk.errors import DamagedError, InputError, SparkwalkError, StorageError
from sparkwalk.store.failures import accessing, retried
from sparkwalk.store.location import Location
from sparkwalk.store.parts import reading

_TRUNCATED = "is a truncated or damaged compressed file"
_GLOB = re.compile(r"[*?\[]")
_DATA_FILE = r".+\.(?:csv|tsv|txt|net|parquet|orc|feather|mtx|npy|npz|graphml|gml|gexf|adjlist|edgelist|gz|bz2|zst|lz4)"
# What tools call a file until it is whole. The group is the name that it will have, where that shows.
_UNFINISHED = [
    re.compile(pattern)
    for pattern in (
        r"([^._].*)\._COPYING_",  # hdfs dfs -put
        r"([^._].*)_\.gstmp",  # gsutil and gcloud
        r"([^._].*?)(?:\.[0-9a-f]{8})?\.partial",  # rclone
        r"([^._].*)\.(?:crdownload|download|part|filepart|aria2|incomplete|inprogress|tmp)",
        rf"\.({_DATA_FILE})\.(?:part|partial|inprogress|tmp)",
        rf"(?![._])({_DATA_FILE})\.(?!\d+$)[0-9a-fA-F]{{8}}",  # aws s3 cp; digits alone may be a date
        rf"\.({_DATA_FILE})\.(?![a-z]+$)[0-9a-zA-Z]{{6}}",  # rsync; small letters alone may be a word
        r"\.azDownload-[0-9a-f-]{36}-(.+)",
        r"\.distcp\.tmp\..+()",
    )
]


@dataclass(frozen=True)
class Listing:
    """What a file, folder or glob stands for."""

    root: Location
    """The file or the folder; of a glob, the folder before the first wildcard."""
    pattern: list[str]
    """The rest of a glob, with a part for each level."""
    files: dict[Location, int]
    """With their sizes. As in Spark, `_x` and `.x` are hidden."""
    folders: dict[Location, list[str]]
    """Every name in each folder that was listed, hidden or not."""

    def covers(self, path: Location) -> bool:
        """Whether a file at this path would be part of the input, were it there and not hidden."""
        parts = parts_below(self.root, path)
        return (
            parts is not None
            and len(parts) >= len(self.pattern)
            and all(map(fnmatchcase, parts, self.pattern))
        )


def list_input(location: Location) -> Listing:
    info = location.info()
    if info.type == FileType.File:
        return Listing(location, [], {location: info.size}, {})
    root, pattern = location, list[str]()
    while _GLOB.search(root.inside) and not root.exists():
        root, pattern = root.parent, [root.name, *pattern]

    files, folders = {}, {}
    waiting = [(root, 0)] if root.info().type == FileType.Directory else []
    while waiting:
        folder, depth = waiting.pop()
        with _as_input():
            entries = folder.entries()
        folders[folder] = list(entries)
        for name, entry in entries.items():
            if fnmatchcase(name, pattern[depth] if depth < len(pattern) else "*") and name[0] not in "._":
                if entry.type == FileType.Directory:
                    waiting.append((folder / name, depth + 1))
                elif depth >= len(pattern) - 1:
                    files[folder / name] = entry.size
    return Listing(root, pattern, dict(sorted(files.items(), key=lambda item: str(item[0]))), folders)


def parts_below(folder: Location, path: Location) -> list[str] | None:
    """The names that lead from a folder to a path, or None if the path lies elsewhere."""
    top, inside = folder.inside.rstrip("/") + "/", path.inside.rstrip("/") + "/"
    return inside.removeprefix(top).split("/")[:-1] if inside.startswith(top) else None


def refuse_unfinished(listing: Listing) -> None:
    """Reading half a file and leaving it out would both give a smaller graph."""
    if unfinished := next(_unfinished(listing), None):
        raise InputError(
            f"{unfinished} is the name of a copy, download or write that has not finished, so rows may be missing. "
            "Wait for it to finish. If it was abandoned, delete it and copy again; if it is whole, rename it."
        )


def _unfinished(listing: Listing) -> Iterator[Location]:
    root = listing.root
    if root in listing.files:
        # Programs hand over whole files under names such as `k3x9.tmp`.
        scratch = root.name.endswith(".tmp") and not re.fullmatch(_DATA_FILE, root.name.removesuffix(".tmp"))
        if _final_name(root.name) is not None and not scratch:
            yield root
        # aria2 downloads under the final name, and keeps this file beside it until the end.
        if not root.root and os.path.exists(f"{root}.aria2"):
            yield root.parent / f"{root.name}.aria2"
    for folder, names in listing.folders.items():
        for name in names:
            path = folder / name
            if name == "_temporary" and "_SUCCESS" not in names:  # a Spark or Hadoop job
                final: str | None = ""
            else:
                final = None if "=" in name and path in listing.folders else _final_name(name)
            if final is None:
                continue
            # `*.csv` does not match `b.csv._COPYING_`, but lacks its rows all the same.
            siblings = [final] if final else [other for other in names if other[0] not in "._"]
            if listing.covers(path) or any(listing.covers(folder / other) for other in siblings):
                yield path


def _final_name(name: str) -> str | None:
    return next((match[1] for pattern in _UNFINISHED if (match := pattern.fullmatch(name))), None)


def folder_values(root: Location, file: Location) -> dict[str, str | None]:
    """What folders named `column=value` below the root say of a file's rows, as Hive and Spark write them."""
    pairs = (name.partition("=") for name in (parts_below(root, file) or [])[:-1])
    return {
        unquote(name): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value)
        for name, equals, value in pairs
        if name and equals
    }


@retried
def signature(file: Location) -> bytes:
    """The first bytes, as they are stored."""
    with _as_input(), accessing("read", file), file.fs.open_input_file(file.path) as stream:
        return bytes(stream.read(256))


@retried
def unpacked(file: Location, size: int | None = None) -> bytes:
    """All its bytes or the first, without any compression."""
    with (
        reading_input(file, lambda stream: _unpack(stream, file), _TRUNCATED),
        file.fs.open_input_stream(file.path, compression(file)) as stream,
    ):
        return bytes(stream.read(size))


def compression(file: Location) -> str | None:
    if file.name.lower().endswith(".xz"):
        raise InputError(
            f"{file} is compressed by xz, which cannot be read. Unpack it, or use gzip or Zstandard."
        )
    return {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "lz4": "lz4"}.get(file.name.rpartition(".")[2].lower())


@contextmanager
def open_text(file: Location, encoding: str, span: range | None = None) -> Iterator[io.TextIOWrapper]:
    """The whole file, or the lines that begin within a span of its bytes."""
    try:
        with (
            reading_input(file, lambda stream: _unpack(stream, file), _TRUNCATED),
            file.fs.open_input_stream(file.path, compression(file))
            if span is None
            else _lines_within(file, span) as stream,
        ):
            at_top = span is None or span.start == 0
            yield io.TextIOWrapper(stream, "utf-8-sig" if encoding == "utf-8" and at_top else encoding)
    except UnicodeError as error:
        around = ""
        if isinstance(error, UnicodeDecodeError):
            around = f", at {error.object[max(0, error.start - 20) : error.end + 20]!r}"
        raise InputError(
            f"{file} is not {encoding} text{around}. Name its encoding with --encoding, such as cp1252 or utf-16."
        ) from None


@contextmanager
def _as_input() -> Iterator[None]:
    """An input that is missing or forbidden is bad input. A failure that may pass is not."""
    try:
        yield
    except (InputError, StorageError):
        raise
    except SparkwalkError as error:
        raise InputError(str(error)) from None


@contextmanager
def reading_input(file: Location, parse: Callable[[pa.NativeFile], object], damage: str) -> Iterator[None]:
    """`damage` says what is wrong with a file that `parse` fails on."""
    with _as_input():
        try:
            with reading(file, parse):
                yield
        except DamagedError as error:
            raise InputError(f"{file} {damage}: {error}") from None


def _unpack(stream: pa.NativeFile, file: Location) -> None:
    unpacked = pa.input_stream(stream, compression(file))
    while unpacked.read(2**22):
        pass


def _lines_within(file: Location, span: range) -> io.BytesIO:
    with io.BufferedReader(file.fs.open_input_file(file.path)) as stream:
        if span.start:
            stream.seek(span.start - 1)
            stream.readline()
        data = stream.read(max(0, span.stop - stream.tell()))
        return io.BytesIO(data + stream.readline() if data and not data.endswith(b"\n") else data)
