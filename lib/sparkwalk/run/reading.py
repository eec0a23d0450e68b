"""Take in a command's inputs: those that are given, and those that an earlier command recorded in `OUT`."""

from collections.abc import Callable
from dataclasses import dataclass

from sparkwalk.engine.run import Run
from sparkwalk.errors import InputError
from sparkwalk.inputs import read
from sparkwalk.inputs.kinds import Source
from sparkwalk.models.defaults import require_libraries
from sparkwalk.models.earlier import read_earlier, refuse_other_model
from sparkwalk.models.table import MODELS
from sparkwalk.run.request import Request
from sparkwalk.run.suitability import refuse_unsuited
from sparkwalk.store.copies import EdgeCopy, FeatureCopy, InitialCopy, LabelCopy, SplitCopy
from sparkwalk.store.folder import RunFolder
from sparkwalk.store.location import Location
from sparkwalk.store.published import published
from sparkwalk.store.stage import S
from sparkwalk.store.vectors import Earlier


@dataclass(frozen=True)
class Copies:
    edges: EdgeCopy
    labels: LabelCopy | None
    features: FeatureCopy | None
    initial: FeatureCopy | None
    earlier: Earlier | None
    split: SplitCopy | None


def read_inputs(request: Request, labels: bool = False) -> Copies:
    """What the model needs; with `labels`, those too, and any split of them."""
    needed = _needed(request, labels)
    copies = Copies(
        read_edges(request),
        read_labels(request) if "labels" in needed else None,
        _about_nodes(request, "features", FeatureCopy, read.read_features) if "features" in needed else None,
        _about_nodes(request, "initial", InitialCopy, read.read_initial) if "initial" in needed else None,
        _copy(request, "earlier", Earlier, read_earlier) if "earlier" in needed else None,
        _about_nodes(request, "split", SplitCopy, read.read_split) if "split" in needed else None,
    )
    refuse_unsuited(request, copies.edges)
    if copies.features and copies.labels and set(copies.features.origins) & set(copies.labels.origins):
        raise InputError(
            "The label column is one of the features, so the model would see the answers. "
            "Give --features again, with --feature-columns."
        )
    if copies.earlier:
        refuse_other_model(request.run, copies.earlier)
    return copies


def read_edges(request: Request) -> EdgeCopy:
    edges, directed = _copy(request, "edges", EdgeCopy, read.read_edges), request.run.settings.graph.directed
    return read.as_directed(edges, directed, request.recorded.settings.get("graph.directed", False))


def read_labels(request: Request) -> LabelCopy:
    return _about_nodes(request, "labels", LabelCopy, read.read_labels)


def read_rest(request: Request) -> None:
    """Whatever else was given, so that it can be recorded, though this command has no need of it."""
    if "features" in request.given:
        _about_nodes(request, "features", FeatureCopy, read.read_features)
    if "split" in request.given:
        _about_nodes(request, "split", SplitCopy, read.read_split)
    if "earlier" in request.given:
        _copy(request, "earlier", Earlier, read_earlier)


def survey_inputs(request: Request) -> EdgeCopy:
    """Checks what `read_inputs` would, as far as it can with nothing written."""
    if "earlier" in _needed(request, labels=False) and "earlier" in request.given:
        refuse_other_model(
            request.run, published(RunFolder(Location.of(str(request.given["earlier"])))).model
        )
    given = "edges" in request.given
    edges = read.survey_edges(request.run, request.given["edges"]) if given else read_edges(request)
    refuse_unsuited(request, edges)
    return edges


def _needed(request: Request, labels: bool) -> list[str]:
    """Each of which is at hand."""
    settings, name = request.run.settings, request.run.settings.train.model
    model = MODELS[name]
    needed = {
        "edges": True,
        "labels": labels or model.labels or "labels" in request.given,
        "split": labels and settings.evaluate.split_path,
        "features": model.features,
        "initial": model.refines and settings.hlane.initial not in MODELS,
        "earlier": settings.warm.start,
    }
    names = [own for own in needed if needed[own]]
    for own in names:
        request.require(
            own, "Evaluating classes" if labels and own in ("labels", "split") else f"--model {name}"
        )
    require_libraries(name)
    return names


def _about_nodes(
    request: Request, name: str, kind: type[S], reader: Callable[[Run, Source, EdgeCopy | None], S]
) -> S:
    """Its reader is shown the edges, if this command has read them or `OUT` still has them."""

    def beside_edges(run: Run, source: Source) -> S:
        edges, key = request.copies.get("edges"), request.recorded.copies.get("edges")
        return reader(
            run, source, edges if isinstance(edges, EdgeCopy) else run.find(EdgeCopy, key) if key else None
        )

    return _copy(request, name, kind, beside_edges)


def _copy(request: Request, name: str, kind: type[S], reader: Callable[[Run, Source], S]) -> S:
    """A command reads each input once."""
    run, copies = request.run, request.copies
    if name not in copies:
        given = name in request.given
        copies[name] = (
            reader(run, request.given[name])
            if given
            else run.reuse(run.require(kind, request.recorded.copies[name]))
        )
    copy = copies[name]
    assert isinstance(copy, kind)
    return copy
