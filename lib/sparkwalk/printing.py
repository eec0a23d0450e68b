"""A result as a table: in a terminal, at Python's prompt and in a notebook alike."""

import io
from abc import ABC, abstractmethod
from collections.abc import Sequence
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple, TextIO

if TYPE_CHECKING:
    import pandas as pd

LOG_WIDTH = 1000
"""A log has no width to wrap at."""


class Printout(NamedTuple):
    header: Sequence[str]
    """Without one, each row is a name, a figure and some words."""
    rows: Sequence[Sequence[str]]
    remarks: Sequence[str] = ()
    """Sentences that follow the table."""

    def text(self, stream: TextIO | None = None) -> str:
        """For a `stream` that is a terminal, it is styled and wrapped."""
        from rich.console import Console  # slow to import
        from rich.table import Column, Table
        from rich.text import Text

        if self.header:
            table = Table(*(Column(Text(name)) for name in self.header), box=None, pad_edge=False)
        else:
            name, figure = Column(style="bold", no_wrap=True), Column(justify="right", no_wrap=True)
            table = Table.grid(name, figure, Column(overflow="fold"), padding=(0, 2))
        for row in self.rows:
            table.add_row(*map(Text, row))
        console = Console(
            file=stream or io.StringIO(),
            width=None if stream and stream.isatty() else LOG_WIDTH,
            force_jupyter=False,
            force_terminal=None if stream else False,
        )
        with console.capture() as captured:
            console.print(table)
        return "\n".join([*(line.rstrip() for line in captured.get().splitlines()), *self.remarks])

    def html(self) -> str:
        def row(tag: str, cells: Sequence[str]) -> str:
            inner = "".join(f'<{tag} style="text-align: left">{escape(cell)}</{tag}>' for cell in cells)
            return f"<tr>{inner}</tr>"

        head = f"<thead>{row('th', self.header)}</thead>" if self.header else ""
        body = "".join(row("td", cells) for cells in self.rows)
        remarks = "".join(f"<p>{escape(remark)}</p>" for remark in self.remarks)
        return f"<table>{head}<tbody>{body}</tbody></table>{remarks}"


class Printable(ABC):
    """A dataclass that derives from this needs `repr=False`."""

    @abstractmethod
    def printout(self) -> Printout:
        """What the command line prints."""

    @abstractmethod
    def _records(self) -> list[dict[str, Any]]: ...

    def to_pandas(self) -> "pd.DataFrame":
        """Its figures as numbers, unrounded."""
        import pandas as pd  # slow to import

        return pd.DataFrame(self._records())

    def __repr__(self) -> str:
        return self.printout().text()

    def _repr_html_(self) -> str:
        return self.printout().html()
