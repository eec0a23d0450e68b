"""The settings that follow from the model and the walk."""

from dataclasses import replace
from importlib.util import find_spec

from sparkwalk.errors import InputError
from sparkwalk.models.table import MODELS
from sparkwalk.settings import Changes, Settings
from sparkwalk.walks.table import WALKS

FROM_RANDOM: Changes = {
    "walk.per_node": 10,
    "walk.length": 80,
    "samples.negatives": 5.0,
    "train.decay": 0.015,
    "train.smooth": 0,
}
"""The defaults under `--start random`, which needs far more walks."""

_PLAIN_WALK = "rw"


def initial_settings(settings: Settings) -> Settings | None:
    """Those of the model that this one refines, unless that is none, or a table."""
    if not (MODELS[settings.train.model].refines and settings.hlane.initial in MODELS):
        return None
    if MODELS[settings.hlane.initial].refines:
        raise InputError(
            f"--initial {settings.hlane.initial} needs vectors to start from itself. Name another model."
        )
    return replace(settings, train=replace(settings.train, model=settings.hlane.initial, rate=None))


def completed(settings: Settings) -> Settings:
    """With the default walk filled in. Refuses what the model or the walk cannot do."""
    model, directed = MODELS[settings.train.model], settings.graph.directed
    if settings.warm.start and not model.parameters:
        raise InputError(f"--warm-start cannot continue a model of {settings.train.model}.")
    walking = MODELS[(initial_settings(settings) or settings).train.model]
    usual = (settings.train.start == "random" and walking.walk_from_random) or walking.walk
    if usual and directed and WALKS[usual].undirected_only:
        usual = _PLAIN_WALK
    if usual and settings.walk.metapaths:
        if settings.walk.kind not in (None, _PLAIN_WALK):
            raise InputError(f"--metapath does not go with the {settings.walk.kind} walk. Give --walk rw.")
        usual = _PLAIN_WALK
    walk = replace(settings.walk, kind=settings.walk.kind or usual)
    if walk.kind and not WALKS[walk.kind].second_order:
        walk = replace(walk, p=1.0, q=1.0)
    if usual and walk.kind and directed and WALKS[walk.kind].undirected_only:
        raise InputError(f"--walk {walk.kind} needs an undirected graph. Use --walk rw, or drop --directed.")
    return replace(settings, walk=walk)


def require_libraries(model: str) -> None:
    if MODELS[model].needs_torch and find_spec("torch") is None:
        raise InputError(f"--model {model} needs PyTorch. Install sparkwalk[torch].")
