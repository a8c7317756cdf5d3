"""An Array API array, multiplied on its own device.

Products run in float64, which no TF32 setting can lower.
"""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from eigenlens.core.arrays import Matrix, namespace, to_device_of, to_host
from eigenlens.core.centring import Centring
from eigenlens.kernels.threads import spans
from eigenlens.sources.base import Place, Resident

_BLOCK_CELLS = 1 << 26
_PANEL = 256


class DeviceSource(Resident):
    def __init__(self, values: Matrix, weights: np.ndarray | None, place: Place) -> None:
        super().__init__(values.detach() if hasattr(values, "detach") else values, weights, place)
        self.xp = namespace(values)
        self.is_float32 = values.dtype == self.xp.float32

    def take(self, rows: np.ndarray) -> Matrix:
        return self.xp.take(self.values, self._put(rows), axis=0)

    def dense_rows(self, rows: np.ndarray) -> np.ndarray:
        return np.array(to_host(self.xp.astype(self.take(rows), self.xp.float64)))

    def check_finite(self) -> None:
        for rows, block in self._blocks(np.zeros(self.n_features)):
            if not self.xp.all(self.xp.isfinite(block)):
                found = to_host(block)
                row, column = np.argwhere(~np.isfinite(found))[0]
                self.place.refuse(found[row, column], rows.start + row, column)

    def _products(
        self, origin: np.ndarray, unit: np.ndarray, full: bool
    ) -> tuple[np.ndarray, Matrix]:
        xp = self.xp
        sums, products = 0.0, 0.0
        for rows, block in self._blocks(origin):
            if (unit != 1).any():
                block = block / self._put(unit)
            if self.roots is None:
                sums = sums + xp.sum(block, axis=0)
            else:
                roots = self._put(self.roots[rows])
                block = block * roots[:, None]
                sums = sums + roots @ block
            products = products + (self._gram(block) if full else xp.sum(block * block, axis=0))
        return to_host(sums), products if full else np.array(to_host(products))

    def _gram(self, block: Matrix) -> Matrix:
        """`block.T @ block`, halving recursively so that the lower triangle is not computed."""
        half = block.shape[1] // 128 * 64
        if half < _PANEL or block.shape[0] * half**2 < 2e9:
            return block.T @ block
        left, right = block[:, :half], block[:, half:]
        corner, concat = left.T @ right, self.xp.concat
        top = concat([self._gram(left), corner], axis=1)
        return concat([top, concat([corner.T, self._gram(right)], axis=1)], axis=0)

    def _peaks(self, origin: np.ndarray, columns: np.ndarray) -> np.ndarray:
        if self.values.dtype != self.xp.float64:
            return np.zeros(len(columns))
        chosen = self.xp.take(self.values, self._put(columns), axis=1) - self._put(origin[columns])
        return to_host(self.xp.max(self.xp.abs(chosen), axis=0))

    def times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        matrix = vectors * centring.factor[:, None]
        scores = to_host(self.project(centring.origin, centring.offset, matrix))
        return scores if self.roots is None else scores * self.roots[:, None]

    def transposed_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        if self.roots is not None:
            vectors = vectors * self.roots[:, None]
        given = self._put(vectors)
        image = sum(given[rows, :].T @ block for rows, block in self._blocks(centring.origin))
        image = image - self.xp.sum(given, axis=0)[:, None] * self._put(centring.offset)
        return np.array(to_host(image * self._put(centring.factor))).T

    def row_gram(self, centring: Centring) -> Matrix:
        products: Matrix = 0.0
        for columns in spans(self.n_features, max(1, _BLOCK_CELLS // self.n_rows)):
            block = self.xp.astype(self.values[:, columns], self.xp.float64)
            block -= self._put(centring.origin[columns])
            block -= self._put(centring.offset[columns])
            block *= self._put(centring.factor[columns])
            if self.roots is not None:
                block *= self._put(self.roots[:, None])
            products = products + self._gram(block.T)
        return products

    def project(self, origin: np.ndarray, offset: np.ndarray, matrix: np.ndarray) -> Matrix:
        xp = self.xp
        wide, shift = self._put(matrix.astype(np.float64)), self._put(offset @ matrix)
        scores = xp.concat([block @ wide - shift for _, block in self._blocks(origin)], axis=0)
        if not xp.all(xp.isfinite(scores)):
            self.check_finite()
        return xp.astype(scores, xp.float32) if matrix.dtype == np.float32 else scores

    def squared_norms(self, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
        across = self._put(factor)
        parts = [self.xp.sum((block * across) ** 2, axis=1) for _, block in self._blocks(mean)]
        return to_host(self.xp.concat(parts))

    def _put(self, array: np.ndarray) -> Matrix:
        return to_device_of(self.values, array)

    def _blocks(self, origin: np.ndarray) -> Iterator[tuple[slice, Matrix]]:
        """Rows of `x - origin` in float64. A block may be the input itself, so it is read-only."""
        start = self._put(origin) if origin.any() else None
        for rows in spans(self.n_rows, max(1, _BLOCK_CELLS // self.n_features)):
            block = self.values[rows, :]
            if start is None or not self.xp.isdtype(block.dtype, "real floating"):
                block = self.xp.astype(block, self.xp.float64, copy=False)
            yield rows, block if start is None else block - start
