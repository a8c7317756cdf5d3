"""The square matrix from float32 products, at twice the speed, corrected in float64.

One float64 pass gives the true residuals of the axes found, and a Newton step takes them off. The
rough matrix then acts only on the length of that step, so the result's error is second order.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.spectrum import Spectrum
from eigenlens.kernels.threads import check_stopped, serial_blas
from eigenlens.solvers.covariance import live_part
from eigenlens.solvers.krylov import Pairs, all_eigenpairs
from eigenlens.solvers.problem import ColumnSide, Problem, Side, Solve, dense_source, smaller_side
from eigenlens.solvers.rough_errors import entry_errors, suits_float32
from eigenlens.solvers.square import Square

STEEPEST = 3e-6  # the smallest share of the first eigenvalue that the correction can mend
_LEAST_SPARE_AXES = 2  # lets the kth component swap places with a close neighbour
_MOST_STEPS = 60


def mixed(problem: Problem) -> Solve:
    side = smaller_side(problem)
    if not isinstance(side, ColumnSide):
        matrix = dense_source(problem).row_gram(problem.centring, np.float32)
    else:
        matrix = dense_source(problem).rough_scatter(problem.centring)
        if side.size < len(matrix):
            matrix = live_part(matrix, side.live)
    square = Square(matrix, problem)
    if square.size > 1500 and square.is_flat and not side.source.is_float32:
        # It will take many products, and float32 blurs none of its eigenvalues.
        square = Square(matrix.astype(np.float32), problem)
    return partial(_solve, square, side)


def _solve(square: Square, side: Side, k: int) -> Spectrum | None:
    is_float32 = side.source.is_float32
    count = k + _LEAST_SPARE_AXES
    count = min(count + -count % 4, side.problem.rank_bound)  # a vector register holds four
    values, vectors = (part.astype(np.float64) for part in square.leading(count, angle=1e-5))
    errors = entry_errors(square, side)
    if is_float32 and suits_float32(square, side, (values, vectors), k, errors):
        return side.spectrum(values[:k], vectors[:, :k], complete=False)
    if values[k - 1] < STEEPEST * values[0] or 4 * count > square.size or count == k:
        return None
    angle, variance_error = (1e-4, 1e-5) if is_float32 else (3e-7, 1e-10)
    for _ in range(2):
        image = side.apply(vectors)
        with serial_blas():
            values, rotation = _rayleigh_ritz(vectors, vectors.T @ image)
            vectors, image = vectors @ rotation, image @ rotation
            gaps = values[:k] - values[-1]
            allowed = np.minimum(
                angle * np.maximum(gaps, 1e-2 * values[:k]),
                np.sqrt(variance_error * values[:k]) * np.sqrt(gaps),
            )
            residuals = image[:, :k] - vectors[:, :k] * values[:k]
            steps = _newton_steps(square, values[:k], vectors, residuals, allowed / 2)
            if steps is None:
                return None
            # By symmetry the true image gives every term but that of a step with a step.
            projected, cross = np.diag(values), image.T @ steps
            projected[:, :k] += cross
            projected[:k] += cross.T
            projected[:k, :k] += steps.T @ square.apply(steps)
            vectors[:, :k] += steps
            values, rotation = _rayleigh_ritz(vectors, projected)
            vectors = vectors @ rotation
        unseen = errors @ steps**2  # the rough matrix's error between a step and itself
        has_axes = (np.sqrt(unseen * errors.max()) <= allowed / 2).all()
        if has_axes and (unseen <= variance_error * values[:k]).all():
            return side.spectrum(values[:k], vectors[:, :k], complete=False)
    return None


def _rayleigh_ritz(vectors: np.ndarray, projected: np.ndarray) -> Pairs:
    """The best eigenvalues in the span of nearly orthonormal `vectors`, and their coordinates."""
    straighten = np.linalg.inv(np.linalg.cholesky(vectors.T @ vectors)).T
    projected = straighten.T @ projected @ straighten
    values, rotation = all_eigenpairs((projected + projected.T) / 2)
    return values, straighten @ rotation


def _newton_steps(
    square: Square,
    values: np.ndarray,
    vectors: np.ndarray,
    residuals: np.ndarray,
    allowed: np.ndarray,
) -> np.ndarray | None:
    """Solve `(value - matrix) @ step = residual` across `vectors`, by conjugate gradients.

    None if a residual stays above what is allowed, as it does among equal eigenvalues.
    """
    residuals = (residuals - vectors @ (vectors.T @ residuals)) / values
    steps, directions = np.zeros_like(residuals), residuals.copy()
    squares = np.vecdot(residuals.T, residuals.T)
    for _ in range(_MOST_STEPS):
        check_stopped()
        active = np.flatnonzero(squares > (allowed / values) ** 2)
        if not len(active):
            return steps
        direction = directions[:, active]
        image = direction - square.apply(direction) / values[active]
        image -= vectors @ (vectors.T @ image)
        curvature = np.vecdot(direction.T, image.T)
        if not (curvature > 0).all():
            break
        lengths = squares[active] / curvature
        steps[:, active] += direction * lengths
        residuals[:, active] = left = residuals[:, active] - image * lengths
        following = np.vecdot(left.T, left.T)
        directions[:, active] = left + direction * (following / squares[active])
        squares[active] = following
    return None
