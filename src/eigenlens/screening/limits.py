"""How far from a model a good new row may lie.

A model's own rows lie nearer to it than new ones will. Where rows are many, that optimism is
small and known. Where they are few, it is measured, on rows held out from refitted models.
"""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.interpretation.limits import f_to_t2
from eigenlens.core.interpretation.quantiles import f_quantile
from eigenlens.core.labels import stratified_sample
from eigenlens.core.model import Model
from eigenlens.fitting import Settings
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.distances import as_if_complete, distances
from eigenlens.fitting.robust.cutoffs import are_good
from eigenlens.fitting.robust.search import ROUNDING
from eigenlens.screening.outliers import CONFIDENCE
from eigenlens.screening.residuals import fill_gaps, indexable
from eigenlens.sources import resident

_FEWEST_ROWS = 5
_MANY_ROWS = 1000  # enough for their own quantile to beat a fitted one
_MOST_ROWS, _MOST_CELLS = 5000, 2_000_000  # looked at, once there are many
_FOLDS = 10
_ENOUGH_HELD_OUT = 80  # to measure the optimism
_SLIGHT = 0.1  # standard deviations of SPE
_GROSS = 3  # times the cutoff for bad rows: such a row sets no limit, even in an ordinary fit
_FAR_CONFIDENCE, _LEAST_FAR = 1 - 1e-6, 2  # times the limit


@dataclass(frozen=True)
class Limits:
    """Plain numbers, for the model file. None where a distance can tell nothing."""

    t2: float | None
    spe: float | None
    t2_far: float | None  # beyond these, a row is far outside the model
    spe_far: float | None
    confidence: float = CONFIDENCE


def learn_limits(model: Model, values: Matrix, settings: Settings) -> Limits | None:
    """The limits of `model`, given its prepared rows or a sample; None if they are too few.

    `values` may have gaps, and after a robust fit, the rows that it left out.
    """
    n_rows, rank = values.shape[0], int(np.count_nonzero(model.deviations))
    if n_rows < _FEWEST_ROWS or not rank:
        return None
    values = indexable(values)
    size = min(max(_MOST_CELLS // model.n_features, _MANY_ROWS), _MOST_ROWS)
    rows = stratified_sample(None, n_rows, n_rows if settings.robust else size)
    with np.errstate(all="ignore"):
        seen = _distances(model, values if len(rows) == n_rows else values[rows])
        floor = ROUNDING * np.float64(model.total_deviation) ** 2
        good = are_good(seen[0], seen[1], floor, 1 if settings.robust else _GROSS)
        weights = np.ones(n_rows)
        weights[rows[~good]] = 0.0
        rows, seen = rows[good], seen[:, good]
        known = _known_optimism(model, seen[1])
        if known is not None or 2 * n_rows < model.n_samples:  # a sample cannot repeat the fit
            limits = _limits(seen) * [1.0, known or _optimism(model).sum() + 1]
        else:
            places, unseen = _held_out(model, values, weights, rows, settings)
            limits, before = _limits(unseen), _limits(seen[:, places])
            limits *= np.where(before > [0.0, floor], _limits(seen) / before, 1.0)
            seen = unseen
        # Hotelling's limit is exact for normal rows, so it stands unless these contradict it.
        n = max(model.dof, rank) + 1
        normal = f_to_t2(n, rank) * f_quantile(rank, n - rank, CONFIDENCE)
        if abs(limits[0] - normal) < 5 * seen[0].std() / len(rows) ** 0.5:
            limits[0] = normal
        limits[1] = math.nan if rank == model.n_features else max(limits[1], floor)
        spans = [_matched(each, _FAR_CONFIDENCE) / _matched(each, CONFIDENCE) for each in seen]
        both = np.concatenate([limits, limits * np.fmax(spans, _LEAST_FAR)])
    t2, spe, t2_far, spe_far = (float(limit) if 0 < limit < math.inf else None for limit in both)
    return Limits(t2, spe, t2_far, spe_far)


def _distances(model: Model, values: Matrix) -> np.ndarray:
    values, gaps = fill_gaps(model, values)
    t2, spe = distances(model, values, gaps)
    return np.stack([t2, as_if_complete(model, spe, gaps)])


def _limits(both: np.ndarray) -> np.ndarray:
    if both.shape[1] >= _MANY_ROWS * CONFIDENCE:
        return np.quantile(both, CONFIDENCE, axis=1)
    return np.array([_matched(each, CONFIDENCE) for each in both])


def _matched(squares: np.ndarray, confidence: float) -> np.float64:
    """The quantile of a scaled chi-squared with the same mean and variance (Box, 1954)."""
    mean = squares.mean()
    if not 0 < mean < math.inf:
        return mean
    dof = max(2 / max(np.var(squares / mean, ddof=1), 1e-6), 0.2)
    # F in place of chi-squared allows for the error in the mean.
    return mean * f_quantile(dof, dof * len(squares), confidence)


def _optimism(model: Model) -> np.ndarray:
    """The share by which each component raises a new row's SPE, to first order.

    An axis of variance λ tilts toward the rows' residuals, of variance r in each direction, so
    that it takes λ / (n (λ - r)) of theirs away and adds as much to a new row's. Sampling keeps
    λ and r at least about r √(p / n) apart.
    """
    ratios = (model.noise_deviation / model.deviations[model.deviations > 0]) ** 2
    least_gap = min(model.n_features / model.n_samples, 1.0) ** 0.5 / 2
    return 2 / model.n_samples / np.maximum(1 - ratios, least_gap)


def _known_optimism(model: Model, spe: np.ndarray) -> float | None:
    """The factor on the limit for SPE, if its uncertain part is slight."""
    shares = _optimism(model)
    doubt = np.sum(shares - 2 / model.n_samples) + shares.sum() ** 2 + 1 / model.n_samples
    if model.n_samples < max(_MANY_ROWS, 20 * len(shares)):
        return None
    return None if doubt > _SLIGHT * np.std(spe / spe.mean()) else float(1 + shares.sum())


def _held_out(
    model: Model, values: Matrix, weights: np.ndarray, rows: np.ndarray, settings: Settings
) -> tuple[np.ndarray, np.ndarray]:
    """Some places in `rows`, and their distances from fits of the other rows that have weight."""
    order = np.random.default_rng(0).permutation(len(rows))
    depth = min(-(-len(rows) // _FOLDS), _ENOUGH_HELD_OUT)
    folds = [order[at : at + depth] for at in range(0, min(len(rows), _ENOUGH_HELD_OUT), depth)]
    rank = np.count_nonzero(model.deviations)
    count = int(min(rank, np.count_nonzero(weights) - depth - 1))
    plain = replace(settings, n_components=count, whiten=False, missing="error", robust=False)
    whole, found = fill_gaps(model, values)[0], []
    for fold in folds:
        others = weights.copy()
        others[rows[fold]] = 0.0
        fitted = replace(decompose(resident(whole, others), plain)[0], missing=model.missing)
        t2, spe = _distances(fitted, values[rows[fold]])
        # A fold may lack rows for the last components, which are small and so add most to T².
        # And where its columns' scales are all off together, so are its units of SPE.
        found.append([t2 * (rank / count) ** 3, spe * np.mean((fitted.scale / model.scale) ** 2)])
    return np.concatenate(folds), np.hstack(found)
