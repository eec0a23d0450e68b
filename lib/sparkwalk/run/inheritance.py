"""What a command takes over from earlier ones: from the record in `OUT`, and from a warm start's model."""

from collections.abc import Collection
from dataclasses import asdict, replace
from typing import Any

from sparkwalk.errors import DamagedError, InputError
from sparkwalk.models.defaults import FROM_RANDOM, completed
from sparkwalk.settings import SETTINGS, Changes, Settings, flattened, resolve, without_model_settings
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location
from sparkwalk.store.published import publication, readable_publication
from sparkwalk.store.record import FORMAT_1_DEFAULTS, Record, read_record
from sparkwalk.walks.table import WALKS

_LEARNING = ("walk.", "samples.", "train.", "graph.directed")
_MAKING = (*_LEARNING, "run.", "graph.", "deep.", "sdne.", "hlane.")
_DECIDE_THE_RECIPE = {"train.model", "train.start"}
_RECIPE = {*FROM_RANDOM, "train.start", "train.rate", "samples.episodes", "walk.kind"}
_NEVER_INHERITED = ("cluster.", "gates.")
_OF_THE_MACHINE = ("walk.route", "samples.store")

RELATION_GATES = {"links": "gates.min_auc", "ranking": "gates.min_recall"}
"""The gates that may judge one relation, by their evaluation."""
JUDGED = {kind: f"{key}_relation" for kind, key in RELATION_GATES.items()}
"""The keys of those relations in a record. They are no settings, so no other command takes them for `--relation`."""


def settings_from(changes: Changes, recorded: Changes, inherited: Changes) -> Settings:
    """Each of these overrides the next. An inherited recipe gives way to another model or start."""
    told = recorded | changes
    if any(told.get(key, inherited[key]) != inherited[key] for key in _DECIDE_THE_RECIPE & set(inherited)):
        inherited = {key: value for key, value in inherited.items() if key not in _RECIPE}
    if (
        told.get("graph.directed")
        and "walk.kind" in inherited
        and WALKS[inherited["walk.kind"]].undirected_only
    ):
        inherited = {key: value for key, value in inherited.items() if key != "walk.kind"}
    defaults = FROM_RANDOM if (inherited | told).get("train.start") == "random" else {}
    return completed(resolve(changes, defaults | inherited | recorded))


def untold(settings: Settings, told: Changes) -> Changes:
    """The other settings as they stand, so that later defaults change nothing in a run folder."""
    values = flattened(asdict(settings))
    return {
        key: value
        for key, value in values.items()
        if value is not None and key not in told and not key.startswith(_NEVER_INHERITED)
    }


def last_record(folder: RunFolder, damage_is_fatal: bool) -> Record:
    try:
        return read_record(folder)
    except DamagedError as error:
        if damage_is_fatal:
            raise DamagedError(f"{error} Give EDGES again, with their settings.") from None
    # The gates must stand even so.
    settings = flattened(readable_publication(folder).get("settings", {}))
    return Record(settings={key: value for key, value in settings.items() if key.startswith("gates.")})


def standing_gates(record: Record) -> Record:
    """All that outlasts new edges: the gates that are set, and what decides the splits that they judge by."""
    by_labels = record.settings.get("gates.min_f1") is not None
    kept = ("gates.", *("labels.", "evaluate.train_ratio", "evaluate.split_path") * by_labels)
    kept += ("evaluate.hide", "evaluate.split_at") * (record.settings.get("gates.min_recall") is not None)
    return Record(
        {name: key for name, key in record.copies.items() if by_labels and name in ("labels", "split")},
        {key: value for key, value in record.settings.items() if key.startswith(kept) and value is not None},
    )


def still_holding(recorded: Changes, changes: Changes, given: Collection[str]) -> Changes:
    """The recorded settings, less those that this command's `changes` and `given` inputs outdate."""
    for name in ("features", "labels"):
        path = f"{name}.path"
        if path in recorded and name in given and changes[path] != recorded[path]:  # it has other columns
            recorded = {key: value for key, value in recorded.items() if not key.startswith(f"{name}.")}
    recorded = without_model_settings(recorded, changes)
    for key in ("evaluate.score", *JUDGED.values()):
        recorded.pop(key, None)
    if "evaluate.hide" in changes or changes.get("evaluate.test_path"):
        recorded.pop("evaluate.split_at", None)
    if changes.get("evaluate.train_ratio"):
        recorded.pop("evaluate.split_path", None)
    if changes.get("evaluate.split_path"):
        recorded.pop("evaluate.train_ratio", None)

    for key, value in changes.items():
        name, setting = key.partition(".")[0], SETTINGS[key]
        unread = name not in given and (name == "edges" or f"{name}.path" in recorded)
        if name == "text" and not given:
            name, unread = "edges", True
        before = setting.parse(recorded[key]) if key in recorded else setting.default
        if unread and key != "edges.skip_bad_rows" and value != before:
            needed = "EDGES" if name == "edges" else f"--{name}"
            raise InputError(f"{setting.flag} changes how the {name} are read, so it needs {needed}.")
    return recorded


def of_warm_start(place: str) -> Changes:
    """How the earlier model walked, sampled and trained, and whether its graph had two sides."""
    entry = publication(RunFolder(Location.of(place)))
    settings = FORMAT_1_DEFAULTS | flattened(entry["settings"]) if entry else {}
    return {
        key: value
        for key, value in settings.items()
        if key in SETTINGS and key not in _OF_THE_MACHINE and value is not None
        if key.startswith(_LEARNING) or (key == "edges.bipartite" and value)
    }


def published_settings(account: dict[str, Any], settings: Settings) -> Settings:
    """Those by which a cold run makes a model like the published one. The rest are as given."""
    made = FORMAT_1_DEFAULTS | flattened(account["settings"])
    kept = {key: value for key, value in made.items() if key in SETTINGS and value is not None}
    same = completed(
        resolve({key: kept[key] for key in kept if key.startswith(_MAKING) and key not in _OF_THE_MACHINE})
    )
    return replace(same, cluster=settings.cluster, predict=settings.predict)


def recipe_of(record: Record) -> Changes:
    """The model and the start that its other settings were for."""
    return {key: record.settings[key] for key in _DECIDE_THE_RECIPE & set(record.settings)}
