"""The release's number, and a digest of its code, where every layer can read them."""

import hashlib
from functools import cache
from importlib import resources
from typing import Any

__version__ = "0.4.0"


@cache
def source_digest(package: str = "sparkwalk") -> str:
    """Whatever was computed by code with another digest is not reused."""
    return _digest(resources.files(package))


def _digest(folder: Any) -> str:
    """The folder may lie in a zip."""
    digest = hashlib.sha256()
    for entry in sorted(folder.iterdir(), key=lambda entry: entry.name):
        if entry.name.endswith(".py") or (entry.is_dir() and entry.name != "__pycache__"):
            content = _digest(entry).encode() if entry.is_dir() else entry.read_bytes()
            digest.update(f"{entry.name}/{len(content)}/".encode() + content)
    return digest.hexdigest()[:16]
