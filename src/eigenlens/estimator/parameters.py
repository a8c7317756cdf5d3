"""The estimator's parameters, checked and turned into `Settings`."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.fitting import Settings

_CHOICES = {
    "copy": (True, False),
    "whiten": (True, False),
    "scale": (True, False),
    "center": (True, False),
    "robust": (True, False),
    "missing": ("error", "impute"),
    "svd_solver": ("auto", "full", "covariance_eigh", "arpack", "randomized"),
    "power_iteration_normalizer": ("auto", "QR", "LU", "none"),
}


def settings_of(pca: Any, names: tuple[str, ...] | None) -> Settings:
    for name, choices in _CHOICES.items():
        if getattr(pca, name) not in choices:
            _refuse(pca, name, "one of " + ", ".join(map(repr, choices)))
    if not (isinstance(pca.tol, float | Real) and not pca.tol < 0):
        _refuse(pca, "tol", "a number of 0 or more")
    if pca.iterated_power != "auto" and not _is_count(pca.iterated_power, 0):
        _refuse(pca, "iterated_power", "'auto' or an int of 0 or more")
    if not _is_count(pca.n_oversamples, 1):
        _refuse(pca, "n_oversamples", "an int of 1 or more")
    seed = pca.random_state
    if seed is None or isinstance(seed, np.random.RandomState | np.random.Generator):
        seed = 0
    elif not _is_count(seed, 0):
        _refuse(pca, "random_state", "None, an int of 0 or more, or a RandomState")
    return Settings(
        pca.n_components,
        scale=bool(pca.scale),
        whiten=bool(pca.whiten),
        missing=pca.missing,
        solver=pca.svd_solver,
        seed=int(seed),
        feature_names=names,
        center=bool(pca.center),
        robust=bool(pca.robust),
    )


def _is_count(value: Any, least: int) -> bool:
    return isinstance(value, int | Integral) and int(value) >= least


def _refuse(pca: Any, name: str, allowed: str) -> None:
    raise InputError(
        f"The {name!r} parameter of PCA must be {allowed}. Got {getattr(pca, name)!r} instead."
    )
