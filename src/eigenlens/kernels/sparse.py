"""Products of a CSR matrix: by SciPy when small, and by compiled loops on all cores when large."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.compiler import worth_compiling
from eigenlens.kernels.gram import gram, mirror_upper
from eigenlens.kernels.threads import parallel_map, shares, spans, thread_count

_ENTRIES_PER_BLOCK = 150_000  # a block's entries are read many times, so they must stay in cache
_ENTRIES_PER_THREAD = 100_000
_DENSE_ABOVE = 0.2  # the density at which BLAS on dense blocks is faster


def pair_count(matrix: Any) -> float:
    """The multiplications in a sparse `matrix.T @ matrix`."""
    lengths = np.diff(matrix.indptr).astype(np.float64)
    return float(lengths @ lengths) / 2


def sparse_gram(matrix: Any) -> np.ndarray:
    """`matrix.T @ matrix` as dense float64. Column indices must be sorted."""
    n_rows, width = matrix.shape
    pairs = pair_count(matrix)
    if pairs > n_rows * (_DENSE_ABOVE * width) ** 2 / 2:
        return gram(
            lambda: lambda rows: matrix[rows].toarray().astype(np.float64), n_rows, width, 1024
        )[1]
    if not worth_compiling(pairs * 4e-9):
        wide = matrix.astype(np.float64, copy=False)
        return (wide.T @ wide).toarray()
    from eigenlens.kernels.sparse_loops import add_upper_gram

    products = np.zeros((width, width))
    lanes = thread_count()
    # A block must also be large enough to pay for walking through the whole result.
    entries = max(_ENTRIES_PER_BLOCK, 60 * width)
    depth = max(1, entries * n_rows // matrix.nnz)

    def scan(lane: int) -> None:
        for rows in spans(n_rows, depth):
            add_upper_gram(*_parts(matrix), rows.start, rows.stop, lane, lanes, products)

    parallel_map(scan, range(lanes))
    return mirror_upper(products)


def sparse_times(
    matrix: Any, vectors: np.ndarray, transposed: bool, repeats: int = 1
) -> np.ndarray:
    """`matrix @ vectors` or `matrix.T @ vectors`, by a caller that expects `repeats` such calls."""
    if not worth_compiling(matrix.nnz * vectors.shape[1] * repeats * 2e-10):
        return (matrix.T if transposed else matrix) @ vectors
    from eigenlens.kernels.sparse_loops import LANES, gather, scatter

    n_rows, width = matrix.shape
    row_shares = shares(n_rows, _ENTRIES_PER_THREAD * n_rows // matrix.nnz + 1)

    def run(loop: Callable[..., None], rows: slice, given: np.ndarray, out: Any) -> np.ndarray:
        loop(*_parts(matrix), rows.start, rows.stop, given, out)
        return out

    def multiply(given: np.ndarray) -> np.ndarray:
        if transposed:
            parts = parallel_map(
                lambda r: run(scatter, r, given, aligned_zeros((width, LANES), float)), row_shares
            )
            return sum(parts[1:], parts[0])
        out = aligned_zeros((n_rows, LANES), float)
        return parallel_map(lambda rows: run(gather, rows, given, out), row_shares)[0]

    result = np.empty((width if transposed else n_rows, vectors.shape[1]))
    for group in spans(vectors.shape[1], LANES):
        given = aligned_zeros((len(vectors), LANES), float)
        given[:, : group.stop - group.start] = vectors[:, group]
        result[:, group] = multiply(given)[:, : group.stop - group.start]
    return result


def _parts(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr, matrix.indices, matrix.data
