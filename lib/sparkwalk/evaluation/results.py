"""What an evaluation gives back, and keeps under `OUT/metrics`."""

import statistics
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

from sparkwalk.stages.run import Run
from sparkwalk.store.folder import FORMAT, Facts, RunFolder, key_of

Scores = dict[str, Any]
"""Numbers by name, perhaps nested: by operator, by train ratio, or by k."""


@dataclass(frozen=True)
class Evaluation:
    """`result["auc"]["hadamard"]`, `result["micro_f1"]["0.5"]` and `result["map"]` are means over the repeats."""

    kind: str
    repeats: list[Scores]
    data: Facts
    """What was split, and what was left out."""
    settings: dict[str, dict[str, Any]]

    @property
    def means(self) -> Scores:
        return _across(self.repeats, statistics.fmean)

    @property
    def spread(self) -> Scores:
        """Sample standard deviations; empty for a single repeat."""
        return _across(self.repeats, statistics.stdev) if len(self.repeats) > 1 else {}

    def __getitem__(self, measure: str) -> Any:
        return self.means[measure]

    def to_dict(self) -> dict[str, Any]:
        return {**self.means, "spread": self.spread, **asdict(self)}


def _across(repeats: list[Scores], summary: Callable[[list[float]], float]) -> Scores:
    columns = {
        name: [scores[name] for scores in repeats]
        for name in repeats[0]
        if all(name in scores for scores in repeats)
    }
    return {
        name: _across(own, summary) if isinstance(own[0], dict) else summary(own)
        for name, own in columns.items()
    }


def keep(run: Run, kind: str, inputs: list[str], repeats: list[Scores], data: Facts) -> Evaluation:
    """`inputs` are the keys of the stages that were scored."""
    account = run.account()
    result = Evaluation(kind, repeats, data, account["settings"])
    name = f"metrics/{kind}-{key_of(inputs, len(repeats), result.settings['evaluate'])}.json"
    run.folder.write(name, {"format": FORMAT, **result.to_dict(), "stages": inputs, **account})
    return result


def kept_results(folder: RunFolder) -> list[dict[str, Any]]:
    """Newest first."""
    names = [name for name in (folder.location / "metrics").entries() if name.endswith(".json")]
    return sorted(
        (folder.read(f"metrics/{name}") for name in names), key=lambda result: result["time"], reverse=True
    )
