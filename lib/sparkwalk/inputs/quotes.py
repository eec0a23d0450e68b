"""Quotation marks in delimited text. Arrow reads them doubled, as `""`; Spark and R write `\\"`."""

import re
from itertools import pairwise

from sparkwalk.errors import InputError

_SPARK_PART = re.compile(r"/part-\d+-[^/]+[.-]c\d+\.csv[.\w]*$")


def doubled(text: str, delimiters: str, quotes: str | None, place: str) -> str:
    """`quotes` is the user's word on them. Without one, a value that only backslashes explain is an error."""
    if quotes in ("doubled", "none") or "\\" not in text:
        return text
    inner = rf"[^\n{re.escape(delimiters)}]"
    if quotes:
        return re.sub(rf'(?<!{inner})"(?:[^"\\]|\\.|"")*"', _unescaped, text, flags=re.S)
    # Elsewhere than in Spark's own files, two backslashes are more likely to be just that.
    escape = r'\\["\\]' if _SPARK_PART.search(place) else r'\\"'
    pattern = rf'(?<!{inner})"(?:[^"\\\n]|\\[^"])*{escape}(?:[^"\\\n]|\\.)*"(?!{inner})'
    if re.search(escape, text) and (value := re.search(pattern, text)):
        raise InputError(
            f"{place} has the value {value[0][:80]}, in which a backslash escapes, as Spark and R write it. "
            "Add --quotes backslash; or --quotes doubled or --quotes none if the backslash is plain text."
        )
    return text


def are_plain_text(lines: list[str]) -> bool:
    """As they often are in tab-separated files: `"Weird Al" Yankovic`."""
    stray = re.compile(r'(^|\t)"(?:[^"\t]|"")*" *[^\s"]')
    unclosed = ("\t" in after for line, after in pairwise(lines) if re.search(r'(^|\t)"[^"]*$', line))
    return any(map(stray.search, lines)) or any(unclosed)


def _unescaped(value: re.Match[str]) -> str:
    return re.sub(r'\\(["\\])', lambda mark: '""' if mark[1] == '"' else "\\", value[0])
