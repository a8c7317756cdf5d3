"""The square matrix from float32 products, at twice the speed, corrected in float64.

One float64 pass measures the matrix's error on the axes found. With that taken off, what is
left acts only on the distance those axes then move, so the result's error is second order.
"""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.moments import diagonal
from eigenlens.core.spectrum import Spectrum
from eigenlens.kernels.threads import spans
from eigenlens.solvers.covariance import live_part
from eigenlens.solvers.problem import ColumnSide, Problem, Side, Solve, smaller_side
from eigenlens.solvers.square import Square

ROUGH_ERROR = 1e-6  # bounds an entry's relative error, even where equal values round alike
STEEPEST = 3e-6  # the smallest share of the first eigenvalue that the correction can mend
_SPARE_AXES = 2  # lets the kth component swap places with a close neighbour


def mixed(problem: Problem) -> Solve:
    side = smaller_side(problem)
    if not isinstance(side, ColumnSide):
        matrix = side.source.row_gram(problem.centring, np.float32)
    else:
        matrix = side.source.rough_scatter(problem.centring)
        if side.size < len(matrix):
            matrix = live_part(matrix, side.live)
    return partial(_solve, Square(matrix, problem.open_ended), side)


def _solve(square: Square, side: Side, k: int) -> Spectrum | None:
    single = side.source.single
    count = min(k + _SPARE_AXES, side.problem.rank_bound)
    values, vectors = square.leading(count, angle=1e-5)
    if single and isinstance(side, ColumnSide):
        allowed = values * np.where(values > 1e-4 * values[0], 1e-4, 1e-3)
        squares = diagonal(square.matrix)
        rest = squares.sum() - values[:k].sum() if k < side.problem.rank_bound else np.inf
        if min(allowed[:k].min(), 1e-3 * rest) > ROUGH_ERROR * squares.max():
            return side.spectrum(values[:k], vectors[:, :k], complete=False)
    if values[k - 1] < STEEPEST * values[0] or 8 * count > square.size:
        return None
    angle, variance_error = (1e-4, 1e-5) if single else (3e-7, 1e-10)
    for _ in range(2):
        _correct(square, vectors, side.apply(vectors))
        measured = vectors
        values, vectors = Square(square.matrix).leading(count, angle, start=measured)
        drift = np.linalg.norm(vectors - measured @ (measured.T @ vectors), axis=0)[:k]
        residuals = 0.1 * ROUGH_ERROR * values[0] * drift
        gaps = np.maximum(values[:k] - values[-1], 1e-2 * values[:k])
        if (residuals <= angle * gaps).all() and (
            residuals * drift <= variance_error * values[:k]
        ).all():
            return side.spectrum(values[:k], vectors[:, :k], complete=False)
    return None


def _correct(square: Square, vectors: np.ndarray, image: np.ndarray) -> None:
    """The least symmetric change, in place, after which `matrix @ vectors` is `image`."""
    error = image - square.apply(vectors)
    error -= vectors @ (vectors.T @ error) / 2
    left, right = np.hstack([error, vectors]), np.hstack([vectors, error]).T
    for rows in spans(square.size, 256):
        square.matrix[rows] += left[rows] @ right
