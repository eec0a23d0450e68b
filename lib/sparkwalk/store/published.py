"""The file that names a run folder's published model."""

from typing import Any

from sparkwalk.errors import InputError
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.results import EMBEDDINGS, receipt_of
from sparkwalk.store.vectors import Vectors

_PUBLISHED = "published.json"


def embeddings_of(folder: RunFolder) -> Location:
    return folder.location / EMBEDDINGS


def announce(folder: RunFolder) -> None:
    """Name what `OUT/embeddings` holds, and not what this run wrote, so that the two agree whichever run is last."""
    while (receipt := receipt_of(embeddings_of(folder))) and receipt != publication(folder):
        folder.write(_PUBLISHED, receipt)


def publication(folder: RunFolder) -> dict[str, Any] | None:
    """Names the published model, and tells how it came about."""
    return folder.read(_PUBLISHED)


def published(folder: RunFolder) -> Vectors:
    """The published model's own files, which stay whole while `OUT/embeddings` is being replaced."""
    entry = publication(folder)
    if entry is None:
        raise InputError(f"Nothing is published in {folder.location}. Run `embed` or `publish` first.")
    return Vectors(
        folder.require("train", entry["train"]), Graph(folder.require("partition", entry["partition"]))
    )
