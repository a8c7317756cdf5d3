"""The Gaussian of probabilistic PCA (Tipping and Bishop, 1999), in the data's own units."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eigenlens.core.arrays import Matrix, to_host
from eigenlens.core.memory import require_memory
from eigenlens.core.model import Model
from eigenlens.sources.scoring import squared_distances, transform


def covariance(model: Model) -> np.ndarray:
    return _matrix(model, model.variances, model.noise_deviation**2, model.scale)


def precision(model: Model) -> np.ndarray:
    """The inverse covariance; the pseudo-inverse where some direction has no variance."""
    variances = np.append(model.variances, model.noise_deviation**2)
    inverse = np.divide(1.0, variances, out=np.zeros(len(variances)), where=variances > 0)
    return _matrix(model, inverse[:-1], inverse[-1], 1 / model.scale)


def _matrix(model: Model, along: np.ndarray, across: float, units: np.ndarray) -> np.ndarray:
    p = model.n_features
    require_memory(16.0 * p**2, f"A {p:,} x {p:,} matrix", "Work from components_ instead.")
    axes = model.components * units
    matrix = (axes.T * (along - across)) @ axes
    matrix.flat[:: p + 1] += across * units**2
    return matrix.astype(model.components.dtype, copy=False)


def log_likelihoods(model: Model, values: Matrix) -> np.ndarray:
    """Where the Gaussian is flat in some direction: its density within its span, -inf outside."""
    real = model.truncated(int(np.count_nonzero(model.deviations)))
    real = replace(real, whiten=False, components=real.components.astype(np.float64))
    scores = to_host(transform(real, values))
    energy = np.square(scores / real.deviations).sum(axis=1)
    log_volume = np.log(real.deviations).sum() + np.log(model.scale).sum()
    dimensions = real.n_components
    if dimensions < model.n_features:
        distances = squared_distances(model, values)
        outside = np.maximum(distances - np.square(scores).sum(axis=1), 0.0)
        if noise := model.noise_deviation:
            energy += outside / noise**2
            log_volume += (model.n_features - dimensions) * np.log(noise)
            dimensions = model.n_features
        else:
            epsilon = np.finfo(model.components.dtype).eps
            rounding = (
                100 * epsilon * distances + np.square(epsilon * model.mean / model.scale).sum()
            )
            energy[outside > rounding] = np.inf
    return -0.5 * (energy + dimensions * np.log(2 * np.pi)) - log_volume
