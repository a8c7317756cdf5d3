"""A SciPy sparse matrix, centred and scaled implicitly."""

from __future__ import annotations

import numpy as np
import scipy.sparse

from eigenlens.core.arrays import Matrix
from eigenlens.core.centring import Centring
from eigenlens.kernels.sparse import Multiplier, sparse_gram
from eigenlens.kernels.threads import parallel_map, shares, spans
from eigenlens.sources.base import Place, Resident

_SOLVER_PASSES = 50
_ENTRIES_PER_BLOCK = 1 << 18


class SparseSource(Resident):
    """Means come off after each product. That would cancel for a column far from 0, but such a
    column is stored nearly whole anyway, so it alone is shifted beforehand.
    """

    shifts_all_alike = False

    def __init__(self, values: Matrix, weights: np.ndarray | None, place: Place) -> None:
        matrix = scipy.sparse.csr_array(values)
        self.is_float32 = matrix.dtype == np.float32
        if not matrix.has_canonical_format:
            matrix = matrix.copy()
            matrix.sum_duplicates()
        if matrix.dtype not in (np.float32, np.float64):
            matrix = _with_data(matrix, matrix.data.astype(np.float64))
        super().__init__(matrix, weights, place)
        self.stored = matrix.nnz
        self._last_multiplier = Multiplier(matrix, _SOLVER_PASSES)
        self._last_shifted: tuple[np.ndarray, Matrix] | None = None

    def take(self, rows: np.ndarray) -> Matrix:
        return self.values[rows]

    def dense_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows].toarray().astype(np.float64, copy=False)

    def check_finite(self) -> None:
        finite = np.isfinite(self.values.data)
        if not finite.all():
            entry = np.argmin(finite)
            row = np.searchsorted(self.values.indptr, entry, side="right") - 1
            self.place.refuse(self.values.data[entry], int(row), self.values.indices[entry])

    def _guess_origin(self) -> np.ndarray:
        origin = super()._guess_origin()
        if origin.any():  # a few rows can make a thin column look full
            origin[2 * self._column_counts() < np.count_nonzero(self._row_weights())] = 0.0
        return origin

    def _column_counts(self) -> np.ndarray:
        return np.bincount(self.values.indices, minlength=self.n_features)

    def _row_weights(self) -> np.ndarray:
        return np.ones(self.n_rows) if self.weights is None else self.weights

    def _products(
        self, origin: np.ndarray, unit: np.ndarray, full: bool
    ) -> tuple[np.ndarray, Matrix]:
        matrix = _scaled(self._shifted(origin), self.roots, 1 / unit)
        roots = np.sqrt(self._row_weights())
        if full:
            return matrix.T @ roots, sparse_gram(matrix)

        def scan(share: slice) -> np.ndarray:
            squares = np.zeros(self.n_features)
            for part in spans(share.stop, max(_ENTRIES_PER_BLOCK, self.n_features), share.start):
                values = np.square(matrix.data[part], dtype=np.float64)
                squares += np.bincount(matrix.indices[part], values, self.n_features)
            return squares

        return matrix.T @ roots, sum(parallel_map(scan, shares(matrix.nnz, _ENTRIES_PER_BLOCK)))

    def _peaks(self, origin: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return abs(self._shifted(origin)[:, columns]).max(axis=0).toarray().ravel()

    def times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        matrix, offset = self._split(centring.origin, centring.offset)
        vectors = vectors * centring.factor[:, None]
        scores = self._multiplier(matrix).times(vectors)
        scores -= offset @ vectors
        return scores if self.roots is None else scores * self.roots[:, None]

    def transposed_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        matrix, offset = self._split(centring.origin, centring.offset)
        if self.roots is not None:
            vectors = vectors * self.roots[:, None]
        image = self._multiplier(matrix).times(vectors, transposed=True)
        image -= np.outer(offset, np.ones(self.n_rows) @ vectors)
        image *= centring.factor[:, None]
        return image

    def row_gram(self, centring: Centring) -> np.ndarray:
        matrix, offset = self._split(centring.origin, centring.offset)
        matrix, offset = _scaled(matrix, None, centring.factor), offset * centring.factor
        products = sparse_gram(matrix.T.tocsr())
        overlap = matrix @ offset - offset @ offset / 2
        products -= overlap
        products -= overlap[:, None]
        if self.roots is not None:
            products *= self.roots
            products *= self.roots[:, None]
        return products

    def project(self, origin: np.ndarray, offset: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        self.check_finite()
        shifted, offset = self._split(origin, offset)
        scores = Multiplier(shifted).times(matrix.astype(np.float64, copy=False))
        scores -= offset @ matrix
        return scores.astype(matrix.dtype, copy=False)

    def squared_norms(self, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
        matrix, offset = self._split(mean, np.zeros(len(mean)))
        matrix, offset = _scaled(matrix, None, factor), offset * factor
        own = _with_data(matrix, np.square(matrix.data, dtype=np.float64)).sum(axis=1)
        return np.maximum(own - 2 * (matrix @ offset) + offset @ offset, 0.0)

    def _multiplier(self, matrix: Matrix) -> Multiplier:
        if self._last_multiplier.matrix is not matrix:
            self._last_multiplier = Multiplier(matrix, _SOLVER_PASSES)
        return self._last_multiplier

    def _split(self, origin: np.ndarray, offset: np.ndarray) -> tuple[Matrix, np.ndarray]:
        """The matrix with its full columns shifted, and what is left to take off every column."""
        if not origin.any():
            return self.values, offset
        if self._last_shifted is None or self._last_shifted[0] is not origin:
            if self.weights is None:
                full = 2 * self._column_counts() > self.n_rows
            else:
                stored = _with_data(self.values, np.ones(self.stored))
                full = 2 * (stored.T @ self.weights) > self.weights.sum()
            early = np.where(full, origin, 0.0)
            self._last_shifted = origin, (self._shifted(early), origin - early)
        matrix, late = self._last_shifted[1]
        return matrix, late + offset

    def _shifted(self, origin: np.ndarray) -> Matrix:
        if not origin.any():
            return self.values
        ones = scipy.sparse.csr_array(np.ones((self.n_rows, 1)))
        shift = ones @ scipy.sparse.csr_array(origin[None, :])
        shift.sort_indices()
        return self.values - shift


def _with_data(matrix: Matrix, data: np.ndarray) -> Matrix:
    return scipy.sparse.csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)


def _scaled(matrix: Matrix, row_factors: np.ndarray | None, column_factors: np.ndarray) -> Matrix:
    if (column_factors != 1).any():
        matrix = _with_data(matrix, matrix.data * column_factors[matrix.indices])
    if row_factors is not None:
        matrix = _with_data(matrix, matrix.data * np.repeat(row_factors, np.diff(matrix.indptr)))
    return matrix
