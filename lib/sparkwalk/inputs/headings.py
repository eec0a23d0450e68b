"""What the heading of an end's column says about the type of its nodes."""

from collections.abc import Collection
from dataclasses import replace

from sparkwalk.errors import InputError
from sparkwalk.inputs.ends import Ends, is_end_word
from sparkwalk.inputs.table import Table, name_of, type_named


def types_headed(table: Table, ends: Ends, types: Collection[str]) -> tuple[str | None, str | None]:
    """Those of the `types` that the source's and the target's column are named for."""
    source, target = (
        None if not table.header or is_end_word(table.header[end]) else type_named(table.header[end], types)
        for end in (ends.source, ends.target)
    )
    return source, target


def as_headed(table: Table, ends: Ends, told: tuple[str, str], types: Collection[str]) -> Ends:
    """The header outranks the order of the columns. `told` are the types of the ends, and `types` all the graph's."""
    headed = types_headed(table, ends, {*types, *told})
    for own, order in ((ends, told), (replace(ends, source=ends.target, target=ends.source), told[::-1])):
        if all(named in (None, wanted) for named, wanted in zip(headed, order)):
            return own
    source, target = (name_of(table, end) for end in (ends.source, ends.target))
    raise InputError(
        f"{table.name} should join the types {told[0]} and {told[1]}, but its columns {source} and {target} are "
        f"named for {' and '.join(dict.fromkeys(filter(None, headed)))}. Check that the relation is the one you "
        f"mean. If it is, name the column of each {told[0]} with --source, and of each {told[1]} with --target."
    )
