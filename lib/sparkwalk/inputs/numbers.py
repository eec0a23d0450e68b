"""Read a column as numbers."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.fields import NUMBER

DATES = (19000101, 21001231)
TIME_UNITS = (1, 1e3, 1e6, 1e9)

_SPELLINGS = {
    "comma": r"^\d*,\d+$",
    "grouped": r"^[1-9]\d{0,2}\.\d{3}$",
    "point": r"^0?\.|\d{4}\.|\.(\d{0,2}|\d{4,})$",
    "whole": r"^[1-9]\d{0,2}$",
}


_GROUPED = r"^[+-]?[1-9]\d{{0,2}}([{}]\d{{3}})+([{}]\d+)?$"
_SPACES = " '’\u00a0\u202f"
_UNREAD = {
    "unread comma": rf"^[+-]?(0,\d+|\d[\d.{_SPACES}]*,(\d\d?|\d{{4,}})|\d+(\.\d{{3}}){{2,}}|\d+\.\d{{3}},\d+)$",
    "unread groups": _GROUPED.format("," + _SPACES, "."),
}


class NumberReader:
    """Gives no finite value for whatever is not a number, and notices a file that writes numbers in two ways."""

    def __init__(self, decimal_comma: bool, decimal: str | None = None) -> None:
        """`decimal_comma` says that the file may have them, and `decimal` is the user's word on it."""
        self._decimal_comma, self._decimal = decimal_comma and not decimal, decimal
        self.spellings: dict[str, str] = {}
        """An example of each of the `_SPELLINGS` that leaves a doubt."""

    def read(self, column: pa.Array) -> np.ndarray:
        kind = column.type
        if pa.types.is_string(kind) or pa.types.is_large_string(kind):
            if not (self._decimal_comma or self._decimal):
                with suppress(pa.ArrowInvalid):  # far quicker than matching each value
                    return np.array(column.cast(pa.float64()))
            written = column = pc.utf8_trim_whitespace(column)
            if self._decimal_comma:
                self._note(column, _SPELLINGS)
            if self._decimal == "comma":  # the flag may have been meant for another input
                self._note(
                    column,
                    {"stray point": r"^[+-]?0?\.|\.(\d{0,2}|\d{4,})$", "grouped": _SPELLINGS["grouped"]},
                )
            if self._decimal:
                groups, mark = (",", ".") if self._decimal == "point" else (".", ",")
                grouped = pc.match_substring_regex(column, _GROUPED.format(groups + _SPACES, mark))
                column = pc.if_else(
                    grouped, pc.replace_substring_regex(column, f"[{groups}{_SPACES}]", ""), column
                )
            if self._decimal_comma or self._decimal == "comma":
                column = pc.replace_substring(column, ",", ".")
            valid = pc.match_substring_regex(column, f"^{NUMBER}$")
            if pc.all(valid).as_py() is False and not self._decimal:
                self._note(written.filter(pc.invert(valid)), _UNREAD)
            column = pc.utf8_ltrim(pc.if_else(valid, column, None), "+")
        elif not any(test(kind) for test in _NUMERIC):
            return np.full(len(column), np.nan)
        return np.array(column.cast(pa.float64(), safe=False))

    def _note(self, texts: pa.Array, patterns: dict[str, str]) -> None:
        for name, pattern in patterns.items():
            if name not in self.spellings and len(
                found := texts.filter(pc.match_substring_regex(texts, pattern))
            ):
                self.spellings[name] = found[0].as_py()


_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def refuse_doubtful_marks(readers: list[NumberReader], table: str, confirmation: str | None) -> None:
    """`confirmation` is a flag, not yet given, that would settle a number such as 1.203 among whole ones."""
    spellings = {name: value for reader in readers for name, value in reader.spellings.items()}
    if {"stray point", "grouped"} <= set(spellings):
        raise InputError(
            f"Under --decimal comma the point in {spellings['grouped']} groups thousands, but {table} also has "
            f"{spellings['stray point']}. Save the numbers of all inputs with one decimal mark."
        )
    by_comma = "--decimal comma if points may group thousands, as in 1.234,5"
    by_point = "--decimal point if commas may group thousands, as in 1,234.5"
    if {"comma", "grouped"} <= set(spellings):
        example, remedies = f"{spellings['grouped']} beside {spellings['comma']}", (by_comma, by_point)
    elif "unread comma" in spellings:
        example, remedies = spellings["unread comma"], (by_comma, by_point)
    elif "unread groups" in spellings:
        example, remedies = spellings["unread groups"], (by_point, by_comma)
    elif set(spellings) == {"grouped", "whole"} and confirmation:
        example = f"{spellings['grouped']} beside {spellings['whole']}"
        remedies = by_comma, f"confirm a decimal point with {confirmation}"
    else:
        return
    raise InputError(f"{table} has the number {example}. Add {remedies[0]}; or {remedies[1]}.")


def looks_like_times(low: float, high: float) -> bool:
    """Seconds since 1970, from 1990 to 2096; the same in finer units; or dates as YYYYMMDD."""
    return any(
        first <= low and high <= last
        for first, last in [DATES, *((6.3e8 * unit, 4e9 * unit) for unit in TIME_UNITS)]
    )
