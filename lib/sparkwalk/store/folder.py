"""The run folder.

    sparkwalk.json                       marks the folder, and gives its format
    recorded.json                        the edges and settings that a command without EDGES goes on from
    published.json                       names the published result; written last
    checkpoints/KEY/                     what an unfinished stage goes on from
    stages/NAME/ATTEMPT/…                one attempt's files
    stages/NAME/KEY.json                 the manifest: lists the files of a finished attempt

No file is written twice, and only listed files are read. So there are no locks, and what a failed or
speculative task leaves behind is harmless.
"""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from pyarrow.fs import FileType

from sparkwalk.errors import InputError, SparkwalkError
from sparkwalk.store.location import Location, unique

FORMAT = 1
"""Of the folder, its stages' files, the published vectors and the model."""

MARK = "sparkwalk.json"

Files = dict[str, list[str]]
"""File names, by what the files hold."""
Facts = dict[str, Any]


@dataclass(frozen=True)
class Manifest:
    """A finished stage."""

    stage: str
    key: str
    folder: Location
    names: Files
    facts: Facts
    seconds: float

    def files(self, kind: str) -> list[Location]:
        return [self.folder / name for name in self.names[kind]]

    def file(self, kind: str, index: int = 0) -> Location:
        return self.folder / self.names[kind][index]


def key_of(*inputs: Any) -> str:
    return hashlib.sha256(json.dumps([FORMAT, *inputs], sort_keys=True).encode()).hexdigest()[:20]


@dataclass(frozen=True)
class RunFolder:
    location: Location

    def __post_init__(self) -> None:
        """Refuse a folder that is someone else's, or a later release's."""
        if self.location.info().type == FileType.File:
            raise InputError(f"{self.location} is a file. OUT must be a new folder, or an earlier run's.")
        if mark := self.read(MARK):
            if mark["format"] > FORMAT:
                raise InputError(
                    f"{self.location} has format {mark['format']}, and this release reads up to {FORMAT}. "
                    "Upgrade sparkwalk."
                )
        elif any(MARK not in name for name in self.location.entries()) and not self.read(MARK):
            raise InputError(f"{self.location} is not empty, and is not a run folder. Choose another OUT.")

    def attempt(self, stage: str) -> Location:
        """A new folder for one attempt's files."""
        if not self.read(MARK):
            try:
                self.write(MARK, {"format": FORMAT})
            except SparkwalkError as error:
                raise InputError(f"Cannot write to {self.location}: {error.__context__}") from None
        return self.location / "stages" / stage / unique()

    def checkpoints(self, key: str) -> Location:
        return self.location / "checkpoints" / key

    def find(self, stage: str, key: str) -> Manifest | None:
        entry = self.read(f"stages/{stage}/{key}.json")
        if entry is None:
            return None
        manifest = Manifest(
            stage,
            key,
            self.location / "stages" / stage / entry["attempt"],
            entry["files"],
            entry["facts"],
            entry["seconds"],
        )
        # Deleting a damaged attempt's folder is enough to have it built again.
        return manifest if manifest.folder.exists() or not any(map(any, manifest.names.values())) else None

    def require(self, stage: str, key: str) -> Manifest:
        if manifest := self.find(stage, key):
            return manifest
        raise InputError(f"{self.location} has lost its {stage} stage. Run `embed` again, with EDGES.")

    def commit(self, manifest: Manifest) -> None:
        listed = {name for names in manifest.names.values() for name in names if name}
        if missing := listed - set(manifest.folder.entries()):
            raise SparkwalkError(
                f"{manifest.folder / min(missing)} was written, and is not there. Either it was deleted meanwhile, or "
                "an executor sees another folder under that name: OUT must be a URI, or lie on a shared mount."
            )
        self.write(
            f"stages/{manifest.stage}/{manifest.key}.json",
            {
                "format": FORMAT,
                "attempt": manifest.folder.name,
                "files": manifest.names,
                "facts": manifest.facts,
                "seconds": manifest.seconds,
            },
        )

    def read(self, name: str) -> Any:
        file = self.location / name
        return file.read_json() if file.exists() else None

    def write(self, name: str, value: Any) -> None:
        (self.location / name).write_json(value)
