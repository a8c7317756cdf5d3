"""Data of at most 256 evenly spaced values, as one byte for each value."""

from __future__ import annotations

import threading
from typing import Any

import numpy as np


class NotBytes(Exception):
    """A block holds a value that the sample did not predict."""


class WholeCode:
    """The whole numbers `low + byte`."""

    step = 1.0

    def __init__(self, low: int) -> None:
        self.low = low

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return codes + self.low

    def encode(self, block: np.ndarray) -> np.ndarray:
        low = self.low
        if block.dtype.itemsize == 1:
            return block.view(np.uint8) ^ np.uint8(128) if low else block.view(np.uint8)
        with np.errstate(invalid="ignore"):
            narrow = block.astype(np.int16 if low else np.uint8)
        if not (narrow == block).all():
            raise NotBytes
        if not low:
            return narrow
        if narrow.min() < low or narrow.max() > low + 255:
            raise NotBytes
        return (narrow - low).astype(np.uint8)


class RescaledCode:
    """`low + step * byte` but for rounding, as pixels are once they have been normalised.

    A byte stands for the first value met at its level and no other, so no variation is lost.
    """

    def __init__(self, low: float, step: float, dtype: Any) -> None:
        self.low, self.step = low, step
        self._ideal = low + step * np.arange(256)
        self._slack = 2 * float(np.finfo(dtype).eps) * np.abs(self._ideal).max()
        self._levels, self._learning = np.full(256, np.nan, dtype), threading.Lock()

    def decode(self, codes: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(self._levels), self._ideal, self._levels)[codes.astype(int)]

    def encode(self, block: np.ndarray) -> np.ndarray:
        if block.strides[0] < block.strides[1]:
            return self.encode(block.T).T
        with np.errstate(invalid="ignore", over="ignore"):
            places = block * (1 / self.step)
            places += 0.5 - self.low / self.step
            codes = places.astype(np.uint8)
        unknown = self._levels.take(codes, out=places, mode="wrap") != block
        if unknown.any():
            self._learn(codes[unknown], block[unknown])
        return codes

    def _learn(self, codes: np.ndarray, values: np.ndarray) -> None:
        if not (np.abs(values - self._ideal[codes]) <= self._slack).all():
            raise NotBytes
        with self._learning:
            is_new = np.isnan(self._levels[codes])
            self._levels[codes[is_new]] = values[is_new]
            if (self._levels[codes] != values).any():
                raise NotBytes


ByteCode = WholeCode | RescaledCode


def byte_code(sample: np.ndarray) -> ByteCode | None:
    """A code that holds these rows, if there is one."""
    if sample.dtype.itemsize == 1:
        return WholeCode(-128 if sample.dtype.kind == "i" else 0)
    low, high = float(sample.min()), float(sample.max())
    if not (sample == np.round(sample)).all():
        return _rescaled_code(sample, low, high) if sample.dtype.char in "fd" else None
    if not (high - low <= 255 and abs(low) < 2**15 - 256):
        return None
    if low >= 0 and high <= 255:
        return WholeCode(0)
    start = int(low - (255 - high + low) // 2)
    return WholeCode(max(start, 0) if low >= 0 else start)


def _rescaled_code(sample: np.ndarray, low: float, high: float) -> RescaledCode | None:
    """Only for a range that includes 0, so that rounding is far below one step."""
    if not (low <= 0 <= high and 1e-20 < high - low < 1e20):
        return None
    least_step = float(np.diff(np.union1d(sample.flat[:20_000], [low, high])).min())
    if high - low > 255.5 * least_step:
        return None
    steps = round((high - low) / least_step)
    step, spare_below = (high - low) / steps, (255 - steps) // 2 if low else 0
    code = RescaledCode(low - spare_below * step, step, sample.dtype)
    try:
        code.encode(sample)
    except NotBytes:
        return None
    return code
