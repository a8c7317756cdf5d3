"""Regularised iterative PCA (Josse and Husson, 2012): fit, refill the gaps, repeat."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.errors import InputError
from eigenlens.fitting.decompose import check_count, decompose
from eigenlens.fitting.settings import Settings
from eigenlens.sources import resident
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import complete, dense_gaps, refill, shrunken

_TOLERANCE = 1e-4  # a round's change in the gaps, as a share of their typical size
_MOST_ROUNDS = 200
_TRIAL_CELLS = 600_000
_MOST_RANK = 128


def impute(source: Resident, settings: Settings) -> tuple[Resident, np.ndarray]:
    """The data with its gaps filled, and the shrunken axes that fill the gaps of any row."""
    rows, gaps = dense_gaps(source.values, settings.feature_names)
    weights = source.weights
    if weights is None:
        check_count(settings.count or 0, *rows.shape)
    _fill_with_means(rows, gaps, weights, settings)
    n_rows = len(rows) if weights is None else int(np.count_nonzero(weights))
    size = min(n_rows - 1, rows.shape[1])
    # With most components kept, the fit would explain any filling at all.
    rank = settings.count or size
    if 2 * rank > size:
        rank = _best_rank(rows, gaps, weights, settings, min(size - 1, _MOST_RANK))
    model = _converge(rows, gaps, weights, settings, rank, _TOLERANCE)
    assert model.gap_axes is not None
    return resident(complete(model, source.values), weights, settings.feature_names), model.gap_axes


def fit_with_gaps(
    source: Resident, settings: Settings, rank: int | None = None
) -> tuple[Model, Moments]:
    """The model of data with gaps, and its moments. `rank` is the filling's; None picks it."""
    whole, gap_axes = impute(source, replace(settings, n_components=rank))
    model, moments = decompose(whole, replace(settings, missing="impute"))
    return replace(model, gap_axes=gap_axes), moments


def fit_with_own_rank(source: Resident, settings: Settings) -> Model:
    """A model whose filling does not depend on its k, so that it can be cut to any smaller one."""
    whole, gap_axes = impute(source, replace(settings, n_components=None))
    return replace(decompose(whole, settings)[0], gap_axes=gap_axes)


def _fill_with_means(
    rows: np.ndarray, gaps: np.ndarray, weights: np.ndarray | None, settings: Settings
) -> None:
    weights = np.ones(len(rows)) if weights is None else weights
    seen = ~gaps & (weights > 0)[:, None]
    if not seen.any(axis=0).all():
        column = int(np.argmin(seen.any(axis=0)))
        name = repr(settings.feature_names[column]) if settings.feature_names else column
        raise InputError(f"Column {name} has no value at all, so it cannot be imputed. Drop it.")
    # Measuring from a value of each column keeps a constant one exactly constant.
    first = rows[np.argmax(seen, axis=0), np.arange(rows.shape[1])]
    np.copyto(rows, first, where=gaps)
    totals = np.einsum("i,ij->j", weights, seen)
    np.copyto(rows, first + weights @ (rows - first) / totals, where=gaps)


def _converge(
    rows: np.ndarray,
    gaps: np.ndarray,
    weights: np.ndarray | None,
    settings: Settings,
    rank: int,
    tolerance: float,
) -> Model:
    """Refill `rows` in place until they settle."""
    source = resident(rows, weights)
    settings = replace(settings, n_components=rank + 1, solver="auto")
    # Large tables average out what one cell still lacks.
    enough = tolerance * float(gaps.mean()) ** 0.5 * (10 if rows.size > 1e6 else 1)
    for _ in range(_MOST_ROUNDS):
        model = decompose(source, settings)[0]
        axes = shrunken(model.components[:rank], model.deviations[:rank], _noise(model, rank))
        if refill(rows, gaps, model, axes, steps=3) <= enough:
            break
    return replace(model, gap_axes=axes)


def _noise(model: Model, rank: int) -> float:
    """The noise deviation, allowing for the degrees of freedom that the fit has used."""
    n, p = model.n_samples, max(int(np.count_nonzero(model.column_deviations)), 1)
    freedom = max(n - 1 - rank, 1) * max(p - rank, 1) * min(p, n - 1) / (n * p)
    left_out = model.truncated(rank).residual_deviation
    return min(left_out / freedom**0.5, float(model.deviations[rank]))


def _best_rank(
    rows: np.ndarray, gaps: np.ndarray, weights: np.ndarray | None, settings: Settings, most: int
) -> int:
    """The rank that best recovers known cells hidden at random, on a sample of the rows."""
    if most <= 1:
        return max(most, 0)
    random = np.random.default_rng(settings.seed)
    present = np.arange(len(rows)) if weights is None else np.flatnonzero(weights)
    chosen = np.sort(random.permutation(present)[: max(300, _TRIAL_CELLS // rows.shape[1])])
    truth, known = rows[chosen], ~gaps[chosen]
    weights = None if weights is None else weights[chosen]
    start = decompose(resident(truth, weights), replace(settings, n_components=1))[0]
    unit = start.scale * (start.total_deviation or 1.0)
    # A small table is masked several times over, so that luck does not pick the rank.
    masks = [
        known & (random.random(known.shape) < 0.1)
        for _ in range(int(np.clip(4000 // truth.size, 1, 4)))
    ]
    trials = [np.where(hidden, start.mean, truth) for hidden in masks]
    best, least, rank, misses = 1, np.inf, 1, 0
    while rank <= min(most, len(chosen) - 2) and misses < 2:
        error = 0.0
        for trial, hidden in zip(trials, masks, strict=True):
            _converge(trial, hidden | ~known, weights, settings, rank, 100 * _TOLERANCE)
            error += float(np.square(((trial - truth) / unit)[hidden]).sum())
        best, least, misses = (
            (rank, error, 0) if error < 0.995 * least else (best, least, misses + 1)
        )
        rank += max(1, rank // 2 if rank > 7 else 1)
    return best
