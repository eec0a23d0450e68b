"""Read a column of times, and put a moment into its terms."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from sparkwalk.errors import InputError
from sparkwalk.inputs.numbers import DATES, TIME_UNITS, NumberReader
from sparkwalk.store.copies import Times

_DAY_OR_MONTH = r"^\d\d?[-/.]\d\d?[-/.]\d{2,4}\b"
_ZONE = r":\d\d(\.\d+)? ?(Z|[+-]\d\d(:?\d\d)?)$"
_MOMENT = pa.timestamp("ns")
_EPOCH = pd.Timestamp(0, tz="UTC")
_ISO = "%Y-%m-%d" if pd.__version__.startswith("1.") else "ISO8601"
"""pandas 1, which Databricks 15.4 and 16.4 have, takes any ISO format to mean them all."""


@dataclass
class TimeReader:
    """Gives numbers as they are, dates and timestamps as seconds since 1970, and NaN for anything else."""

    form: str | None
    kinds: set[Literal["numbers", "moments"]] = field(default_factory=set)

    def read(self, column: pa.Array) -> np.ndarray:
        if pa.types.is_string(column.type) and not self.form and column.null_count < len(column):
            with suppress(pa.ArrowInvalid):  # ISO times with no zone, far quicker than by pandas
                column[:1].cast(_MOMENT)  # a cast takes long to fail
                column = column.cast(_MOMENT)
        if pa.types.is_temporal(column.type):
            self.kinds.add("moments")
            return _seconds(pd.to_datetime(column.to_pandas(date_as_object=False), utc=True, cache=False))
        times = np.full(len(column), np.nan) if self.form else NumberReader(False).read(column)
        if np.isfinite(times).any():
            self.kinds.add("numbers")
        if (self.form or pa.types.is_string(column.type)) and (rest := np.isnan(times)).any():
            times[rest] = self._parse(pc.filter(column, rest).cast(pa.string()))
            if np.isfinite(times[rest]).any():
                self.kinds.add("moments")
        return times

    def _parse(self, texts: pa.Array) -> np.ndarray:
        if not self.form and len(doubtful := texts.filter(pc.match_substring_regex(texts, _DAY_OR_MONTH))):
            raise InputError(
                f"Times spelt as {doubtful[0].as_py()!r} could have the day or the month first. "
                "Say which with --time-format, such as %d/%m/%Y or %m/%d/%Y, or put the year first."
            )
        texts, times = pc.replace_substring_regex(texts, " ?UTC$", ""), np.empty(len(texts))
        # Apart, since pandas would give a time with no zone that of the one before it.
        zoned = np.asarray(pc.match_substring_regex(texts, _ZONE).fill_null(False))
        for some in (zoned, ~zoned):
            try:
                parsed = pd.to_datetime(
                    pc.filter(texts, some).to_pandas(),
                    format=self.form or _ISO,
                    utc=True,
                    errors="coerce",
                )
            except (ValueError, re.error) as error:
                raise InputError(f"--time-format {self.form}: {error}") from None
            times[some] = np.where(
                pc.is_in(pc.filter(texts, some), pa.array(["now", "today"])), np.nan, _seconds(parsed)
            )
        return times


def threshold(when: str, times: Times) -> float:
    """`when` in the terms of a column that has these `kind`, `first` and `last`."""
    if re.match(_DAY_OR_MONTH, when):
        raise InputError(f"--split-at {when} could have the day or the month first. Write it as 2025-03-31.")
    reader = TimeReader(None)
    (value,) = reader.read(pa.array([when]))
    if np.isnan(value):
        raise InputError(
            f"--split-at takes a number, a date such as 2025-03-31, or a timestamp, not {when!r}."
        )
    given = 1 if "moments" in reader.kinds else _unit(value, value)
    theirs = 1 if times["kind"] == "moments" else _unit(times["first"], times["last"])
    if given != theirs and given and theirs:
        seconds = (
            _seconds(pd.to_datetime(pd.Series([f"{value:.0f}"]), utc=True, errors="coerce"))[0]
            if given == "date"
            else value / given
        )
        value = seconds * theirs if theirs != "date" else _as_date(seconds)
    elif given != theirs and "moments" in (times["kind"], *reader.kinds):
        raise InputError(
            f"--split-at {when} cannot be set against times from {_span(times)}. Spell it as they are."
        )
    if not times["first"] < value <= times["last"]:
        raise InputError(f"--split-at {when} leaves no edge on one side: the times run from {_span(times)}.")
    return float(value)


def _unit(low: float, high: float) -> float | str | None:
    """How many of such numbers make a second since 1970; or `date` for YYYYMMDD."""
    if DATES[0] <= low and high <= DATES[1]:
        return "date"
    return next((unit for unit in TIME_UNITS if 1e8 * unit <= high < 1e10 * unit), None)


def _as_date(seconds: float) -> float:
    """Of the first day that does not begin before that moment."""
    return (
        float((_EPOCH + pd.Timedelta(seconds=seconds)).ceil("D").strftime("%Y%m%d"))
        if np.isfinite(seconds)
        else np.nan
    )


def _seconds(moments: pd.Series) -> np.ndarray:
    return np.asarray((moments - _EPOCH).dt.total_seconds(), float)


def _span(times: Times) -> str:
    ends = [times["first"], times["last"]]
    spelt = (
        pd.Timestamp(end, unit="s").isoformat() if times["kind"] == "moments" else f"{end:.15g}"
        for end in ends
    )
    return " to ".join(spelt)
