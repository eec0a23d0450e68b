"""How ids are spelt: as longs, as floats that lose no digit, or in a way that shows them to have been changed."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.table import text_bytes

_FORMS = {
    "whole": r"^-?\d+$",
    "rounded": r"^-?\d([.,]\d+)?[eE]\+\d+$",
    "point": r"^-?\d+\.0$",
    "grouped": r"^[1-9]\d{0,2}([.,' ]\d{3})+$",
}


@dataclass
class Spelling:
    """Of one end's ids."""

    all_longs: bool = True
    """Whether every id survives the round trip, as `7` does and `007` does not."""
    examples: dict[str, str] = field(default_factory=dict)
    """By form, which is one of `_FORMS` or `other`."""

    def see(self, ids: pa.Array) -> pa.Array | None:
        """Gives the ids as longs, if all so far are."""
        if "other" in self.examples:
            return None
        if (longs := as_longs(ids)) is not None:
            if len(ids):
                self.examples.setdefault("whole", ids[0].as_py())
            return longs if self.all_longs else None
        self.all_longs = False
        for form, pattern in (_FORMS | {"other": ""}).items():
            if pc.any(matched := pc.match_substring_regex(ids, pattern)).as_py():
                self.examples.setdefault(form, ids.filter(matched)[0].as_py())
                ids = ids.filter(pc.invert(matched))
        return None


def merged(tasks: Sequence[Sequence[Spelling]]) -> list[dict[str, str]]:
    """Each end's examples."""
    return [{form: id for task in end[::-1] for form, id in task.examples.items()} for end in zip(*tasks)]


def odd_one(ends: list[dict[str, str]]) -> str | None:
    """An id that is no number, where both ends have numbers: often a mark such as `NULL`."""
    return (ends[0] | ends[1]).get("other") if all("whole" in end for end in ends) else None


def refuse_respelled(ends: list[dict[str, str]], table: str, bipartite: bool) -> None:
    """A spreadsheet rounds long ids, and so merges nodes. pandas adds `.0` in a column with a gap, and splits them."""
    for own, other in (ends, ends[::-1]):
        if set(own) - {"whole"} == {"rounded"}:
            raise _rounded(table, own["rounded"])
        split = set(own) == {"point"} or set(own) - {"whole"} == {"grouped"}
        if split and set(other) == {"whole"} and not bipartite:
            raise InputError(
                f"One end in {table} has ids such as {own.get('point') or own['grouped']}, and the other only such "
                f"as {other['whole']}, which would make two nodes of one. Save both columns as plain whole numbers."
            )


def without_exponents(ids: pa.Array) -> pa.Array:
    """NumPy writes 12 as `1.200000e+01`, with every digit. R writes `1e+05` where that is exact and shorter."""
    if ord("+") not in text_bytes(ids):
        return ids
    found = pc.match_substring_regex(ids, r"^-?\d(\.\d+)?[eE]\+\d\d$")
    texts = pc.filter(ids, found)
    values = np.asarray(texts.cast(pa.float64()))
    exact = (values % 1 == 0) & (np.abs(values) < 2**53)
    plain = pa.array(np.where(exact, values, 0).astype(np.int64)).cast(pa.string())
    spare = np.asarray(pc.binary_length(texts)) - np.asarray(pc.binary_length(plain))
    shorter = (spare < 0) & np.asarray(pc.match_substring(texts, "e"))  # a spreadsheet writes E, and rounds
    exact &= shorter | (spare >= len(".e+00")) | (np.abs(values) < 10)
    return pc.replace_with_mask(ids, found, pc.if_else(exact, plain, texts))


def checked_floats(ids: pa.Array, id_type: str, table: str) -> pa.Array:
    """Floats may have merged ids. Beside a column of whole numbers, they become those."""
    if not pa.types.is_floating(ids.type):
        return ids
    values = np.asarray(ids)
    if len(large := values[np.abs(values) >= 2.0 ** (np.finfo(values.dtype).nmant + 1)]):
        raise _rounded(table, f"{large[0]:.0f}")
    if id_type != "bigint":
        return ids
    if len(fractions := values[values % 1 > 0]):
        raise InputError(f"{table} has the id {fractions[0]} beside whole numbers. Cast its ids to one type.")
    return pa.array(values, from_pandas=True).cast(pa.int64())


def _rounded(table: str, example: str) -> InputError:
    return InputError(
        f"{table} has the id {example}, which a spreadsheet has rounded, or a column of floats. "
        "Save the ids as text or as integers, from a source that has all their digits."
    )


def as_longs(ids: pa.Array) -> pa.Array | None:
    try:
        longs = ids.cast(pa.int64())
    except pa.ArrowInvalid:
        return None
    # Any other spelling that Arrow reads, such as 007, -0 or 0x1F, begins with a zero or a sign.
    doubtful = pc.less(ids, "1")
    return longs if pc.filter(longs, doubtful).cast(pa.string()).equals(pc.filter(ids, doubtful)) else None
