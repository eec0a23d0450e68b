"""The run folder.

    sparkwalk.json                       marks the folder, and gives its format
    recorded.json                        the edges and settings that a command without EDGES goes on from
    published.json                       names the published result; written last
    live/RUN/                            what a live run is using
    checkpoints/KEY/                     what an unfinished stage goes on from
    stages/NAME/ATTEMPT/…                one attempt's files
    stages/NAME/KEY.json                 the manifest: lists the files of a finished attempt

No file is written twice, and only listed files are read. So there are no locks, and what a failed or
speculative task leaves behind is harmless.
"""

import hashlib
import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pyarrow.fs import FileType

from sparkwalk.errors import DamagedError, InputError, MissingFileError, SparkwalkError
from sparkwalk.release import source_digest
from sparkwalk.store.location import Location, unique
from sparkwalk.store.stage import S, Stage

FORMAT = 3
"""Of the folder, its stages' files, the published vectors and the model."""

MARK = "sparkwalk.json"


def key_of(*inputs: Any) -> str:
    """It depends on the code too, so nothing from before a fix is taken for finished."""
    return hashlib.sha256(json.dumps([source_digest(), *inputs], sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class RunFolder:
    location: Location

    def __post_init__(self) -> None:
        """Refuse a folder that is someone else's, or a later release's."""
        if self.location.info().type == FileType.File:
            raise InputError(f"{self.location} is a file. OUT must be a new folder, or an earlier run's.")
        if self.is_marked():
            with suppress(DamagedError):  # each manifest gives its format too
                self._check_format(self.read(MARK))
        elif any(MARK not in name for name in self.location.entries()) and not self.is_marked():
            if (self.location.parent / MARK).exists():
                raise InputError(
                    f"{self.location} lies within a run folder. Give {self.location.parent} as OUT."
                )
            raise InputError(f"{self.location} is not empty, and is not a run folder. Choose another OUT.")

    def is_marked(self) -> bool:
        return (self.location / MARK).exists()

    def mark(self) -> None:
        """Before anything else is written."""
        with suppress(DamagedError):
            if self.read(MARK) == {"format": FORMAT}:
                return
        self.location.check_writable()
        try:
            self.write(MARK, {"format": FORMAT})
        except SparkwalkError as error:
            raise InputError(f"{error} OUT must be a folder that can be written to.") from None
        self.location.parent.sync()

    def is_writable(self) -> bool:
        with suppress(SparkwalkError):
            (probe := self.location / f".{MARK}.{unique()}").touch()
            probe.discard()
            return True
        return False

    def attempt(self, stage: str) -> Location:
        """A new folder for one attempt's files."""
        self.mark()
        return self.location / "stages" / stage / unique()

    def checkpoints(self, key: str) -> Location:
        return self.location / "checkpoints" / key

    def find(self, kind: type[S], key: str) -> S | None:
        """A stage whose manifest is damaged is not finished."""
        with suppress(DamagedError):
            return self._stage(kind, key)
        return None

    def require(self, kind: type[S], key: str) -> S:
        try:
            if stage := self._stage(kind, key):
                return stage
        except DamagedError as error:
            raise DamagedError(f"{error} Run `embed` again, with EDGES.") from None
        raise InputError(f"{self.location} has lost its {kind.NAME} stage. Run `embed` again, with EDGES.")

    def commit(self, stage: Stage) -> None:
        listed = {name for names in stage.names.values() for name in names if name}
        if missing := listed - set(stage.folder.entries()):
            raise SparkwalkError(
                f"{stage.folder / min(missing)} was written, and is not there. Either it was deleted meanwhile, or "
                "an executor sees another folder under that name: OUT must be a URI, or lie on a shared mount."
            )
        if listed:
            stage.folder.sync(listed)
        manifest = {
            "format": FORMAT,
            "attempt": stage.folder.name,
            "files": stage.names,
            "facts": stage.facts,
            "seconds": stage.seconds,
            "digests": stage.digests,
        }
        self.write(_manifest_name(type(stage), stage.key), manifest)
        (self.location / "stages").sync()

    def forget(self, stage: Stage) -> None:
        """So that it is built again."""
        (self.location / _manifest_name(type(stage), stage.key)).discard()

    def read(self, name: str) -> Any:
        """None if there is no such file."""
        with suppress(MissingFileError):
            return (self.location / name).read_json()
        return None

    def write(self, name: str, value: Any) -> None:
        (self.location / name).write_json(value)

    def _stage(self, kind: type[S], key: str) -> S | None:
        entry = self.read(_manifest_name(kind, key))
        if entry is None:
            return None
        self._check_format(entry)
        folder = self.location / "stages" / kind.NAME / entry["attempt"]
        # Deleting a damaged attempt's folder is enough to have it built again.
        if any(map(any, entry["files"].values())) and not folder.exists():
            return None
        rest = {"names": entry["files"], "seconds": entry["seconds"], "digests": entry.get("digests", {})}
        return kind.from_facts(entry["facts"], key=key, folder=folder, **rest)

    def _check_format(self, entry: dict[str, Any]) -> None:
        if entry["format"] > FORMAT:
            raise InputError(
                f"{self.location} has format {entry['format']}, and this release reads up to {FORMAT}. "
                "Upgrade sparkwalk."
            )


def _manifest_name(kind: type[Stage], key: str) -> str:
    return f"stages/{kind.NAME}/{key}.json"
