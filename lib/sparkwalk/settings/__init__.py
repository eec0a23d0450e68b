"""What a run can be told, and how flags, files and arguments combine."""

from sparkwalk.settings.resolve import (
    FRAME,
    SETTINGS,
    Changes,
    collect,
    flattened,
    recordable,
    resolve,
    without_model_settings,
)
from sparkwalk.settings.schema import (
    ClusterSettings,
    EdgeSettings,
    GateSettings,
    HlaneSettings,
    SampleSettings,
    SdneSettings,
    Settings,
    TextSettings,
    WalkSettings,
)

__all__ = [
    "FRAME",
    "SETTINGS",
    "Changes",
    "ClusterSettings",
    "EdgeSettings",
    "GateSettings",
    "HlaneSettings",
    "SampleSettings",
    "SdneSettings",
    "Settings",
    "TextSettings",
    "WalkSettings",
    "collect",
    "flattened",
    "recordable",
    "resolve",
    "without_model_settings",
]
