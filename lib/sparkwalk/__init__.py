"""Node embeddings for big graphs, on Spark.

`embed` trains and publishes the vectors, the `evaluate_` functions measure them, and `open` looks them up.
`sparkwalk.ml` has an estimator for Spark ML's pipelines.
"""

from importlib import import_module as _import_module

from sparkwalk.release import __version__ as __version__

# Type checkers read `__init__.pyi`, which `api/stub.py` writes from this table.
_MODULES = {
    "api.evaluations": "compare evaluate_classes evaluate_links evaluate_ranking report",
    "api.model": "PublishedModel open",
    "api.predictions": "encode export predict_classes predict_links",
    "api.results": "Summary",
    "api.stages": "clean dry_run embed partition publish sample train walk",
    "api.vectors": "load similar to_ml",
    "engine.costs": "Forecast",
    "engine.progress": "Listener",
    "errors": "GateError InputError SparkwalkError",
    "evaluate.comparison": "Comparison",
    "evaluate.results": "Evaluation",
}
_HOMES = {name: f"sparkwalk.{module}" for module, names in _MODULES.items() for name in names.split()}

__all__ = sorted(_HOMES)


def __getattr__(name: str) -> object:
    # Arrow, Numba and SciPy take a second to import, and a call pays only for those that it uses.
    if name in ("errors", "ml"):
        return _import_module(f"sparkwalk.{name}")
    if name not in _HOMES:
        raise AttributeError(f"module 'sparkwalk' has no attribute {name!r}")
    found = getattr(_import_module(_HOMES[name]), name)
    if not isinstance(found, type):
        found = _import_module("sparkwalk.api.public").public(found)
    return globals().setdefault(name, found)


def __dir__() -> list[str]:
    return [*__all__, "__all__", "__doc__", "__file__", "__name__", "__path__", "__version__"]
