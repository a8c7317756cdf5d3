"""Where neither square matrix is cheap: Lanczos on the data itself, until its residuals are met."""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.core.centring import EPSILON
from eigenlens.core.memory import require_memory
from eigenlens.core.spectrum import Spectrum
from eigenlens.solvers.krylov import basis_size, block_size, count_firm, lanczos
from eigenlens.solvers.problem import Problem, Side, Solve, smaller_side
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Resident


def iterative(problem: Problem, budget: float = np.inf) -> Solve:
    """`budget` is how many vectors to try before handing over to the next solver."""
    return partial(_solve, smaller_side(problem), budget)


def _solve(side: Side, budget: float, k: int) -> Spectrum | None:
    source = side.source
    cells = side.problem.moments.rows * source.n_features
    if isinstance(source, Resident):
        cells, block = source.stored, 8 if is_sparse(source.values) else block_size(k)
    else:
        block = max(32, k)  # each pass reads files or crosses a network
    require_memory(
        16 * side.size * min(basis_size(k, block), 2 * side.size),
        f"Finding {k:,} components of {source.n_features:,} columns",
        "Ask for fewer components.",
    )
    angle = 1e-4 if source.is_float32 else 3e-7
    if cells < 2e6:
        angle = 1e-11  # costs next to nothing
    values, head = np.zeros(0), np.zeros((side.size, 0))

    def deflated(vectors: np.ndarray) -> np.ndarray:
        if not len(values):
            return side.apply(vectors)
        image = side.apply(vectors - head @ (head.T @ vectors))
        return image - head @ (head.T @ image)

    floor = side.rounding() + 64 * EPSILON**2 * side.centring.squares.sum()
    # Each round resolves up to seven digits of the spectrum; the next works across what it found.
    while True:
        pairs = lanczos(
            deflated,
            side.size,
            k - len(values),
            angle=angle,
            block=block,
            cost=8 * cells,
            budget=budget,
            deflated=values.max(initial=0.0),
        )
        if pairs is None:
            return None
        found, vectors = pairs
        vectors = vectors - head @ (head.T @ vectors)
        firm = np.arange(len(found)) < count_firm(found, values.max(initial=0.0))
        null = found <= floor @ vectors**2
        if null.all():
            return side.spectrum(values, head, complete=True)
        values = np.concatenate([values, found[firm]])
        if firm.all():
            return side.spectrum(values, np.hstack([head, vectors]), complete=False)
        # One more product clears the head of its traces of the tail.
        head = np.linalg.qr(np.hstack([head, deflated(vectors[:, firm]) / found[firm]]))[0]
