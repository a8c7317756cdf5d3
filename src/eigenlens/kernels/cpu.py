"""Which vector instructions this CPU offers."""

from __future__ import annotations

import os
import platform
from dataclasses import dataclass
from functools import cache
from typing import Any


@dataclass(frozen=True)
class Tile:
    """A register tile of int32 sums: `rows` by `vectors` registers of `lanes` each."""

    feature: str
    intrinsic: str
    lanes: int
    rows: int
    vectors: int
    depth: int  # data rows packed into one 32-bit word

    @property
    def panel(self) -> int:
        return self.lanes * self.vectors


TILES = {
    tile.feature: tile
    for tile in (
        Tile("avx512vnni", "llvm.x86.avx512.vpdpbusd.512", lanes=16, rows=8, vectors=3, depth=4),
        Tile("avxvnni", "llvm.x86.avx512.vpdpbusd.256", lanes=8, rows=4, vectors=3, depth=4),
        Tile("avx2", "llvm.x86.avx2.pmadd.wd", lanes=8, rows=4, vectors=2, depth=2),
    )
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


@cache
def supported_tiles() -> tuple[Tile, ...]:
    """Best first. None where Numba has been told to target some other CPU, or not to compile."""
    overrides = ("NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES", "NUMBA_ENABLE_AVX", "NUMBA_DISABLE_JIT")
    if platform.machine().lower() not in ("x86_64", "amd64") or os.environ.keys() & overrides:
        return ()
    return tuple(tile for tile in TILES.values() if host_features().get(tile.feature))


@cache
def fastest_tile() -> Tile | None:
    """The tile to use, or None where float32 BLAS is as fast."""
    if not supported_tiles():
        return None
    from llvmlite import binding

    # The first Zen multiplies 16-bit integers no faster than it does floats.
    return None if binding.get_host_cpu_name() == "znver1" else supported_tiles()[0]
