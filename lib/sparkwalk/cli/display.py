"""Progress and the summary go to standard error, and results to standard output."""

import json
import sys
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, Progress, TaskProgressColumn, TextColumn, TimeElapsedColumn
from rich.text import Text

from sparkwalk.api.results import Neighbours, Summary
from sparkwalk.engine.costs import Forecast
from sparkwalk.engine.progress import Listener, StageReport
from sparkwalk.errors import GateError
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.results import Evaluation
from sparkwalk.printing import LOG_WIDTH, Printout


class Display(Listener):
    """A terminal gets a bar. A log gets a line for each stage, and for each quarter of a long one."""

    def __init__(self, quiet: bool) -> None:
        width = None if sys.stderr.isatty() else LOG_WIDTH
        self._console = Console(file=sys.stderr, quiet=quiet, highlight=False, width=width)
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
        if failure in (None, GateError) and self.reports and not self._console.quiet:
            print(Summary(self.reports).printout().text(sys.stderr), file=sys.stderr)

    def expects(self, forecast: Forecast) -> None:
        self._console.print(Text(forecast.in_words()))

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
    if isinstance(result, Neighbours) and result.remark:
        print(f"sparkwalk: {result.remark}", file=sys.stderr)
    if isinstance(result, Summary | Evaluation | Comparison | Forecast | Neighbours):
        value, printout = result.to_dict(), result.printout()
    else:
        value, printout = {"path": result.path}, Printout([result.path], [])
    if as_json:
        print(json.dumps(value, default=str))
    elif not isinstance(result, Summary):  # that has gone to standard error
        print(printout.text(sys.stdout))
