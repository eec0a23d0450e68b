"""What every kind of storage has in common. As it stands, `Store` serves local files and PyArrow's other schemes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

import pyarrow as pa
import pyarrow.fs
from pyarrow.fs import FileInfo, FileSelector, FileSystem, LocalFileSystem

from sparkwalk.errors import InputError
from sparkwalk.store.failures import reason
from sparkwalk.store.hadoop import Properties, followed


@dataclass(frozen=True, repr=False)
class Access:
    """How to reach a store. It travels with a task, as Spark's own settings do, and is never shown or stored."""

    options: Mapping[str, Any] = field(default_factory=dict)
    """For `Store.connect`."""
    write_refusal: str = ""
    """Why nothing may be written."""
    spark_root: str = ""
    """If Spark spells the root in another way."""
    spark_options: Mapping[str, str] = field(default_factory=dict)
    """What Spark's readers need beyond their session's properties. Never a secret."""


class Store:
    ADVICE = ""
    """For when it cannot be reached."""
    LARGEST_COPY = math.inf
    """Bytes that it copies by itself."""
    SHOWS_UNFINISHED = True
    """Whether a file is replaced as soon as it is opened for writing."""

    def __init__(self, root: str) -> None:
        self.root = root
        self.scheme, _, self.authority = root.partition("://")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Store) and other.root == self.root

    def __hash__(self) -> int:
        return hash(self.root)

    @cached_property
    def access(self) -> Access:
        """Found at first use, since a command may name a place before it has found its session."""
        return self.find_access(followed())

    def __getstate__(self) -> dict[str, Any]:
        """Only the driver can ask the session."""
        return {**vars(self), "access": self.access}

    @property
    def fs(self) -> FileSystem:
        return _connected(self, tuple(self.access.options.items()))

    @property
    def can_rename(self) -> bool:
        return not self.root or self.fs.type_name == "hdfs"

    def find_access(self, properties: Properties) -> Access:
        return Access()

    def connect(self, **options: Any) -> FileSystem:
        return FileSystem.from_uri(self.root)[0] if self.root else LocalFileSystem()

    def path(self, inside: str) -> str:
        """For PyArrow, to which a bucket is the path's first part."""
        return (inside or "/") if self.can_rename else self.authority + inside

    def listing(self, path: str, recursive: bool) -> list[FileInfo]:
        return list(self.fs.get_file_info(FileSelector(path, allow_not_found=True, recursive=recursive)))

    def delete_folder(self, path: str) -> None:
        self.fs.delete_dir(path)


class ObjectStore(Store):
    SHOWS_UNFINISHED = False

    @property
    def can_rename(self) -> bool:
        return False

    def refusal(self, key: str, remedy: str) -> InputError:
        """It names the property and not the value, which may be a secret."""
        return InputError(
            f"Spark reaches {self.root} with {key}, which sparkwalk's own client, PyArrow, cannot follow. {remedy}"
        )

    def refuse_any(self, properties: Properties, keys: list[str], remedy: str) -> None:
        if key := properties.first(*keys)[0]:
            raise self.refusal(key, remedy)

    def refuse_keystore(self, properties: Properties) -> None:
        if key := properties.unread_keystore:
            raise self.refusal(
                key, "Run under spark-submit, or give a classic session, which can open keystores."
            )

    def arrow_class(self, name: str, remedy: str) -> Any:
        try:
            return getattr(pyarrow.fs, name)
        except (AttributeError, ImportError):
            raise InputError(f"PyArrow {pa.__version__} here cannot reach {self.root}. {remedy}") from None


OWN_KEY_REMEDY = (
    "Give input from there as a DataFrame, and write to a place that its storage encrypts with a default key."
)


@cache
def _connected(store: Store, options: tuple[tuple[str, Any], ...]) -> FileSystem:
    try:
        return store.connect(**dict(options))
    except (pa.ArrowException, ValueError, OSError) as error:
        raise InputError(f"Cannot open {store.root}: {reason(error)}.{store.ADVICE}") from None
