"""Stop a run whose scores are too low."""

from sparkwalk.errors import GateError
from sparkwalk.evaluation.results import Evaluation
from sparkwalk.settings import GateSettings

GATES = {"links": "gates.min_auc", "classes": "gates.min_f1"}


def check_gates(result: Evaluation, gates: GateSettings) -> Evaluation:
    if result.kind == "links":
        name, score, flag, least = "Hadamard AUC", result["auc"]["hadamard"], "--min-auc", gates.min_auc
    elif result.kind == "classes":
        ratio = max(result["micro_f1"], key=float)
        name, score, flag, least = f"Micro-F1 at {ratio}", result["micro_f1"][ratio], "--min-f1", gates.min_f1
    else:
        return result
    if least is not None and score < least:
        raise GateError(f"{name} is {score:.4f}, below {flag} {least:g}.", result)
    return result
