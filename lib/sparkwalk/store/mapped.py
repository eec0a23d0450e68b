"""Arrays in an .npz file that can be memory-mapped. `read_arrays` reads it like any other."""

import mmap
import struct
import tempfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from math import prod
from typing import IO
from zipfile import BadZipFile, ZipFile, ZipInfo

import numpy as np

from sparkwalk.store.failures import accessing
from sparkwalk.store.location import Location, unique
from sparkwalk.store.parts import damaged

_ALIGNMENT = 64
"""NumPy pads its own header to that."""
_HEADER = struct.Struct("<26xHH")
"""Of a member of a zip file. It ends with the lengths of the name and the extra fields, which follow."""
_FIELD, _PADDING, _ZIP64_BYTES = struct.Struct("<HH"), 0xD935, 20
_LONGEST_NUMPY_HEADER = 2**12


def write_mappable(folder: Location, stem: str, arrays: Mapping[str, np.ndarray]) -> str:
    """An extra field pads each member's header, so that its numbers begin on a cache line."""
    name = f"{stem}-{unique()}.npz"
    with (folder / name).create() as stream, ZipFile(stream, "w") as archive:
        for own, values in arrays.items():
            member = ZipInfo(f"{own}.npy")
            padding = (
                -(stream.tell() + _HEADER.size + len(member.filename) + _FIELD.size + _ZIP64_BYTES)
                % _ALIGNMENT
            )
            member.extra = _FIELD.pack(_PADDING, padding) + bytes(padding)
            with archive.open(member, "w", force_zip64=True) as content:
                np.lib.format.write_array(content, np.require(values, requirements="C"), (1, 0), False)
    return name


def map_arrays(file: Location) -> dict[str, np.ndarray]:
    """Checked against their checksums. They outlast the file, and all processes that map it share their memory."""
    with accessing("read", file), _on_this_machine(file) as stream:
        try:
            # To Numba a read-only array is another type, and would be compiled for again.
            content = memoryview(mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_COPY))
            return {
                own.filename.removesuffix(".npy"): _array(content, own) for own in ZipFile(stream).infolist()
            }
        except (BadZipFile, ValueError, NotImplementedError, struct.error) as error:
            raise damaged(file, str(error)) from None


def _array(content: memoryview, member: ZipInfo) -> np.ndarray:
    start = member.header_offset + _HEADER.size + sum(_HEADER.unpack_from(content, member.header_offset))
    own = content[start : start + member.file_size]
    if zlib.crc32(own) != member.CRC:
        raise BadZipFile("its checksum is not the one that was written")
    header = BytesIO(own[:_LONGEST_NUMPY_HEADER])
    np.lib.format.read_magic(header)
    shape, _, dtype = np.lib.format.read_array_header_1_0(header)
    return np.frombuffer(own, dtype, prod(shape), header.tell()).reshape(shape)


@contextmanager
def _on_this_machine(file: Location) -> Iterator[IO[bytes]]:
    """A file of another store is copied to one with no name."""
    with tempfile.TemporaryFile() if file.root else open(file.path, "rb") as stream:
        if file.root:
            stream.writelines(file.blocks())
            stream.flush()
        yield stream
