"""T² and SPE with their textbook limits, which assume many normal rows."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.interpretation.limits import check_confidence, spe_limit, t2_limit
from eigenlens.core.interpretation.quality import loadings, standard_scores
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.fitting.distances import distances, severity
from eigenlens.fitting.robust.cutoffs import are_good
from eigenlens.screening import residuals
from eigenlens.screening.residuals import fill_gaps, indexable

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
        return severity(self.t2, self.spe, self.t2_limit, self.spe_limit)

    @property
    def outlier(self) -> np.ndarray:
        return self.severity > 1

    def worst(self, count: int) -> np.ndarray:
        """Positions of the rows farthest beyond a limit, the farthest first."""
        severity = self.severity
        beyond = np.flatnonzero(severity > 1)
        return beyond[np.argsort(-severity[beyond], kind="stable")[:count]]


def fitted_outliers(
    model: Model,
    values: Matrix,
    scores: np.ndarray,
    training: Matrix | None,
    confidence: float,
    robust: bool = False,
) -> Outliers:
    """As `find_outliers`, for a caller who may have passed new rows as the training rows."""
    # A robust fit's rows are more than it kept, and are not centred on its mean.
    fitted = len(scores) >= model.n_samples if robust else _are_training_scores(model, scores)
    if training is None and not fitted:
        raise InputError(
            "X is not the rows that this PCA was fitted on, and the limits come from those. "
            "Pass them, or a sample of them, as training=..."
        )
    found = find_outliers(model, values, scores, training, confidence)
    if not robust:
        return found
    good = good_rows(model, values if training is None else training)
    return replace(found, spe_limit=error_limit(model, model.n_components, good, confidence))


def good_rows(model: Model, values: Matrix) -> Matrix:
    """The rows without those that lie too far from a robust model to have a say in its limits."""
    t2, spe = distances(model, *fill_gaps(model, values))
    return indexable(values)[are_good(t2, spe, 0.0)]


def find_outliers(
    full_model: Model,
    values: Matrix,
    scores: np.ndarray,
    training: Matrix | None,
    confidence: float,
) -> Outliers:
    """Judge rows by as many components as they have scores. They are new if `training` is given."""
    check_confidence(confidence)
    k = scores.shape[1]
    model = full_model.truncated(k)
    new_rows = training is not None
    standard = standard_scores(model, scores)
    with np.errstate(over="ignore", under="ignore", invalid="ignore"):
        if model.residual_deviation > 0 or new_rows:
            # Every component kept restores the rows here, even a null one.
            spanning = replace(model, deviations=np.ones(k))
            spe = distances(spanning, *fill_gaps(model, values), scores)[1]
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
        filled = fill_gaps(full_model, training)[0]
        sums += uncomputed**powers * residuals.residual_power_sums(full_model, filled)
    limit = spe_limit(sums, confidence) * unit * unit
    return limit if 0 < limit < math.inf else math.nan


def outlier_terms(model: Model, rows: np.ndarray) -> dict[str, np.ndarray]:
    """For dense rows: what the model expects in each cell, and the cell's part of T² and SPE.

    A gap's value stays NaN, and it has no part in SPE.
    """
    axes = loadings(model)
    filled, gaps = fill_gaps(model, rows)
    centred = residuals.standardised(model, filled)
    measured = True if gaps is None else ~gaps
    scores = centred @ axes
    restored = scores @ axes.T
    with np.errstate(over="ignore", under="ignore"):
        return {
            "value": rows.astype(np.float64),
            "restored": restored * model.scale + model.mean,
            "t2": centred * (standard_scores(model, standard_scores(model, scores)) @ axes.T),
            "spe": (centred - restored) ** 2 * measured,
        }


def _are_training_scores(model: Model, scores: np.ndarray) -> bool:
    if len(scores) != model.n_samples:
        return False
    leading = standard_scores(model, scores)[:, :1]
    return bool(np.all(np.abs(leading.mean(axis=0)) < 1e-3))
