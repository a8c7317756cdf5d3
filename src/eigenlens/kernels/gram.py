"""Gram matrices of data that arrives block by block, accumulated in float64."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from operator import call, methodcaller
from typing import Any

import numpy as np

from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.cpu import Tile, float_tile
from eigenlens.kernels.gram_tiles import TiledSums, byte_tile
from eigenlens.kernels.products import product
from eigenlens.kernels.threads import parallel_map, serial_blas, shares, spans, thread_count

# Gives some rows as a block, valid until its next call. Each thread has its own.
Loader = Callable[[slice], np.ndarray]

_ALWAYS_PRIVATE = 1100  # columns up to which one accumulator per thread costs little memory
_MOST_PART_CELLS = 5_000_000  # of the result in one call, so that Ctrl-C need not wait
_ALIGN = 16  # the most lanes in a vector


def gram_tile(n_rows: int, width: int, dtype: Any) -> Tile | None:
    """The register tile for products in `dtype`, or None where BLAS is to do them."""
    is_float = np.dtype(dtype).kind == "f"
    if not worth_assembling(n_rows * width * (3e-10 + width * (1e-12 if is_float else 3e-12))):
        return None
    tile = float_tile(dtype) if is_float else byte_tile()
    return tile if width >= tile.lanes else None


def block_rows(n_rows: int, width: int) -> int:
    """Rows per block: in cache when narrow, and deep enough to pay for the add when wide."""
    if width <= 256:
        rows = 196608 // width
    else:
        buffers = 1 if _is_shared(n_rows, width) else thread_count()
        rows = min(4 * width, 4096, n_rows // (6 * buffers))
    return max(1024, rows - rows % 1024)


def _is_shared(n_rows: int, width: int) -> bool:
    """Whether threads share one accumulator, since one each would rival the data in size."""
    return width > _ALWAYS_PRIVATE and n_rows < 12 * thread_count() * width


def gram(
    new_loader: Callable[[], Loader],
    n_rows: int,
    width: int,
    depth: int,
    tile: Tile | None,
    origin: np.ndarray | None = None,
    row_factors: np.ndarray | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Column sums (rows times `row_factors`) and `A.T @ A`, from blocks of `depth` rows.

    Only a float tile takes an `origin`, which it subtracts from each row.
    """
    if tile is None:
        new_part: Any = _BlasSums
    else:
        new_part = partial(TiledSums, tile, np.zeros(width) if origin is None else origin)

    def prepare(cuts: list[int], share: slice) -> Callable[[], tuple[Any, Any]]:
        """Allocates on the calling thread: glibc would keep a worker's buffers in its own arena."""
        products = np.zeros((width if tile is None else width + -width % tile.lanes,) * 2)
        parts = [new_part(products, start, stop) for start, stop in pairwise(cuts)]
        return partial(scan, share, new_loader(), products, parts)

    def scan(share: slice, load: Loader, products: np.ndarray, parts: list[Any]) -> tuple[Any, Any]:
        weighted_sums = np.zeros(width)
        for rows in spans(share.stop, depth, share.start):
            block = load(rows)
            parallel_map(methodcaller("add", block), parts)
            if row_factors is not None:
                weighted_sums += product(row_factors[rows], block)
        sums = np.concatenate([part.finish() for part in parts])
        return sums if row_factors is None else weighted_sums, products[:width, :width]

    if _is_shared(n_rows, width):
        with serial_blas():
            sums, products = prepare(_equal_areas(width, thread_count()), slice(0, n_rows))()
        return sums, mirror_upper(products)
    row_shares = shares(n_rows, max(64, 25_000_000 // (width * (width + 30))))
    cuts = _equal_areas(width, 1)
    (sums, products), *rest = parallel_map(call, [prepare(cuts, share) for share in row_shares])
    for more_sums, more_products in rest:
        sums += more_sums
        products += more_products
    is_symmetric = tile is None and cuts == [0, width]  # BLAS fills a part's own square whole
    return sums, products if is_symmetric else mirror_upper(products)


def _equal_areas(width: int, threads: int) -> list[int]:
    """The columns that cut the upper triangle into parts of equal work, as many for each thread."""
    count = threads * -(-width * width // (2 * threads * _MOST_PART_CELLS))
    cuts = {int(width * (i / count) ** 0.5) // _ALIGN * _ALIGN for i in range(count)}
    return [*sorted(cuts), width]


class _BlasSums:
    """`TiledSums` by BLAS, in the dtype of the blocks."""

    def __init__(self, products: np.ndarray, start: int, stop: int) -> None:
        self.products, self.columns = products, slice(start, stop)
        self._sums = np.zeros(stop - start)
        self._square: np.ndarray | None = None

    def add(self, block: np.ndarray) -> None:
        own = block[:, self.columns]
        self._sums += product(np.ones(len(block), block.dtype), own)
        self._square = product(own.T, own, self._square)
        self.products[self.columns, self.columns] += self._square
        for above in spans(self.columns.start, 1024):
            self.products[above, self.columns] += block[:, above].T @ own

    def finish(self) -> np.ndarray:
        return self._sums


def mirror_upper(matrix: np.ndarray) -> np.ndarray:
    """Make a matrix symmetric in place, from its upper triangle."""
    for cut in spans(len(matrix), 128):
        corner = np.triu(matrix[cut, cut])
        matrix[cut, cut] = corner + np.triu(corner, 1).T
        matrix[cut.stop :, cut] = matrix[cut, cut.stop :].T
    return matrix
