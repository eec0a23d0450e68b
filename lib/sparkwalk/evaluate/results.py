"""What an evaluation gives back, and keeps under `OUT/metrics`."""

import math
import statistics
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from functools import reduce
from operator import getitem
from typing import Any

from sparkwalk.engine.run import Run
from sparkwalk.errors import DamagedError
from sparkwalk.evaluate.subject import in_words
from sparkwalk.evaluate.tables import precision_title, score_table
from sparkwalk.printing import Printable, Printout
from sparkwalk.store.folder import FORMAT, RunFolder, key_of
from sparkwalk.store.stage import Facts

Scores = dict[Any, Any]
"""Numbers by name, perhaps nested: by operator, by train ratio or part of a split, or by k."""
Path = list[str]

STANDARD_ERROR = "standard_error"
"""Scores from a sample have their errors under this name, laid out as they are."""
SAMPLE = "sample"
"""And under this one, a `portion` for each thing that was sampled."""


class _ByName(dict[str, Any]):
    """JSON spells a k or a ratio as text, and the number finds it too."""

    def __getitem__(self, name: object) -> Any:
        return super().__getitem__(str(name))

    def __contains__(self, name: object) -> bool:
        return super().__contains__(str(name))

    def get(self, name: object, default: Any = None) -> Any:
        return super().get(str(name), default)

    def __missing__(self, name: str) -> Any:
        raise KeyError(f"There is no {name} among {', '.join(self)}.")


@dataclass(frozen=True, repr=False)
class Evaluation(Printable):
    """`result["auc"]["hadamard"]`, `result["micro_f1"][0.5]` and `result["recall_at"][10]` are means of the repeats."""

    kind: str
    repeats: list[Scores]
    data: Facts
    """What was split, what was left out, the keys of the `stages`, and whether the `published` model was scored."""
    settings: dict[str, dict[str, Any]]

    @property
    def means(self) -> Scores:
        return across(self.repeats, statistics.fmean)

    @property
    def spread(self) -> Scores:
        """Sample standard deviations; empty for a single repeat."""
        return across(self.repeats, statistics.stdev) if len(self.repeats) > 1 else {}

    @property
    def standard_error(self) -> Scores:
        """Of each mean, from the sampling alone: each repeat draws anew. Empty if nothing was sampled."""
        errors = [scores.get(STANDARD_ERROR, {}) for scores in self.repeats]
        return across(errors, lambda own: math.hypot(*own) / len(own))

    @property
    def sample(self) -> Scores:
        """How many of the edges or nodes a repeat `used`, on average, and `of` how many. Empty if it used all."""
        portions = [scores.get(SAMPLE, {}) for scores in self.repeats]
        return across(portions, lambda own: round(statistics.fmean(own)))

    @property
    def identity(self) -> object:
        return [self.data["stages"], len(self.repeats), self.settings["evaluate"]]

    def headlines(self) -> dict[str, tuple[Path, dict[str, Path]]]:
        """The main measures by title: where each lies among the scores, and where its plain baselines do."""
        scores = self.repeats[0]
        if self.kind == "links":
            plain = {name: ["baselines", name] for name in scores["baselines"]}
            return {f"{name} AUC": (["auc", name], plain) for name in scores["auc"]}
        if self.kind == "classes":
            # Methods are chosen by these, so a given split's test nodes stay out of them.
            word, columns = (
                ("on", {"val"} & set(scores["micro_f1"]))
                if "split" in self.data
                else ("at", scores["micro_f1"])
            )
            return {
                f"{title} {word} {column}": ([key, column], {"commonest labels": [f"baseline_{key}", column]})
                for column in columns
                for title, key in (("Micro-F1", "micro_f1"), ("Macro-F1", "macro_f1"))
            }
        paths = {"MAP": ["map"], "recall@10": ["recall_at", "10"], "NDCG@10": ["ndcg_at", "10"]}
        paths |= {
            precision_title(k): ["precision_at", k] for k in ("100", "1000") if k in scores["precision_at"]
        }
        return {
            title: (path, {name: ["baselines", name, *path] for name in scores["baselines"]})
            for title, path in paths.items()
        }

    def main_measure(self) -> tuple[str, Path, dict[str, Path]]:
        """The headline that a gate judges by."""
        headlines = self.headlines()
        if self.kind == "links":
            return "Hadamard AUC", *headlines["hadamard AUC"]
        if self.kind == "ranking":
            return "recall@10", *headlines["recall@10"]
        columns = self.repeats[0]["micro_f1"]
        column = min({"val"} & set(columns) or {"test"}) if "split" in self.data else max(columns, key=float)
        title = f"Micro-F1 {'on' if 'split' in self.data else 'at'} {column}"
        return title, ["micro_f1", column], {"commonest labels": ["baseline_micro_f1", column]}

    @property
    def verdict(self) -> str | None:
        """A sentence, if a plain baseline does better by the main measure."""
        title, path, baselines = self.main_measure()
        name = max(baselines, key=lambda own: self.at(baselines[own]))
        if (theirs := self.at(baselines[name])) <= self.at(path):
            return None
        ours = self.data["score"].replace("_", " ") if self.kind == "ranking" else "vectors"
        return (
            f"A plain baseline wins: by {name.replace('_', ' ')}, {title} is {theirs:.4f}, "
            f"against {self.at(path):.4f} for the {ours}."
        )

    @property
    def notes(self) -> list[str]:
        """What a reader of a typed graph's scores must know."""
        scored = self.data.get("relations", [])
        notes = [f"This scored the {_relations(scored)}."] * bool(scored)
        areas = self.means["relations"] if self.kind == "links" and len(scored) > 1 else {}
        if lost := [
            name for name, own in areas.items() if own["auc"]["hadamard"] < max(own["baselines"].values())
        ]:
            notes.append(f"A baseline wins in the {_relations(lost)}.")
        if self.data.get("unscored") and not self.settings["evaluate"]["relation"]:
            notes.append(f"There was no edge to test on in {', '.join(self.data['unscored'])}.")
        if self.data.get("elsewhere"):
            notes.append(
                f"Another relation still joins the nodes of {self.data['elsewhere']:,} of the {self.data['hidden']:,} "
                "test edges. If it only repeats this one, the score is too high: leave it out of the graph."
            )
        return notes

    def at(self, path: Path) -> float:
        return float(reduce(getitem, path, self.means))  # type: ignore[arg-type]

    @staticmethod
    def of(kept: dict[str, Any]) -> "Evaluation":
        """From what `to_dict` gave."""
        return Evaluation(kept["kind"], kept["repeats"], kept["data"], kept["settings"])

    def __getitem__(self, measure: str) -> Any:
        return self.means[measure]

    def __iter__(self) -> Iterator[str]:
        return iter(self.means)

    def to_dict(self) -> dict[str, Any]:
        sampling = {STANDARD_ERROR: self.standard_error, SAMPLE: self.sample}
        return {
            **self.means,
            "spread": self.spread,
            "verdict": self.verdict,
            "notes": self.notes,
            **sampling,
            **asdict(self),
        }

    def printout(self) -> Printout:
        header, *rows = score_table(self)
        remarks = [*self.notes, self.verdict, in_words(self.data["published"])]
        return Printout(header, rows, list(filter(None, remarks)))

    def _records(self) -> list[dict[str, Any]]:
        spread, errors = (dict(_leaves(own)) for own in (self.spread, self.standard_error))
        return [
            {
                **self._named(path),
                "mean": mean,
                "spread": spread.get(path, math.nan),
                "standard_error": errors.get(path, math.nan),
            }
            for path, mean in _leaves(self.means)
        ]

    def _named(self, path: tuple[str, ...]) -> dict[str, Any]:
        """What the score that lies there is of."""
        baseline = path[0].startswith("baseline")
        if self.kind == "links":
            relation = {"relation": path[1] if path[0] == "relations" else None}
            by_relation = relation if "relations" in self.repeats[0] else {}
            return {**by_relation, "measure": "auc", "scorer": path[-1], "baseline": path[-2] == "baselines"}
        if self.kind == "classes":
            part: dict[str, Any] = (
                {"split": path[1]} if "split" in self.data else {"train_ratio": float(path[1])}
            )
            scorer = "commonest_labels" if baseline else "vectors"
            return {
                "measure": path[0].removeprefix("baseline_"),
                **part,
                "scorer": scorer,
                "baseline": baseline,
            }
        scorer, measure = (path[1], path[2:]) if baseline else (self.data["score"], path)
        return {"measure": "@".join(measure).replace("_at@", "@"), "scorer": scorer, "baseline": baseline}


def _relations(names: list[str]) -> str:
    return f"relation{'s' * (len(names) > 1)} {', '.join(map(repr, names))}"


def _leaves(scores: Scores, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], float]]:
    for name, own in scores.items():
        yield from _leaves(own, (*path, name)) if isinstance(own, dict) else [((*path, name), own)]


def portion(used: int, whole: int) -> dict[str, int]:
    return {"used": used, "of": whole}


def across(repeats: list[Scores], summary: Callable[[list[float]], float]) -> Scores:
    columns = {
        name: [scores[name] for scores in repeats]
        for name in repeats[0]
        if name not in (STANDARD_ERROR, SAMPLE) and all(name in scores for scores in repeats)
    }
    return _ByName(
        (name, across(own, summary) if isinstance(own[0], dict) else summary(own))
        for name, own in columns.items()
    )


def keep(run: Run, result: dict[str, Any], identity: object) -> None:
    """It replaces an earlier result of the same identity."""
    run.folder.write(
        f"metrics/{result['kind']}-{key_of(identity)}.json", {"format": FORMAT, **run.account(), **result}
    )


def kept_results(folder: RunFolder) -> list[dict[str, Any]]:
    """Newest first."""
    names = [name for name in (folder.location / "metrics").entries() if name.endswith(".json")]
    try:
        results = [folder.read(f"metrics/{name}") for name in names]
    except DamagedError as error:
        raise DamagedError(f"{error} Delete it, or run that evaluation again.") from None
    return sorted(results, key=lambda result: result["time"], reverse=True)
