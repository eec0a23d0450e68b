"""What an evaluation gives back, and keeps under `OUT/metrics`."""

import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from sparkwalk.stages.run import Run
from sparkwalk.store.folder import FORMAT, Facts, key_of

Scores = dict[str, dict[str, float]]
"""Each measure, by operator or by train ratio."""


@dataclass(frozen=True)
class Evaluation:
    """`result["auc"]["hadamard"]` and `result["micro_f1"]["0.5"]` are means over the repeats."""

    kind: str
    repeats: list[Scores]
    data: Facts
    """What was split, and what was left out."""
    settings: dict[str, dict[str, Any]]

    @property
    def means(self) -> Scores:
        return self._over_repeats(statistics.fmean)

    @property
    def spread(self) -> Scores:
        """Sample standard deviations; empty for a single repeat."""
        return self._over_repeats(statistics.stdev) if len(self.repeats) > 1 else {}

    def __getitem__(self, measure: str) -> dict[str, float]:
        return self.means[measure]

    def to_dict(self) -> dict[str, Any]:
        return {**self.means, "spread": self.spread, **asdict(self)}

    def _over_repeats(self, summary: Callable[[list[float]], float]) -> Scores:
        return {
            measure: {name: summary([scores[measure][name] for scores in self.repeats]) for name in values}
            for measure, values in self.repeats[0].items()
        }


def keep(run: Run, kind: str, inputs: list[str], repeats: list[Scores], data: Facts) -> Evaluation:
    """`inputs` are the keys of the stages that were scored."""
    settings = asdict(run.settings)
    del settings["cluster"]
    result = Evaluation(kind, repeats, data, settings)
    name = f"metrics/{kind}-{key_of(inputs, len(repeats), settings['evaluate'])}.json"
    run.folder.write(name, {"format": FORMAT, **result.to_dict(), "stages": inputs})
    return result
