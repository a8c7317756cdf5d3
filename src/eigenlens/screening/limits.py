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
from eigenlens.fitting.robust.search import spe_floor
from eigenlens.screening.outliers import CONFIDENCE
from eigenlens.screening.residuals import fill_gaps, indexable
from eigenlens.sources import resident

_FEWEST_ROWS = 5
_MANY_ROWS = 1000  # enough for their own quantile to beat a fitted one
_MOST_ROWS, _MOST_CELLS = 5000, 2_000_000  # looked at, once there are many
_ROWS_PER_COMPONENT = 20
_CONTRADICTION = 5  # standard errors of a mean, which are about 2.5 of this quantile
_RAREST_GROUP = 0.005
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
        floor = spe_floor(model)
        good = are_good(seen[0], seen[1], floor, 1 if settings.robust else _GROSS)
        limits, typical = _of_good_rows(model, values, settings, rows, seen, good)
        limits[1] = math.nan if rank == model.n_features else max(limits[1], floor)
        spans = [_matched(each, _FAR_CONFIDENCE) / _matched(each, CONFIDENCE) for each in typical]
        far = limits * np.fmax(spans, _LEAST_FAR)
        if not settings.robust:
            # To an ordinary fit, a group of far rows is part of the data, and more will come.
            ordered = np.sort(seen)[:, ::-1]
            if not good.all():
                limits = np.maximum(limits, ordered[:, max(2, int((1 - CONFIDENCE) * len(rows)))])
            far = np.maximum(far, _LEAST_FAR * ordered[:, max(2, int(_RAREST_GROUP * len(rows)))])
    t2, spe, t2_far, spe_far = (float(x) if 0 < x < math.inf else None for x in (*limits, *far))
    return Limits(t2, spe, t2_far, spe_far)


def _of_good_rows(
    model: Model,
    values: Matrix,
    settings: Settings,
    rows: np.ndarray,
    seen: np.ndarray,
    good: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The two limits, given the distances `seen` of `rows`; and distances like new rows'."""
    weights = np.ones(values.shape[0])
    weights[rows[~good]] = 0.0
    rows, seen = rows[good], seen[:, good]
    is_sample = 2 * len(weights) < model.n_samples  # which cannot repeat the fit
    if is_sample or _optimism_is_known(model, seen[1]):
        limits = _limits(seen) * [1.0, 1 + _optimism(model).sum()]
    else:
        places, unseen = _held_out(model, values, weights, rows, settings)
        before, rounding = _limits(seen[:, places]), [0.0, spe_floor(model)]
        limits = _limits(unseen) * np.where(before > rounding, _limits(seen) / before, 1.0)
        # On wide data the model's own rows have the larger T², and they must pass too.
        limits, seen = np.maximum(limits, _limits(seen)), unseen
    # Hotelling's limit is exact for normal rows, so it stands unless these contradict it.
    rank = int(np.count_nonzero(model.deviations))
    n = max(model.dof, rank) + 1
    normal = f_to_t2(n, rank) * f_quantile(rank, n - rank, CONFIDENCE)
    if abs(limits[0] - normal) < _CONTRADICTION * seen[0].std() / len(rows) ** 0.5:
        limits[0] = normal
    return limits, seen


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


def _optimism_is_known(model: Model, spe: np.ndarray) -> bool:
    """Whether the part of `_optimism` that is mere estimate is slight beside the spread of SPE."""
    shares = _optimism(model)
    if model.n_samples < max(_MANY_ROWS, _ROWS_PER_COMPONENT * len(shares)):
        return False
    doubt = np.sum(shares - 2 / model.n_samples) + shares.sum() ** 2
    return not doubt > _SLIGHT * np.std(spe / spe.mean())  # NaN where nothing is left out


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
