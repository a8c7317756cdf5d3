"""`out = base + left @ right` for the blocks of a pass, by whichever code is faster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.cpu import Tile, float_tile

# Takes left, right, base and out, of one float dtype. `base` is a row, a matrix, or `out` itself.
AddProduct = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]

_RIGHT_BYTES = 200_000  # of the right side at a time, to stay in the second-level cache
_LEAST_CHUNK = 128


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right`, which on its own keeps the GIL when the result is small, however deep."""
    is_small = left.size // max(left.shape[-1], 1) * right.shape[-1] <= 512
    if is_small and left.flags.forc and right.flags.forc and (out is None or out.flags.carray):
        return np.dot(left, right, out=out)
    return np.matmul(left, right, out=out)


def choose_product(cells: int, width: int, dtype: Any, zeros: float = 0.0) -> AddProduct:
    """For left sides that total `cells`, of which the share `zeros` is 0, and `width` columns."""
    if not width or not worth_assembling(cells * (2e-10 + width * 4e-12)):
        return add_by_blas
    tile = float_tile(dtype, width)
    return add_by_blas if tile is None else partial(add_by_tiles, tile, zeros > 0.6 and width >= 16)


def add_by_blas(left: np.ndarray, right: np.ndarray, base: np.ndarray, out: np.ndarray) -> None:
    if base is out:
        out += product(left, right)
    else:
        np.add(product(left, right, out), base, out=out)


def add_by_tiles(
    tile: Tile,
    skips_zeros: bool,
    left: np.ndarray,
    right: np.ndarray,
    base: np.ndarray,
    out: np.ndarray,
) -> None:
    from eigenlens.kernels.product_tiles import DEEPEST, product_kernel

    (n_rows, depth), width, size = left.shape, out.shape[1], out.itemsize
    assert left.dtype == right.dtype == base.dtype == out.dtype == tile.word
    assert depth and width >= tile.lanes and right.shape == (depth, width) and len(out) == n_rows
    assert base.shape in ((width,), out.shape)
    assert width == 1 or base.strides[-1] == out.strides[1] == size
    run = product_kernel(tile, skips_zeros and left.strides[1] == size)
    panel = tile.lanes * tile.vectors
    slabs = -(-width * size * min(depth, _LEAST_CHUNK) // _RIGHT_BYTES)
    cuts = [width * i // slabs // panel * panel for i in range(slabs)]
    for start, stop in zip(cuts, [*cuts[1:], width], strict=True):
        slab = np.ascontiguousarray(right[:, start:stop])
        run(
            *(n_rows, stop - start, depth, min(DEEPEST, 2 * _RIGHT_BYTES // slab[0].nbytes)),
            *(left.ctypes.data, *left.strides),
            *(slab.ctypes.data, slab[0].nbytes),
            *(base.ctypes.data + start * size, base.strides[0] if base.ndim == 2 else 0),
            *(out.ctypes.data + start * size, out.strides[0]),
        )
