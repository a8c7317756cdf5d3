"""A Gram matrix in register tiles: the choice of tile for bytes, and the buffers of the loop."""

from __future__ import annotations

from functools import cache

import numpy as np

from eigenlens.kernels import cpu, native
from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.cpu import Tile

_STEPS = 256  # words packed at a time, for each column


@cache
def byte_tile() -> Tile:
    """The best tile for bytes, on a CPU that has an `instruction_set`."""
    if cpu.register_bytes() == 64 and cpu.FEATURES.get("AVX512VNNI"):
        return cpu.AVX512_VNNI
    return cpu.AVX_VNNI if has_avx_vnni() else cpu.AVX2


def has_avx_vnni() -> bool:
    """Bit 4 of EAX in CPUID's leaf 7, subleaf 1, which is all zero where it does not exist."""
    eax = np.zeros(1, np.uint32)
    native.run("cpuid", (), 7, 1, eax.ctypes.data)
    return bool(eax[0] & 16)


class TiledSums:
    """Adds blocks to `products[:stop, start:stop]`, on and above the diagonal.

    `products` is padded to whole vectors, and `start` is a multiple of the tile's lanes. Only the
    last part of a matrix may have another `stop`.
    """

    def __init__(
        self, tile: Tile, origin: np.ndarray, products: np.ndarray, start: int, stop: int
    ) -> None:
        streams = -(-stop // tile.lanes)
        assert stop >= tile.lanes and min(products.shape) >= streams * tile.lanes
        self.tile, self.products, self.start, self.stop = tile, products, start, stop
        self._origin = np.ascontiguousarray(origin[:stop], np.float64)
        self._packed = aligned_zeros((streams, _STEPS + 1, tile.lanes), tile.word)
        self._sums = np.zeros(streams * tile.lanes)

    def add(self, block: np.ndarray) -> None:
        """Takes bytes for an integer tile, and otherwise float32 or float64."""
        assert block.shape[1] >= self.stop
        assert block.dtype in ((np.uint8,) if self.tile.intrinsic else (np.float32, np.float64))
        by_column = block.strides[0] == block.itemsize and len(block) >= self.tile.lanes
        if not by_column and block.strides[1] != block.itemsize:
            block = np.ascontiguousarray(block)
        native.run(
            "gram",
            (self.tile, _STEPS, block.dtype, by_column),
            *(block.ctypes.data, len(block), block.strides[by_column], self.start, self.stop),
            *(self._origin.ctypes.data, self._packed[0, 1].ctypes.data, self._sums.ctypes.data),
            *(self.products.ctypes.data, self.products.strides[0]),
        )

    def finish(self) -> np.ndarray:
        """The sums of columns `start` to `stop`."""
        last, repeated = len(self._sums) - self.tile.lanes, len(self._sums) - self.stop
        sums = np.delete(self._sums, slice(last, last + repeated))[self.start :]
        if self.tile.depth == 4:
            self.products[: self.stop, self.start : self.stop] += 128 * sums
        return sums
