"""The failures that sparkwalk can explain. Each message names the cause and what to do next."""

import json
from collections.abc import Mapping
from difflib import get_close_matches

_CLOSE = 0.7
_SHORTEST_BEGINNING = 3


class SparkwalkError(Exception):
    """A run could not finish."""

    exit_status = 1

    def to_json(self) -> str:
        """Its type and its message, for a way between processes that carries only text."""
        return json.dumps([type(self).__name__, str(self)])

    @staticmethod
    def from_json(text: str | bytes) -> "SparkwalkError":
        name, message = json.loads(text)
        return {kind.__name__: kind for kind in SparkwalkError.__subclasses__()}.get(name, SparkwalkError)(
            message
        )


class InputError(SparkwalkError):
    """The input or the settings are at fault."""

    exit_status = 2


class StorageError(SparkwalkError):
    """A read or a write failed, in a way that may pass. It is tried again."""


class MissingFileError(SparkwalkError):
    """A file that should be there is not."""


class DamagedError(SparkwalkError):
    """A file can be read, and does not hold what was written."""


class GateError(SparkwalkError):
    """A quality gate failed, and nothing was published."""

    exit_status = 3

    def __init__(self, message: str, result: object = None) -> None:
        super().__init__(message)
        self.result = result
        """The evaluation that fell short, if it was one."""


def suggestion(word: str, known: Mapping[str, str]) -> str:
    """A sentence for a misspelt or shortened name, or nothing if none is close. `known` says how each is shown."""
    begun = [name for name in known if name.startswith(word) and len(word) >= _SHORTEST_BEGINNING]
    found = get_close_matches(word, known, 1, _CLOSE) or (begun if len(begun) == 1 else [])
    return f" Did you mean {known[found[0]]}?" if found else ""
