"""Combine a settings file, `--set` pairs and flags into checked settings."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

from sparkwalk.errors import InputError, suggestion
from sparkwalk.settings.kinds import Kind
from sparkwalk.settings.schema import GateSettings, Settings

if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

FRAME = "a DataFrame"
"""Stands in the settings for a table that has no name."""

Changes = dict[str, Any]
"""Values by `section.key`; whatever is absent has its default."""

_REMOVABLE = ("walk.metapaths", "warm.start", "evaluate.split_at", "evaluate.split_path", "output.", "gates.")
_OTHER_SPLITS = ("evaluate.split_at", "evaluate.test_path")
_UNRECORDED = ("cluster.master", "evaluate.score", "evaluate.test_path", "evaluate.relation")
_MAX_LOST = 0.25


@dataclass(frozen=True)
class Setting:
    key: str
    argument: str
    default: Any
    kind: Kind
    help: str

    @property
    def flag(self) -> str:
        return "--" + self.argument.replace("_", "-")

    @property
    def shown_default(self) -> str:
        values = self.default if isinstance(self.default, tuple) else [self.default]
        return ",".join(f"{value:g}" if isinstance(value, float) else str(value).lower() for value in values)

    @property
    def removable(self) -> bool:
        """Whether `none` takes back a recorded value."""
        return self.key.startswith(_REMOVABLE)

    def parse(self, raw: Any) -> Any:
        if self.removable and raw in (None, "none", ["none"]):
            return None
        try:
            return self.kind.parse(raw)
        except (ValueError, TypeError):
            raise InputError(f"{self.flag} ({self.key}) takes {self.kind.expects}, not {raw!r}.") from None


SETTINGS = {
    f"{section.name}.{entry.name}": Setting(
        f"{section.name}.{entry.name}",
        entry.metadata["argument"] or entry.name,
        entry.default,
        entry.metadata["kind"],
        entry.metadata["help"],
    )
    for section in fields(Settings)
    for entry in fields(getattr(Settings(), section.name))
}
BY_ARGUMENT = {setting.argument: setting for setting in SETTINGS.values()}


def parse_toml(toml: bytes, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(toml.decode("utf-8-sig"))
    except ValueError as error:
        raise InputError(f"{name} is not UTF-8 TOML: {error}") from None


def collect(toml: bytes, toml_name: str, pairs: Mapping[str, Any], arguments: Mapping[str, Any]) -> Changes:
    """Arguments override `--set` pairs, which override the file. An argument of None is not given."""
    changes = {}
    for key, raw in [*_flatten(parse_toml(toml, toml_name)), *pairs.items()]:
        if key not in SETTINGS:
            raise InputError(f"There is no setting {key!r}.{_key_suggestion(key)}")
        changes[key] = SETTINGS[key].parse(raw)
    for argument, raw in arguments.items():
        if argument not in BY_ARGUMENT:
            raise no_such_argument(argument, BY_ARGUMENT)
        if raw is not None:
            changes[BY_ARGUMENT[argument].key] = BY_ARGUMENT[argument].parse(raw)
    return changes


def no_such_argument(argument: str, known: Iterable[str]) -> InputError:
    return InputError(
        f"There is no setting {argument!r}.{suggestion(argument, {own: repr(own) for own in known})}"
    )


def resolve(changes: Changes, recorded: Changes | None = None) -> Settings:
    """Apply `changes` on top of `recorded`, and refuse combinations that make no sense."""
    settings, given = Settings(), {**(recorded or {}), **changes}
    for key, value in given.items():
        section, name = key.split(".")
        changed = replace(getattr(settings, section), **{name: SETTINGS[key].parse(value)})
        settings = replace(settings, **{section: changed})

    splits = ["evaluate.hide"] * ("evaluate.hide" in changes) + list(filter(changes.get, _OTHER_SPLITS))
    if len(splits) > 1:
        raise InputError(f"Give {SETTINGS[splits[0]].flag} or {SETTINGS[splits[1]].flag}, not both.")
    if changes.get("evaluate.train_ratio") and changes.get("evaluate.split_path"):
        raise InputError("Give --train-ratio or --split, not both.")
    if settings.edges.bipartite and settings.graph.directed:
        raise InputError("A bipartite graph is walked both ways. Drop --directed.")
    if "gates.max_lost" not in given and (settings.warm.start or settings.gates != GateSettings()):
        settings = replace(settings, gates=replace(settings.gates, max_lost=_MAX_LOST))
    return settings


def recordable(changes: Changes) -> Changes:
    """What a later command may inherit. It may run on another cluster, and an evaluation's score must not ship."""
    return {key: value for key, value in changes.items() if key not in _UNRECORDED}


def flattened(sections: Mapping[str, Any]) -> Changes:
    return dict(_flatten(sections))


def without_model_settings(recorded: Changes, changes: Changes) -> Changes:
    """Less those that suit only the recorded model, if `changes` name another."""
    model = recorded.get("train.model", Settings().train.model)
    other = changes.get("train.model", model) != model
    return {
        key: value for key, value in recorded.items() if not (other and key in ("train.rate", "warm.start"))
    }


def _flatten(table: Mapping[str, Any], prefix: str = "") -> Iterable[tuple[str, Any]]:
    for name, value in table.items():
        if isinstance(value, dict):
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


def _key_suggestion(key: str) -> str:
    """A long section's name alone would make any key look close, so only the rest is compared. Its own come first."""
    section, _, name = key.rpartition(".")
    known = {setting.argument: repr(setting.key) for setting in SETTINGS.values()}
    for own in sorted(SETTINGS, key=lambda own: own.startswith(section or " ")):
        known[own.partition(".")[2]] = repr(own)
    return suggestion(name, known)
