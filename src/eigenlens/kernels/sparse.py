"""Products of a CSR matrix: by SciPy when small, and by compiled loops on all cores when large."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.compiler import worth_compiling
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.kernels.gram import gram, gram_tile, mirror_upper
from eigenlens.kernels.threads import parallel_map, shares, spans, thread_count

_ENTRIES_PER_BLOCK = 150_000  # a block's entries are read many times, so they must stay in cache
_PANEL_COLUMNS = 3072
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

        def load(rows: slice) -> np.ndarray:
            return matrix[rows].toarray().astype(np.float64, copy=False)

        return gram(lambda: load, n_rows, width, 1024, gram_tile(n_rows, width, np.float64))[1]
    if not worth_compiling(pairs * 4e-9):
        wide = matrix.astype(np.float64, copy=False)
        return (wide.T @ wide).toarray()
    with holding_off_forks():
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


class Multiplier:
    """Products of one CSR matrix, which is expected to be multiplied `repeats` times."""

    def __init__(self, matrix: Any, repeats: int = 1) -> None:
        self.matrix, self.repeats = matrix, repeats
        self._panels: dict[bool, list[tuple[slice, Any]]] = {}
        self._compiles: dict[int, bool] = {}

    def times(self, vectors: np.ndarray, transposed: bool = False) -> np.ndarray:
        matrix = self.matrix.T if transposed else self.matrix
        count = vectors.shape[1]
        if count not in self._compiles:  # asked once, since the saving covers all the repeats
            self._compiles[count] = worth_compiling(matrix.nnz * count * self.repeats * 2e-10)
        if not self._compiles[count]:
            return matrix @ vectors
        with holding_off_forks():
            from eigenlens.kernels.sparse_loops import LANES, gather

        if transposed not in self._panels:
            self._panels[transposed] = self._cut(matrix)
        n_rows = matrix.shape[0]
        result = np.empty((n_rows, vectors.shape[1]))
        given, out = (aligned_zeros((size, LANES), float) for size in (len(vectors), n_rows))

        def multiply(group: slice, rows: slice) -> None:
            out[rows] = 0.0
            for cut, panel in self._panels[transposed]:
                gather(*_parts(panel), rows.start, rows.stop, given[cut], out)
            result[rows, group] = out[rows, : group.stop - group.start]

        row_shares = shares(n_rows, _ENTRIES_PER_THREAD * n_rows // matrix.nnz + 1)
        for group in spans(vectors.shape[1], LANES):
            given[:, : group.stop - group.start] = vectors[:, group]
            parallel_map(partial(multiply, group), row_shares)
        return result

    def _cut(self, matrix: Any) -> list[tuple[slice, Any]]:
        """CSR panels of columns, so that the vectors' entries for one panel stay in cache."""
        n_rows, width = matrix.shape
        count = min(-(-width // _PANEL_COLUMNS), matrix.nnz // (16 * n_rows))
        if count < 2 or self.repeats == 1:
            return [(slice(0, width), matrix.tocsr())]
        cuts = list(spans(width, -(-width // count)))
        return list(zip(cuts, parallel_map(lambda cut: matrix[:, cut].tocsr(), cuts), strict=True))


def _parts(matrix: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    return matrix.indptr, matrix.indices, matrix.data
