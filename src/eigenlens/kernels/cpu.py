"""Which vector instructions this CPU offers, and the register tiles that suit them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Tile:
    """Sums that stay in registers: `rows` by `vectors` registers, each of `lanes` words."""

    word: np.dtype
    lanes: int
    rows: int
    vectors: int
    depth: int = 1  # values packed into one integer word
    intrinsic: str = ""  # the instruction that multiplies such words


_INT32 = np.dtype(np.int32)
BYTE_TILES = {  # by CPU feature, best first
    "avx512vnni": Tile(_INT32, 16, 8, 3, depth=4, intrinsic="llvm.x86.avx512.vpdpbusd.512"),
    "avxvnni": Tile(_INT32, 8, 4, 3, depth=4, intrinsic="llvm.x86.avx512.vpdpbusd.256"),
    "avx2": Tile(_INT32, 8, 4, 2, depth=2, intrinsic="llvm.x86.avx2.pmadd.wd"),
}


@cache
def host_features() -> Any:
    from llvmlite import binding

    try:
        return binding.get_host_cpu_features()
    except RuntimeError:  # LLVM cannot ask every operating system
        return binding.FeatureMap()


def register_bytes() -> int:
    return 64 if host_features().get("avx512f") else 32


def byte_tile() -> Tile | None:
    return next((tile for name, tile in BYTE_TILES.items() if host_features().get(name)), None)


def float_tile(dtype: Any, width: int | None = None) -> Tile | None:
    """The tile that wastes least on `width` columns. None off x86, where BLAS is left to it."""
    if not host_features().get("fma"):
        return None
    word, registers = np.dtype(dtype), register_bytes() // 2
    lanes = register_bytes() // word.itemsize
    vectors = 3
    if width is not None and width < 40 * lanes:
        lanes = min(lanes, 1 << width.bit_length() - 1)
        needed, counts = -(-width // lanes), (3, 4, 5, 2) if registers == 32 else (2, 3)
        vectors = needed if needed < 3 else min(counts, key=lambda count: -needed % count)
    return Tile(word, lanes, min(8, (registers - 1 - vectors) // vectors), vectors)
