"""`out = base + left @ right` for the blocks of a pass, by whichever code is faster."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.compiler import worth_assembling
from eigenlens.kernels.cpu import float_tile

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
    from eigenlens.kernels.product_tiles import add_by_tiles

    tile = float_tile(dtype, width)
    return add_by_blas if tile is None else partial(add_by_tiles, tile, zeros > 0.6 and width >= 16)


def add_by_blas(left: np.ndarray, right: np.ndarray, base: np.ndarray, out: np.ndarray) -> None:
    if base is out:
        out += product(left, right)
    else:
        np.add(product(left, right, out), base, out=out)
