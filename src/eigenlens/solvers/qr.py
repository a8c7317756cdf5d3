"""A triangular factor built block by block, then its SVD. Nothing is ever squared."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.centring import EPSILON
from eigenlens.kernels.threads import interruptible
from eigenlens.solvers.problem import ColumnSide, Problem, Solve, dense_source


def qr(problem: Problem) -> Solve:
    side = ColumnSide(problem)
    # With the largest columns first, the SVD keeps the small components' own precision.
    order = np.argsort(-problem.centring.squares[side.live], kind="stable")
    columns = side.live[order]

    def triangle(blocks: Iterable[np.ndarray]) -> np.ndarray:
        factor: Matrix = np.zeros((0, side.size))
        for block in blocks:
            factor = np.vstack([factor, block])
            if len(factor) > side.size:
                factor = np.linalg.qr(factor, mode="r")
        return factor

    def decompose() -> tuple[np.ndarray, np.ndarray]:
        return np.linalg.svd(triangle(factors), full_matrices=False)[1:]

    factors = dense_source(problem).working_blocks(
        problem.centring, lambda blocks: triangle(b[:, columns] for b in blocks), 6 * side.size
    )
    singular, axes = interruptible(decompose) if side.size > 500 else decompose()
    real = int(np.count_nonzero(singular > (4 + side.size**0.5) * EPSILON * singular[0]))
    real = min(real, problem.rank_bound)
    spectrum = side.spectrum(singular[:real] ** 2, axes[:real, np.argsort(order)].T, complete=True)
    # The SVD's error is relative to the largest column, where the square matrix's is to each.
    return lambda k: None if problem.needs_column_precision(spectrum.squares, k) else spectrum
