"""Tell a failure of storage that may pass from one that will not, and try again after the first kind."""

import errno
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import wraps
from typing import ParamSpec, TypeVar

from sparkwalk.errors import MissingFileError, SparkwalkError, StorageError

P = ParamSpec("P")
R = TypeVar("R")

_PAUSES = (0.1, 1)
_FULL = (errno.ENOSPC, errno.EDQUOT)
_LASTING = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EISDIR, errno.EEXIST, errno.ENAMETOOLONG)


def reason(error: Exception) -> str:
    """Its text, without the signature of any URL in it. PyArrow shows Azure's SAS tokens so."""
    return re.sub(r"\b(sig(?:nature)?=)[^&\s]+", r"\1…", str(error), flags=re.I).strip().rstrip(".")


@contextmanager
def accessing(verb: str, place: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        failure = f"Cannot {verb} {place}: {reason(error)}."
        if error.errno in (errno.ENOENT, errno.ENOTDIR):
            raise MissingFileError(
                f"{failure} Either it was deleted meanwhile, or an executor cannot reach that folder."
            ) from None
        if error.errno in _FULL:
            raise SparkwalkError(f"{failure} Make room, as `sparkwalk clean` does, and run again.") from None
        if error.errno in _LASTING:
            raise SparkwalkError(failure) from None
        raise StorageError(f"{failure} Check the storage, and run again to go on.") from None


def retried(action: Callable[P, R]) -> Callable[P, R]:
    """For an action that can safely be done twice."""

    @wraps(action)
    def patiently(*arguments: P.args, **options: P.kwargs) -> R:
        for pause in _PAUSES:
            try:
                return action(*arguments, **options)
            except StorageError:
                time.sleep(pause)
        return action(*arguments, **options)

    return patiently
