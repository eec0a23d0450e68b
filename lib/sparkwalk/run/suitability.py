"""Refuse settings that do not suit the graph's types and relations, as soon as the edges are read: in a dry run too."""

from sparkwalk.errors import InputError
from sparkwalk.models.defaults import initial_settings
from sparkwalk.models.table import MODELS
from sparkwalk.run.gates import scored_kinds
from sparkwalk.run.inheritance import RELATION_GATES
from sparkwalk.run.request import Request
from sparkwalk.settings import Settings
from sparkwalk.store.copies import EdgeCopy
from sparkwalk.store.relations import find_relation
from sparkwalk.walks.metapaths import why_unwalkable


def refuse_unsuited(request: Request, edges: EdgeCopy) -> None:
    settings = request.run.settings
    needs_one = (
        "gates.min_recall" in request.own and settings.gates.min_recall is not None and edges.relations
    )
    if settings.evaluate.relation or needs_one:
        find_relation(edges.relations, settings.evaluate.relation)
    walks = MODELS[(initial_settings(settings) or settings).train.model].walk
    for path in (settings.walk.metapaths or ()) if walks else ():
        if reason := why_unwalkable(path, edges.ids.types, edges.relations):
            if "walk.metapaths" in request.own:
                raise InputError(f"--metapath {path}: {reason}.")
            raise InputError(
                f"The metapath {path} comes from an earlier run, but {reason}. Give another --metapath, or "
                "--metapath none."
            )


def refuse_untestable(settings: Settings, edges: EdgeCopy, evaluation: str) -> None:
    from sparkwalk.evaluate.later import require_times  # SciPy is slow to import

    own, relation = settings.evaluate, None
    if edges.relations and (own.relation or evaluation == "ranking"):
        relation = edges.relations[find_relation(edges.relations, own.relation)]
    if own.split_at and not own.test_path and evaluation != "classes":
        require_times(edges, relation)


def refuse_aimless_gates(request: Request, edges: EdgeCopy) -> None:
    """Before any work, it must be clear which relation each gate of `embed` judges."""
    names, settings = [own["name"] for own in edges.relations], request.run.settings
    gates = {kind: flag for kind, (flag, _) in scored_kinds(settings.gates).items() if kind in RELATION_GATES}
    for kind, flag in gates.items():
        judged = request.gate_relation(kind)
        if judged not in names and (judged or (kind == "ranking" and len(names) > 1)):
            lack = (
                f"the relation {judged!r}, which the graph lacks"
                if judged
                else "one relation, and names none"
            )
            choice = f" with --relation {' | '.join(names)}" * bool(names)
            raise InputError(f"The recorded {flag} judges {lack}. Give {flag} again{choice}; or {flag} none.")
    if "evaluate.relation" in request.flags and not any(is_judged(request, edges, kind) for kind in gates):
        flags = " or ".join(gates.values())
        raise InputError(
            f"A recorded gate keeps the relation that it was given with. To judge {settings.evaluate.relation}, "
            f"give {flags} again beside --relation."
        )


def is_judged(request: Request, edges: EdgeCopy, kind: str) -> bool:
    """Whether that evaluation, under the request's `--relation`, is about what its gate judges."""
    if kind not in RELATION_GATES or len(edges.relations) < 2:
        return True
    return request.gate_relation(kind) == request.run.settings.evaluate.relation
