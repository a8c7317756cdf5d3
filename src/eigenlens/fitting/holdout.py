"""The rank at which held-out cells are best predicted from the rest of their rows.

Holding out whole rows cannot choose a rank, because more components always restore them better.
Here each fold's axes come from the other rows, and each of its cells is predicted by least
squares from the row's other cells. That error is the plain residual over 1 - leverage, so every
cell and every rank is scored from one product with the fold's scatter.
"""

from __future__ import annotations

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.model import Model
from eigenlens.fitting.folds import fold_models
from eigenlens.fitting.settings import Settings
from eigenlens.sources.base import Resident

_FOLDS = 5
_ENOUGH_CELLS = 500_000  # held out; further folds would not change the answer


def holdout_rank(source: Resident, model: Model, seed: int) -> int:
    rows = np.arange(source.n_rows) if source.weights is None else np.flatnonzero(source.weights)
    tests = np.array_split(np.random.default_rng(seed).permutation(rows), min(_FOLDS, len(rows)))
    tests = tests[: -(-_ENOUGH_CELLS // (len(tests[0]) * source.n_features))]
    splits = [(np.setdiff1d(rows, test), np.sort(test)) for test in tests]
    most = min(
        int(np.count_nonzero(model.deviations)),
        int(np.count_nonzero(model.column_deviations)) - 1,
        len(splits[0][0]) - 1,
    )
    if most <= 1:
        return 1
    settings = Settings(
        most, scale=model.scaled, indicator_weights=model.indicator_weights, center=model.centered
    )
    errors = sum(
        _cell_errors(source.subset(test), fold_model, model)
        for (_, test), fold_model in zip(splits, fold_models(source, splits, settings), strict=True)
    )
    return int(np.argmax(errors <= np.min(errors) + 1e-12 * model.dof)) + 1


def _cell_errors(test: Resident, fold: Model, whole: Model) -> np.ndarray:
    """The summed squared error of the test cells at ranks 1, 2, ..., in units of total variance."""
    live = fold.column_deviations > 0
    factor = live / (fold.scale * whole.total_deviation)
    zero = np.zeros(fold.n_features)
    about_fold = Centring(fold.mean, zero, factor, 1.0, zero, zero, zero)
    moments = test.moments(full=False)
    assert moments is not None
    squares = moments.squares * (moments.unit * factor) ** 2
    squares += moments.weight * ((moments.origin - fold.mean + moments.offset) * factor) ** 2

    axes = fold.components.T.astype(np.float64)
    if test.is_float32:  # rounded axes would leave a floor of their own under the residuals
        axes = np.linalg.qr(axes)[0]
    image = test.scatter_times(about_fold, axes)
    overlaps = axes.T @ image
    steps = axes * (axes @ (np.triu(overlaps) + np.triu(overlaps, 1)) - 2 * image)
    residuals = np.maximum(squares[:, None] + np.cumsum(steps, axis=1), 0.0)
    slack = np.maximum(1 - np.cumsum(axes**2, axis=1), 1e-4)
    # A column that is a component by itself cannot be predicted, but its mean is always on offer.
    return np.minimum(residuals / slack**2, 4 * squares[:, None]).sum(axis=0)
