"""How the ids of a text file are spelt: as longs, or in a way that shows another program to have changed them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError

_FORMS = {"whole": r"^-?\d+$", "rounded": r"^-?\d([.,]\d+)?[eE]\+\d+$", "point": r"^-?\d+\.0$"}


@dataclass
class Spelling:
    """Of one end's ids."""

    all_longs: bool = True
    """Whether every id survives the round trip, as `7` does and `007` does not."""
    examples: dict[str, str] = field(default_factory=dict)
    """By form, which is one of `_FORMS` or `other`."""

    def see(self, ids: pa.Array) -> None:
        if "other" in self.examples or not len(ids):
            return
        if _are_longs(ids):
            self.examples.setdefault("whole", ids[0].as_py())
            return
        self.all_longs = False
        for form, pattern in (_FORMS | {"other": ""}).items():
            if (matched := pc.match_substring_regex(ids, pattern)).true_count:
                self.examples.setdefault(form, ids.filter(matched)[0].as_py())
                ids = ids.filter(pc.invert(matched))


def refuse_respelled(tasks: Sequence[Sequence[Spelling]], table: str, bipartite: bool) -> None:
    """A spreadsheet rounds long ids, and so merges nodes. pandas adds `.0` in a column with a gap, and splits them."""
    ends = [{form: id for task in end[::-1] for form, id in task.examples.items()} for end in zip(*tasks)]
    for own, other in (ends, ends[::-1]):
        if set(own) - {"whole"} == {"rounded"}:
            raise InputError(
                f"{table} has the id {own['rounded']}, which a spreadsheet has rounded. Save the ids as text."
            )
        if not bipartite and set(own) == {"point"} and set(other) == {"whole"}:
            raise InputError(
                f"One end in {table} has ids such as {own['point']}, and the other such as {other['whole']}, so no "
                "node could be at both. Save both columns as whole numbers."
            )


def _are_longs(ids: pa.Array) -> bool:
    try:
        return bool(ids.cast(pa.int64()).cast(pa.string()).equals(ids))
    except pa.ArrowInvalid:
        return False
