"""PCA of a table with gaps: fit, refill the gaps, repeat.

Two kinds of round share the loop. Regularised iterative PCA (Josse and Husson, 2012) fits the
filled cells as if they were data. It gives the filling at a rank that the user chose, as missMDA
does, and serves wide tables, whose long rows leave little doubt about their scores. The EM
algorithm also counts the filled cells' uncertainty, without which the variances come out too high.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.core.rules import count_for_fraction
from eigenlens.errors import InputError
from eigenlens.fitting.decompose import check_count, decompose
from eigenlens.fitting.gappy import GappyTable, Widened
from eigenlens.fitting.settings import Settings
from eigenlens.fitting.uncertainty import missing_scatter
from eigenlens.sources import resident
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import Filler, dense_on_host, find_gappy_rows, has_gaps, shrunken

_TOLERANCE = 1e-4  # a round's change in a gap, as a share of a column's typical spread
_MOST_ROUNDS = 200
_STEPS_PER_ROUND = 3
_MOST_RANK = 64
_ROUNDS_THAT_PICK = 4  # the rank; the noise of the first fillings hides the weaker components
_SMALL_CELLS = 100_000  # up to which rounds are cheap, and go on for longer


def fit_with_gaps(
    source: Resident, settings: Settings, rank: int | None = None
) -> tuple[Model, Moments]:
    """The model of data with gaps, and its moments. `rank` is the filling's; None picks it."""
    if source.weights is None:
        check_count(settings.count or 0, source.n_rows, source.n_features)
    source, is_gappy = open_gaps(source)
    table = GappyTable(source, np.arange(source.n_rows), is_gappy)
    if table.is_empty.any():
        column = int(table.is_empty.argmax())
        name = repr(settings.feature_names[column]) if settings.feature_names else column
        raise InputError(f"Column {name} has no value at all, so it cannot be imputed. Drop it.")
    return fit_table(table, settings, rank)


def filled_moments(model: Model, part: Resident) -> Moments | None:
    """The full moments of part of a table once `model` fills it, with the gaps' uncertainty."""
    if not has_gaps(part.values):
        return part.moments(True)
    part, is_gappy = open_gaps(part)
    table = GappyTable(part, np.arange(part.n_rows), is_gappy, as_tall=True)
    np.copyto(table.rows, model.mean, where=table.gaps)
    Filler.of(model).refill(table.rows, table.gaps)
    return _widened(table, model, False).moments(True)


def open_gaps(source: Resident) -> tuple[Resident, np.ndarray]:
    """The source as a NumPy one, and whether each of its rows has a gap."""
    values = dense_on_host(source.values)
    return resident(values, source.weights), find_gappy_rows(values, source.place)


def fit_table(table: GappyTable, settings: Settings, rank: int | None) -> tuple[Model, Moments]:
    """`fit_with_gaps` for some rows of a source. An empty column counts as a constant one."""
    settings = replace(settings, missing="impute")
    table.fill_with_means()
    # With most components kept, the fit would explain any filling at all.
    if not rank or 2 * rank > min(table.n_rows - 1, table.n_features):
        filling = last = _converge(table, settings, None, by_em=table.is_tall)
    else:
        filling = _converge(table, settings, rank, by_em=False)
        last = _converge(table, settings, rank, True, filling) if table.is_tall else filling
    if table.is_tall:
        model, moments = _decompose(table, settings, last, table.source.is_float32)
    else:
        model, moments = _decompose_wide(table, settings, last)
    if filling is not last:  # so that the filled table's scores are centred
        model = replace(model, mean=filling.mean)
    gap_scale = filling.scale if filling.rescales else None
    return replace(model, gap_axes=filling.gap_axes, gap_scale=gap_scale), moments


def _converge(
    table: GappyTable, settings: Settings, rank: int | None, by_em: bool, last: Model | None = None
) -> Model:
    """Refill the table until it settles, and give the model that filled it last."""
    picks, before = rank is None, np.inf
    rank = most = rank or max(min(table.n_rows - 2, table.n_features - 1, _MOST_RANK), 0)
    is_small = table.n_rows * table.n_features <= _SMALL_CELLS
    # In squared sampling errors. A small table at a given rank matches missMDA to the tolerance.
    enough = 1.0 if not is_small else 0.05 if by_em or picks else 0.0
    for number in range(_MOST_ROUNDS):
        picks &= number < _ROUNDS_THAT_PICK
        wanted = replace(settings, n_components=(most if picks else rank) + 1, solver="auto")
        last = _decompose(table, wanted, last if by_em else None, False)[0]
        if picks:
            rank = _best_rank(last, table.missing_share)
        noise = _noise(last, rank)
        axes = shrunken(last.components[:rank], last.deviations[:rank], noise)
        last = replace(last, gap_axes=axes)
        moved = Filler.of(last).refill(table.rows, table.gaps, _STEPS_PER_ROUND)
        if moved <= _TOLERANCE**2 * table.missing.sum() / table.n_features:
            break
        # Rounds shrink geometrically. Once all that remains is less than the sampling error of
        # the axes, a noise variance for each of their entries, more rounds gain nothing.
        rate, before = min(moved / before, 0.98) ** 0.5, moved
        remaining = moved * max(1.0, rate / (1 - rate)) ** 2
        if remaining <= enough * axes.size * (noise / last.total_deviation) ** 2:
            break
    assert last is not None
    return last


def _decompose(
    table: GappyTable, settings: Settings, filled_by: Model | None, is_float32: bool
) -> tuple[Model, Moments]:
    """The fit of the table as it is filled now; with its uncertainty, given what filled it."""
    if filled_by is None:
        source, moments = table.as_filled()
        return decompose(source, settings, moments)
    widened = _widened(table, filled_by, is_float32)
    return decompose(widened, settings, widened.moments(True))


def _widened(table: GappyTable, filled_by: Model, is_float32: bool) -> Widened:
    (source, moments), filler = table.as_filled(), Filler.of(filled_by)
    assert moments is not None
    return Widened(source, moments, missing_scatter(table, filler), filler.unit, is_float32)


def _noise(model: Model, rank: int) -> float:
    """The noise deviation, allowing for the degrees of freedom that the fit has used."""
    n, p = model.n_samples, max(int(np.count_nonzero(model.column_deviations)), 1)
    freedom = max(n - 1 - rank, 1) * max(p - rank, 1) * min(p, n - 1) / (n * p)
    left_out = model.truncated(rank).residual_deviation
    return min(left_out / freedom**0.5, float(model.deviations[rank]))


def _best_rank(model: Model, missing_share: float) -> int:
    """The first rank past which the spectrum looks like noise; shrinking forgives a high one.

    The largest eigenvalue of an a x b matrix of noise, a < b, is about (1 + sqrt(a / b))² times
    their mean (Marchenko and Pastur, 1967).
    """
    n, p = model.n_samples, int(np.count_nonzero(model.column_deviations))
    rank = 0
    for rank in range(1, model.n_components):
        short, long = sorted((n - 1 - rank, p - rank))
        if (short - 1) * (long - 1) <= missing_share * n * p:
            break  # one more would have more parameters than there are known cells
        left_out = np.hypot.reduce(model.deviations[rank:], initial=model.residual_deviation)
        edge = 1 + (short / (long * (1 - missing_share))) ** 0.5
        if model.deviations[rank] <= edge * left_out / short**0.5:
            break
    return rank


def _decompose_wide(table: GappyTable, settings: Settings, last: Model) -> tuple[Model, Moments]:
    """The last fit where a scatter matrix is out of reach. It uses up the table.

    Errors in so many columns are all but orthogonal from row to row. They add to the diagonal of
    the rows' Gram matrix, and so alike to every component.
    """
    filled, filler = table.held(), Filler.of(last)
    lacking = np.sqrt(missing_scatter(table, filler) / last.dof) * filler.unit
    moments = filled.moments(False)
    assert moments is not None
    added = (lacking / moments.unit) ** 2 * moments.dof
    moments = replace(moments, scatter=moments.scatter + added)
    last = replace(last, column_deviations=np.hypot(last.column_deviations, lacking))
    scale = last.scale
    if last.rescales:
        filled.values /= np.where(last.column_deviations > 0, scale, np.inf)
    plain = replace(settings, n_components=settings.count, scale=False, indicator_weights=None)
    model = decompose(resident(filled.values, filled.weights), plain)[0]
    size = min(moments.rows - settings.center, int(np.count_nonzero(last.column_deviations)))
    each = np.hypot.reduce(lacking / scale) / max(size, 1) ** 0.5
    kept = min(model.n_components, size)
    model = replace(
        last,
        mean=moments.mean if settings.center else model.mean,
        components=model.components.astype(np.float32 if table.source.is_float32 else np.float64),
        deviations=np.hypot(model.deviations, each * (np.arange(model.n_components) < kept)),
        residual_deviation=float(np.hypot(model.residual_deviation, each * (size - kept) ** 0.5)),
        solver=model.solver,
    )
    if isinstance(fraction := settings.n_components, float):
        count = count_for_fraction(model.variance_ratios, fraction)
        model = model.truncated(max(1, min(count, model.n_components)))
    return model, moments
