"""How good a model is, by those of the kept evaluations that are its own."""

import shlex
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

from sparkwalk.evaluate.results import Evaluation
from sparkwalk.reporting.accounts import Account, date_of, facts_of, same_input, same_settings
from sparkwalk.run.gates import scored_kinds
from sparkwalk.settings import GateSettings
from sparkwalk.store.stage import Facts


class Score(NamedTuple):
    """An evaluation's main measure, beside the best of its plain baselines."""

    task: str
    measure: str
    score: float
    spread: float | None
    baseline: str
    baseline_score: float
    earlier_score: float | None
    """The same for the model before, if the folder has it."""
    scored: str
    """Which vectors."""

    @property
    def lead(self) -> float:
        """To the three places that are shown."""
        return round(self.score, 3) - round(self.baseline_score, 3)


@dataclass(frozen=True)
class Verdict:
    headline: str
    sentences: list[str]
    """A command stands between backticks."""
    scores: list[Score]
    alarms: list[str]
    """Why the published model may not be the one that was meant to be."""


def judge(
    out: str, model: Account | None, results: list[Account], earlier: Facts, newer_edges: bool
) -> tuple[Verdict, list[Account]]:
    """And the results that it rests on. `results` are newest first, and `earlier` are the earlier graph's facts."""
    evaluations = [result for result in results if result["kind"] != "comparison"]
    subject = model or next(iter(evaluations), None)
    own = _newest(result for result in evaluations if subject and _describes(result, subject))
    before = _newest(result for result in evaluations if model and _of_earlier(result, model, earlier))
    scores = [_score(result, model, before.get(test)) for test, result in own.items()]

    # The first note names the relations, as the task does.
    sentences = [
        " ".join([_in_words(score), *Evaluation.of(result).notes[1:]])
        for score, result in zip(scores, own.values())
    ]
    if not scores:
        command = f"`sparkwalk evaluate links {shlex.quote(out)}`"
        sentences = [
            f"Run {command}, and then the report again. `evaluate ranking` tests recommendations, and "
            "`evaluate classes --labels FILE` tests labels."
        ]
        sentences += ["What the folder keeps are comparisons, or scores of other models or edges."] * bool(
            results
        )
    later = _newest(result for result in evaluations if not model or result["time"] > model["time"])
    alarms = list(filter(None, map(_failed_gate, later.values())))
    if newer_edges:
        alarms.insert(0, "The folder has read other edges since, and no vectors of those are published.")
    if not model:
        alarms.insert(0, "Nothing is published. This page is about the newest evaluation's model.")
    return Verdict(_headline(scores), sentences, scores, alarms), list(own.values())


def what_was_scored(result: Account, model: Account | None) -> str:
    """By a result that the verdict rests on."""
    data, scored = result["data"], {own == (model or {}).get("train") for own in _models(result)}
    if True in scored:
        return "the published model" + ", and copies with other seeds" * (False in scored)
    noun = "a copy" if model else "an unpublished model"
    if "hidden" in data:
        return f"{noun}, with {data['hidden']:,} edges hidden"
    return noun + ", with the test's labels hidden" * bool(data.get("learns_labels"))


def _describes(result: Account, model: Account) -> bool:
    """Whether it scored that model, or a copy of it: one trained cold, on the same inputs and with the same settings.

    Where edges or labels are held out there is no other way, even for a model that started warm.
    """
    if result is model or model.get("train") in _models(result):
        return True
    data = result["data"]
    inputs = ["read", "read-initial"]
    inputs += ["read-features"] * bool(facts_of(result, "weigh"))
    inputs += ["read-labels"] * bool(data.get("learns_labels"))
    warm = any(own["settings"]["warm"]["start"] for own in (result, model))
    return (
        all(same_input(result, model, stage) for stage in inputs)
        and same_settings(result, model)
        and ("hidden" in data or not warm)
    )


def _of_earlier(result: Account, model: Account, earlier: Facts) -> bool:
    """A result that hid edges names no published model, and so is known by its settings and its graph's size."""
    if "hidden" not in result["data"]:
        return model.get("previous", {}).get("train") in _models(result)
    return (
        result["time"] < model["time"]
        and not same_input(result, model)
        and facts_of(result, "partition")["pairs"] == earlier.get("pairs")
        and same_settings(result, model)
    )


def _models(result: Account) -> list[str]:
    return list(result["data"].get("models", result["data"]["stages"][:1]))


def _newest(results: Iterable[Account]) -> dict[object, Account]:
    """Of each test. Two results are of the same test if their scores can be compared."""
    found: dict[object, Account] = {}
    for result in results:
        own = result["settings"]["evaluate"]
        split = [own.get(name) for name in ("split_at", "test_path")] if result["kind"] != "classes" else []
        hide = own["hide"] if result["kind"] == "ranking" else None
        found.setdefault((_task(result), Evaluation.of(result).main_measure()[0], hide, *split), result)
    return found


def _task(result: Account) -> str:
    data = result["data"]
    if result["kind"] == "ranking":
        task = "Recommending links" if "hidden" in data else "Ranking the known edges"
        task += f" by {data['score'].replace('_', ' ')}" * (data["score"] != "ranker")
    else:
        task = {"links": "Telling edges from non-edges", "classes": "Predicting labels"}[result["kind"]]
    return task + (f" ({', '.join(data['relations'])})" if "relations" in data else "")


def _score(result: Account, model: Account | None, before: Account | None) -> Score:
    evaluation = Evaluation.of(result)
    measure, path, baselines = evaluation.main_measure()
    best = max(baselines, key=lambda name: evaluation.at(baselines[name]))
    spread = reduce(lambda tree, name: tree.get(name, {}), path, evaluation.spread)
    return Score(
        task=_task(result),
        measure=measure,
        score=evaluation.at(path),
        spread=spread if isinstance(spread, float) else None,
        baseline=best.replace("_", " "),
        baseline_score=evaluation.at(baselines[best]),
        earlier_score=Evaluation.of(before).at(path) if before else None,
        scored=what_was_scored(result, model),
    )


def _headline(scores: list[Score]) -> str:
    wins = sum(score.lead > 0 for score in scores)
    if not scores:
        return "These vectors have not been evaluated."
    if 0 < wins < len(scores):
        return f"The model beats the plain baselines in {wins} of {len(scores)} tests."
    tests = {1: "its one test", 2: "both tests"}.get(len(scores), f"all {len(scores)} tests")
    if wins:
        return f"The model beats the plain baselines in {tests}."
    return f"A plain baseline does as well or better in {tests}."


def _in_words(score: Score) -> str:
    side = "above" if score.lead > 0 else "below" if score.lead < 0 else "level with"
    return (
        f"{score.task}: {score.measure} is {score.score:.3f}, "
        f"{side} the {score.baseline_score:.3f} of {score.baseline}."
    )


def _failed_gate(result: Account) -> str | None:
    evaluation, gates = Evaluation.of(result), scored_kinds(GateSettings(**result["settings"]["gates"]))
    (measure, path, _), (flag, least) = evaluation.main_measure(), gates.get(result["kind"], ("", 0.0))
    if evaluation.at(path) >= least:
        return None
    return (
        f"A run of {date_of(result)} failed a gate: "
        f"its {measure} was {evaluation.at(path):.3f}, below `{flag} {least:g}`."
    )
