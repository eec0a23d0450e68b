"""Decide which columns of an edge table are the ends, and which the weight."""

import re
from dataclasses import dataclass

from sparkwalk.errors import InputError
from sparkwalk.inputs.contradictions import refuse_matrix, refuse_other_layouts
from sparkwalk.inputs.fields import is_number
from sparkwalk.inputs.table import ROW_NAMES, Table, describe, find_column, name_of, word, words_of
from sparkwalk.settings import EdgeSettings


def _spellings(names: str) -> set[str]:
    return {name + suffix for name in names.split() for suffix in ("", "id", "node", "nodeid")}


_SOURCES = _spellings("src source from node1 id1") | {"startid"}
_TARGETS = _spellings("dst dest destination target tgt to node2 id2") | {"endid"}
_WEIGHTS = {"weight", "weights"}

_THINGS = {
    *("user", "customer", "member", "person", "author", "actor", "student", "patient", "buyer", "account"),
    *("item", "product", "movie", "film", "book", "song", "track", "artist", "paper", "group", "tag", "sku"),
}
# Words for the part that a node plays in an edge, which say nothing of its kind.
_ROLE = re.compile(
    "src|source|dst|dest|target|^from|^to|from$|to$|friend|follow|cit(ed|ing)|parent|child|send|rec(eiv|ip)|"
    "call|other|related|neighbo|origin|start|end$|left|right|head|tail|first|second|pay|node"
)


@dataclass(frozen=True)
class Ends:
    source: int
    target: int
    weight: int | None
    time: int | None
    two_kinds: bool
    """Whether the ends are named for two kinds of thing, such as users and items."""
    guessed_weight: bool = False
    """Whether only its place says that a column is the weight."""
    kinds: tuple[int | None, ...] = (None, None, None)
    """The columns of the source's type, the target's, and the relation."""


def kind_columns(settings: EdgeSettings) -> dict[str, str | None]:
    """By flag."""
    return {
        "--source-type": settings.source_type_column,
        "--target-type": settings.target_type_column,
        "--relation-column": settings.relation_column,
    }


def asked_names(settings: EdgeSettings) -> set[str]:
    weight = None if settings.weight in ("none", "count") else settings.weight
    return words_of(settings.source, settings.target, weight, settings.time, *kind_columns(settings).values())


def known_names(settings: EdgeSettings) -> set[str]:
    # `node1` may as well be an id, so it tells the ends of a header, but makes none.
    return {name for name in _SOURCES | _TARGETS | _WEIGHTS if name.isalpha()} | asked_names(settings)


def is_end_word(column: str) -> bool:
    return word(column) in _SOURCES | _TARGETS


def type_columns(table: Table, ends: Ends) -> list[str]:
    """Those named as the types of both ends, such as `source_type` and `target_type`; or none."""
    found = []
    for end, usual in ((ends.source, _SOURCES), (ends.target, _TARGETS)):
        own = set() if ends.two_kinds else {word(name_of(table, end)).removesuffix("id")}
        names = {stem + suffix for stem in usual | own for suffix in ("type", "kind")}
        found += [name for name in table.header or [] if word(name) in names][:1]
    return found if len(set(found)) == 2 else []


def may_name_nodes(column: str) -> bool:
    name = word(column)
    return name in _THINGS or name.endswith("id") or len(name) == 1 or bool(_ROLE.search(name))


def choose_ends(table: Table, settings: EdgeSettings) -> Ends:
    kinds = tuple(
        find_column(table, name, flag) if name else None for flag, name in kind_columns(settings).items()
    )
    taken = {index for index in kinds if index is not None}
    unguided = not (settings.source or settings.target or settings.weight or settings.time or taken)
    if unguided:
        refuse_other_layouts(table, settings)
    names = [word(name) for name in table.header or []]

    def named(candidates: set[str]) -> int | None:
        found = [index for index, name in enumerate(names) if name in candidates]
        return found[0] if len(found) == 1 else None

    source = find_column(table, settings.source, "--source") if settings.source else named(_SOURCES)
    target = find_column(table, settings.target, "--target") if settings.target else named(_TARGETS)
    if settings.source and not settings.target and target == source:
        target = None
    if settings.target and not settings.source and target == source:
        source = None

    time = find_column(table, settings.time, "--time") if settings.time else None
    weight = named(_WEIGHTS)
    if (
        not names
        and table.width - (time is not None) - len(taken) == 3
        and 2 not in (source, target, time, *taken)
    ):
        third = [row[2] for row in table.sample if row[2]]
        if settings.weight or sum(map(is_number, third)) * 2 >= len(third):
            weight = 2
    if weight in (source, target, time):
        weight = None
    if settings.weight not in (None, "none", "count"):
        weight = find_column(table, str(settings.weight), "--weight")

    free = [index for index in range(table.width) if index not in (source, target, weight, time, *taken)]
    wanted = [source, target].count(None)
    if free[:1] == [0] and len(free) > wanted and table.header and table.header[0] == ROW_NAMES:
        del free[0]
    if wanted not in (0, len(free)):
        refuse_matrix(table)
        example = ""
        if (
            wanted == 1
            and len(free) == 2
            and weight is None
            and all(is_number(row[free[1]]) for row in table.sample)
        ):
            example = (
                f", as in --{'source' if source is None else 'target'} {free[0] + 1} --weight {free[1] + 1}"
            )
        raise InputError(
            f"{table.name} has {describe(table)}. Name the two ends with --source and --target, "
            f"and any weight with --weight{example}."
        )
    source = free.pop(0) if source is None else source
    target = free.pop(0) if target is None else target
    if len({source, target, weight}) < 3 or time in (source, target, -1 if weight is None else weight):
        raise InputError("--source, --target, --weight and --time must name different columns.")
    if taken & {source, target, weight, time}:
        raise InputError(
            "The columns of types and relations must not be the ends, the weight or the time too."
        )
    two_kinds = table.header is not None and _two_kinds(table.header[source], table.header[target])
    guessed = not names and weight is not None and not (settings.source or settings.target or settings.weight)
    return Ends(
        source,
        target,
        None if settings.weight in ("none", "count") else weight,
        time,
        two_kinds,
        guessed,
        kinds,
    )


def names_things(names: list[str]) -> bool:
    """Whether these words are all for kinds of thing, as only a header's would be."""
    return all(name.removesuffix("id") in _THINGS for name in names)


def _two_kinds(*names: str) -> bool:
    words = [word(re.sub(r"(?i)\d+|(^|[\W_])[ab]($|[\W_])", "", name)) for name in names]
    stems = [name.removesuffix("id") for name in words]
    if (
        stems[0] in stems[1]
        or stems[1] in stems[0]
        or min(map(len, stems)) < 2
        or any(map(_ROLE.search, stems))
    ):
        return False
    return all(stem in _THINGS or stem != name for stem, name in zip(stems, words))
