"""Find the relations of one table that have no weights, or no times: that column is blank in all their rows."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkwalk.inputs.naming import Naming
from sparkwalk.inputs.table import Chunk, is_missing, without_null_words


class Lacking(NamedTuple):
    """The codes of relations."""

    weights: frozenset[int] = frozenset()
    times: frozenset[int] = frozenset()

    def rows(self, chunk: Chunk, naming: Naming) -> tuple[np.ndarray, np.ndarray]:
        """Which need no weight, and which no time."""
        codes = naming.codes(chunk)
        return np.isin(codes, list(self.weights)), np.isin(codes, list(self.times))


def filled_columns(naming: Naming, chunks: Iterator[Chunk]) -> set[tuple[int, int]]:
    """Each relation's code, with the place of each column in which it has a value."""
    filled = set()
    for chunk in chunks:
        if len(chunk.columns) > 1:
            codes = naming.codes(chunk)
            for place, column in enumerate(chunk.columns):
                own = np.unique(codes[(codes >= 0) & _has_value(column)])
                filled |= {(code, place) for code in own.tolist()}
    return filled


def blank_in(filled: set[tuple[int, int]], place: int, all_may_be: bool) -> frozenset[int]:
    """The relations with no value in that column. Unless `all_may_be`, a column with none at all is a mistake."""
    having = {code for code, own in filled if own == place}
    return frozenset(code for code, _ in filled if code not in having and (having or all_may_be))


def _has_value(column: pa.Array) -> np.ndarray:
    return ~is_missing(without_null_words(column))
