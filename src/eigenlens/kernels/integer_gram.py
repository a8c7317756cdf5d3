"""The exact Gram matrix of data that a byte code holds."""

from __future__ import annotations

import numpy as np

from eigenlens.kernels.byte_codes import ByteCode, NotBytes
from eigenlens.kernels.cpu import Tile
from eigenlens.kernels.gram import gram
from eigenlens.kernels.threads import blas_for

_EXACT_FLOAT32_ROWS = 1024  # 1024 * 128 * 128 = 2**24, the last run of whole numbers in float32


def integer_gram(
    values: np.ndarray, code: ByteCode, tile: Tile | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Column origins near the means, and exact sums and products about them.

    Every value is checked on the way; one that the code does not hold gives None.
    """
    n_rows, width = values.shape

    def load(rows: slice) -> np.ndarray:
        codes = code.encode(values[rows])
        return codes if tile else (codes ^ np.uint8(128)).view(np.int8).astype(np.float32)

    depth = 1024 * (1 + 256 // width) if tile else _EXACT_FLOAT32_ROWS
    try:
        sums, products = gram(lambda: load, n_rows, width, depth, tile)
    except NotBytes:
        return None
    origin = np.round(sums / n_rows)
    remainder = sums - n_rows * origin
    with blas_for(4 * width**2):
        products -= np.stack([origin, remainder], axis=1) @ np.stack([sums, origin])
    if code.step != 1:
        products *= code.step**2
    return code.decode(origin if tile else origin + 128), remainder * code.step, products
