"""Which vector instructions this CPU offers, and the register tiles that suit them."""

from __future__ import annotations

import sys
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy._core._multiarray_umath import __cpu_features__ as FEATURES


@dataclass(frozen=True)
class Tile:
    """Sums that stay in registers: `rows` by `vectors` registers, each of `lanes` words."""

    word: np.dtype
    lanes: int
    rows: int
    vectors: int
    depth: int = 1  # values packed into one integer word
    intrinsic: str = ""  # the instruction that multiplies such words
    feature: str = ""  # the CPU feature that has it


_INT32 = np.dtype(np.int32)
AVX512_VNNI = Tile(_INT32, 16, 8, 3, 4, "llvm.x86.avx512.vpdpbusd.512", "avx512vnni")
AVX_VNNI = Tile(_INT32, 8, 4, 3, 4, "llvm.x86.avx512.vpdpbusd.256", "avxvnni")
AVX2 = Tile(_INT32, 8, 4, 2, 2, "llvm.x86.avx2.pmadd.wd", "avx2")


def instruction_set() -> str | None:
    """The x86-64 level that loops are compiled for. None where BLAS is left to it."""
    # Older NumPy does not report the level itself.
    if not (FEATURES.get("X86_V3", True) and FEATURES.get("AVX2") and FEATURES.get("FMA3")):
        return None
    if sys.maxsize < 2**32:
        return None
    return "x86-64-v4" if FEATURES.get("X86_V4", FEATURES.get("AVX512_SKX")) else "x86-64-v3"


def register_bytes() -> int:
    return 64 if instruction_set() == "x86-64-v4" else 32


def float_tile(dtype: Any, width: int | None = None) -> Tile:
    """The tile that wastes least on `width` columns."""
    word, registers = np.dtype(dtype), register_bytes() // 2
    lanes = register_bytes() // word.itemsize
    vectors = 3
    if width is not None and width < 40 * lanes:
        lanes = min(lanes, 1 << width.bit_length() - 1)
        needed, counts = -(-width // lanes), (3, 4, 5, 2) if registers == 32 else (2, 3)
        vectors = needed if needed < 3 else min(counts, key=lambda count: -needed % count)
    return Tile(word, lanes, min(8, (registers - 1 - vectors) // vectors), vectors)
