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
from eigenlens.solvers import costs
from eigenlens.solvers.costs import decomposition_costs, lanczos_steps, prefers_lanczos
from eigenlens.solvers.covariance import covariance
from eigenlens.solvers.gram import gram
from eigenlens.solvers.iterative import iterative
from eigenlens.solvers.mixed import STEEPEST, mixed
from eigenlens.solvers.problem import Problem, Solve, is_wide
from eigenlens.solvers.qr import qr
from eigenlens.sources import is_sparse
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.dense import DenseSource

_TRIVIAL_FLOPS = 1e9
_WIDEST_STREAMED_SQUARE = 4096
_WIDEST_DEVICE_SQUARE = costs.Linear(100, 4000)  # by the number of components
# Copies of the square matrix: itself, one per thread or rescaled, and LAPACK's workspace.
_COPIES_FOR_FEW, _COPIES_FOR_ALL = 3, 6
_LANCZOS_BASIS = 4  # vectors for each component
_GUESSED_SHARE = 8  # an unknown k is taken as the side over this
_LANCZOS_PATIENCE = 1.5  # times the next solver's cost, before handing over to it

# The spectrum of a sample of rows.
_LOOK_AHEAD, _MOST_IDLE_LOOK_AHEAD = 16, 32  # eigenvalues past the kth
_SPARE_ROWS, _SAMPLE_CELLS = 80, 1_500_000
_FLAT_FALLOFF = 0.7
_NULL_SHARE = 1e-12
# On a flat tail, the smallest share of the first eigenvalue at which mixing still pays.
_STEEPEST_FLAT_UNCORRECTED, _STEEPEST_FLAT_CORRECTED = 2e-5, 2e-3
_FEW_VALUES_ROWS, _FEW_VALUES_COLUMNS = 8, 2000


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
    square_bytes = 8.0 * size**2 * (_COPIES_FOR_FEW if few else _COPIES_FOR_ALL)
    can_iterate = source.rereadable and (k is None or _LANCZOS_BASIS * k < size)
    if can_iterate and (hint == "arpack" or not fits(square_bytes)):
        return [LANCZOS]
    require_memory(
        square_bytes,
        f"A PCA through a {size:,} x {size:,} matrix",
        "Ask for fewer components." if source.rereadable else "Fit data that can be read again.",
    )
    if hint == "full" and isinstance(source, DenseSource):
        return [QR, square]
    if hint == "covariance_eigh" and fits(8.0 * p**2 * _COPIES_FOR_ALL):
        return [COVARIANCE]
    if not isinstance(source, Resident):
        return [LANCZOS if can_iterate and p > _WIDEST_STREAMED_SQUARE else square]
    if source.n_rows * p * size < _TRIVIAL_FLOPS:
        return [square]

    wanted = size // _GUESSED_SHARE if k is None else k
    if is_sparse(source.values):
        pairs = pair_count(source.values if square is COVARIANCE else source.values.T.tocsr())
        direct = min(costs.SPARSE_PAIR * pairs, costs.SPARSE_AS_BLOCKS * source.n_rows * p * size)
        direct += costs.SPARSE_SQUARE_ENTRY * size**2
        direct += min(decomposition_costs(size, wanted, flat=True))
        step = costs.SPARSE_PRODUCT * source.stored + costs.ORTHOGONALISING * size * wanted
        iterated = lanczos_steps(wanted, flat=True) * step
        return [LANCZOS if can_iterate and iterated < direct else square]
    if not isinstance(source, DenseSource):
        return [LANCZOS if can_iterate and size > _WIDEST_DEVICE_SQUARE.at(wanted) else square]
    return _dense_solvers(source, square, k, scale, can_iterate)


def _dense_solvers(
    source: DenseSource, square: Solver, k: int | None, scale: bool, can_iterate: bool
) -> list[Solver]:
    cells, size, tall = source.stored, min(source.values.shape), square is COVARIANCE
    exact = cells * costs.FLOAT64_SQUARE.at(size)
    if tall and source.byte_code is not None:
        has_kernel = gram_tile(source.n_rows, size, np.uint8) is not None
        exact *= costs.BYTES_BY_KERNEL if has_kernel else costs.BYTES_BY_BLAS
    rough = cells * (costs.FLOAT32_SCATTER if tall else costs.FLOAT32_GRAM).at(size)
    uncorrected = source.is_float32 and tall
    if k is None or costs.FEW_COMPONENTS * k > size:
        # Equal values round alike, which blurs the small components.
        may_mix = uncorrected and rough < exact and not _has_few_values(source)
        return [MIXED, square] if may_mix else [square]
    if not uncorrected:
        rough += cells * (costs.TALL_CORRECTION if tall else costs.WIDE_CORRECTION).at(k)

    def iterated(flat: bool) -> float:
        """Less the decomposition, which the other two need."""
        passes = cells * (costs.LANCZOS_IF_FLAT if flat else costs.LANCZOS_IF_FALLING).at(k)
        passes *= 1.0 if tall else costs.LANCZOS_IF_WIDE
        return passes - min(decomposition_costs(size, k, flat)) / 2 if can_iterate else np.inf

    if min(rough, iterated(False)) > exact:
        return [square]
    may_iterate = iterated(False) < (rough if uncorrected else exact)
    further = k + _LOOK_AHEAD if may_iterate else min(k + _LOOK_AHEAD, _MOST_IDLE_LOOK_AHEAD)
    steepness, falloff = _sample_spectrum(source, k, k + further, scale)
    flat = falloff > _FLAT_FALLOFF
    # Close eigenvalues far below the first need a second correction, and then mixing saves nothing.
    steepest_flat = _STEEPEST_FLAT_UNCORRECTED if uncorrected else _STEEPEST_FLAT_CORRECTED
    mends = steepness > (steepest_flat if flat else STEEPEST)
    cost, solvers = (rough, [MIXED, square]) if mends and rough < exact else (exact, [square])
    if may_iterate and iterated(flat) < cost:
        cost += min(decomposition_costs(size, k, flat=True))
        budget = _LANCZOS_PATIENCE * cost / (costs.DENSE_PRODUCT * cells)
        return [Solver(LANCZOS.name, partial(iterative, budget=budget)), *solvers]
    return solvers


def _has_few_values(source: Resident) -> bool:
    cells = source.sample(_FEW_VALUES_ROWS)[:, :_FEW_VALUES_COLUMNS]
    return 2 * len(np.unique(cells)) < cells.size


def _sample_spectrum(source: Resident, k: int, later: int, scale: bool) -> tuple[float, float]:
    """From a few rows: the kth eigenvalue over the first, and a later one over the kth."""
    affordable = max(later + _LOOK_AHEAD, _SAMPLE_CELLS // source.n_features)
    rows = source.sample(min(later + k + _SPARE_ROWS, affordable))
    with np.errstate(all="ignore"), serial_blas():
        rows -= rows.mean(axis=0)
        if scale:
            rows *= 1 / np.maximum(np.abs(rows).max(axis=0), 1e-300)
        products = rows @ rows.T
        if len(rows) <= later + 1 or not np.isfinite(products).all():
            return 1.0, 1.0
        values = np.linalg.eigvalsh(products)[::-1]
    if values[k - 1] <= _NULL_SHARE * values[0]:
        return 0.0, 0.0
    return values[k - 1] / values[0], values[later] / values[k - 1]
