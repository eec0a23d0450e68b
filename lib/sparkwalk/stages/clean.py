"""Delete the stages that can be built again."""

import re

from sparkwalk.errors import InputError
from sparkwalk.stages.read import READERS, stage_of
from sparkwalk.stages.recorded import RECORDED
from sparkwalk.stages.run import Run
from sparkwalk.store.folder import MARK
from sparkwalk.store.location import Location
from sparkwalk.store.published import announce, publication

_OWN = [
    r"stages/[^/]+/[0-9a-f]{20}\.json",
    r"stages/[^/]+/[0-9a-f]{12}|checkpoints/[0-9a-f]{20}|\.embeddings\.[0-9a-f]{12}",
]
"""Manifests go first: a stage whose files are half gone must not look finished."""


def clean(run: Run) -> None:
    """The published model, its graph, the recorded inputs and the results stay, and so do any files of the user's."""
    folder, root = run.folder, run.folder.location
    if not folder.read(MARK):
        raise InputError(f"There is no run folder {root}.")
    announce(folder)  # a run may have died just before it did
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
        holders = ["checkpoints", *(f"stages/{stage}" for stage in (root / "stages").entries())]
        paths = [
            *root.entries(),
            *(
                f"{holder}/{name}"
                for holder in holders
                for name in (root / holder).entries()
                if name not in kept
            ),
        ]
        doomed = [root / path for pattern in _OWN for path in paths if re.fullmatch(pattern, path)]
        facts["bytes"] = sum(map(_size, doomed))
        for entry in doomed:
            entry.delete()


def _size(entry: Location) -> int:
    infos = [entry.info()] if entry.info().is_file else entry.entries(recursive=True).values()
    return sum(info.size or 0 for info in infos)
