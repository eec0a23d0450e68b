"""Decide how a feature table is laid out, and which of its columns are features."""

import re
from collections import Counter
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sparkwalk.errors import InputError
from sparkwalk.inputs.fields import is_number
from sparkwalk.inputs.ids import FEATURE_KEYS, ID_NAMES, find_id_column, is_linqs
from sparkwalk.inputs.labels import LABEL_NAMES
from sparkwalk.inputs.sided import side_column
from sparkwalk.inputs.table import Table, describe, find_column, is_unnamed, name_of, word
from sparkwalk.settings import FRAME, Settings

_VALUES = {"value", "count", "weight", "tfidf", "score"}
USUAL_NAMES = ID_NAMES | FEATURE_KEYS | _VALUES | {"text", "features", "vector", "side"}
_NOT_A_NUMBER = {"", "nan", "na", "n/a", "null", "none", "inf", "-inf", "\\n"}
_TARGETS = (LABEL_NAMES - {"y"}) | {"target"}


@dataclass(frozen=True)
class Form:
    id: int
    columns: dict[int, str]
    """How each is read: as `number`, `array` or `text`; or as the `name` and `value` of one feature a row."""


def choose_form(table: Table, settings: Settings) -> Form:
    features = settings.features
    identifier = find_id_column(table, features.id_column, "--feature-id-column")
    labels = _label_columns(table, settings)
    if features.columns:
        chosen = list(dict.fromkeys(index for name in features.columns for index in _matching(table, name)))
        if clash := set(chosen) & {identifier, *labels}:
            raise InputError(
                f"--feature-columns takes in {name_of(table, min(clash))}, which holds the ids or the labels."
            )
    else:
        chosen = [
            index
            for index in range(table.width)
            if index not in (identifier, side_column(table), *labels) and not is_unnamed(table, index)
        ]
    if not chosen:
        raise InputError(f"{table.name} has {describe(table)}, and so no features.")

    if len(chosen) == 2 and all(
        word(name_of(table, index)) in names for index, names in zip(chosen, (_VALUES, FEATURE_KEYS))
    ):
        chosen.reverse()
    kinds = {index: _kind(table, index) for index in chosen}
    if features.form == "rows" or (features.form is None and _has_row_per_feature(table, identifier, kinds)):
        if len(chosen) != 2:
            raise InputError(
                f"--feature-form rows takes an id, a feature and a value, but {table.name} has {describe(table)}."
            )
        return Form(identifier, dict(zip(chosen, ("name", "value"))))

    # A stray column can leak the label, so only plain tables are taken whole.
    mixed = len(chosen) > 1 and set(kinds.values()) != {"number"}
    suspect = any(word(name_of(table, index)) in _TARGETS for index in chosen)
    shared = _one_file(settings) and not labels
    if not features.columns and (mixed or suspect or shared):
        raise InputError(
            f"{table.name} has {describe(table)}, which may not all be features. "
            "Name those that are with --feature-columns."
        )
    return Form(identifier, kinds)


def _one_file(settings: Settings) -> bool:
    return settings.features.path not in (None, FRAME) and settings.features.path == settings.labels.path


def _label_columns(table: Table, settings: Settings) -> set[int]:
    if is_linqs(table):
        return {table.width - 1}
    wanted = settings.labels.column
    if wanted and _one_file(settings):
        return {find_column(table, wanted, "--label-column")}
    return {
        index
        for index, name in enumerate(table.header or [])
        if wanted and name.casefold() == wanted.casefold()
    }


def _matching(table: Table, wanted: str) -> list[int]:
    """A name, a position, a pattern such as `word_*`, or a run of positions such as `2-9`."""
    if wanted not in (table.header or []):
        if run := re.fullmatch(r"(\d+)-(\d+)", wanted):
            first, last = (find_column(table, end, "--feature-columns") for end in run.groups())
            return list(range(first, last + 1))
        if found := [index for index, name in enumerate(table.header or []) if fnmatchcase(name, wanted)]:
            return found
    return [find_column(table, wanted, "--feature-columns")]


def _kind(table: Table, index: int) -> str:
    if (kind := table.kind(index)) != "text":
        return kind
    values = [row[index] for row in table.sample if row[index].lower() not in _NOT_A_NUMBER]
    if not values:
        return "text"
    if 2 * sum(map(is_number, values)) >= len(values):
        return "number"
    lists = sum(all(map(is_number, re.split(r"[\s,;]+", value.strip("[] \n")))) for value in values)
    return "array" if 2 * lists >= len(values) else "text"


def _has_row_per_feature(table: Table, identifier: int, kinds: dict[int, str]) -> bool:
    """Three columns may be `id, feature, value`, or an id and two features."""
    if len(kinds) != 2:
        return False
    (key, key_kind), (value, value_kind) = kinds.items()
    if value_kind != "number" or key_kind == "array":
        return False
    key_named, value_named = word(name_of(table, key)) in FEATURE_KEYS, word(name_of(table, value)) in _VALUES
    if key_named and value_named:
        return True
    if key_kind == "number" and not all(row[key].isdecimal() for row in table.sample):
        return False
    side = identifier if (column := side_column(table)) is None else column
    names = Counter(name for name, _ in {((row[identifier], row[side]), row[key]) for row in table.sample})
    repeating = sum(count > 1 for count in names.values())
    if table.header is None or key_named or value_named:
        if repeating >= min(3, len(names)):
            return True
    elif not repeating or (key_kind == "number" and repeating < min(3, len(names))):
        return False
    raise InputError(
        f"{table.name} has {describe(table)}. Add --feature-form rows if they are an id, a feature and its value, "
        "or --feature-form columns if they are an id and two features."
    )
