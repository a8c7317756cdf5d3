"""Whether a compiled loop repays what it costs to load, and how Numba is brought in."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from eigenlens.kernels.cache import cache_folder
from eigenlens.kernels.cpu import instruction_set
from eigenlens.kernels.forks import holding_off_forks

_LOAD_SECONDS = {"cached loop": 0.001, "new loop": 0.06, "Numba kernel": 0.01, "Numba": 0.5}
_forgone: list[float] = []  # the seconds that Numba would have saved so far, had it been loaded


def load_seconds(what: str) -> float:
    return _LOAD_SECONDS[what]


def kernels_allowed() -> bool:
    """False where the user has asked for BLAS alone, or has switched Numba's compiler off."""
    switches = ("EIGENLENS_BLAS_ONLY", "NUMBA_DISABLE_JIT")
    return all(os.environ.get(name, "") in ("", "0") for name in switches)


def worth_assembling(seconds_saved: float, on_any_cpu: bool = False) -> bool:
    """Whether to use one of `loops/`. Those that stand in for BLAS are tuned for x86-64 alone.

    A loop that the cache can keep counts as cached already. Otherwise modest jobs would never fill
    the cache, and a second run would round differently from the first.
    """
    if seconds_saved <= load_seconds("cached loop") or not kernels_allowed():
        return False
    if instruction_set() is None:
        return on_any_cpu and seconds_saved > load_seconds("new loop")
    return seconds_saved > load_seconds("new loop") or cache_folder() is not None


def worth_compiling(seconds_saved: float) -> bool:
    """Whether to use a Numba kernel. Numba is loaded once it would have paid for itself."""
    if seconds_saved <= load_seconds("Numba kernel") or not kernels_allowed():
        return False
    if "numba" in sys.modules:
        return True
    _forgone.append(seconds_saved)
    return sum(_forgone) > load_seconds("Numba")


def kernel(function: Callable[..., Any]) -> Any:
    """Compile without the GIL. Numba keys its disk cache by CPU model and features."""
    from numba import njit
    from numba.core.caching import FunctionCache

    class ForgivingCache(FunctionCache):
        """Takes a damaged file, or a full disk, for a miss."""

        def load_overload(self, *arguments: Any) -> Any:
            try:
                return super().load_overload(*arguments)
            except Exception:  # a damaged pickle can raise anything
                with suppress(OSError):
                    self.flush()
                return None

        def save_overload(self, *arguments: Any) -> None:
            with suppress(Exception):  # saving reads the index again
                super().save_overload(*arguments)

    compiled = njit(nogil=True, error_model="numpy", no_cfunc_wrapper=True)(function)
    if compiled is not function:  # as it is under NUMBA_DISABLE_JIT
        compiled.compile = holding_off_forks()(compiled.compile)
        with suppress(RuntimeError):  # no writable place for the cache
            compiled._cache = ForgivingCache(function)
    return compiled
