"""Node embeddings for big graphs, on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sparkwalk.errors import GateError, InputError, SparkwalkError
from sparkwalk.release import __version__ as __version__

if TYPE_CHECKING:
    from sparkwalk.api import (
        Comparison,
        Evaluation,
        Forecast,
        Listener,
        Summary,
        clean,
        compare,
        dry_run,
        embed,
        encode,
        evaluate_classes,
        evaluate_links,
        evaluate_ranking,
        export,
        load,
        partition,
        predict_classes,
        predict_links,
        publish,
        report,
        sample,
        similar,
        to_ml,
        train,
        walk,
    )

__all__ = [
    "Comparison",
    "Evaluation",
    "Forecast",
    "GateError",
    "InputError",
    "Listener",
    "SparkwalkError",
    "Summary",
    "clean",
    "compare",
    "dry_run",
    "embed",
    "encode",
    "evaluate_classes",
    "evaluate_links",
    "evaluate_ranking",
    "export",
    "load",
    "partition",
    "predict_classes",
    "predict_links",
    "publish",
    "report",
    "sample",
    "similar",
    "to_ml",
    "train",
    "walk",
]


def __getattr__(name: str) -> Any:
    # Spark, Arrow and Numba take a second to import, which `--help` should not pay.
    if name in __all__:
        return getattr(import_module("sparkwalk.api"), name)
    raise AttributeError(f"module 'sparkwalk' has no attribute {name!r}")
