"""Delete the stages of earlier nights, and none that a live run is using."""

import math
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sparkwalk.engine.run import Run
from sparkwalk.errors import DamagedError, MissingFileError, SparkwalkError
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location
from sparkwalk.store.published import publication, published_inputs
from sparkwalk.store.record import Record, read_record

_MANIFEST = re.compile(r"stages/[^/]+/[0-9a-f]{20}\.json")
_ATTEMPT = re.compile(r"stages/[^/]+/[0-9a-f]{12}")
_CHECKPOINTS = re.compile(r"checkpoints/[0-9a-f]{20}")


def sweep(run: Run, record: Record, standing: dict[str, Any]) -> None:
    """After a run that began at this `record`, and with this publication `standing`.

    New inputs outdate every stage that no live run uses. A new publication outdates those from before the last one.
    The model before the last may still have readers, so its graph and its vectors stay in any case.
    """
    folder = run.folder
    with suppress(SparkwalkError):  # the run has done its work, and the next one sweeps again
        then, now = ({**own.copies, "labels": "", "split": ""} for own in (record, read_record(folder)))
        new_inputs = bool(record.copies) and then != now
        if not (new_inputs or (standing and (publication(folder) or {}).get("train") != standing["train"])):
            return

        def previous() -> dict[str, str]:
            return dict((publication(folder) or {}).get("previous", {}))

        def spared() -> set[str]:
            # Claims first: a run that ends meanwhile has recorded or published before it releases them.
            names = run.claims.of_all_runs() | needed_stages(folder)
            return names | {name for part, name in previous().items() if not (new_inputs and part == "train")}

        delete_stages(folder, spared, math.inf if new_inputs else standing["time"])
        if (
            (old := previous())
            and old["train"] not in spared()
            and not folder.read(f"stages/train/{old['train']}.json")
        ):
            attempt = folder.location / "stages" / "train" / old["attempt"]
            for name in attempt.entries():
                if not name.startswith("part-"):
                    (attempt / name).discard()


def needed_stages(folder: RunFolder) -> set[str]:
    model = publication(folder) or {}
    return {
        *(model[stage] for stage in ("partition", "train") if model),
        *published_inputs(folder).values(),
        *read_record(folder).copies.values(),
    }


def delete_stages(folder: RunFolder, spared: Callable[[], set[str]], before: float) -> int:
    """Gives the bytes freed. Manifests go first: a stage whose files are half gone must not look finished.

    A run claims a stage and then looks for its manifest. This deletes the manifest and then looks for claims again,
    so either that run never finds the stage, or its claim is seen in time.
    """
    root, kept, removed = folder.location, spared(), {}
    folders = _listed(root, _ATTEMPT) + (_listed(root, _CHECKPOINTS) if before == math.inf else [])
    for file in _listed(root, _MANIFEST):
        with suppress(MissingFileError):
            if _key(file) not in kept and _written_before(file, before):
                removed[file] = file.read_bytes()
                file.delete()
    kept = spared()
    for file, content in removed.items():
        if _key(file) in kept:
            file.write_bytes(content)
    for file in _listed(root, _MANIFEST):
        try:
            kept.add(file.read_json()["attempt"])
        except MissingFileError:
            continue
        except DamagedError as error:
            raise DamagedError(f"{error} Run `embed` again, with EDGES, before cleaning.") from None

    freed = 0
    for place in folders:
        if place.name not in kept:
            freed += size_of(place)
            place.discard()
    return freed


def _listed(root: Location, pattern: re.Pattern[str]) -> list[Location]:
    stages = (name for name, info in (root / "stages").entries().items() if not info.is_file)
    holders = ["checkpoints", *(f"stages/{stage}" for stage in stages)]
    paths = (f"{holder}/{name}" for holder in holders for name in (root / holder).entries())
    return [root / path for path in paths if pattern.fullmatch(path)]


def _key(manifest: Location) -> str:
    return manifest.name.removesuffix(".json")


def _written_before(file: Location, moment: float) -> bool:
    written = file.info().mtime
    return written is not None and written.timestamp() < moment


def size_of(entry: Location) -> int:
    infos = [entry.info()] if entry.info().is_file else entry.entries(recursive=True).values()
    return sum(info.size or 0 for info in infos)
