"""A NumPy array of any numeric dtype and memory order, as floating-point blocks."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

import numpy as np
from numpy.typing import DTypeLike

from eigenlens.core.centring import Centring
from eigenlens.kernels.gram import Loader, block_rows, gram, gram_tile
from eigenlens.kernels.threads import parallel_map, shares, spans

Result = TypeVar("Result")
Blocks = Iterator[tuple[slice, np.ndarray]]

BLOCK_CELLS = 262144  # fewer would fit a nearer cache, but threads would queue for the GIL
LEAST_CELLS_PER_THREAD = 250_000
FLOATS = (np.float32, np.float64)


def is_by_column(values: np.ndarray) -> bool:
    return abs(values.strides[0]) < abs(values.strides[1])


def is_ready(values: np.ndarray, dtype: DTypeLike) -> bool:
    """Whether BLAS can take the values as they are."""
    return values.dtype == dtype and values.itemsize in values.strides


def scan_rows(
    values: np.ndarray,
    scan: Callable[[Blocks], Result],
    least_depth: int,
    origin: np.ndarray | None,
    factor: np.ndarray | None = None,
    roots: np.ndarray | None = None,
    dtype: DTypeLike = np.float64,
) -> list[Result]:
    """`scan` of each thread's share of the rows, given in blocks as by `row_loader`."""
    n_rows, width = values.shape
    cells = BLOCK_CELLS * 8 // np.dtype(dtype).itemsize
    depth = max(least_depth, cells // width, 512 if is_by_column(values) else 1)

    def run(share: slice) -> Result:
        load = row_loader(
            values, min(depth, share.stop - share.start), origin, factor, roots, dtype
        )
        return scan((rows, load(rows)) for rows in spans(share.stop, depth, share.start))

    return parallel_map(run, shares(n_rows, LEAST_CELLS_PER_THREAD // width + 1))


def scatter(
    values: np.ndarray,
    origin: np.ndarray,
    factor: np.ndarray | None,
    roots: np.ndarray | None,
    dtype: DTypeLike = np.float64,
) -> tuple[np.ndarray, np.ndarray]:
    """Weighted column sums and the Gram matrix of the blocks that `row_loader` gives."""
    n_rows, width = values.shape
    depth, tile = block_rows(n_rows, width), gram_tile(n_rows, width, dtype)
    if tile is not None and factor is None and roots is None and values.dtype in FLOATS:
        return gram(lambda: values.__getitem__, n_rows, width, depth, tile, origin)
    new_loader = partial(row_loader, values, depth, origin, factor, roots, dtype)
    return gram(new_loader, n_rows, width, depth, tile, row_factors=roots)


def row_loader(
    values: np.ndarray,
    depth: int,
    origin: np.ndarray | None,
    factor: np.ndarray | None,
    roots: np.ndarray | None,
    dtype: DTypeLike = np.float64,
) -> Loader:
    """Gives blocks of `roots * (x - origin) * factor`, as views where nothing is to be done."""
    n_rows, width = values.shape
    shifted = origin is not None and bool(origin.any())
    if is_ready(values, dtype) and not shifted and factor is None and roots is None:
        return values.__getitem__
    buffer = np.empty_like(values[:depth], dtype)
    starts = np.zeros((1, 1)) if origin is None else origin[None]
    if shifted and width < 64 and n_rows > 4 * depth and not is_by_column(values):
        starts = np.tile(starts, (depth, 1))  # NumPy broadcasts short rows slowly

    def load(rows: slice) -> np.ndarray:
        given = values[rows]
        block, start = buffer[: len(given)], starts[: len(given)]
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


def column_loader(
    values: np.ndarray, depth: int, centring: Centring, roots: np.ndarray | None, dtype: DTypeLike
) -> Loader:
    """Gives columns of the working matrix, as the rows of a block."""
    buffer = np.empty_like(values[:, :depth], np.float64)
    shifted, scaled = centring.origin.any(), centring.rescales

    def load(columns: slice) -> np.ndarray:
        given = values[:, columns]
        block = buffer[:, : given.shape[1]]
        if shifted:
            given = np.subtract(given, centring.origin[columns], out=block)
        np.subtract(given, centring.offset[columns], out=block)
        if scaled:
            block *= centring.factor[columns]
        if roots is not None:
            block *= roots[:, None]
        return block.T.astype(dtype, copy=False)

    return load
