"""The settings that each function takes, as Python arguments."""

from typing import Any, NamedTuple

from sparkwalk.models.table import MODELS
from sparkwalk.settings import SETTINGS
from sparkwalk.settings.resolve import Setting
from sparkwalk.walks.table import WALKS

_COMMANDS = {
    "embed": ["publish"],
    "dry_run": ["publish", "evaluate links", "evaluate classes", "evaluate ranking"],
    "compare": ["compare links", "compare classes", "compare ranking"],
    "export": ["export walks", "export samples"],
    "predict_links": ["predict links", "predict links --new", "predict links --pairs"],
}
"""Of the functions that are not simply the command of their name."""


class Argument(NamedTuple):
    name: str
    annotation: str
    default: Any
    help: str


_OF_EVERY_FUNCTION = [
    Argument("config", "Place | None", None, "A TOML file of settings. Arguments override it."),
    Argument(
        "set", "Mapping[str, Any] | None", None, 'Settings by their keys, as in {"train.dimensions": 64}.'
    ),
    Argument(
        "spark",
        "SparkSession | None",
        None,
        "By default that of a given DataFrame, or else the active one. A small job needs none.",
    ),
    Argument("listener", "Listener | None", None, "It hears of progress."),
]


def takes(setting: Setting) -> str:
    names = {"train.model": list(MODELS), "walk.kind": list(WALKS)}.get(setting.key)
    return " | ".join(names) if names else setting.kind.expects


def settings_of(function: str) -> list[Setting]:
    from sparkwalk.run.usage import may_use  # `--help` does without NumPy

    commands = _COMMANDS.get(function, [function.replace("_", " ")])
    return [own for own in SETTINGS.values() if any(may_use(command, own.key) for command in commands)]


def options_of(function: str) -> list[Argument]:
    """What its `**options` stand for."""
    return [*map(_argument, settings_of(function)), *_OF_EVERY_FUNCTION]


def _argument(setting: Setting) -> Argument:
    annotation, named = setting.kind.annotation, takes(setting) != setting.kind.expects
    annotation += " | Literal['none']" * (setting.removable and annotation == "float")
    text = setting.help + f" One of {takes(setting).replace(' | ', ', ')}." * named
    return Argument(setting.argument, f"{annotation} | None", setting.default, text)
