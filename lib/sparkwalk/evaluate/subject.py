"""Whether a result is that of the published model, and if not, how the two differ."""

from typing import Any

from sparkwalk.settings import SETTINGS, flattened

_DECIDING = ("run.", "graph.", "walk.", "samples.", "train.", "deep.", "sdne.", "hlane.", "warm.share")
_UNPUBLISHED = "nothing is published"
_SAME_VECTORS = ("walk.route", "samples.store")
_INPUTS = {"read": "edges", "read-features": "features", "read-initial": "initial vectors"}


def compared_with_published(
    data: dict[str, Any], account: dict[str, Any], publication: dict[str, Any]
) -> dict[str, Any]:
    """`scored` and `differences`, from a result's data and the account of its run."""
    if not publication:
        return {"scored": False, "differences": [_UNPUBLISHED]}
    models = data.get("models", data["stages"][:1])
    if set(models) == {publication["train"]}:
        return {"scored": True, "differences": []}

    ours, theirs = flattened(account["settings"]), flattened(publication["settings"])
    differences = [f"{data['hidden']:,} edges were hidden from it"] if "hidden" in data else []
    differences += [
        f"it has other {name}"
        for stage, name in _INPUTS.items()
        if _differ(_read(account, stage), _read(publication, stage))
    ]
    if ours["warm.start"] != theirs["warm.start"]:
        starts = [f"from {own['warm.start']}" if own["warm.start"] else "cold" for own in (ours, theirs)]
        differences.append(f"it started {starts[0]}, and the published one {starts[1]}")
    differences += [
        f"{setting.flag} is {_shown(ours[key])}, not {_shown(theirs[key])}"
        for key, setting in SETTINGS.items()
        if key.startswith(_DECIDING) and key not in _SAME_VECTORS and key in ours and key in theirs
        if _shown(ours[key]) != _shown(theirs[key])
    ]
    if data.get("learns_labels"):
        differences.append("it saw only the training labels")
    if publication["train"] in models:
        differences.append("each repeat after the first has another seed")
    return {"scored": False, "differences": differences or ["it was trained anew, with the same settings"]}


def in_words(published: dict[str, Any]) -> str:
    if published["scored"]:
        return "This scored the published model."
    if published["differences"] == [_UNPUBLISHED]:
        return "This scored a model of its own. None is published in this folder."
    return f"This scored another model than the published one: {'; '.join(published['differences'])}."


def _read(account: dict[str, Any], stage: str) -> str | None:
    return next((own["facts"]["content"] for own in account["reports"] if own["stage"] == stage), None)


def _differ(one: str | None, other: str | None) -> bool:
    """Fingerprints of two lengths are of two releases, and tell nothing."""
    return one != other and not (one and other and len(one) != len(other))


def _shown(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ",".join(map(str, value))
    return "unset" if value is None else str(value).lower()
