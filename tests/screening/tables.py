"""Seeded tables with known outliers."""

import numpy as np

from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.fitting import Settings, fit
from eigenlens.screening import unusual_rows
from eigenlens.sources import resident
from eigenlens.sources.scoring import filled

KINDS = ("shifted", "tight", "scattered", "along", "mixed")


def low_rank(n, p, seed=0, noise=0.5):
    random = np.random.default_rng(seed)
    axes = random.normal(size=(min(3, p // 2), p))
    return 2 * random.normal(size=(n, len(axes))) @ axes + noise * random.normal(size=(n, p))


def spoilt(n, p, kind, seed=0):
    """A table whose first quarter is bad, and which rows those are."""
    X, bad, random = low_rank(n, p, seed), n // 4, np.random.default_rng(seed + 100)
    axes = np.linalg.svd(X - X.mean(axis=0), full_matrices=False)[2][:3]
    away = random.normal(size=p)
    away -= away @ axes.T @ axes
    away *= max(8, 1.5 * p**0.5) / np.linalg.norm(away)
    if kind == "tight":
        X[:bad] = away + 0.01 * random.normal(size=(bad, p))
    elif kind == "scattered":
        X[:bad] += 10 * random.normal(size=(bad, p))
    elif kind == "along":
        X[:bad] += 30 * p**0.5 * axes[0]
    else:
        X[:bad] += away
    if kind == "mixed":
        X[: bad // 2] = 1e9 * random.normal(size=(bad // 2, p))
    return X, np.arange(n) < bad


def diagnose(X, labels=None, scale=False):
    """The unusual rows, as an analysis finds them."""
    model = fit(resident(X), Settings(1, scale=scale, missing="impute"))[0]
    gaps = np.isnan(X) if isinstance(X, np.ndarray) and np.isnan(X).any() else None
    return unusual_rows(Table(Schema.unnamed(X.shape[1]), filled(model, X), labels), model, gaps)
