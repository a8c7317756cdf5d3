"""Exact, fast principal component analysis.

Names are imported on first use, so that `import eigenlens` and the command line start at once.
"""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from eigenlens import plot
    from eigenlens.core.results import Sweep
    from eigenlens.core.table import Table
    from eigenlens.errors import EigenlensError, InputError, TooLargeError
    from eigenlens.estimator import PCA, IncrementalPCA, TruncatedSVD
    from eigenlens.io import read
    from eigenlens.selection import predict, sweep
    from eigenlens.study.analysis import analyze
    from eigenlens.study.models import load, save
    from eigenlens.study.result import Study

__version__ = "0.1.0"
__all__ = [
    "PCA",
    "EigenlensError",
    "IncrementalPCA",
    "InputError",
    "Study",
    "Sweep",
    "Table",
    "TooLargeError",
    "TruncatedSVD",
    "analyze",
    "load",
    "plot",
    "predict",
    "read",
    "save",
    "sweep",
]

_HOMES = {
    "PCA": "estimator",
    "EigenlensError": "errors",
    "IncrementalPCA": "estimator",
    "TruncatedSVD": "estimator",
    "InputError": "errors",
    "Study": "study.result",
    "Sweep": "core.results",
    "Table": "core.table",
    "TooLargeError": "errors",
    "analyze": "study.analysis",
    "load": "study.models",
    "predict": "selection",
    "read": "io",
    "save": "study.models",
    "sweep": "selection",
}


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("eigenlens.plot")
    if name not in _HOMES:
        raise AttributeError(f"module 'eigenlens' has no attribute {name!r}")
    return globals().setdefault(name, getattr(import_module(f"eigenlens.{_HOMES[name]}"), name))


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
