"""Tall data: decompose the p x p scatter matrix, which one pass gives."""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of
from eigenlens.core.moments import rescaled
from eigenlens.solvers.problem import ColumnSide, Problem, Solve
from eigenlens.solvers.square import Square, solve_square


def covariance(problem: Problem) -> Solve:
    side = ColumnSide(problem)
    moments = problem.full_moments()
    matrix, factors = moments.scatter, (moments.unit * problem.centring.factor)[side.live]
    if side.size < problem.source.n_features:
        matrix = live_part(matrix, side.live)
    if (factors != 1).any():
        matrix = rescaled(matrix, factors)
    return partial(solve_square, Square(matrix, problem), side)


def live_part(matrix: Matrix, live: np.ndarray) -> Matrix:
    xp, index = namespace(matrix), to_device_of(matrix, live)
    return xp.take(xp.take(matrix, index, axis=0), index, axis=1)
