"""Put a result where a user will look for it, whole or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyarrow.fs import FileType

from sparkwalk.errors import InputError
from sparkwalk.store.folder import FORMAT, MARK
from sparkwalk.store.location import Location, unique

EMBEDDINGS = "embeddings"

_RECEIPT = "_sparkwalk.json"
_DONE = "_SUCCESS"


def holds(destination: Location, key: str) -> bool:
    """Whether this very result is there already, complete."""
    present = destination.entries()
    if _RECEIPT not in present or _DONE not in present:
        return False
    receipt = (destination / _RECEIPT).read_json()
    return bool(receipt["key"] == key and set(receipt["files"]) <= set(present))


def check_replaceable(destination: Location, kind: str) -> None:
    """sparkwalk deletes only what it wrote, and replaces a result only by another of its kind."""
    nearest = destination
    while nearest.inside and not nearest.exists():
        nearest = nearest.parent
    if nearest.info().type == FileType.File:
        raise InputError(f"{nearest} is a file. Choose another place for the result.")
    if kind != EMBEDDINGS and destination.name == EMBEDDINGS and (destination.parent / MARK).exists():
        raise InputError(f"{destination} is for a run's vectors. Choose another place for the {kind}.")
    present, own = set(destination.entries()), set()
    if _RECEIPT in present:
        receipt = (destination / _RECEIPT).read_json()
        if receipt["kind"] != kind:
            raise InputError(f"{destination} holds {receipt['kind']}. Choose another place for the {kind}.")
        own = {_RECEIPT, _DONE, *receipt["files"]}
    if foreign := sorted(present - own):
        raise InputError(
            f"{destination} holds files that sparkwalk did not write, such as {foreign[0]}. "
            "Move them, or choose another place for the result."
        )


@contextmanager
def draft_beside(destination: Location) -> Iterator[Location]:
    """A hidden name next to the destination, which is deleted afterwards."""
    draft = destination.parent / f".{destination.name}.{unique()}"
    try:
        yield draft
    finally:
        draft.delete()


def replace_folder(destination: Location, draft: Location, names: list[str], kind: str, key: str) -> None:
    """Make the named files of `draft` the content of `destination`."""
    check_replaceable(destination, kind)
    receipt = {"format": FORMAT, "kind": kind, "key": key, "files": names}
    if destination.can_rename:
        for leftover in set(draft.entries()) - set(names):
            (draft / leftover).delete()
        (draft / _RECEIPT).write_json(receipt)
        (draft / _DONE).create().close()
        with draft_beside(destination) as old:
            if destination.exists():
                destination.move(old)
            draft.move(destination)
        return

    (destination / _DONE).delete()
    for name in set(destination.entries()) - {_RECEIPT}:
        (destination / name).delete()
    (destination / _RECEIPT).write_json(receipt)
    for name in names:
        (draft / name).move(destination / name)
    (destination / _DONE).create().close()
