"""Progress and the summary go to standard error, and results to standard output."""

import json
import sys
from dataclasses import asdict
from typing import Any

import pyarrow as pa
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.table import Column, Table
from rich.text import Text

from sparkwalk.api.results import Summary
from sparkwalk.engine.costs import Forecast
from sparkwalk.engine.progress import Listener, StageReport
from sparkwalk.errors import GateError
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.results import Evaluation
from sparkwalk.evaluate.subject import in_words
from sparkwalk.reporting.summary import summarise
from sparkwalk.reporting.tables import comparison_table, forecast_table, forecast_words, score_table


class Display(Listener):
    """A terminal gets a bar. A log gets a line for each stage, and for each quarter of a long one."""

    def __init__(self, quiet: bool) -> None:
        self._console = _console(sys.stderr, quiet)
        columns = TextColumn("{task.description:<12}"), BarColumn(), TaskProgressColumn(), TimeElapsedColumn()
        self._bars = Progress(
            *columns,
            console=self._console,
            transient=True,
            disable=not self._console.is_terminal,
            redirect_stdout=False,
        )
        self._task = self._bars.add_task("starting", total=None)
        self._quarters = 0
        self.reports: list[StageReport] = []

    def __enter__(self) -> "Display":
        self._bars.start()
        return self

    def __exit__(self, failure: Any, *_: Any) -> None:
        if not self._bars.disable:
            self._bars.stop()
        if failure in (None, GateError) and self.reports:
            table = Table.grid(padding=(0, 2))
            table.add_column(style="bold", no_wrap=True)
            table.add_column(justify="right", no_wrap=True)
            table.add_column(overflow="fold")
            for row in summarise(self.reports):
                table.add_row(*map(Text, row))
            _print(self._console, table)

    def expects(self, forecast: Forecast) -> None:
        self._console.print(Text(forecast_words(forecast)))

    def started(self, stage: str) -> None:
        self._bars.remove_task(self._task)
        self._task, self._quarters = self._bars.add_task(stage, total=None), 0
        if self._bars.disable:
            self._console.print(f"{stage} …")

    def advanced(self, stage: str, share: float) -> None:
        if share:
            self._bars.update(self._task, total=1, completed=share)
        slow = (self._bars.tasks[0].elapsed or 0) > 5
        if self._bars.disable and slow and int(share * 4) > self._quarters:
            self._quarters = int(share * 4)
            self._console.print(f"{stage} {share:.0%}")

    def finished(self, report: StageReport) -> None:
        self.reports.append(report)


def show_result(result: Any, as_json: bool) -> None:
    rows: list[list[str]] = []
    if isinstance(result, Evaluation):
        value, rows = result.to_dict(), score_table(result)
    elif isinstance(result, Comparison):
        value, rows = result.to_dict(), comparison_table(result)
    elif isinstance(result, Forecast):
        costs = [
            {name: getattr(cost, name) for name in ("stage", "seconds", "memory", "disk")}
            for cost in result.costs
        ]
        value, rows = asdict(result) | {"costs": costs}, forecast_table(result)
    elif isinstance(result, Summary):
        value = asdict(result)
    elif isinstance(result, pa.Table):
        found = result.select(["neighbour", "similarity"]).rename_columns(["id", "similarity"]).to_pylist()
        value = {"similar": found}
        rows = [["id", "cosine"], *([str(row["id"]), f"{row['similarity']:.4f}"] for row in found)]
    else:
        value, rows = {"path": result.path}, [[result.path]]
    if as_json:
        print(json.dumps(value, default=str))
    elif rows:
        table = Table(*(Column(Text(name)) for name in rows[0]), box=None, pad_edge=False)
        for row in rows[1:]:
            table.add_row(*map(Text, row))
        _print(_console(sys.stdout), table)
        if isinstance(result, Evaluation):
            print(
                *filter(None, [*result.notes, result.verdict, in_words(result.data["published"])]), sep="\n"
            )
        for name, own in result.results.items() if isinstance(result, Comparison) else ():
            print(f"{name}: {in_words(own.data['published'])}")


def _console(stream: Any, quiet: bool = False) -> Console:
    # A log has no width to wrap at.
    return Console(file=stream, quiet=quiet, highlight=False, width=None if stream.isatty() else 1000)


def _print(console: Console, table: Table) -> None:
    with console.capture() as captured:
        console.print(table)
    if not console.quiet:
        print("\n".join(line.rstrip() for line in captured.get().splitlines()), file=console.file)
