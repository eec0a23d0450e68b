"""An input of several tables: a graph file, or a dict. Each table has settings of its own."""

import os
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import asdict, replace
from functools import reduce
from operator import add
from typing import Any, NamedTuple, TypeVar

from sparkwalk.errors import InputError, MissingFileError
from sparkwalk.inputs.content import joint
from sparkwalk.inputs.entries import Entry
from sparkwalk.inputs.kinds import Source, is_path, may_name_table
from sparkwalk.settings import FRAME, SETTINGS, Settings
from sparkwalk.settings.kinds import POSITIVE
from sparkwalk.settings.resolve import parse_toml
from sparkwalk.store.copies import FeatureCopy, LabelCopy
from sparkwalk.store.ids import Ids, check_type_name
from sparkwalk.store.location import Location

C = TypeVar("C", FeatureCopy, LabelCopy)

_HEADINGS = {"edges": "relation", "features": "features", "labels": "labels"}
_OF_A_RELATION = ("name", "source_type", "target_type", "share")


class Part(NamedTuple):
    source: Source
    settings: Settings
    name: str | None = None
    source_type: str | None = None
    target_type: str | None = None
    share: float = 1.0
    entry: Entry | None = None
    """Where a graph file or a dict gives it."""


def has_parts(source: Source) -> bool:
    return isinstance(source, Mapping) or (is_path(source) and os.fspath(source).lower().endswith(".toml"))


def parts_of(source: Source, section: str, settings: Settings, flags_win: bool = True) -> list[Part]:
    """`section` is that of the settings: `edges`, `features` or `labels`. A single table is one part.

    A flag sets a key for all the parts; unless `flags_win`, only for those that lack it. A type chooses among them.
    """
    if not has_parts(source):
        return [Part(source, settings)]
    if in_dict := isinstance(source, Mapping):
        entries = {
            f"The entry {key!r} of the {section}": _of_item(key, own, section) for key, own in source.items()
        }
        if not entries:
            raise InputError(f"The dict of {section} is empty.")
    else:
        entries = _of_file(Location.of(source), _HEADINGS[section])
    if section != "edges" and (wanted := getattr(settings, section).type):
        given = [str(entry.get("type", wanted)) for entry in entries.values()]
        entries = {place: entries[place] for place, own in zip(entries, given) if own == wanted}
        if not entries:
            raise InputError(
                f"{'The dict' if in_dict else os.fspath(source)} has no {section} of the type {wanted!r}. "
                f"{SETTINGS[f'{section}.type'].flag} takes {' | '.join(dict.fromkeys(given))}."
            )
    flagged = {
        key
        for key, value in asdict(getattr(settings, section)).items()
        if flags_win and value != SETTINGS[f"{section}.{key}"].default
    }
    return [
        _part(Entry(place, _keys(section, flagged), entry, in_dict), section, settings, flagged)
        for place, entry in entries.items()
    ]


def node_parts(source: Source, section: str, settings: Settings, ids: Ids | None) -> list[Part]:
    """Of the `features` or the `labels` of a graph with those `ids`."""
    if has_parts(source) and not (ids and ids.types):
        raise InputError(
            f"A dict or a graph file gives {section} by type, and the graph has no types. Give one table."
        )
    return parts_of(source, section, settings)


def as_one(copies: list[C]) -> C:
    """The copies of several tables about nodes, which share a folder."""
    if len(copies) == 1:
        return copies[0]
    facts: dict[str, Any] = {}
    for name in copies[0].facts:
        values = [copy.facts[name] for copy in copies]
        if name == "content":
            facts[name] = joint(sorted(values))
        elif isinstance(values[0], bool):
            facts[name] = any(values)
        elif isinstance(values[0], str):
            facts[name] = ", ".join(dict.fromkeys(values))
        elif isinstance(values[0], dict):
            facts[name] = dict(sum(map(Counter, values), Counter()))
        else:
            facts[name] = reduce(add, values)
    names = {kind: [name for copy in copies for name in copy.names[kind]] for kind in copies[0].names}
    return replace(copies[0], names=names, **facts)


def _of_item(key: Any, value: Any, section: str) -> dict[str, Any]:
    if isinstance(value, list | tuple):
        raise InputError(
            f"A dict of {section} holds tables, but {key!r} has a list. For columns, give a DataFrame."
        )
    entry = dict(value) if isinstance(value, Mapping) else {"path": value}
    if section != "edges":
        return entry | {"type": key}
    if isinstance(key, str):
        return entry | {"name": key}
    if not isinstance(key, tuple) or len(key) not in (2, 3):
        raise InputError(f"A key of the edges is (source type, relation, target type), not {key!r}.")
    return entry | {"source_type": key[0], "target_type": key[-1]} | ({"name": key[1]} if key[2:] else {})


def _of_file(file: Location, heading: str) -> dict[str, dict[str, Any]]:
    try:
        document = parse_toml(file.read_bytes(), str(file))
    except MissingFileError:
        raise InputError(f"There is no graph file {file}.") from None
    if others := sorted(set(document) - set(_HEADINGS.values())):
        raise InputError(
            f"{file} has {others[0]!r}, but a graph file has only [[relation]], [[features]] and [[labels]]. "
            "Give settings with --config."
        )
    entries = document.get(heading)
    if not (entries and isinstance(entries, list) and all(isinstance(own, dict) for own in entries)):
        raise InputError(f"{file} has no [[{heading}]].")
    for entry in entries:
        if isinstance(path := entry.get("path"), str) and "://" not in path and not os.path.isabs(path):
            beside = Location.of(f"{file.parent}/{path}")
            is_table = may_name_table(path) and not beside.exists()
            entry["path"] = path if is_table and not Location.of(path).exists() else str(beside)
    return {f"[[{heading}]] {number} of {file}": entry for number, entry in enumerate(entries, 1)}


def _keys(section: str, flagged: Collection[str]) -> dict[str, str]:
    """As `Entry` has them."""
    names = asdict(getattr(Settings(), section))
    keys = {SETTINGS[f"{section}.{name}"].flag: f"{section}.{name}" for name in names if name not in flagged}
    return keys | ({"--relation": "name"} if section == "edges" else {})


def _part(written: Entry, section: str, settings: Settings, flagged: Collection[str]) -> Part:
    place, entry = written.place, dict(written.values)
    if (source := entry.pop("path", None)) is None:
        raise InputError(f"{place} has no `path`.")
    own = {key: entry.pop(key) for key in _OF_A_RELATION if key in entry and section == "edges"}
    for key, value in own.items():
        own[key] = _share(value, place) if key == "share" else str(value)
        if key.endswith("_type"):
            check_type_name(own[key], place)
    changes = {} if section == "edges" else {"path": os.fspath(source) if is_path(source) else FRAME}
    for key, value in entry.items():
        if f"{section}.{key}" not in SETTINGS:
            usual = ", ".join(("path", *_OF_A_RELATION)) if section == "edges" else "path"
            raise InputError(f"{place} has the key {key!r}. It takes {usual}, and the keys of [{section}].")
        setting = SETTINGS[f"{section}.{key}"]
        try:
            parsed = setting.parse(value)
        except InputError:
            raise InputError(f"{place}: `{key}` takes {setting.kind.expects}, not {value!r}.") from None
        if key not in flagged:
            changes[key] = parsed
    settings = replace(settings, **{section: replace(getattr(settings, section), **changes)})
    return Part(source, settings, entry=written, **own)


def _share(value: Any, place: str) -> float:
    try:
        return float(POSITIVE.parse(value))
    except ValueError:
        raise InputError(f"{place} has the share {value!r}. Give {POSITIVE.expects}.") from None
