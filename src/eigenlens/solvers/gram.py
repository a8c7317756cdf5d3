"""Wide data: decompose the n x n matrix of products between rows, then carry it to the columns."""

from __future__ import annotations

from functools import partial

from eigenlens.solvers.problem import Problem, RowSide, Solve
from eigenlens.solvers.square import Square, solve_square


def gram(problem: Problem) -> Solve:
    side = RowSide(problem)
    square = Square(side.source.row_gram(problem.centring), problem)
    return partial(solve_square, square, side)
