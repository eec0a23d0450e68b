"""What a run can be told, and how flags, files and arguments combine."""

from sparkwalk.settings.resolve import SETTINGS, Changes, collect, recordable, resolve
from sparkwalk.settings.schema import ClusterSettings, EdgeSettings, SampleSettings, Settings

__all__ = [
    "SETTINGS",
    "Changes",
    "ClusterSettings",
    "EdgeSettings",
    "SampleSettings",
    "Settings",
    "collect",
    "recordable",
    "resolve",
]
