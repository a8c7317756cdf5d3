"""The estimators' parameters, checked and turned into `Settings`."""

from __future__ import annotations

from collections.abc import Callable
from numbers import Integral, Real
from typing import TypeAlias

import numpy as np
from sklearn.base import BaseEstimator

from eigenlens.errors import InputError
from eigenlens.fitting import Settings

Seed: TypeAlias = "int | np.random.RandomState | np.random.Generator | None"
_Rule = tuple[Callable[[object], bool], str]  # a test, and what passes it in words


def _one_of(*choices: object) -> _Rule:
    return choices.__contains__, "one of " + ", ".join(map(repr, choices))


def _count(least: int, *others: object) -> _Rule:
    def test(value: object) -> bool:
        return int(value) >= least if isinstance(value, int | Integral) else value in others

    return test, " or ".join([*map(repr, others), f"an int of {least} or more"])


def _is_seed(value: object) -> bool:
    return _count(0, None)[0](value) or isinstance(
        value, np.random.RandomState | np.random.Generator
    )


_RULES: dict[str, _Rule] = {
    **dict.fromkeys(("copy", "whiten", "center", "scale", "robust"), _one_of(True, False)),
    "missing": _one_of("error", "impute"),
    "svd_solver": _one_of("auto", "full", "covariance_eigh", "arpack", "randomized"),
    "algorithm": _one_of("arpack", "randomized"),
    "power_iteration_normalizer": _one_of("auto", "QR", "LU", "none"),
    "tol": (lambda tol: isinstance(tol, float | Real) and not tol < 0, "a number of 0 or more"),
    "iterated_power": _count(0, "auto"),
    "n_iter": _count(0),
    "n_oversamples": _count(1),
    "batch_size": _count(1, None),
    "random_state": (_is_seed, "None, an int of 0 or more, or a RandomState"),
}


def settings_of(pca: BaseEstimator, names: tuple[str, ...] | None) -> Settings:
    given = vars(pca)
    for name, (is_allowed, allowed) in _RULES.items():
        if name in given and not is_allowed(given[name]):
            raise InputError(
                f"The {name!r} parameter of {type(pca).__name__} must be {allowed}. "
                f"Got {given[name]!r} instead."
            )
    seed = given.get("random_state")
    return Settings(
        pca.n_components,
        scale=bool(pca.scale),
        whiten=bool(pca.whiten),
        missing=pca.missing,
        solver=pca.svd_solver,
        seed=int(seed) if isinstance(seed, Integral) else 0,
        feature_names=names,
        center=bool(pca.center),
        robust=bool(pca.robust),
    )
