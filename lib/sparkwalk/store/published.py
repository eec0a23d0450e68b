"""The file that names a run folder's published model."""

from contextlib import suppress
from typing import Any

from sparkwalk.errors import DamagedError, InputError
from sparkwalk.store.copies import EdgeCopy, FeatureCopy, LabelCopy
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.graph import Graph
from sparkwalk.store.location import Location
from sparkwalk.store.record import read_record
from sparkwalk.store.results import EMBEDDINGS, receipt_of
from sparkwalk.store.vectors import Trained, Vectors

REPORT = "report.html"

_PUBLISHED = "published.json"
_INPUTS = (EdgeCopy.NAME, FeatureCopy.NAME, LabelCopy.NAME)


def embeddings_of(folder: RunFolder) -> Location:
    return folder.location / EMBEDDINGS


def announce(folder: RunFolder) -> None:
    """Name what `OUT/embeddings` holds, and not what this run wrote, so that the two agree whichever run is last."""
    while receipt := _sound_receipt(folder):
        with suppress(DamagedError):
            if receipt == folder.read(_PUBLISHED):
                return
        folder.write(_PUBLISHED, receipt)


def discard_old_report(folder: RunFolder) -> None:
    """That of an earlier model, whose map names nodes that may have left."""
    written, announced = ((folder.location / name).info().mtime for name in (REPORT, _PUBLISHED))
    if written and announced and written <= announced:
        (folder.location / REPORT).delete()


def publication(folder: RunFolder) -> dict[str, Any] | None:
    """Names the published model, and tells how it came about. `OUT/embeddings` has a copy to fall back on."""
    try:
        return folder.read(_PUBLISHED) or _sound_receipt(folder)
    except DamagedError as error:
        if receipt := _sound_receipt(folder):
            return receipt
        raise DamagedError(f"{error} Run `publish` to write it again.") from None


def readable_publication(folder: RunFolder) -> dict[str, Any]:
    """Empty if there is none, or it is damaged: for callers that can do without."""
    with suppress(DamagedError):
        return publication(folder) or {}
    return {}


def published(folder: RunFolder) -> Vectors:
    """The published model's own files, which stay whole while `OUT/embeddings` is being replaced."""
    entry = publication(folder)
    if entry is None:
        raise InputError(f"Nothing is published in {folder.location}. Run `embed` or `publish` first.")
    return Vectors(folder.require(Trained, entry["train"]), folder.require(Graph, entry["partition"]))


def published_inputs(folder: RunFolder) -> dict[str, str]:
    """The keys of the copies that the published model was made from, by their stage.

    They are known by their content. The recorded copy comes first, since it may have gained the edges' times.
    """
    recorded, keys = list[str](), dict[str, str]()
    with suppress(DamagedError):  # the model can be used without its record
        recorded += read_record(folder).copies.values()
    for report in readable_publication(folder).get("reports", ()):
        if report["stage"] in _INPUTS:
            stage, content = report["stage"], report["facts"]["content"]
            names = (
                name for name in (folder.location / "stages" / stage).entries() if name.endswith(".json")
            )
            for key in sorted(
                (name.removesuffix(".json") for name in names), key=lambda own: own not in recorded
            ):
                with suppress(DamagedError):
                    if (folder.read(f"stages/{stage}/{key}.json") or {}).get("facts", {}).get(
                        "content"
                    ) == content:
                        keys.setdefault(stage, key)
    return keys


def _sound_receipt(folder: RunFolder) -> dict[str, Any] | None:
    receipt = receipt_of(embeddings_of(folder)) or {}
    return (
        receipt if all(folder.find(kind, receipt.get(kind.NAME, "")) for kind in (Trained, Graph)) else None
    )
