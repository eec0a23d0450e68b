"""One evaluation for several methods, on the same splits, so that their differences are paired."""

import statistics
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from operator import getitem, sub
from typing import Any, NamedTuple

from sparkwalk.evaluate.results import Evaluation, Scores, across
from sparkwalk.evaluate.subject import in_words
from sparkwalk.evaluate.tables import comparison_table
from sparkwalk.printing import Printable, Printout


class Line(NamedTuple):
    measure: str
    method: str
    baseline: bool
    mean: float
    spread: float
    difference: float
    """From the first method, on the same splits."""
    difference_spread: float


@dataclass(frozen=True, repr=False)
class Comparison(Printable):
    """`differences[name]["auc"]["hadamard"]` is the mean gain over the first method, and `spread` its deviation."""

    results: dict[str, Evaluation]

    @property
    def differences(self) -> dict[str, Scores]:
        return {name: paired.means for name, paired in self._paired().items()}

    @property
    def spread(self) -> dict[str, Scores]:
        return {name: paired.spread for name, paired in self._paired().items()}

    def lines(self) -> list[Line]:
        """The headline measures, for each method and plain baseline."""
        first, lines = next(iter(self.results.values())), []
        for measure, (path, baselines) in first.headlines().items():
            series = {name: _values(result, path) for name, result in self.results.items()}
            series |= {name: _values(first, own) for name, own in baselines.items()}
            for name, values in series.items():
                gains = list(map(sub, values, _values(first, path)))
                figures = (
                    summary(own)
                    for own in (values, gains)
                    for summary in (statistics.fmean, statistics.stdev)
                )
                lines.append(Line(measure, name, name in baselines, *figures))
        return lines

    def printout(self) -> Printout:
        header, *rows = comparison_table(self)
        remarks = [f"{name}: {in_words(own.data['published'])}" for name, own in self.results.items()]
        return Printout(header, rows, remarks)

    def _records(self) -> list[dict[str, Any]]:
        return [line._asdict() for line in self.lines()]

    def to_dict(self) -> dict[str, Any]:
        results = {name: result.to_dict() for name, result in self.results.items()}
        return {
            "kind": "comparison",
            "differences": self.differences,
            "spread": self.spread,
            "results": results,
        }

    def _paired(self) -> dict[str, Evaluation]:
        (_, first), *others = self.results.items()
        return {
            name: Evaluation(
                first.kind,
                [across(list(pair), lambda two: two[0] - two[1]) for pair in zip(own.repeats, first.repeats)],
                {},
                {},
            )
            for name, own in others
        }


def _values(result: Evaluation, path: Sequence[str]) -> list[Any]:
    return [reduce(getitem, path, scores) for scores in result.repeats]
