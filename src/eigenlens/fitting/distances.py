"""Each row's distance within a model's components (T²) and away from them (SPE)."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix, to_host
from eigenlens.core.interpretation.quality import loadings, standard_scores
from eigenlens.core.model import Model
from eigenlens.kernels.threads import blas_for, spans
from eigenlens.sources import resident
from eigenlens.sources.blocks import BLOCK_CELLS
from eigenlens.sources.gaps import complete
from eigenlens.sources.scoring import squared_distances, transform

# An SPE that is a smaller share of its row's squared length loses too much in a subtraction.
_LEAST_SHARE, _LEAST_FLOAT32_SHARE = 1e-7, 1e-2


@dataclass(frozen=True, eq=False)
class Region:
    """The rows whose T² and SPE under `model` are within limits. A NaN limit excludes no row."""

    model: Model
    t2_limit: float
    spe_limit: float


def severity(t2: np.ndarray, spe: np.ndarray, t2_limit: float, spe_limit: float) -> np.ndarray:
    """The larger of each row's two distances, each as a multiple of its limit."""
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(np.fmax(t2 / t2_limit, spe / spe_limit))


def distances(
    model: Model, values: Matrix, gaps: np.ndarray | None = None, scores: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """T² and SPE of filled rows. The cells that `gaps` marks add nothing to SPE."""
    model = replace(model, whiten=False, missing="error")
    source = resident(values, None, model.feature_names)
    if scores is None:
        scores = to_host(transform(model, source))
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        standard = standard_scores(model, scores)
        t2 = np.einsum("ij,ij->i", standard, standard)
        if model.n_components == model.n_features and model.deviations.all():
            return t2, np.zeros(len(t2))
        # Pythagoras needs no second product, so only the rows where it fails are restored.
        lengths = squared_distances(model, source)
        real = scores[:, : np.count_nonzero(model.deviations)]
        spe = lengths - np.einsum("ij,ij->i", real, real, dtype=np.float64)
        least = _LEAST_FLOAT32_SHARE if scores.dtype == np.float32 else _LEAST_SHARE
        failed = ~(spe >= least * lengths)
        rows = np.flatnonzero(failed if gaps is None else failed | gaps.any(axis=1))
        axes, scale = loadings(model)[:, : real.shape[1]], model.scale
        with blas_for(4.0 * len(rows) * axes.size):
            for part in spans(len(rows), BLOCK_CELLS // model.n_features + 1):
                block = (source.dense_rows(rows[part]) - model.mean) / scale
                block -= (block @ axes) @ axes.T
                if gaps is not None:
                    block[gaps[rows[part]]] = 0.0
                spe[rows[part]] = np.vecdot(block, block)
    # Only an overflow leaves a NaN here.
    return np.where(np.isnan(t2), np.inf, t2), np.where(np.isnan(spe), np.inf, spe)


def as_if_complete(model: Model, spe: np.ndarray, gaps: np.ndarray | None) -> np.ndarray:
    """SPE raised for the cells that were not measured, so that a limit from it suits any row."""
    if gaps is None:
        return spe
    free = max(model.n_features - model.n_components, 1)
    return spe * (free / np.maximum(free - gaps.sum(axis=1), 1))


def refilled(model: Model, values: Matrix, gaps: np.ndarray | None) -> Matrix:
    """The cells that `gaps` marks, filled by this model in place of whatever they hold."""
    return values if gaps is None else complete(model, np.where(gaps, np.nan, values))
