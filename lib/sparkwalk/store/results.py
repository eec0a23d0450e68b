"""Put a result where a user will look for it, whole or not at all."""

import random
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from pyarrow.fs import FileType

from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.store.folder import FORMAT, MARK
from sparkwalk.store.location import Location, unique

EMBEDDINGS = "embeddings"

_RECEIPT = "_sparkwalk.json"
_DONE = "_SUCCESS"
_PART = re.compile(r"part(-\d+)?-[0-9a-f]{12}\.parquet")
_TRIES = 8


def receipt_of(destination: Location) -> dict[str, Any] | None:
    """What a complete result says of itself: its `kind`, its `files`, and what `replace_folder` was given."""
    with suppress(OSError):  # another run may be replacing it
        present = set(destination.entries())
        if _RECEIPT in present:
            receipt: dict[str, Any] = (destination / _RECEIPT).read_json()
            return receipt if present == {_RECEIPT, _DONE, *receipt["files"]} else None
    return None


def check_replaceable(destination: Location, kind: str) -> None:
    """sparkwalk deletes only what it wrote, and replaces a result only by another of its kind."""
    nearest = destination
    while nearest.inside and not nearest.exists():
        nearest = nearest.parent
    if nearest.info().type == FileType.File:
        raise InputError(f"{nearest} is a file. Choose another place for the result.")
    holder = destination
    while holder.inside:
        reserved = holder.name in (EMBEDDINGS, "stages", "checkpoints", "metrics")
        if reserved and kind != EMBEDDINGS and (holder.parent / MARK).exists():
            raise InputError(
                f"{holder} is for a run's vectors and stages. Choose another place for the {kind}."
            )
        holder = holder.parent
    foreign = set(destination.entries())
    if _RECEIPT in foreign:
        with suppress(FileNotFoundError):
            if (held := (destination / _RECEIPT).read_json()["kind"]) != kind:
                raise InputError(f"{destination} holds {held}. Choose another place for the {kind}.")
        foreign = {name for name in foreign - {_RECEIPT, _DONE} if not _PART.fullmatch(name)}
    if foreign:
        raise InputError(
            f"{destination} holds files that sparkwalk did not write, such as {min(foreign)}. "
            "Move them, or choose another place for the result."
        )


@contextmanager
def draft_beside(destination: Location) -> Iterator[Location]:
    """A hidden name next to the destination, which is deleted afterwards."""
    draft = destination.parent / f".{destination.name}.{unique()}"
    try:
        yield draft
    finally:
        draft.discard()


def replace_folder(destination: Location, draft: Location, names: list[str], kind: str, **about: Any) -> None:
    """Make the named files of `draft` the content of `destination`. Of two runs that do so at once, one wins whole."""
    receipt = {"format": FORMAT, "kind": kind, "files": names, **about}
    for turn in range(_TRIES):
        check_replaceable(destination, kind)
        if (_by_rename if destination.can_rename else _by_copy)(destination, draft, receipt):
            return
        time.sleep(random.uniform(0, 0.2 * 2**turn))
    raise SparkwalkError(f"Cannot replace {destination}. Check that no other run keeps writing there.")


def _by_rename(destination: Location, draft: Location, receipt: dict[str, Any]) -> bool:
    for leftover in set(draft.entries()) - set(receipt["files"]):
        (draft / leftover).delete()
    (draft / _RECEIPT).write_json(receipt)
    (draft / _DONE).touch()
    with draft_beside(destination) as old:
        with suppress(OSError):  # there is none
            destination.move(old)
        try:
            draft.move(destination)
        except OSError:
            with suppress(OSError):
                old.move(destination)
            return False
    return True


def _by_copy(destination: Location, draft: Location, receipt: dict[str, Any]) -> bool:
    (destination / _DONE).discard()
    (destination / _RECEIPT).write_json(receipt)
    for name in set(destination.entries()) - {_RECEIPT}:
        (destination / name).discard()
    for name in receipt["files"]:
        (draft / name).copy(destination / name)
    if set(destination.entries()) != {_RECEIPT, *receipt["files"]}:
        return False
    (destination / _DONE).touch()
    return (receipt_of(destination) or {}).get("files") == receipt["files"]
