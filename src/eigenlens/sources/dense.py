"""A NumPy array of any numeric dtype and memory order, read in blocks and never copied whole."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import cached_property, partial

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.core.arrays import Matrix
from eigenlens.core.centring import Centring
from eigenlens.core.moments import Moments
from eigenlens.kernels.byte_codes import ByteCode, byte_code
from eigenlens.kernels.column_sums import column_sums
from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.gram import block_rows, gram, gram_tile
from eigenlens.kernels.integer_gram import integer_gram
from eigenlens.kernels.products import AddProduct, add_by_blas, choose_product, product
from eigenlens.kernels.threads import parallel_map, shares, spans
from eigenlens.sources.base import Place, Resident
from eigenlens.sources.blocks import (
    BLOCK_CELLS,
    FLOATS,
    LEAST_CELLS_PER_THREAD,
    Blocks,
    Result,
    column_loader,
    is_ready,
    scan_rows,
    scatter,
)

_SMALL_CELLS = 32768


class DenseSource(Resident):
    def __init__(self, values: np.ndarray, weights: np.ndarray | None, place: Place) -> None:
        super().__init__(values, weights, place)
        self.is_float32 = values.dtype == np.float32

    def take(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows]

    def dense_rows(self, rows: np.ndarray) -> np.ndarray:
        return self.values[rows].astype(np.float64, copy=False)

    @cached_property
    def byte_code(self) -> ByteCode | None:
        """Not None where the exact integer kernel looks likely to apply and to pay."""
        if self.weights is not None or self.n_features < 48 or self.stored < 200_000:
            return None
        return byte_code(self.values[:: -(-self.n_rows // 16)])

    def moments(self, full: bool) -> Moments | None:
        if full and self.weights is None and 0 < self.stored <= _SMALL_CELLS:
            # One block needs no guess at its mean. Anything unusual goes on to the general scan.
            with np.errstate(all="ignore"):
                origin = self.values[0].astype(np.float64)
                block = self.values - origin
                offset = np.ones(self.n_rows) @ block / self.n_rows
                block -= offset
                products = block.T @ block
            if all(1e-200 < square < 1e200 for square in products.diagonal().tolist()):
                return Moments(
                    self.n_rows, self.n_rows, origin, offset, np.ones(len(origin)), products
                )
        if full and self.byte_code is not None:
            exact = integer_gram(
                self.values, self.byte_code, gram_tile(self.n_rows, self.n_features, np.uint8)
            )
            if exact is not None:
                origin, sums, products = exact
                unit = np.ones(self.n_features)
                return Moments.from_products(self.n_rows, self.n_rows, origin, unit, sums, products)
        return super().moments(full)

    def _products(
        self, origin: np.ndarray, unit: np.ndarray, full: bool
    ) -> tuple[np.ndarray, Matrix]:
        factor = None if (unit == 1).all() else 1 / unit
        if full:
            return scatter(self.values, origin, factor, self.roots)
        sums, squares = np.sum(self._column_sums(origin, factor), axis=0)
        return sums, squares

    def _column_sums(self, origin: np.ndarray, factor: np.ndarray | None) -> list[np.ndarray]:
        """Each thread's sums and squares."""
        values = self.values
        plain = factor is None and self.roots is None and values.dtype in FLOATS
        if plain and values.strides[1] == values.itemsize and worth_assembling(5e-10 * self.stored):

            def read(blocks: Blocks) -> Matrix:
                return sum(column_sums(block, origin) for _, block in blocks)

            return scan_rows(values, read, 64, None, dtype=values.dtype)

        def scan(blocks: Blocks) -> np.ndarray:
            totals = np.zeros((2, self.n_features))
            for rows, block in blocks:
                ones = np.ones(len(block))
                totals[0] += product(ones if self.roots is None else self.roots[rows], block)
                totals[1] += np.einsum("ij,ij->j", block, block)
            return totals

        return scan_rows(values, scan, 4, origin, factor, self.roots)

    def _peaks(self, origin: np.ndarray, columns: np.ndarray) -> np.ndarray:
        peaks = np.zeros(len(columns))
        if self.values.dtype != np.float64:  # no other dtype reaches the ends of float64's range
            return peaks
        for rows in spans(self.n_rows, max(1, BLOCK_CELLS // len(columns))):
            block = self.values[rows, columns] - origin[columns]
            if block.any():
                np.maximum(peaks, np.abs(block).max(axis=0), out=peaks)
        return peaks

    def check_finite(self) -> None:
        if self.values.dtype.kind != "f":
            return
        for rows in spans(self.n_rows, max(1, 4 * BLOCK_CELLS // self.n_features)):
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
        depth = max(16, 4 * BLOCK_CELLS // self.n_rows)
        # Many vectors are laid out so that the transpose, a stack of axes, is contiguous.
        few = vectors.shape[1] <= 32
        result = np.empty((self.n_features, vectors.shape[1]), order="C" if few else "F")

        as_it_is = is_ready(self.values, np.float64) and not centring.origin.any()
        if as_it_is and centring.offset.any():  # centring the vectors centres the columns too
            weights = np.ones(self.n_rows) if self.weights is None else self.weights
            vectors = vectors - np.outer(weights / weights.sum(), vectors.sum(axis=0))

        def fill(share: slice) -> None:
            load = column_loader(self.values, depth, centring, None, np.float64)
            for columns in spans(share.stop, depth, share.start):
                block = self.values[:, columns] if as_it_is else load(columns).T
                part = result[columns]
                left, right, out = (block.T, vectors, part) if few else (vectors.T, block, part.T)
                self._product(out.shape[1], np.float64)(left, right, np.zeros(out.shape[1]), out)
                if as_it_is and (centring.factor[columns] != 1).any():
                    part *= centring.factor[columns, None]

        parallel_map(fill, shares(self.n_features, LEAST_CELLS_PER_THREAD // self.n_rows + 1))
        return result

    def scatter_times(self, centring: Centring, vectors: np.ndarray) -> np.ndarray:
        vectors = np.multiply(vectors, centring.factor[:, None], order="C")
        shift, width = -np.einsum("i,ij->j", centring.offset, vectors), vectors.shape[1]
        add_product = self._product(width, np.float64)

        def scan(blocks: Blocks) -> np.ndarray:
            image, totals = np.zeros(vectors.shape), np.zeros(width)
            for rows, block in blocks:
                scores = np.empty((len(block), width))
                add_product(block, vectors, shift, scores)
                if self.weights is not None:
                    scores *= self.weights[rows, None]
                add_product(block.T, scores, image, image)
                totals += product(np.ones(len(block)), scores)
            return image - np.outer(centring.offset, totals)

        parts = scan_rows(self.values, scan, max(128, 8 * width), centring.origin)
        return sum(parts) * centring.factor[:, None]

    def row_gram(self, centring: Centring, dtype: type = np.float64) -> np.ndarray:
        depth = block_rows(self.n_features, self.n_rows)
        tile = gram_tile(self.n_features, self.n_rows, dtype)
        loaded = dtype if tile is None else np.float64  # a tile converts as it packs
        new_loader = partial(column_loader, self.values, depth, centring, self.roots, loaded)
        return gram(new_loader, self.n_features, self.n_rows, depth, tile)[1]

    def rough_scatter(self, centring: Centring) -> np.ndarray:
        """`A.T @ A` from float32 products, which run at twice the speed."""
        mean = centring.origin + centring.offset
        near = mean.astype(np.float32) if self.is_float32 else mean
        plain = 1e-20 < centring.squares.max() < 1e20 and not centring.rescales
        unit = 1.0 if plain else centring.squares.max() ** 0.5
        factor = None if plain else centring.factor / unit
        products = scatter(self.values, near, factor, self.roots, np.float32)[1]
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

        return scan_rows(self.values, lambda blocks: scan(centre(blocks)), depth, centring.origin)

    def project(self, origin: np.ndarray, offset: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        near = origin.astype(matrix.dtype)
        # Not by BLAS, whose threads would go on spinning against ours.
        moved = np.einsum("i,ij->j", near - origin - offset, matrix).astype(matrix.dtype)
        scores = np.empty((self.n_rows, matrix.shape[1]), matrix.dtype)
        add_product = self._product(len(moved), matrix.dtype, may_skip=not near.any())
        if add_product is not add_by_blas:
            matrix = np.ascontiguousarray(matrix)

        def fill(blocks: Blocks) -> bool:
            finite = True
            for rows, block in blocks:
                add_product(block, matrix, moved, scores[rows])
                finite &= bool(np.isfinite(scores[rows]).all())  # a bad value spoils its row
            return finite

        with np.errstate(invalid="ignore", over="ignore"):
            depth = min(1024, max(32, 4 * matrix.shape[1]))
            finite = all(scan_rows(self.values, fill, depth, near, dtype=matrix.dtype))
        if not finite or not matrix.size:
            self.check_finite()
        return scores

    def squared_norms(self, mean: np.ndarray, factor: np.ndarray) -> np.ndarray:
        norms = np.empty(self.n_rows)

        def fill(blocks: Blocks) -> None:
            for rows, block in blocks:
                norms[rows] = np.einsum("ij,ij->i", block, block)

        scan_rows(self.values, fill, 4, mean, None if (factor == 1).all() else factor)
        return norms

    def _product(self, width: int, dtype: DTypeLike, may_skip: bool = False) -> AddProduct:
        zeros = 0.0
        if may_skip and self.stored > LEAST_CELLS_PER_THREAD:
            zeros = float(np.mean(self.values[:: self.n_rows // 16 + 1, ::7] == 0))
        return choose_product(self.stored, width, dtype, zeros)
