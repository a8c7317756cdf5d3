"""Filling a row's gaps from its other cells."""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.core.arrays import namespace, to_device_of, to_host
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.sources import is_sparse, resident


def has_gaps(values: Any) -> bool:
    if is_sparse(values):
        values = values.tocsr().data
    if isinstance(values, np.ndarray):
        return values.dtype.kind == "f" and values.size > 0 and bool(np.isnan(values.min()))
    xp = namespace(values)
    return bool(xp.any(xp.isnan(values)))


def dense_gaps(values: Any, names: Any = None) -> tuple[np.ndarray, np.ndarray]:
    """A float64 copy with gaps set to 0, and where they are."""
    if is_sparse(values):
        raise InputError(
            "A sparse matrix with NaN cannot be imputed without making it dense. "
            "Pass X.toarray(), or remove the NaN entries."
        )
    copy = np.array(to_host(values), np.float64, order="C")
    gaps = np.isnan(copy)
    copy[gaps] = 0.0
    resident(copy, None, names).check_finite()
    return copy, gaps


def complete(model: Model, values: Any) -> Any:
    """A copy of `values` whose gaps hold their conditional means under probabilistic PCA."""
    rows, gaps = dense_gaps(values, model.feature_names)
    np.copyto(rows, model.mean, where=gaps)
    refill(rows, gaps, model, gap_axes(model), steps=2000)
    is_float32 = values.dtype == namespace(values).float32
    return to_device_of(values, rows.astype(np.float32) if is_float32 else rows)


def gap_axes(model: Model) -> np.ndarray:
    if model.gap_axes is not None:
        return model.gap_axes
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


def refill(rows: np.ndarray, gaps: np.ndarray, model: Model, axes: np.ndarray, steps: int) -> float:
    """Move the gaps of `rows`, in place, to where their shrunken projection leaves them.

    Each row is a small linear system; conjugate gradients solve a block of them at once.
    Returns the distance moved, as a share of the data's total spread.
    """
    unit = model.scale * (model.total_deviation or 1.0)
    needy = np.flatnonzero(gaps.any(axis=1))

    def solve(part: slice) -> float:
        chosen = needy[part]
        block, mask = rows[chosen], gaps[chosen]
        centred = (block - model.mean) / unit
        residual = ((centred @ axes.T) @ axes - centred) * mask
        direction, move = residual.copy(), np.zeros(block.shape)
        size = np.vecdot(residual, residual)
        enough = 1e-26 * np.vecdot(centred, centred)
        for _ in spans(steps, 1):
            active = size > enough
            if not active.any():
                break
            image = (direction - (direction @ axes.T) @ axes) * mask
            curvature = np.vecdot(direction, image)
            active &= curvature > 0
            step = np.divide(size, curvature, out=np.zeros(len(size)), where=active)[:, None]
            move += step * direction
            residual -= step * image
            last, size = size, np.vecdot(residual, residual) * active
            direction *= np.divide(size, last, out=np.zeros(len(size)), where=active)[:, None]
            direction += residual
        rows[chosen] = block + move * unit
        return float(np.vdot(move, move))

    moved = parallel_map(solve, spans(len(needy), max(64, 32768 // model.n_features)))
    return float(sum(moved) / max(model.dof, 1.0)) ** 0.5
