"""The exact Gram matrix of whole numbers that span at most 256 values, in any dtype.

They may have been divided by one whole number, as pixels are by 255.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from eigenlens.kernels.cpu import Tile
from eigenlens.kernels.gram import Loader, gram
from eigenlens.kernels.threads import blas_for

_EXACT_FLOAT32_ROWS = 1024  # 1024 * 128 * 128 = 2**24, the last run of whole numbers in float32


class _NotBytes(Exception):
    """A block holds a value that the sample did not predict."""


class Window(NamedTuple):
    """The 256 values `(low + byte) / divisor`."""

    low: int
    divisor: int = 1


def byte_window(sample: np.ndarray) -> Window | None:
    """A window that holds these rows, if there is one."""
    if sample.dtype.itemsize == 1:
        return Window(-128 if sample.dtype.kind == "i" else 0)
    low, high = float(sample.min()), float(sample.max())
    if not (high - low <= 255 and abs(low) < 2**15 - 256):
        return None
    if not (sample == np.round(sample)).all():
        return _fractional_window(sample) if low >= 0 and sample.dtype.itemsize > 2 else None
    if low >= 0 and high <= 255:
        return Window(0)
    start = int(low - (255 - high + low) // 2)
    return Window(max(start, 0) if low >= 0 else start)


def _fractional_window(sample: np.ndarray) -> Window | None:
    """Only from 0, where the quotients' rounding is far below one step."""
    step = float(np.diff(np.union1d(sample.ravel()[:20_000], [0, 1])).min())
    window = Window(0, round(1 / max(step, 1e-4)))
    try:
        _as_bytes(sample, window, slice(None))
    except _NotBytes:
        return None
    return window


def integer_gram(
    values: np.ndarray, window: Window, tile: Tile | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Column origins near the means, and exact sums and products about them.

    Every value is checked on the way; one outside the window gives None.
    """
    (n_rows, width), (low, divisor) = values.shape, window
    try:
        if tile is None:
            low += 128
            new_loader = partial(_float_loader, values, window)
            sums, products = gram(new_loader, n_rows, width, _EXACT_FLOAT32_ROWS, None)
        else:
            load = partial(_as_bytes, values, window)
            sums, products = gram(lambda: load, n_rows, width, 1024 * (1 + 256 // width), tile)
    except _NotBytes:
        return None
    origin = np.round(sums / n_rows)
    remainder = sums - n_rows * origin
    with blas_for(4 * width**2):
        products -= np.stack([origin, remainder], axis=1) @ np.stack([sums, origin])
    if divisor == 1:
        return origin + low, remainder, products
    products /= divisor**2
    origin = (origin + low).astype(values.dtype) / divisor  # so a constant column's mean is exact
    return origin.astype(np.float64), remainder / divisor, products


def _as_bytes(values: np.ndarray, window: Window, rows: slice) -> np.ndarray:
    block, (low, divisor) = values[rows], window
    if block.dtype.itemsize == 1:
        return block.view(np.uint8) ^ np.uint8(128) if low else block.view(np.uint8)
    with np.errstate(invalid="ignore", over="ignore"):
        if divisor == 1:
            narrow = restored = block.astype(np.int16 if low else np.uint8)
        else:
            restored = block * (divisor * 1.001)  # the cast rounds down
            narrow = restored.astype(np.uint8)
            np.divide(narrow, divisor, out=restored, dtype=block.dtype)
    if not (restored == block).all():
        raise _NotBytes
    if not low:
        return narrow
    if narrow.min() < low or narrow.max() > low + 255:
        raise _NotBytes
    return (narrow - low).astype(np.uint8)


def _float_loader(values: np.ndarray, window: Window) -> Loader:
    buffer = np.empty_like(values[:_EXACT_FLOAT32_ROWS], np.float32)

    def load(rows: slice) -> np.ndarray:
        block = buffer[: rows.stop - rows.start]
        block[:] = (_as_bytes(values, window, rows) ^ np.uint8(128)).view(np.int8)
        return block

    return load
