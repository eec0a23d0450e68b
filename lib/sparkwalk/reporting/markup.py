"""Pieces of HTML. Each takes plain text, and escapes it."""

import base64
import re
from collections.abc import Iterable
from html import escape

from matplotlib.figure import Figure

from sparkwalk.reporting.charts import as_png


def text(tag: str, words: str, style: str = "") -> str:
    """Nothing for no words."""
    opening = f'{tag} class="{style}"' if style else tag
    return f"<{opening}>{escape(words)}</{tag}>" if words else ""


def sentence(tag: str, words: str) -> str:
    """What stands between backticks is code."""
    return re.sub("`([^`]+)`", r"<code>\1</code>", text(tag, words))


def table(rows: Iterable[Iterable[str]], header: Iterable[str] = ()) -> str:
    def line(cells: Iterable[str], tag: str) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    body = "".join(line(row, "td") for row in rows)
    return f'<div class="table"><table>{line(header, "th")}{body}</table></div>'


def image(name: str, figure: Figure) -> str:
    content, width = base64.b64encode(as_png(figure)).decode(), round(figure.get_figwidth() * 96)
    return f'<img alt="{escape(name)}" width="{width}" src="data:image/png;base64,{content}">'


def side_by_side(*html: str) -> str:
    return f'<div class="row">{"".join(html)}</div>'
