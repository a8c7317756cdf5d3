"""Filling a row's gaps from its other cells. Only rows that have gaps are ever worked on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of, to_host
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Place

_BLOCK_CELLS = 131_072
_MOST_STEPS = 2000
_SOLVED = 1e-11  # a row's residual, as a share of its distance from the mean


def has_gaps(values: Matrix) -> bool:
    if is_sparse(values):
        values = values.tocsr().data
    if isinstance(values, np.ndarray):
        return values.dtype.kind == "f" and values.size > 0 and bool(np.isnan(values.min()))
    xp = namespace(values)
    return bool(xp.any(xp.isnan(values)))


def dense_on_host(values: Matrix) -> np.ndarray:
    if is_sparse(values):
        raise InputError(
            "A sparse matrix with NaN cannot be imputed without making it dense. "
            "Pass X.toarray(), or remove the NaN entries."
        )
    return to_host(values)


def find_gappy_rows(values: np.ndarray, place: Place) -> np.ndarray:
    """Whether each row has a gap. An infinite value is refused."""
    is_gappy = np.zeros(len(values), bool)
    for rows in spans(len(values), _BLOCK_CELLS // values.shape[1] + 1):
        block = values[rows]
        if not (is_finite := np.isfinite(block)).all():
            if (is_infinite := np.isinf(block)).any():
                row, column = np.argwhere(is_infinite)[0]
                place.refuse(block[row, column], rows.start + row, column)
            is_gappy[rows] = ~is_finite.all(axis=1)
    return is_gappy


@dataclass(frozen=True, eq=False)
class Filler:
    """Probabilistic PCA whose precision, for `(x - mean) / unit`, is a multiple of `I - A.T @ A`.

    A row's conditional mean is where projecting it by the shrunken axes A leaves its gaps unmoved.
    """

    mean: np.ndarray
    unit: np.ndarray
    axes: np.ndarray

    @classmethod
    def of(cls, model: Model) -> Filler:
        scale = model.scale if model.gap_scale is None else model.gap_scale
        axes = _own_axes(model) if model.gap_axes is None else model.gap_axes
        return cls(model.mean, scale * (model.total_deviation or 1.0), axes.astype(np.float64))

    def refill(self, rows: np.ndarray, gaps: np.ndarray, steps: int = _MOST_STEPS) -> float:
        """Move the gaps to their conditional means, in place; gives the squared distance moved."""
        parts = spans(len(rows), max(64, _BLOCK_CELLS // len(self.mean)))
        return sum(parallel_map(lambda part: self._solve(rows[part], gaps[part], steps), parts))

    def _solve(self, rows: np.ndarray, gaps: np.ndarray, steps: int) -> float:
        """Each row is a small linear system. Conjugate gradients solve a block of them at once,
        on vectors that have an entry for each gap.
        """
        cells = np.flatnonzero(gaps)
        owners, columns = np.divmod(cells, gaps.shape[1])
        spread, projected = (rows - self.mean) / self.unit, np.empty(rows.shape)

        def precision_times(vector: np.ndarray, active: np.ndarray | None = None) -> np.ndarray:
            if active is None or active.mean() > 0.8:
                np.matmul(spread @ self.axes.T, self.axes, out=projected)
            else:  # what the solved rows get is never used
                projected[active] = (spread[active] @ self.axes.T) @ self.axes
            return vector - projected.take(cells)

        def dots(first: np.ndarray, second: np.ndarray) -> np.ndarray:
            return np.bincount(owners, first * second, len(rows))

        def ratios(top: np.ndarray, bottom: np.ndarray, active: np.ndarray) -> np.ndarray:
            return np.divide(top, bottom, out=np.zeros(len(rows)), where=active)[owners]

        enough = _SOLVED**2 * np.vecdot(spread, spread)
        residual = -precision_times(spread.take(cells))
        direction, move, size = residual.copy(), np.zeros(len(cells)), dots(residual, residual)
        spread = np.zeros(rows.shape)
        for _ in spans(steps, 1):
            active = size > enough
            if not active.any():
                break
            spread.ravel()[cells] = direction
            image = precision_times(direction, active)
            curvature = dots(direction, image)
            active &= curvature > 0
            step = ratios(size, curvature, active)
            move += step * direction
            residual -= step * image
            last, size = size, dots(residual, residual) * active
            direction = residual + ratios(size, last, active) * direction
        rows[owners, columns] += move * self.unit[columns]
        return float(np.square(move).sum())


def complete(model: Model, values: Matrix) -> Matrix:
    """A copy of `values` whose gaps hold their conditional means under probabilistic PCA."""
    given = dense_on_host(values)
    copy = np.array(given, np.float32 if given.dtype == np.float32 else np.float64, order="C")
    is_gappy = find_gappy_rows(copy, Place(model.feature_names))
    rows = copy[is_gappy].astype(np.float64, copy=False)
    gaps = np.isnan(rows)
    np.copyto(rows, model.mean, where=gaps)
    Filler.of(model).refill(rows, gaps)
    copy[is_gappy] = rows
    return to_device_of(values, copy)


def _own_axes(model: Model) -> np.ndarray:
    """For a model whose training rows had no gaps."""
    real = model.deviations[model.deviations > 0]
    if not len(real):
        return np.zeros((0, model.n_features))
    # With every component kept nothing is left to call noise, yet few rows still call for a ridge.
    ridge = float(np.median(real)) * min(1.0, model.n_features / model.n_samples) ** 0.5
    return shrunken(model.components[: len(real)], real, model.noise_deviation or 0.9 * ridge)


def shrunken(axes: np.ndarray, deviations: np.ndarray, noise: float) -> np.ndarray:
    """Each axis times the root of the share of its variance that is not noise."""
    signal = deviations > noise
    share = 1 - np.maximum((noise / deviations[signal]) ** 2, 1e-12)
    return axes[signal] * np.sqrt(share)[:, None]


def dense_gaps(values: Matrix, names: Sequence[str] | None = None) -> tuple[np.ndarray, np.ndarray]:
    """A float64 copy with gaps set to 0, and where they are."""
    copy = np.array(dense_on_host(values), np.float64, order="C")
    find_gappy_rows(copy, Place(names))
    gaps = np.isnan(copy)
    copy[gaps] = 0.0
    return copy, gaps
