"""Refusing work that cannot fit, before it starts."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from eigenlens.errors import TooLargeError

_ALWAYS_FITS = 200e6
_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_limit() -> float:
    """The least of the machine's memory, the container's and the process's, in bytes."""
    limits = [float("inf")]
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for path in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    with suppress(ImportError):
        import resource

        limits += [
            resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)
        ]
    return min(limit for limit in limits if limit > 0)


def fits(size: float) -> bool:
    return size < _ALWAYS_FITS or size < 0.8 * memory_limit()


def require_memory(size: float, what: str, advice: str) -> None:
    if not fits(size):
        raise TooLargeError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and there is "
            f"{memory_limit() / 1e9:,.1f} GB in all. {advice}"
        )
