"""What editors and type checkers read: `python -m sparkwalk.api.stub > lib/sparkwalk/__init__.pyi`."""

import ast
import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

import sparkwalk
from sparkwalk.api.public import added_options

_WIDTH = 110
_HEAD = """\
# Written by `python -m sparkwalk.api.stub`, from the functions and from settings/schema.py. Do not edit it.
# ruff: noqa
# fmt: off

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Literal, Protocol, TypeVar, overload

from pyspark.sql import DataFrame, SparkSession

from sparkwalk import errors as errors, ml as ml
from sparkwalk.api.results import Place
from sparkwalk.inputs.kinds import Source
from sparkwalk.reporting.page import Report
from sparkwalk.run.methods import Method
{classes}

__version__: str

class _Table(Protocol):
    @property
    def columns(self) -> Any: ...

_Frame = TypeVar("_Frame", bound=_Table)
"""

_BY_PATH, _BY_FRAME = ("Place | None", "DataFrame"), ("_Frame", "_Frame")
_FRAMES: dict[str, list[tuple[str, str, str]]] = {
    "embed": [("edges", *_BY_PATH), ("edges", *_BY_FRAME)],
    "predict_classes": [("labels", *_BY_PATH), ("labels", *_BY_FRAME)],
    "predict_links": [("pairs sources targets new", *_BY_PATH)],
    "similar": [("nodes", "int | str", "DataFrame"), ("nodes", *_BY_FRAME)],
}
"""These give the kind of frame that they were given: for some arguments of one type, the type of the result."""


def stub() -> str:
    names = {name: getattr(sparkwalk, name) for name in sparkwalk.__all__}
    classes = sorted(
        f"from {own.__module__} import {name} as {name}"
        for name, own in names.items()
        if isinstance(own, type)
    )
    functions = (own.__wrapped__ for own in names.values() if not isinstance(own, type))
    parts = [_HEAD.format(classes="\n".join(classes)), _wrapped("__all__ = [", list(map(repr, names)), "]\n")]
    return "\n".join([*parts, *(text for function in functions for text in _definitions(function))])


def _definitions(function: Any) -> Iterator[str]:
    (node,) = ast.parse(inspect.getsource(function)).body
    assert isinstance(node, ast.FunctionDef)
    own, overloads = node.args, _FRAMES.get(node.name, [])
    defaults = [*[None] * (len(own.args) - len(own.defaults)), *own.defaults, *own.kw_defaults]
    arguments = [
        (one.arg, _text(one.annotation), default and ast.unparse(default))
        for one, default in zip([*own.args, *own.kwonlyargs], defaults)
    ]
    arguments += [(name, kind, repr(default)) for name, kind, default, _ in added_options(function)]
    for narrowed, narrow_kind, result in [*overloads, ("", "", _text(node.returns))]:
        words = []
        for name, kind, default in arguments:
            if name in narrowed.split():
                kind, default = narrow_kind, default if "None" in narrow_kind else None
            words.append(f"{name}: {kind}" + f" = {default}" * bool(default))
        if len(words) > len(own.args):
            words.insert(len(own.args), "*")
        docstring = textwrap.indent(f'"""{inspect.getdoc(function)}\n"""', " " * 4)
        yield "@overload\n" * bool(overloads) + _wrapped(
            f"def {node.name}(", words, f") -> {result}:\n{docstring}\n"
        )


def _text(annotation: ast.expr | None) -> str:
    assert annotation
    return str(annotation.value) if isinstance(annotation, ast.Constant) else ast.unparse(annotation)


def _wrapped(opening: str, words: list[str], closing: str) -> str:
    lines = [opening, " " * 3]
    for word in words:
        if len(lines[-1]) + len(word) + 2 > _WIDTH:
            lines.append(" " * 3)
        lines[-1] += f" {word},"
    return "\n".join([*lines, closing])


if __name__ == "__main__":
    print(stub(), end="")
