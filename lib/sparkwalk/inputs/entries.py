"""Put an error about one entry of a graph file, or of a dict, in that entry's terms: its place, and its keys."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

from sparkwalk.errors import InputError
from sparkwalk.settings import SETTINGS
from sparkwalk.settings.kinds import SWITCH

_FLAG = r"(?<![\w/'-])--(?P<no>no-)?(?P<flag>[a-z]+(?:-[a-z]+)*)"
_VALUES = (r"\d+", "none", "count", "fields", "rows", "columns", "'[^']+'")
"""Those that a message may put after a flag."""


class Entry(NamedTuple):
    place: str
    keys: Mapping[str, str]
    """By flag, those that no flag of the command has set."""
    values: Mapping[str, Any]
    """As they are written."""
    in_dict: bool

    def reworded(self, message: str) -> str:
        def as_key(match: re.Match[str]) -> str:
            if not (key := self.keys.get(f"--{match['flag']}")):
                return match[0]
            name = key.rpartition(".")[2]
            if key in SETTINGS and SETTINGS[key].kind is SWITCH:
                state = str(not match["no"])
                return f"`{name} = {state if self.in_dict else state.lower()}`{match['rest'] or ''}"
            value = (match["rest"] or "")[1:].strip("'")
            return f'`{name} = "{value}"`' if value else f"`{name}`"

        written = [re.escape(own) for own in self.values.values() if isinstance(own, str)]
        first, newline, rows = message.partition("\n")  # any bad rows are shown as they are
        reworded = re.sub(rf"{_FLAG}(?P<rest> (?:{'|'.join([*written, *_VALUES])})(?!\w))?", as_key, first)
        if self.in_dict and reworded != first:
            reworded += ' An entry takes keys as {"path": TABLE, KEY: VALUE}.'
        return f"{self.place}: {reworded}{newline}{rows}"


@contextmanager
def in_terms_of(entry: Entry | None) -> Iterator[None]:
    """A single table has no entry, and its errors name flags."""
    try:
        yield
    except InputError as error:
        if entry is None:
            raise
        raise InputError(entry.reworded(str(error))) from None
