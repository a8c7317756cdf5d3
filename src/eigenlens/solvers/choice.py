"""Which solver runs. All give the same answer, so the choice is by cost alone."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.core.memory import fits, require_memory
from eigenlens.kernels.gram import gram_tile
from eigenlens.kernels.sparse import pair_count
from eigenlens.kernels.threads import serial_blas
from eigenlens.solvers.covariance import covariance
from eigenlens.solvers.gram import gram
from eigenlens.solvers.iterative import iterative
from eigenlens.solvers.mixed import STEEPEST, mixed
from eigenlens.solvers.problem import Problem, Solve, is_wide
from eigenlens.solvers.qr import qr
from eigenlens.solvers.square import decomposition_costs, lanczos_steps, prefers_lanczos
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.dense import DenseSource

_TRIVIAL_FLOPS = 1e9
_WIDEST_STREAMED_SQUARE = 4096


@dataclass(frozen=True)
class Solver:
    name: str
    prepare: Callable[[Problem], Solve]


COVARIANCE = Solver("covariance", covariance)
GRAM = Solver("gram", gram)
QR = Solver("qr", qr)
LANCZOS = Solver("lanczos", iterative)
MIXED = Solver("mixed", mixed)


def choose_solvers(source: Source, k: int | None, hint: str, scale: bool) -> list[Solver]:
    """Solvers to try in turn, before Lanczos, which never declines. k is None if not yet known."""
    p = source.n_features
    square, size = (GRAM, source.n_rows or p) if is_wide(source) else (COVARIANCE, p)
    few = k is None or prefers_lanczos(size, k)
    # The matrix, one per-thread or rescaled copy, and LAPACK's workspace if decomposed in full.
    square_bytes = 8.0 * size**2 * (3 if few else 6)
    can_iterate = source.rereadable and (k is None or 4 * k < size)
    if can_iterate and (hint == "arpack" or not fits(square_bytes)):
        return [LANCZOS]
    require_memory(
        square_bytes,
        f"A PCA through a {size:,} x {size:,} matrix",
        "Ask for fewer components." if source.rereadable else "Fit data that can be read again.",
    )
    if hint == "full" and isinstance(source, DenseSource):
        return [QR, square]
    if hint == "covariance_eigh" and fits(48.0 * p**2):
        return [COVARIANCE]
    if not isinstance(source, Resident):
        return [LANCZOS if can_iterate and p > _WIDEST_STREAMED_SQUARE else square]
    if source.n_rows * p * size < _TRIVIAL_FLOPS:
        return [square]

    # Costs are in float64 BLAS flops, fitted to measurements.
    wanted = size // 8 if k is None else k
    if is_sparse(source.values):
        pairs = pair_count(source.values if square is COVARIANCE else source.values.T.tocsr())
        direct = min(25 * pairs, 1.2 * source.n_rows * p * size) + 100 * size**2
        direct += min(decomposition_costs(size, wanted, flat=True))
        iterated = lanczos_steps(wanted, flat=True) * (16.0 * source.stored + 25 * size * wanted)
        return [LANCZOS if can_iterate and iterated < direct else square]
    if not isinstance(source, DenseSource):
        return [LANCZOS if can_iterate and size > 100 * wanted + 4000 else square]
    return _dense_solvers(source, square, k, scale, can_iterate)


def _dense_solvers(
    source: DenseSource, square: Solver, k: int | None, scale: bool, can_iterate: bool
) -> list[Solver]:
    cells, size, tall = source.stored, min(source.values.shape), square is COVARIANCE
    exact = cells * (1.08 * size + 40)
    if tall and source.byte_code is not None:
        exact *= 0.5 if gram_tile(source.n_rows, size, np.uint8) is None else 0.2
    rough = cells * (0.55 * size + (55 if tall else 110))
    uncorrected = source.is_float32 and tall
    if k is None or 6 * k > size:
        # Equal values round alike, which blurs the small components.
        may_mix = uncorrected and rough < exact and not _has_few_values(source)
        return [MIXED, square] if may_mix else [square]
    if not uncorrected:
        rough += cells * (4.5 * k + 40 if tall else 6.5 * k + 100)

    def iterated(flat: bool) -> float:
        """Less the decomposition, which the other two need."""
        passes = cells * (70 * k + 2000 if flat else 27 * k + 430) * (1.0 if tall else 1.4)
        return passes - min(decomposition_costs(size, k, flat)) / 2 if can_iterate else np.inf

    if min(rough, iterated(False)) > exact:
        return [square]
    may_iterate = iterated(False) < (rough if uncorrected else exact)
    further = k + 16 if may_iterate else min(k + 16, 32)
    steepness, falloff = _sample_spectrum(source, k, k + further, scale)
    flat = falloff > 0.7
    # Close eigenvalues far below the first need a second correction, and then mixing saves nothing.
    mends = steepness > (STEEPEST if not flat else 2e-5 if uncorrected else 2e-3)
    cost, solvers = (rough, [MIXED, square]) if mends and rough < exact else (exact, [square])
    if may_iterate and iterated(flat) < cost:
        budget = 1.5 * (cost + min(decomposition_costs(size, k, flat=True))) / (7.0 * cells)
        return [Solver(LANCZOS.name, partial(iterative, budget=budget)), *solvers]
    return solvers


def _has_few_values(source: Resident) -> bool:
    cells = source.sample(8)[:, :2000]
    return 2 * len(np.unique(cells)) < cells.size


def _sample_spectrum(source: Resident, k: int, later: int, scale: bool) -> tuple[float, float]:
    """From a few rows: the kth eigenvalue over the first, and a later one over the kth."""
    rows = source.sample(min(later + k + 80, max(later + 16, 1_500_000 // source.n_features)))
    with np.errstate(all="ignore"), serial_blas():
        rows -= rows.mean(axis=0)
        if scale:
            rows *= 1 / np.maximum(np.abs(rows).max(axis=0), 1e-300)
        products = rows @ rows.T
        if len(rows) <= later + 1 or not np.isfinite(products).all():
            return 1.0, 1.0
        values = np.linalg.eigvalsh(products)[::-1]
    if values[k - 1] <= 1e-12 * values[0]:
        return 0.0, 0.0
    return values[k - 1] / values[0], values[later] / values[k - 1]
