"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numba.extending import intrinsic, register_jitable

# No fast-math: the order of every sum is the one written down, so results repeat to the bit.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy"}


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and keep the machine code on disk where a folder is writable."""
    try:
        return numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:  # a read-only install and no home folder
        return numba.njit(**_OPTIONS)(function)


def inner(function: Callable[..., Any]) -> Callable[..., Any]:
    """A part of a kernel that makes no array. It counts no references, which would cost more than its work."""
    return register_jitable(_nrt=False, forceinline=True, **_OPTIONS)(function)


@intrinsic
def choose(typing: Any, condition: Any, yes: Any, no: Any) -> Any:
    """`yes if condition else no`, without the branch that a coin toss would mispredict."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        chosen = builder.select(*args)
        chosen.set_metadata("unpredictable", builder.module.add_metadata([]))
        return chosen

    return yes(condition, yes, yes), emit
