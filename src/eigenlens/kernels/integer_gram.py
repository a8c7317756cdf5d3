"""The exact Gram matrix of whole numbers that span at most 256 values, in any dtype."""

from __future__ import annotations

from functools import partial

import numpy as np

from eigenlens.kernels.cpu import Tile
from eigenlens.kernels.gram import Loader, gram
from eigenlens.kernels.threads import blas_for

_EXACT_FLOAT32_ROWS = 1024  # 1024 * 128 * 128 = 2**24, the last run of whole numbers in float32


class _NotBytes(Exception):
    """A block holds a value that the sample did not predict."""


def byte_window(sample: np.ndarray) -> int | None:
    """The start of a 256-value range that holds these rows, if they are whole numbers."""
    if sample.dtype.itemsize == 1:
        return -128 if sample.dtype.kind == "i" else 0
    low, high = float(sample.min()), float(sample.max())
    if not (high - low <= 255 and abs(low) < 2**15 - 256 and (sample == np.round(sample)).all()):
        return None
    if low >= 0 and high <= 255:
        return 0
    start = int(low - (255 - high + low) // 2)
    return max(start, 0) if low >= 0 else start


def integer_gram(
    values: np.ndarray, low: int, tile: Tile | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
    """Whole-number column origins near the means, and exact sums and products about them.

    Every value is checked on the way; one outside `low .. low + 255` gives None.
    """
    n_rows, width = values.shape
    try:
        if tile is None:
            low += 128
            new_loader = partial(_float_loader, values, low - 128)
            sums, products = gram(new_loader, n_rows, width, _EXACT_FLOAT32_ROWS, None)
        else:
            load = partial(_as_bytes, values, low)
            sums, products = gram(lambda: load, n_rows, width, 1024 * (1 + 256 // width), tile)
    except _NotBytes:
        return None
    origin = np.round(sums / n_rows)
    remainder = sums - n_rows * origin
    with blas_for(4 * width**2):
        products -= np.stack([origin, remainder], axis=1) @ np.stack([sums, origin])
    return origin + low, remainder, products


def _as_bytes(values: np.ndarray, low: int, rows: slice) -> np.ndarray:
    block = values[rows]
    if block.dtype.itemsize == 1:
        return block.view(np.uint8) ^ np.uint8(128) if low else block.view(np.uint8)
    with np.errstate(invalid="ignore"):
        narrow = block.astype(np.int16 if low else np.uint8)
    if not (narrow == block).all():
        raise _NotBytes
    if not low:
        return narrow
    if narrow.min() < low or narrow.max() > low + 255:
        raise _NotBytes
    return (narrow - low).astype(np.uint8)


def _float_loader(values: np.ndarray, low: int) -> Loader:
    buffer = np.empty_like(values[:_EXACT_FLOAT32_ROWS], np.float32)

    def load(rows: slice) -> np.ndarray:
        block = buffer[: rows.stop - rows.start]
        block[:] = (_as_bytes(values, low, rows) ^ np.uint8(128)).view(np.int8)
        return block

    return load
