"""When and how Numba is brought in. Loading it takes about half a second; compiling, seconds."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

_least_saving = 0.01


def expect_single_use() -> None:
    """Say that this process does one job, so a kernel has one call in which to repay loading."""
    global _least_saving
    _least_saving = 0.6


def kernels_allowed() -> bool:
    """False where the user has asked for BLAS alone, or has switched Numba's compiler off."""
    switches = ("EIGENLENS_BLAS_ONLY", "NUMBA_DISABLE_JIT")
    return all(os.environ.get(name, "") in ("", "0") for name in switches)


def worth_compiling(seconds_saved: float) -> bool:
    return kernels_allowed() and seconds_saved > _least_saving


def worth_assembling(seconds_saved: float) -> bool:
    """The same, for a loop that `assembler` makes."""
    return worth_compiling(10 * seconds_saved)


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL. Numba keys its disk cache by CPU model and features."""
    from numba import njit

    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # no writable place for the cache
        return njit(**options)(function)
