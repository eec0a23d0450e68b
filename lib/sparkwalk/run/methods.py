"""Run one evaluation for each of several methods."""

from collections.abc import Mapping, Sequence
from typing import Any

from sparkwalk.errors import InputError
from sparkwalk.evaluate.comparison import Comparison
from sparkwalk.evaluate.protocols import PROTOCOLS, require_val
from sparkwalk.evaluate.results import keep
from sparkwalk.models.table import MODELS
from sparkwalk.run.pipeline import evaluate, prepare
from sparkwalk.run.reading import read_inputs
from sparkwalk.run.request import Request
from sparkwalk.run.usage import refuse_unused
from sparkwalk.settings import SETTINGS, Changes, collect

Method = str | Mapping[str, Any]
"""Settings, as `"walk=node2vec q=0.5"` or `{"walk": "node2vec", "q": 0.5}`."""

_REPEATS = 5
_MAY_DIFFER = ("walk.", "samples.", "train.", "deep.", "sdne.", "hlane.", "evaluate.score")


def compare(kind: str, request: Request, methods: Sequence[Method] | Mapping[str, Method]) -> Comparison:
    if kind not in PROTOCOLS:
        raise InputError(f"Compare {', '.join(PROTOCOLS)}, not {kind!r}.")
    named = methods if isinstance(methods, Mapping) else {_name(method): method for method in methods}
    if isinstance(methods, str) or len(named) < 2:
        raise InputError(
            'Give two or more different methods, as in --method walk=rw --method "walk=node2vec q=0.5".'
        )
    settings = request.run.settings.evaluate
    if settings.repeats == 1:
        raise InputError("A spread needs --repeats 2 or more.")
    shared: Changes = {
        # Their defaults depend on the model, and the splits must not.
        "evaluate.repeats": settings.repeats or _REPEATS,
        "warm.start": None,  # it would favour the one method that can use it
    }
    if not (settings.split_at or settings.test_path):
        shared["evaluate.hide"] = settings.hide
    if not settings.split_path:
        shared["evaluate.train_ratio"] = settings.train_ratio or (0.5,)
    variants = {name: request.variant(_changes(method) | shared) for name, method in named.items()}
    for name, variant in variants.items():
        own = variant.run.settings
        refuse_unused(f"compare {kind}", _changes(named[name]), [own])
        if kind == "ranking" and not own.evaluate.score:  # the ranker would hide how good the vectors are
            variants[name] = request.variant(
                _changes(named[name]) | shared | {"evaluate.score": MODELS[own.train.model].score}
            )
    with request.live(f"compare {kind}", variants.values()):
        if "edges" in request.given:
            prepare(request, read_inputs(request), record=True)
        results = {}
        for name, variant in variants.items():
            results[name] = evaluate(kind, variant)
            if split := results[name].data.get("split"):
                require_val(split["sizes"], "A comparison")
        comparison = Comparison(results)
        keep(
            request.run,
            comparison.to_dict(),
            [(name, own.identity) for name, own in comparison.results.items()],
        )
    return comparison


def _name(method: Method) -> str:
    return (
        method if isinstance(method, str) else " ".join(f"{name}={value}" for name, value in method.items())
    )


def _changes(method: Method) -> Changes:
    if isinstance(method, str):
        if not all("=" in word for word in method.split()):
            raise InputError(f'--method takes settings such as "walk=node2vec q=0.5", not {method!r}.')
        method = dict(word.split("=", 1) for word in method.split())
    keys = {name: value for name, value in method.items() if "." in name}
    changes = collect(
        b"",
        "",
        keys,
        {name.lstrip("-").replace("-", "_"): method[name] for name in method if name not in keys},
    )
    for key, value in changes.items():
        if not key.startswith(_MAY_DIFFER) or (key == "hlane.initial" and value not in MODELS):
            raise InputError(
                f"All methods must meet the same inputs and splits, so give {SETTINGS[key].flag} outside --method."
            )
    return changes
