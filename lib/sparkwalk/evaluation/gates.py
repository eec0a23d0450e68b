"""Stop a run whose scores are too low."""

from sparkwalk.errors import GateError
from sparkwalk.evaluation.results import Evaluation
from sparkwalk.settings import SETTINGS, GateSettings
from sparkwalk.store.folder import Facts

GATES = {"links": "gates.min_auc", "classes": "gates.min_f1"}


def gate_score(result: Evaluation) -> Facts:
    if result.kind == "links":
        return {"measure": "Hadamard AUC", "score": result["auc"]["hadamard"]}
    ratio = max(result["micro_f1"], key=float)
    return {"measure": f"Micro-F1 at {ratio}", "score": result["micro_f1"][ratio]}


def check_gates(result: Evaluation, gates: GateSettings) -> Evaluation:
    least = {"links": gates.min_auc, "classes": gates.min_f1}.get(result.kind)
    if least is not None and (facts := gate_score(result))["score"] < least:
        flag = SETTINGS[GATES[result.kind]].flag
        raise GateError(f"{facts['measure']} is {facts['score']:.4f}, below {flag} {least:g}.", result)
    return result
