"""Delete the stages that can be built again."""

import re

from sparkwalk.errors import InputError
from sparkwalk.stages.read import READERS, stage_of
from sparkwalk.stages.recorded import RECORDED
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import MARK
from sparkwalk.store.location import Location
from sparkwalk.store.published import publication

_MANIFEST = re.compile(r"[0-9a-f]{20}\.json")
_OWN_FOLDER = re.compile(r"(\.embeddings\.)?[0-9a-f]{12}|[0-9a-f]{20}")


def clean(run: Run) -> None:
    """The published model, its graph, the recorded inputs and the results stay, and so do any files of the user's."""
    folder, root = run.folder, run.folder.location
    if not folder.read(MARK):
        raise InputError(f"There is no run folder {root}.")
    model, recorded = publication(folder) or {}, folder.read(RECORDED) or {}
    wanted: list[tuple[str, str]] = [
        (stage, model[stage]) for stage in ("partition", "train") if stage in model
    ]
    wanted += [(stage_of(name), recorded[name]) for name in READERS if name in recorded]
    kept = {
        name
        for stage in wanted
        if (found := folder.find(*stage))
        for name in (found.folder.name, f"{found.key}.json")
    }

    with run.step("clean") as facts:
        holders = [
            root,
            root / "checkpoints",
            *(root / "stages" / stage for stage in (root / "stages").entries()),
        ]
        entries = [holder / name for holder in holders for name in holder.entries() if name not in kept]
        # Manifests first: a stage whose files are half gone must not look finished.
        doomed = [
            entry
            for pattern in (_MANIFEST, _OWN_FOLDER)
            for entry in entries
            if pattern.fullmatch(entry.name)
        ]
        facts["bytes"] = sum(map(_size, doomed))
        for entry in doomed:
            entry.delete()


def _size(entry: Location) -> int:
    infos = [entry.info()] if entry.info().is_file else entry.entries(recursive=True).values()
    return sum(info.size or 0 for info in infos)
