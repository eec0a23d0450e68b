"""What a run can be told, and how flags, files and arguments combine."""

from sparkwalk.settings.resolve import SETTINGS, Changes, collect, recordable, resolve
from sparkwalk.settings.schema import (
    ClusterSettings,
    EdgeSettings,
    GraphSettings,
    LabelSettings,
    SampleSettings,
    Settings,
    TextSettings,
    TrainSettings,
    WalkSettings,
)

__all__ = [
    "SETTINGS",
    "Changes",
    "ClusterSettings",
    "EdgeSettings",
    "GraphSettings",
    "LabelSettings",
    "SampleSettings",
    "Settings",
    "TextSettings",
    "TrainSettings",
    "WalkSettings",
    "collect",
    "recordable",
    "resolve",
]
