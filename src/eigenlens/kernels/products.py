"""`out = base + left @ right` for the blocks of a pass, by whichever code is faster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels import native
from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.cpu import Tile, float_tile, register_bytes

_PACKED_VECTORS = 6000  # of the right side at a time, to stay in the second-level cache
_LEAST_CHUNK, _DEEPEST = 128, 1024

# Takes left, right, base and out, of one float dtype. `base` is a row, a matrix, or `out` itself.
AddProduct = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right`, which on its own keeps the GIL when the result is small, however deep."""
    is_small = left.size // max(left.shape[-1], 1) * right.shape[-1] <= 512
    if is_small and left.flags.forc and right.flags.forc and (out is None or out.flags.carray):
        return np.dot(left, right, out=out)
    return np.matmul(left, right, out=out)


def choose_product(cells: int, width: int, dtype: Any, zeros: float = 0.0) -> AddProduct:
    """For left sides that total `cells`, of which the share `zeros` is 0, and `width` columns."""
    if not width or not worth_assembling(cells * (2e-10 + min(width, 64) * 4e-12)):
        return add_by_blas
    return partial(add_by_tiles, float_tile(dtype, width), zeros > 0.6 and width >= 16)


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
    (n_rows, depth), width, size = left.shape, out.shape[1], out.itemsize
    assert left.dtype == right.dtype == base.dtype == out.dtype == tile.word
    assert depth and width >= tile.lanes and right.shape == (depth, width) and len(out) == n_rows
    assert base.shape in ((width,), out.shape)
    assert width == 1 or base.strides[-1] == out.strides[1] == size
    if right.strides[1] != size:
        right = np.ascontiguousarray(right)
    panel, room = tile.lanes * tile.vectors, _PACKED_VECTORS * register_bytes() // size
    slab = panel * _even_step(-(-width // panel), room // min(depth, _LEAST_CHUNK) // panel)
    chunk = _even_step(depth, min(_DEEPEST, room // slab))
    packed, places = aligned_zeros((slab * chunk,), out.dtype), np.empty(chunk, np.int64)
    native.run(
        "product",
        (tile, skips_zeros and left.strides[1] == size),
        *(n_rows, width, depth, slab, chunk, packed.ctypes.data, places.ctypes.data),
        *(left.ctypes.data, *left.strides),
        *(right.ctypes.data, right.strides[0]),
        *(base.ctypes.data, base.strides[0] if base.ndim == 2 else 0),
        *(out.ctypes.data, out.strides[0]),
    )


def _even_step(length: int, most: int) -> int:
    """The step up to `most` that covers `length` in the fewest and most equal parts."""
    return -(-length // -(-length // most))
