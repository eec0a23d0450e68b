"""A function as a program sees it: with its settings spelt out, and with errors that speak of its arguments."""

import inspect
import textwrap
from collections.abc import Callable, Iterable
from functools import wraps
from inspect import Parameter
from typing import Any

from sparkwalk.api.arguments import Argument, options_of
from sparkwalk.api.wording import in_python_terms, python_errors
from sparkwalk.settings.resolve import BY_ARGUMENT, no_such_argument

_DEFAULTS = "Without `edges`, a call goes on from the inputs and the settings that `out` last recorded."


class _Source(str):
    """An annotation that `help` shows without quotation marks."""

    def __repr__(self) -> str:
        return str(self)


def public(function: Callable[..., Any]) -> Callable[..., Any]:
    signature, options = inspect.signature(function), added_options(function)
    own = [own for own in signature.parameters.values() if own.kind is not Parameter.VAR_KEYWORD]
    signature = signature.replace(
        parameters=[
            *(one.replace(annotation=_shown(one.annotation)) for one in own),
            *map(parameter_of, options),
        ],
        return_annotation=_shown(signature.return_annotation),
    )

    @wraps(function)
    def call(*arguments: Any, **keywords: Any) -> Any:
        for name in keywords:  # a setting of another function is refused later, with the reason
            if options and name not in signature.parameters and name not in BY_ARGUMENT:
                raise no_such_argument(name, signature.parameters)
        with python_errors(*arguments, keywords):
            return function(*arguments, **keywords)

    call.__signature__ = signature  # type: ignore[attr-defined]
    call.__module__, call.__doc__ = "sparkwalk", inspect.getdoc(function)
    if options:
        goes_on = any(one.name == "edges" and one.default is None for one in own)
        call.__doc__ = "\n\n".join([str(call.__doc__), *[_DEFAULTS] * goes_on, described(options)])
    return call


def added_options(function: Callable[..., Any]) -> list[Argument]:
    return options_of(function.__name__) if "options" in inspect.signature(function).parameters else []


def parameter_of(option: Argument) -> Parameter:
    annotation = _Source(option.annotation)
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=option.default, annotation=annotation)


def described(options: Iterable[Argument]) -> str:
    lines = (
        textwrap.fill(
            f"{own.name}: {in_python_terms(own.help)}", 100, initial_indent=" " * 4, subsequent_indent=" " * 8
        )
        for own in options
    )
    return "\n".join(["Keyword Args:", *lines])


def _shown(annotation: Any) -> Any:
    return _Source(annotation) if isinstance(annotation, str) else annotation
