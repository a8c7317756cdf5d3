"""Gram matrices of data that arrives block by block, accumulated in float64."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.threads import parallel_map, serial_blas, shares, spans

# Gives some rows as a floating-point block, valid until its next call. Each thread makes its own.
Loader = Callable[[slice], np.ndarray]

_WIDEST_PRIVATE = 1100  # past this, one accumulator per thread costs too much memory
_TILE = 768


def block_rows(width: int) -> int:
    """Rows per block: in cache when narrow, and deep enough to pay for the add when wide."""
    return max(1024, 98304 // width)


def gram(
    new_loader: Callable[[], Loader],
    n_rows: int,
    width: int,
    depth: int,
    row_factors: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Column sums (rows times `row_factors`) and `A.T @ A`, from blocks of `depth` rows."""

    def scan(multiply: Callable[[np.ndarray, np.ndarray], None], share: slice) -> tuple[Any, Any]:
        load = new_loader()
        sums, products = np.zeros(width), np.zeros((width, width))
        ones = None
        for rows in spans(share.stop, depth, share.start):
            block = load(rows)
            if ones is None:
                ones = np.ones(len(block), block.dtype)
            sums += (ones[: len(block)] if row_factors is None else row_factors[rows]) @ block
            multiply(block, products)
        return sums, products

    if width > _WIDEST_PRIVATE:
        with serial_blas():
            sums, products = scan(_add_upper_tiles, slice(0, n_rows))
        return sums, mirror_upper(products)
    least_rows = max(64, 25_000_000 // (width * (width + 30)))
    (sums, products), *rest = parallel_map(partial(scan, _add_whole), shares(n_rows, least_rows))
    for more_sums, more_products in rest:
        sums += more_sums
        products += more_products
    return sums, products


def _add_whole(block: np.ndarray, products: np.ndarray) -> None:
    products += block.T @ block


def _add_upper_tiles(block: np.ndarray, products: np.ndarray) -> None:
    width = len(products)
    count = -(-width // _TILE)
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
