"""Put a result where a user will look for it, whole or not at all."""

import os
import random
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import psutil
from pyarrow.fs import FileType

from sparkwalk.errors import DamagedError, InputError, MissingFileError, SparkwalkError
from sparkwalk.store.claims import LIVE
from sparkwalk.store.failures import accessing
from sparkwalk.store.folder import FORMAT, MARK
from sparkwalk.store.location import Location, unique

EMBEDDINGS = "embeddings"

_RECEIPT = "_sparkwalk.json"
_DONE = "_SUCCESS"
_PART = re.compile(r"part(-\d+)?-[0-9a-f]{12}\.parquet")
_NO_CONTENT = re.compile(r"lost\+found|\..+\.[0-9a-f]{12}")
"""What a mount point has anyway, and drafts."""
_TRIES = 8


def receipt_of(destination: Location) -> dict[str, Any] | None:
    """What a complete result says of itself: its `kind`, its `files`, and what `replace_folder` was given."""
    with suppress(MissingFileError, DamagedError):  # another run may be replacing it
        present = _content(destination)
        if _RECEIPT in present:
            receipt: dict[str, Any] = (destination / _RECEIPT).read_json()
            return receipt if present == {_RECEIPT, _DONE, *receipt.get("files", ())} else None
    return None


def check_replaceable(destination: Location, kind: str) -> None:
    """sparkwalk deletes only what it wrote, and replaces a result only by another of its kind."""
    destination.check_writable()
    holder = nearest = destination = destination.resolved()
    while nearest.inside and not nearest.exists():
        nearest = nearest.parent
    if nearest.inside and nearest.info().type == FileType.File:  # a bucket itself takes more rights to see
        raise InputError(f"{nearest} is a file. Choose another place for the result.")
    if not nearest.root and not os.access(nearest.path, os.W_OK):
        raise InputError(f"{nearest} is read-only. Choose another place for the {kind}.")
    while holder.inside:
        reserved = holder.name in (EMBEDDINGS, LIVE, "stages", "checkpoints", "metrics")
        if reserved and kind != EMBEDDINGS and (holder.parent / MARK).exists():
            raise InputError(
                f"{holder} is for a run's vectors and stages. Choose another place for the {kind}."
            )
        holder = holder.parent
    foreign = _content(destination)
    if _RECEIPT in foreign or kind == EMBEDDINGS:
        with suppress(MissingFileError, DamagedError):
            if (held := (destination / _RECEIPT).read_json().get("kind", kind)) != kind:
                raise InputError(f"{destination} holds {held}. Choose another place for the {kind}.")
        foreign = {name for name in foreign - {_RECEIPT, _DONE} if not _PART.fullmatch(name)}
    if foreign:
        raise InputError(
            f"{destination} holds files that sparkwalk did not write, such as {min(foreign)}. "
            "Move them, or choose another place for the result."
        )


@contextmanager
def draft_for(destination: Location) -> Iterator[Location]:
    """A hidden folder on the destination's file system, and as private as it is. It is deleted afterwards."""
    destination = destination.resolved()
    draft = (destination if _must_stay(destination) else destination.parent) / _hidden_name(destination)
    try:
        if not destination.root and destination.exists():
            with accessing("write", draft):
                os.mkdir(draft.path)
                _copy_permissions(destination, draft)
        yield draft
    finally:
        draft.discard()


def replace_folder(destination: Location, draft: Location, names: list[str], kind: str, **about: Any) -> None:
    """Make the named files of `draft` the content of `destination`. Of two runs that do so at once, one wins whole."""
    destination, receipt = destination.resolved(), {"format": FORMAT, "kind": kind, "files": names, **about}
    for leftover in set(draft.entries()) - set(names):
        (draft / leftover).delete()
    (draft / _RECEIPT).write_json(receipt)
    (draft / _DONE).touch()
    if not destination.root and (old := next(filter(_PART.fullmatch, destination.entries()), None)):
        for name in [*names, _RECEIPT]:
            _copy_permissions(destination / old, draft / name)
    draft.sync(draft.entries())

    whole = destination.can_rename and draft.parent != destination
    for turn in range(_TRIES):
        check_replaceable(destination, kind)
        if _by_rename(destination, draft) if whole else _in_place(destination, draft, receipt):
            return
        time.sleep(random.uniform(0, 0.2 * 2**turn))
    raise SparkwalkError(f"Cannot replace {destination}. Check that no other run keeps writing there.")


def _by_rename(destination: Location, draft: Location) -> bool:
    old = destination.parent / _hidden_name(destination)
    try:
        with suppress(MissingFileError):
            destination.move(old)
        with suppress(SparkwalkError):  # another run was quicker
            draft.move(destination)
    finally:
        # Whatever has happened, the old result goes only if one stands in its place.
        if not destination.exists():
            with suppress(SparkwalkError):
                old.move(destination)
        if destination.exists():
            destination.parent.sync()
            old.discard()
    return not draft.exists()


def _in_place(destination: Location, draft: Location, receipt: dict[str, Any]) -> bool:
    """`_SUCCESS` is absent while the files are mixed, and the old ones stay until all the new ones are there."""
    before, names = _content(destination), set(receipt["files"])
    bring = Location.move if destination.can_rename else Location.copy
    old_receipt = None
    with suppress(MissingFileError):
        old_receipt = (destination / _RECEIPT).read_bytes()
    try:
        (destination / _DONE).discard()
        for name in [_RECEIPT] * (_RECEIPT not in before) + receipt["files"]:
            bring(draft / name, destination / name)
        (destination / _RECEIPT).write_json(receipt)
    except BaseException:
        for name in {_RECEIPT, *names} - before:
            (destination / name).discard()
        if old_receipt:
            (destination / _RECEIPT).write_bytes(old_receipt)
        if _DONE in before:
            (destination / _DONE).touch()
        raise
    for name in _content(destination) - {_RECEIPT, *names}:
        (destination / name).discard()
    if _content(destination) != {_RECEIPT, *names}:
        return False
    (destination / _DONE).write_bytes(b"")
    return (receipt_of(destination) or {}).get("files") == receipt["files"]


def _content(folder: Location) -> set[str]:
    return {name for name in folder.entries() if not _NO_CONTENT.fullmatch(name)}


def _hidden_name(destination: Location) -> str:
    return f".{destination.name}.{unique()}"


def _must_stay(folder: Location) -> bool:
    """Whether it cannot be renamed, or a new folder of that name would not be the same to its users."""
    if folder.root or not folder.exists():
        return False
    pinned = {os.getcwd(), *(disk.mountpoint for disk in psutil.disk_partitions(all=True))}
    with suppress(FileNotFoundError):
        status = os.stat(folder.path)
        ours = status.st_uid == os.geteuid() and status.st_gid in (os.getegid(), *os.getgroups())
        return folder.path in pinned or not ours or not os.access(folder.parent.path, os.W_OK)
    return False


def _copy_permissions(model: Location, place: Location) -> None:
    """The group, the mode and any access list. A mounted object store has none, and another run may take `model`."""
    with suppress(OSError):
        os.chown(place.path, -1, os.stat(model.path).st_gid)
    with suppress(OSError):
        shutil.copystat(model.path, place.path)
        os.utime(place.path)
