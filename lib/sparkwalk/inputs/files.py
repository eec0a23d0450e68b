"""Find an input's files, and open them as text."""

import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from pyarrow.fs import FileType

from sparkwalk.errors import InputError
from sparkwalk.store.location import Location

_GLOB = re.compile(r"[*?\[]")


def find_files(location: Location) -> dict[Location, int]:
    """The size of each file that a file, folder or glob stands for. As in Spark, `_x` and `.x` are hidden."""
    info = location.info()
    if info.type == FileType.File:
        return {location: info.size}
    root, pattern = location, list[str]()
    while _GLOB.search(root.inside) and not root.exists():
        root, pattern = root.parent, [root.name, *pattern]

    files = {}
    folders = [root] if root.info().type == FileType.Directory else []
    while folders:
        folder = folders.pop()
        depth = len(PurePosixPath(folder.inside or "/").parts) - len(PurePosixPath(root.inside or "/").parts)
        for name, entry in folder.entries().items():
            if fnmatchcase(name, pattern[depth] if depth < len(pattern) else "*") and name[0] not in "._":
                if entry.type == FileType.Directory:
                    folders.append(folder / name)
                elif depth >= len(pattern) - 1:
                    files[folder / name] = entry.size
    return dict(sorted(files.items(), key=lambda item: str(item[0])))


def compression(file: Location) -> str | None:
    return {"gz": "gzip", "bz2": "bz2", "zst": "zstd", "lz4": "lz4"}.get(file.name.rpartition(".")[2].lower())


@contextmanager
def open_text(file: Location, encoding: str, span: range | None = None) -> Iterator[io.TextIOWrapper]:
    """The whole file, or the lines that begin within a span of its bytes."""
    try:
        with (
            file.fs.open_input_stream(file.path, compression(file))
            if span is None
            else _lines_within(file, span) as stream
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
    except OSError as error:
        kind = "is a truncated or damaged compressed file" if compression(file) else "cannot be read"
        raise InputError(f"{file} {kind}: {error}") from None


def _lines_within(file: Location, span: range) -> io.BytesIO:
    with io.BufferedReader(file.fs.open_input_file(file.path)) as stream:
        if span.start:
            stream.seek(span.start - 1)
            stream.readline()
        data = stream.read(max(0, span.stop - stream.tell()))
        return io.BytesIO(data + stream.readline() if data and not data.endswith(b"\n") else data)
