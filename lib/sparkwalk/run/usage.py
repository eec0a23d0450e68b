"""Which settings a command has any use for. A flag that nothing would use is a mistake, and is refused."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING

from sparkwalk.errors import InputError
from sparkwalk.models.defaults import initial_settings
from sparkwalk.models.table import MODELS
from sparkwalk.settings import SETTINGS, Settings
from sparkwalk.walks.table import WALKS

if TYPE_CHECKING:
    from sparkwalk.models.model import Model

_OF_SOME_MODELS = (
    "walk.",
    "samples.",
    "train.decay",
    "train.start",
    "train.smooth",
    "cluster.pair_memory",
    "deep.",
    "sdne.",
    "hlane.",
)
_READING = ("text.", "edges.skip_bad_rows")
_CLUSTER = ("cluster.master", "cluster.timeout")
_MODEL = (
    *("run.", "text.", "edges.", "graph.", "walk.", "samples.", "train.", "deep.", "sdne.", "hlane."),
    *("features.", "labels.", "warm.", "cluster."),
)
_LINKS = ("evaluate.repeats", "evaluate.split_at", "evaluate.relation")
_CLASSES = ("evaluate.repeats", "evaluate.train_ratio", "evaluate.split_path")
_RANKING = (*_LINKS, "evaluate.hide", "evaluate.score")
_TEST = "evaluate.test_path"
_PUBLISHING = (*_MODEL, "gates.", "output.")
_ANY_LATER_STEP = (*_PUBLISHING, *_LINKS, *_CLASSES, "evaluate.hide")

_USED_BY = {
    **dict.fromkeys(["partition", "walk", "sample", "train"], _ANY_LATER_STEP),
    "publish": _PUBLISHING,
    "evaluate links": (*_MODEL, *_LINKS, _TEST, "gates.min_auc"),
    "evaluate classes": (*_MODEL, *_CLASSES, "gates.min_f1"),
    "evaluate ranking": (*_MODEL, *_RANKING, _TEST, "gates.min_recall"),
    "compare links": (*_MODEL, *_LINKS, _TEST),
    "compare classes": (*_MODEL, *_CLASSES),
    "compare ranking": (*_MODEL, *_RANKING, _TEST),
    "export walks": _MODEL,
    "export samples": _MODEL,
    "predict links": ("evaluate.score", "evaluate.relation", "predict.", *_READING),
    "predict links --new": (
        "evaluate.score",
        "evaluate.relation",
        "predict.",
        "edges.",
        "features.",
        *_READING,
    ),
    "predict links --pairs": ("evaluate.score", "evaluate.relation", "edges.", *_READING),
    "predict classes": ("labels.", *_READING),
    "report": ("labels.", *_READING),
    "encode": ("evaluate.relation", "edges.", "features.", *_READING),
}
"""The beginnings of their keys. Every command also takes `_CLUSTER`."""


def may_use(command: str, key: str) -> bool:
    """Under some choice of model and gates."""
    return key.startswith(
        (*(_ANY_LATER_STEP if command == "publish" else _USED_BY.get(command, ())), *_CLUSTER)
    )


def refuse_unused(command: str, flags: Iterable[str], runs: Collection[Settings]) -> None:
    """`runs` has the settings of each model that the command would train. A flag must serve one of them."""
    used = (*_USED_BY.get(command, ()), *_CLUSTER)
    if command == "publish":
        gates = next(iter(runs)).gates
        used += _LINKS * (gates.min_auc is not None) + _CLASSES * (gates.min_f1 is not None)
        used += (*_LINKS, "evaluate.hide") * (gates.min_recall is not None)
    for key in flags:
        if not key.startswith(used):
            raise InputError(
                f"{SETTINGS[key].flag} does nothing for `{command.replace('publish', 'embed')}`."
            )
        if all(reasons := [_why_unused(key, settings) for settings in runs]):
            trains = "train." in used  # else no other model can be chosen
            reason = str(reasons[0]) if trains else str(reasons[0]).partition(". Add --model")[0]
            raise InputError(f"{SETTINGS[key].flag} does nothing {reason}.")


def _why_unused(key: str, settings: Settings) -> str | None:
    name, section = settings.train.model, key.partition(".")[0]
    if key.startswith(_OF_SOME_MODELS):
        models = [MODELS[own.train.model] for own in (settings, initial_settings(settings)) if own]
        if not any(key.startswith(model.settings) for model in models):
            return f"for {name}. It is for --model {_models(lambda model: key.startswith(model.settings))}"
    if section == "features" and not MODELS[name].features:
        return f"for {name}. Add --model {_models(lambda model: model.features)}, or leave the features out"
    if key in ("walk.p", "walk.q") and not WALKS[str(settings.walk.kind)].second_order:
        others = " or ".join(other for other, walk in WALKS.items() if walk.second_order)
        return f"for the {settings.walk.kind} walk. Add --walk {others}"
    if key in ("features.side", "labels.side") and not settings.edges.bipartite:
        return "without --bipartite"
    if section == "labels" and not settings.labels.path:
        return "without --labels"
    if key == "warm.share" and not settings.warm.start:
        return "without --warm-start"
    if key == "edges.time_format" and not settings.edges.time:
        return "without --time"
    return None


def _models(suits: Callable[["Model"], object]) -> str:
    return " or ".join(name for name, model in MODELS.items() if suits(model))
