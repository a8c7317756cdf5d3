"""Gram matrices of data that arrives block by block, accumulated in float64."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.products import product
from eigenlens.kernels.threads import parallel_map, serial_blas, shares, spans, thread_count

# Gives some rows as a floating-point block, valid until its next call. Each thread makes its own.
Loader = Callable[[slice], np.ndarray]

_ALWAYS_PRIVATE = 1100  # columns up to which one accumulator per thread costs little memory
_TILE = 1024


def block_rows(n_rows: int, width: int) -> int:
    """Rows per block: in cache when narrow, and deep enough to pay for the add when wide."""
    if width <= 256:
        return max(1024, 196608 // width)
    buffers = 1 if _is_tiled(n_rows, width) else thread_count()
    return max(1024, min(4 * width, 4096, n_rows // (6 * buffers)))


def _is_tiled(n_rows: int, width: int) -> bool:
    """Whether threads share one accumulator, since one each would rival the data in size."""
    return width > _ALWAYS_PRIVATE and n_rows < 12 * thread_count() * width


def gram(
    new_loader: Callable[[], Loader],
    n_rows: int,
    width: int,
    depth: int,
    row_factors: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Column sums (rows times `row_factors`) and `A.T @ A`, from blocks of `depth` rows."""

    def scan(in_tiles: bool, share: slice) -> tuple[Any, Any]:
        load = new_loader()
        sums, products = np.zeros(width), np.zeros((width, width))
        ones = square = None
        for rows in spans(share.stop, depth, share.start):
            block = load(rows)
            if ones is None:
                ones = np.ones(len(block), block.dtype)
            sums += product(ones[: len(block)] if row_factors is None else row_factors[rows], block)
            if in_tiles:
                _add_upper_tiles(block, products)
            else:
                square = product(block.T, block, square)
                products += square
        return sums, products

    if _is_tiled(n_rows, width):
        with serial_blas():
            sums, products = scan(True, slice(0, n_rows))
        return sums, mirror_upper(products)
    least_rows = max(64, 25_000_000 // (width * (width + 30)))
    (sums, products), *rest = parallel_map(partial(scan, False), shares(n_rows, least_rows))
    for more_sums, more_products in rest:
        sums += more_sums
        products += more_products
    return sums, products


def _add_upper_tiles(block: np.ndarray, products: np.ndarray) -> None:
    width = len(products)
    count = max(-(-width // _TILE), min(int((2 * thread_count()) ** 0.5), width // 256))
    cuts = list(spans(width, -(-width // (16 * count)) * 16))

    def add(tile: tuple[slice, slice]) -> None:
        products[tile] += block[:, tile[0]].T @ block[:, tile[1]]

    # The half-cost diagonal tiles go last, to even out the threads.
    above = [(a, b) for i, a in enumerate(cuts) for b in cuts[i + 1 :]]
    parallel_map(add, above + [(cut, cut) for cut in cuts])


def mirror_upper(matrix: np.ndarray) -> np.ndarray:
    """Make a matrix symmetric in place, from its upper triangle."""
    for cut in spans(len(matrix), 128):
        corner = np.triu(matrix[cut, cut])
        matrix[cut, cut] = corner + np.triu(corner, 1).T
        matrix[cut.stop :, cut] = matrix[cut, cut.stop :].T
    return matrix
