"""`out = base + left @ right` for the blocks of a pass, by whichever code is faster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.cpu import host_features, register_bytes

# Takes left, right, base and out, of one float dtype. `base` is a row, a matrix, or `out` itself.
AddProduct = Callable[[np.ndarray, np.ndarray, np.ndarray, np.ndarray], None]

_BLAS_HANDICAP = 6  # its copy of the left side costs as much as this many more columns
_WIDEST_THIN = 80
_RIGHT_BYTES = 131072  # of the right side at a time, to stay in the second-level cache


def product(left: np.ndarray, right: np.ndarray, out: np.ndarray | None = None) -> np.ndarray:
    """`left @ right`, which on its own keeps the GIL when the result is small, however deep."""
    is_small = left.size // max(left.shape[-1], 1) * right.shape[-1] <= 512
    if is_small and left.flags.forc and right.flags.forc and (out is None or out.flags.carray):
        return np.dot(left, right, out=out)
    return np.matmul(left, right, out=out)


def choose_product(cells: int, width: int, dtype: type, zeros: float = 0.0) -> AddProduct:
    """For left sides that total `cells`, of which the share `zeros` is 0, and `width` columns."""
    skips_zeros = zeros > 0.6 and width >= 16
    if not width or not worth_assembling(cells * (2e-10 + skips_zeros * width * 2e-11)):
        return add_by_blas
    if not host_features().get("fma"):  # only on x86 has BLAS been measured to be slower
        return add_by_blas
    itemsize = np.dtype(dtype).itemsize
    lanes = min(2 * register_bytes() // itemsize, 1 << width.bit_length() - 1)
    if skips_zeros or (width <= _WIDEST_THIN and -width % lanes * itemsize <= 8 * _BLAS_HANDICAP):
        return partial(add_by_tiles, lanes, skips_zeros)
    return add_by_blas


def add_by_blas(left: np.ndarray, right: np.ndarray, base: np.ndarray, out: np.ndarray) -> None:
    if base is out:
        out += product(left, right)
    else:
        np.add(product(left, right, out), base, out=out)


def add_by_tiles(
    lanes: int,
    skips_zeros: bool,
    left: np.ndarray,
    right: np.ndarray,
    base: np.ndarray,
    out: np.ndarray,
) -> None:
    from eigenlens.kernels.thin_tiles import DEEPEST, thin_kernel

    (n_rows, depth), width, itemsize = left.shape, out.shape[1], out.itemsize
    assert left.dtype == right.dtype == base.dtype == out.dtype and depth and width >= lanes
    assert right.shape == (depth, width) and len(out) == n_rows
    assert base.shape in ((width,), out.shape)
    assert width == 1 or right.strides[1] == base.strides[-1] == out.strides[1] == itemsize
    chunk = min(DEEPEST, max(64, _RIGHT_BYTES // (width * itemsize)))
    thin_kernel(itemsize, lanes, skips_zeros and left.strides[1] == itemsize)(
        *(n_rows, width, depth, chunk),
        *(left.ctypes.data, *left.strides),
        *(right.ctypes.data, right.strides[0]),
        *(base.ctypes.data, base.strides[0] if base.ndim == 2 else 0),
        *(out.ctypes.data, out.strides[0]),
    )
