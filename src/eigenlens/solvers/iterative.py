"""Where neither square matrix is cheap: Lanczos on the data itself, until its residuals are met."""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.centring import EPSILON
from eigenlens.core.memory import require_memory
from eigenlens.core.spectrum import Spectrum
from eigenlens.solvers.krylov import basis_size, block_size, count_firm, lanczos
from eigenlens.solvers.problem import ColumnSide, Problem, Side, Solve, smaller_side
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Resident


def iterative(problem: Problem, budget: float = np.inf) -> Solve:
    """`budget` is how many vectors to try before handing over to the next solver."""
    return partial(_solve, smaller_side(problem), budget)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    """By combining the columns, which keeps tiny entries exact where reflections would not."""
    columns = columns / np.linalg.norm(columns, axis=0)
    return columns @ np.linalg.inv(np.linalg.qr(columns, mode="r"))


def _solve(side: Side, budget: float, k: int) -> Spectrum | None:
    source = side.source
    cells = side.problem.moments.rows * source.n_features
    if isinstance(source, Resident):
        cells, block = source.stored, 8 if is_sparse(source.values) else block_size(k)
    else:
        block = max(32, k) + 1  # each pass reads files or crosses a network
    require_memory(
        16 * side.size * min(basis_size(k, block), 2 * side.size),
        f"Finding {k:,} components of {source.n_features:,} columns",
        "Ask for fewer components.",
    )
    angle = 1e-4 if source.is_float32 else 3e-7
    if cells < 2e6:
        angle = 1e-11  # costs next to nothing
    values, head = np.zeros(0), np.zeros((side.size, 0))
    squares = side.centring.squares[side.centring.squares > 0]
    # A projection leaves EPSILON of what it removes, and a huge column magnifies that again.
    projections = 2 + int((np.log10(squares.max()) - np.log10(squares.min())) / 30)
    exposure = squares.sum()

    def across(vectors: np.ndarray) -> np.ndarray:
        for _ in range(projections if len(values) else 0):
            vectors = vectors - head @ (head.T @ vectors)
        return vectors

    def deflated(vectors: np.ndarray) -> np.ndarray:
        return across(side.apply(across(vectors)))

    # Each round resolves up to seven digits of the spectrum; the next works across what it found.
    while True:
        residue = min(values.max(initial=0.0), exposure)
        pairs = lanczos(
            deflated,
            side.size,
            k - len(values),
            angle=angle,
            block=block,
            cost=8 * cells,
            seed=side.problem.seed,
            budget=budget,
            deflated=residue,
        )
        if pairs is None:
            return None
        found, vectors = pairs[0], across(pairs[1])
        if side.blurs(np.concatenate([values, found]), k):
            return _solve(ColumnSide(side.problem), budget, k)
        firm = np.arange(len(found)) < count_firm(found, residue)
        null = found <= (side.rounding() + 64 * EPSILON**2 * exposure) @ vectors**2
        if null.all():
            return side.spectrum(values, head, complete=True)
        if firm.all():
            values = np.concatenate([values, found])
            return side.spectrum(values, np.hstack([head, vectors]), complete=False)
        # One more product clears the head of its traces of the tail.
        cleared = deflated(vectors[:, firm])
        cleared = _orthonormal(across(_orthonormal(cleared)))
        values, head = np.concatenate([values, found[firm]]), np.hstack([head, cleared])
        probes = np.random.default_rng(side.problem.seed).standard_normal((side.size, 8))
        exposure = side.exposure(across(probes)).mean()
