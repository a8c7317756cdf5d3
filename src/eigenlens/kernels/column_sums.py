"""Each column's sum and sum of squares about an origin, in float64, in one reading."""

from __future__ import annotations

import numpy as np

from eigenlens.kernels import native


def column_sums(block: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """(2, width), for a float32 or float64 block whose rows are contiguous."""
    assert block.dtype in (np.float32, np.float64) and block.strides[1] == block.itemsize
    totals = np.zeros((3, block.shape[1]))
    totals[2] = origin
    where = block.ctypes.data, *block.shape, block.strides[0], totals.ctypes.data
    native.run("column_sums", (block.dtype,), *where)
    return totals[:2]
