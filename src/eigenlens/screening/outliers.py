"""Each row's distance within the kept components (T²) and away from them (SPE)."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.interpretation.limits import check_confidence, spe_limit, t2_limit
from eigenlens.core.interpretation.quality import loadings, standard_scores
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.screening import residuals
from eigenlens.sources.scoring import squared_distances

CONFIDENCE = 0.95


@dataclass(frozen=True, eq=False)
class Outliers:
    """A limit is NaN where the data cannot give one; no row is then beyond it."""

    t2: np.ndarray
    spe: np.ndarray
    t2_limit: float
    spe_limit: float
    confidence: float

    @property
    def severity(self) -> np.ndarray:
        """The larger of a row's two distances, each as a multiple of its limit."""
        return np.nan_to_num(np.fmax(self.t2 / self.t2_limit, self.spe / self.spe_limit))

    @property
    def outlier(self) -> np.ndarray:
        return self.severity > 1

    def worst(self, count: int) -> np.ndarray:
        """Positions of the rows farthest beyond a limit, the farthest first."""
        severity = self.severity
        beyond = np.flatnonzero(severity > 1)
        return beyond[np.argsort(-severity[beyond], kind="stable")[:count]]


def fitted_outliers(
    model: Model, values: Matrix, scores: np.ndarray, training: Matrix, confidence: float
) -> Outliers:
    """As `find_outliers`, for a caller who may have passed new rows as the training rows."""
    if training is None and not _are_training_scores(model, scores):
        raise InputError(
            "X is not the rows that this PCA was fitted on, and the limits come from those. "
            "Pass them, or a sample of them, as training=..."
        )
    return find_outliers(model, values, scores, training, confidence)


def find_outliers(
    full_model: Model, values: Matrix, scores: np.ndarray, training: Matrix, confidence: float
) -> Outliers:
    """Judge rows by as many components as they have scores. They are new if `training` is given."""
    check_confidence(confidence)
    k = scores.shape[1]
    model = full_model.truncated(k)
    new_rows = training is not None
    standard = standard_scores(model, scores)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if model.residual_deviation > 0 or new_rows:
            spe = _squared_errors(model, values, scores)
        else:
            spe = np.zeros(len(scores))
        return Outliers(
            t2=np.einsum("ij,ij->i", standard, standard),
            spe=spe,
            t2_limit=hotelling_limit(model, confidence, new_rows),
            spe_limit=error_limit(full_model, k, training if new_rows else values, confidence),
            confidence=confidence,
        )


def hotelling_limit(model: Model, confidence: float, new_rows: bool) -> float:
    return t2_limit(model.dof + 1, int(np.count_nonzero(model.deviations)), confidence, new_rows)


def error_limit(full_model: Model, k: int, training: Matrix, confidence: float) -> float:
    """The SPE limit for k components; NaN if nothing is left out, or its square overflows."""
    unit = full_model.truncated(k).residual_deviation
    if unit == 0:
        return math.nan
    powers = np.arange(1, 4)
    sums = np.sum((full_model.deviations[k:, None] / unit) ** (2 * powers), axis=0)
    uncomputed = (full_model.residual_deviation / unit) ** 2
    if uncomputed > 1e-9:
        sums += uncomputed**powers * residuals.residual_power_sums(full_model, training)
    limit = spe_limit(sums, confidence) * unit * unit
    return limit if 0 < limit < math.inf else math.nan


def outlier_terms(model: Model, rows: np.ndarray) -> dict[str, np.ndarray]:
    """For dense rows: what the model expects in each cell, and the cell's part of T² and SPE."""
    axes = loadings(model)
    centred = residuals.standardised(model, rows)
    scores = centred @ axes
    restored = scores @ axes.T
    with np.errstate(over="ignore", under="ignore"):
        return {
            "value": rows.astype(np.float64),
            "restored": restored * model.scale + model.mean,
            "t2": centred * (standard_scores(model, standard_scores(model, scores)) @ axes.T),
            "spe": (centred - restored) ** 2,
        }


def _squared_errors(model: Model, values: Matrix, scores: np.ndarray) -> np.ndarray:
    """By Pythagoras, unless so little is left out that the subtraction would cancel."""
    left_out = (model.residual_deviation / (model.total_deviation or 1.0)) ** 2
    small = values.shape[0] * values.shape[1] <= residuals.BLOCK_CELLS
    if small or left_out < 1e5 * np.finfo(scores.dtype).eps:
        blocks = residuals.residual_blocks(model, values)
        return np.concatenate([np.einsum("ij,ij->i", block, block) for block in blocks])
    kept = np.einsum("ij,ij->i", scores, scores, dtype=np.float64)
    return np.maximum(squared_distances(model, values) - kept, 0.0)


def _are_training_scores(model: Model, scores: np.ndarray) -> bool:
    if len(scores) != model.n_samples:
        return False
    leading = standard_scores(model, scores)[:, :1]
    return bool(np.all(np.abs(leading.mean(axis=0)) < 1e-3))
