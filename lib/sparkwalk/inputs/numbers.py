"""Read a column as numbers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.layout import NUMBER


class NumberReader:
    """Gives NaN for whatever is not a number, and notices a file that writes numbers in two ways."""

    def __init__(self, decimal_comma: bool) -> None:
        self._decimal_comma = decimal_comma
        self.spellings: dict[str, str] = {}
        """An example of a decimal comma, and one of a point that could group thousands."""

    def read(self, column: pa.Array) -> np.ndarray:
        kind = column.type
        if pa.types.is_string(kind) or pa.types.is_large_string(kind):
            column = pc.utf8_trim_whitespace(column)
            if self._decimal_comma:
                for mark, pattern in ((",", r"^\d*,\d+$"), (".", r"^[1-9]\d{0,2}\.\d{3}$")):
                    if len(found := column.filter(pc.match_substring_regex(column, pattern))):
                        self.spellings.setdefault(mark, found[0].as_py())
                column = pc.replace_substring(column, ",", ".")
            column = pc.if_else(pc.match_substring_regex(column, f"^{NUMBER}$"), column, None)
            column = pc.utf8_ltrim(column, "+")
        elif not any(test(kind) for test in _NUMERIC):
            return np.full(len(column), np.nan)
        return np.array(column.cast(pa.float64(), safe=False))


_NUMERIC = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_boolean)


def refuse_mixed_spellings(readers: list[NumberReader], table: str) -> None:
    spellings = {mark: value for reader in readers for mark, value in reader.spellings.items()}
    if len(spellings) > 1:
        raise InputError(
            f"{table} has decimal commas ({spellings[',']}), so the point in {spellings['.']} may group thousands. "
            "Save the numbers with one decimal mark, and no thousands separator."
        )
