"""Delete all that can be built again."""

import math
import re

from sparkwalk.engine.run import Run
from sparkwalk.errors import DamagedError, InputError
from sparkwalk.models.earlier import forget_departed
from sparkwalk.run.sweep import delete_stages, needed_stages, size_of
from sparkwalk.store.claims import LIVE
from sparkwalk.store.copies import EdgeCopy, FeatureCopy
from sparkwalk.store.published import announce, discard_old_report
from sparkwalk.store.record import read_record
from sparkwalk.store.vectors import Earlier

_DRAFT = re.compile(r"\.[\w.]+\.[0-9a-f]{12}")


def clean(run: Run) -> None:
    """The published model, its graph, the recorded inputs and the results stay, and so do any files of the user's."""
    folder, root = run.folder, run.folder.location
    if not folder.is_marked():
        raise InputError(f"There is no run folder {root}.")
    announce(folder)  # a run may have died just before it did
    try:
        keys = read_record(folder).copies
    except DamagedError as error:
        raise DamagedError(f"{error} Run `embed` again, with EDGES, before cleaning.") from None
    earlier, edges = (
        folder.find(Earlier, keys.get("earlier", "")),
        folder.find(EdgeCopy, keys.get("edges", "")),
    )
    run.engines.allow_for(16 * edges.rows if earlier and edges else 0)
    with run.step("clean") as facts:
        if earlier and edges:
            forget_departed(run, earlier, edges, folder.find(FeatureCopy, keys.get("features", "")))
        discard_old_report(folder)
        facts["bytes"] = delete_stages(folder, lambda: needed_stages(folder), math.inf)
        for name in root.entries():
            if name == LIVE or _DRAFT.fullmatch(name):
                facts["bytes"] += size_of(root / name)
                (root / name).delete()
