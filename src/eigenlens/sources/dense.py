"""A NumPy array of any numeric dtype and memory order, read in blocks and never copied whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, TypeVar

import numpy as np

from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments
from eigenlens.kernels.gram import Loader, block_rows, gram
from eigenlens.kernels.integer_gram import byte_window, choose_tile, integer_gram
from eigenlens.kernels.threads import parallel_map, shares, spans
from eigenlens.sources.base import Place, Resident

Result = TypeVar("Result")
Blocks = Iterator[tuple[slice, np.ndarray]]

_BLOCK_CELLS = 65536
_LEAST_CELLS_PER_THREAD = 250_000


class DenseSource(Resident):
    def __init__(self, values: np.ndarray, weights: np.ndarray | None, place: Place) -> None:
        super().__init__(values, weights, place)
        self.single = values.dtype == np.float32
        self._by_column = abs(values.strides[0]) < abs(values.strides[1])

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows]

    def dense_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows].astype(np.float64, copy=False)

    def byte_window(self) -> int | None:
        """Where the exact integer kernel looks likely to apply and to pay, its lowest value."""
        if self.weights is not None or self.n_features < 48 or self.stored < 200_000:
            return None
        return byte_window(self.values[:: -(-self.n_rows // 16)])

    def moments(self, full: bool) -> Moments | None:
        if full and self.weights is None and 0 < self.stored <= _BLOCK_CELLS // 2:
            # One block needs no guess at its mean. Anything unusual goes on to the general scan.
            with np.errstate(all="ignore"):
                origin = self.values[0].astype(np.float64)
                block = self.values - origin
                offset = np.ones(self.n_rows) @ block / self.n_rows
                block -= offset
                scatter = block.T @ block
            if all(1e-200 < square < 1e200 for square in scatter.diagonal().tolist()):
                return Moments(
                    self.n_rows, self.n_rows, origin, offset, np.ones(len(origin)), scatter
                )
        low = self.byte_window() if full else None
        if low is not None:
            exact = integer_gram(self.values, low, choose_tile(self.n_rows, self.n_features))
            if exact is not None:
                origin, sums, products = exact
                unit = np.ones(self.n_features)
                return Moments.from_products(self.n_rows, self.n_rows, origin, unit, sums, products)
        return super().moments(full)

    def _products(self, origin: np.ndarray, unit: np.ndarray, full: bool) -> tuple[np.ndarray, Any]:
        factor = None if (unit == 1).all() else 1 / unit
        if full:
            depth = block_rows(self.n_features)
            new_loader = partial(self._loader, depth, origin, factor, self.roots)
            return gram(new_loader, self.n_rows, self.n_features, depth, self.roots)

        def scan(blocks: Blocks) -> np.ndarray:
            totals = np.zeros((2, self.n_features))
            for rows, block in blocks:
                ones = np.ones(len(block))
                totals[0] += (ones if self.roots is None else self.roots[rows]) @ block
                totals[1] += ones @ np.square(block)
            return totals

        sums, squares = np.sum(self._each_share(scan, 4, origin, factor, self.roots), axis=0)
        return sums, squares

    def _peaks(self, origin: np.ndarray, columns: np.ndarray) -> np.ndarray:
        peaks = np.zeros(len(columns))
        if self.values.dtype != np.float64:  # no other dtype reaches the ends of float64's range
            return peaks
        for rows in spans(self.n_rows, max(1, _BLOCK_CELLS // len(columns))):
            block = self.values[rows, columns] - origin[columns]
            if block.any():
                np.maximum(peaks, np.abs(block).max(axis=0), out=peaks)
        return peaks

    def check_finite(self) -> None:
        if self.values.dtype.kind != "f":
            return
        for rows in spans(self.n_rows, max(1, 16 * _BLOCK_CELLS // self.n_features)):
            finite = np.isfinite(self.values[rows])
            if not finite.all():
                row, column = np.argwhere(~finite)[0]
                self.place.refuse(self.values[rows][row, column], rows.start + row, column)

    def times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        scores = self.project(centring.origin, centring.offset, vectors * centring.factor[:, None])
        return scores if self.roots is None else scores * self.roots[:, None]

    def transposed_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        if self.roots is not None:
            vectors = vectors * self.roots[:, None]
        # Laid out so that its transpose, a stack of axes, is contiguous.
        result = np.empty((vectors.shape[1], self.n_features))
        depth = max(16, min(1024, 16 * _BLOCK_CELLS // self.n_rows))

        as_it_is = self._is_ready(np.float64) and not centring.origin.any()
        totals = vectors.sum(axis=0)[:, None]

        def fill(share: slice) -> None:
            load = self._column_loader(centring, depth, np.float64, weighted=False)
            for columns in spans(share.stop, depth, share.start):
                block = self.values[:, columns] if as_it_is else load(columns).T
                part = np.matmul(vectors.T, block, out=result[:, columns])
                if as_it_is:
                    part -= totals * centring.offset[columns]
                    part *= centring.factor[columns]

        parallel_map(fill, shares(self.n_features, _LEAST_CELLS_PER_THREAD // self.n_rows + 1))
        return result.T

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        vectors = vectors * centring.factor[:, None]
        shift = centring.offset @ vectors

        def scan(blocks: Blocks) -> np.ndarray:
            image, totals = np.zeros(vectors.shape[::-1]), np.zeros(len(shift))
            for rows, block in blocks:
                scores = block @ vectors
                scores -= shift
                if self.weights is not None:
                    scores *= self.weights[rows, None]
                image += scores.T @ block
                totals += scores.sum(axis=0)
            return image - np.outer(totals, centring.offset)

        parts = self._each_share(scan, max(64, 8 * vectors.shape[1]), centring.origin)
        return (sum(parts) * centring.factor).T

    def row_gram(self, centring: Centring, dtype: type = np.float64) -> np.ndarray:
        depth = block_rows(self.n_rows)
        new_loader = partial(self._column_loader, centring, depth, dtype, weighted=True)
        return gram(new_loader, self.n_features, self.n_rows, depth)[1]

    def rough_scatter(self, centring: Centring) -> np.ndarray:
        """`A.T @ A` from float32 products, which run at twice the speed."""
        depth = block_rows(self.n_features)
        mean = centring.origin + centring.offset
        near = mean.astype(np.float32) if self.single else mean
        plain = 1e-20 < centring.squares.max() < 1e20 and not centring.rescales
        unit = 1.0 if plain else centring.squares.max() ** 0.5
        factor = None if plain else centring.factor / unit
        new_loader = partial(self._loader, depth, near, factor, self.roots, np.float32)
        products = gram(new_loader, self.n_rows, self.n_features, depth)[1]
        miss = (centring.origin - near + centring.offset) * (centring.factor / unit)
        weight = self.n_rows if self.weights is None else self.weights.sum()
        if weight * (miss @ miss) > 1e-9 * products.diagonal().max():
            products -= np.outer(weight * miss, miss)
        if not plain:
            products *= unit**2
        return products

    def working_blocks(
        self, centring: Centring, scan: Callable[[Iterator[np.ndarray]], Result], depth: int
    ) -> list[Result]:
        """`scan` over each thread's blocks of A."""

        def centre(blocks: Blocks) -> Iterator[np.ndarray]:
            for rows, block in blocks:
                working = (block - centring.offset) * centring.factor
                yield working if self.roots is None else working * self.roots[rows, None]

        return self._each_share(lambda blocks: scan(centre(blocks)), depth, centring.origin)

    def project(self, origin: np.ndarray, offset: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        near = origin.astype(matrix.dtype)
        moved = ((origin - near + offset) @ matrix).astype(matrix.dtype)
        scores = np.empty((self.n_rows, matrix.shape[1]), matrix.dtype)

        def fill(blocks: Blocks) -> bool:
            finite, shift = True, moved[None]
            for rows, block in blocks:
                if len(shift) < len(block) and len(moved) < 32 and len(block) < self.n_rows:
                    shift = np.tile(moved, (len(block), 1))  # NumPy broadcasts short rows slowly
                part = np.matmul(block, matrix, out=scores[rows])
                part -= shift[: len(part)]
                finite &= bool(np.isfinite(part).all())  # a bad value spoils its row's scores
            return finite

        with np.errstate(invalid="ignore", over="ignore"):
            depth = min(1024, max(32, 4 * matrix.shape[1]))
            finite = all(self._each_share(fill, depth, near, dtype=matrix.dtype))
        if not finite or not matrix.size:
            self.check_finite()
        return scores

    def squared_norms(self, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
        norms = np.empty(self.n_rows)

        def fill(blocks: Blocks) -> None:
            for rows, block in blocks:
                norms[rows] = np.vecdot(block, block)

        self._each_share(fill, 4, mean, None if (factor == 1).all() else factor)
        return norms

    def _each_share(
        self,
        scan: Callable[[Blocks], Result],
        least_depth: int,
        origin: np.ndarray,
        factor: np.ndarray | None = None,
        roots: np.ndarray | None = None,
        dtype: Any = np.float64,
    ) -> list[Result]:
        depth = max(
            least_depth,
            _BLOCK_CELLS * 8 // np.dtype(dtype).itemsize // self.n_features,
            512 if self._by_column else 1,
        )

        def run(share: slice) -> Result:
            load = self._loader(min(depth, share.stop - share.start), origin, factor, roots, dtype)
            return scan((rows, load(rows)) for rows in spans(share.stop, depth, share.start))

        return parallel_map(
            run, shares(self.n_rows, _LEAST_CELLS_PER_THREAD // self.n_features + 1)
        )

    def _is_ready(self, dtype: Any) -> bool:
        """Whether BLAS can take the values as they are."""
        return self.values.dtype == dtype and self.values.itemsize in self.values.strides

    def _loader(
        self,
        depth: int,
        origin: np.ndarray,
        factor: np.ndarray | None,
        roots: np.ndarray | None,
        dtype: Any = np.float64,
    ) -> Loader:
        """Gives blocks of `roots * (x - origin) * factor`, as views where nothing is to be done."""
        values = self.values
        shifted = bool(origin.any())
        if self._is_ready(dtype) and not shifted and factor is None and roots is None:
            return values.__getitem__
        buffer = np.empty_like(values[:depth], dtype)
        if shifted and self.n_features < 64 and self.n_rows > 4 * depth and not self._by_column:
            origin = np.tile(origin, (depth, 1))  # NumPy broadcasts short rows slowly

        def load(rows: slice) -> np.ndarray:
            given = values[rows]
            block = buffer[: len(given)]
            start = origin if origin.ndim == 1 else origin[: len(given)]
            if factor is not None:
                np.multiply(np.subtract(given, start, dtype=np.float64), factor, out=block)
            elif shifted:
                np.subtract(given, start, out=block)
            else:
                block[:] = given
            if roots is not None:
                block *= roots[rows, None]
            return block

        return load

    def _column_loader(self, centring: Centring, depth: int, dtype: Any, weighted: bool) -> Loader:
        """Gives columns of A, as the rows of a block."""
        buffer = np.empty_like(self.values[:, :depth], np.float64)
        shifted = centring.origin.any()
        scaled = centring.rescales

        def load(columns: slice) -> np.ndarray:
            given = self.values[:, columns]
            block = buffer[:, : given.shape[1]]
            if shifted:
                given = np.subtract(given, centring.origin[columns], out=block)
            np.subtract(given, centring.offset[columns], out=block)
            if scaled:
                block *= centring.factor[columns]
            if weighted and self.roots is not None:
                block *= self.roots[:, None]
            return block.T.astype(dtype, copy=False)

        return load
