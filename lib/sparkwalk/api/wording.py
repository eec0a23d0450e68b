"""Put a message into Python's terms. The library words it for the command line: `--weight none` is `weight="none"`."""

import os
import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress

from sparkwalk.api.arguments import takes
from sparkwalk.errors import SparkwalkError
from sparkwalk.settings.kinds import COLUMN, DELIMITER, ENCODING, LIST_MARK, SWITCH, TEXT
from sparkwalk.settings.resolve import BY_ARGUMENT, Setting

_NO_SETTINGS = {"k", "pairs", "sources", "targets", "new", "explain", "side", "type", "config", "set"}
_PHRASES = {
    'in --method walk=rw --method "walk=node2vec q=0.5"': 'in methods=["walk=rw", "walk=node2vec q=0.5"]',
    "Give EDGES before OUT": "Give `edges` before `out`",
    **{f"{word} EDGES": f"{word} `edges`" for word in ("Give", "with", "needs")},
    **{f"OUT {word}": f"`out` {word}" for word in ("must", "no longer")},
    "another OUT": "another `out`",
    "OUT/embeddings": "`out`/embeddings",
    "--method": "`methods`",
    "--dry-run": "`dry_run`",
}
_OF_ANY_NAME = ("side", "type", "relation", "relation_column")
"""How the names of those arguments end, whose values are the user's own words."""
_WORDS_FOR_MARKS = ("space", "tab", "fields", "none")

_PHRASE = "|".join(map(re.escape, _PHRASES))
_PIECES = re.compile(
    rf"""
    (?<![^\s(])(?P<phrase>{_PHRASE.replace(" ", "s")})(?![\w/-])
    | `(?P<command>(?:evaluate|predict|compare|export)\s\w+)[\s\w-]*`
    | (?<![^\s(`])(?P<flag>--[a-z][a-z\d-]*|-k)(?=[\s`,;:)]|\.(?!\S)|$)
      (?P<closed>`)?(?:\ (?P<value>'[^']+'|\S+?)(?=[.,;:)`]*(?:\s|$)))?
    | (?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)
    """,
    re.VERBOSE,
)
_OTHER_CHOICE = re.compile(r" or ([\w-]+)")
_COLUMN_NAMES = re.compile(r"(?:the columns|no header, such as|not used:) .*?(?=\. [A-Z-]|\.$|$)")


@contextmanager
def python_errors(*arguments: object) -> Iterator[None]:
    """Around a call with those arguments."""
    try:
        yield
    except SparkwalkError as error:
        error.args = (in_python_terms(str(error), list(_texts(arguments))),)
        raise


def warn(message: str) -> None:
    """At the caller's own line."""
    frame, level = sys._getframe(), 1
    while frame.f_back and frame.f_globals.get("__name__", "").startswith("sparkwalk."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def in_python_terms(message: str, given: Collection[str] = ()) -> str:
    """Data stays as it is: what the caller has `given`, what is quoted, column names, and all below the first line."""
    line, newline, rest = message.partition("\n")
    data = [
        *(
            found.span()
            for text in given
            for found in re.finditer(re.escape(text), line)
            if _is_unclear(text)
        ),
        *(found.span() for found in _COLUMN_NAMES.finditer(line)),
    ]
    parts, done, after_argument = [], 0, False
    while found := _PIECES.search(line, done):
        between, is_data = (
            line[done : found.start()],
            any(start <= found.start() < end for start, end in data),
        )
        text, done = (found[0][0], found.start() + 1) if is_data else _reworded(found, given)
        is_argument = bool(found["flag"]) and "=" in text
        if found["flag"] and between.endswith("`") and not is_data:
            between = between[:-1]
            done += line[done : done + 1] == "`"
        parts += [", " if between == " " and after_argument and is_argument else between, text]
        after_argument = is_argument
    return "".join([*parts, line[done:], newline, rest])


def _reworded(found: re.Match[str], given: Collection[str]) -> tuple[str, int]:
    """And where that part of the line ends."""
    if found["phrase"]:
        return _PHRASES[found["phrase"]], found.end()
    if command := found["command"]:
        verb, kind = command.split()
        return f"`{verb}_{kind}`" if verb in ("evaluate", "predict") else f'`{verb}("{kind}")`', found.end()
    if not found["flag"]:
        return found[0], found.end()
    name, end = found["flag"].lstrip("-").replace("-", "_"), found.end("flag")
    setting, word = BY_ARGUMENT.get(name.removeprefix("no_")), None if found["closed"] else found["value"]
    if not (setting or name in _NO_SETTINGS):  # such as spark-submit's
        return found["flag"], end
    if setting and setting.kind is SWITCH:
        is_subject = word in ("does", "changes", "needs") or str(word).startswith(f"({setting.key}")
        return f"`{name}`" if is_subject else f"{setting.argument}={name == setting.argument}", end
    if word and (value := _value(name, setting, word, given)):
        end = found.end()
        while setting and (other := _OTHER_CHOICE.match(found.string, end)) and other[1] in _choices(setting):
            value, end = f'{value} or "{other[1]}"', other.end()
        return f"{name}={value}", end
    return f"`{name}`", end


def _value(name: str, setting: Setting | None, word: str, given: Collection[str]) -> str | None:
    """As Python spells it, if the word after a flag is its value, and not the rest of the sentence."""
    if re.fullmatch(r"\d+(\.\d+)?(e[+-]?\d+)?", word):
        return word
    if word.startswith("'") and word.endswith("'"):
        word, is_value = word[1:-1], True
    elif name.endswith(_OF_ANY_NAME):
        is_value = word not in ("does", "takes", "or", "and") and not word.startswith("(")
    elif not setting:
        is_value = False
    elif setting.kind is TEXT:
        is_value = word in ("/", "none")
    elif setting.kind in (DELIMITER, LIST_MARK):
        is_value = word in _WORDS_FOR_MARKS or not any(map(str.isalnum, word))
    elif setting.kind is COLUMN:
        is_value = word == "COLUMN" or (name == "weight" and word in ("none", "count"))
    else:
        is_value = word in _choices(setting) or (setting.removable and word == "none")
        with suppress(ValueError):
            is_value |= setting.kind is ENCODING and bool(ENCODING.parse(word))
    return f'"{word}"' if is_value or word in given else None


def _choices(setting: Setting) -> list[str]:
    return takes(setting).split(" | ") if " | " in takes(setting) else []


def _is_unclear(text: str) -> bool:
    """Whether it could be taken for the library's own words."""
    return bool(re.search(f"--|-k|{_PHRASE}", text))


def _texts(arguments: Iterable[object]) -> Iterator[str]:
    for argument in arguments:
        if isinstance(argument, str | os.PathLike):
            yield str(argument)
        elif isinstance(argument, dict):
            yield from _texts(argument.values())
