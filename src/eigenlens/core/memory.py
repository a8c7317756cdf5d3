"""Refusing work that cannot fit, before it starts."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from eigenlens.errors import TooLargeError
from eigenlens.kernels.forks import holding_off_forks

_ALWAYS_FITS = 200e6  # bytes; smaller work does not even ask for the limit
_USABLE_SHARE = 0.8


def memory_limit() -> float:
    """The least of the machine's memory, its control groups' and the process's, in bytes."""
    with holding_off_forks():
        import psutil

    limits = [psutil.virtual_memory().total, *cgroup_limits(Path("/"))]
    if psutil.LINUX:
        process = psutil.Process()
        limits += [process.rlimit(kind)[0] for kind in (psutil.RLIMIT_AS, psutil.RLIMIT_DATA)]
    return min(limit for limit in limits if limit > 0)


def cgroup_limits(root: Path) -> Iterator[int]:
    """The limit of this process's control group and of each above it, which psutil leaves out."""
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers and "memory" not in controllers.split(","):
                continue
            file = "memory.limit_in_bytes" if controllers else "memory.max"  # version 1 or 2
            group = PurePosixPath(name.lstrip("/"))
            for level in (group, *group.parents):
                with suppress(OSError, ValueError):  # not mounted here, or "max"
                    yield int((root / "sys/fs/cgroup" / controllers / level / file).read_text())


def fits(size: float) -> bool:
    return size < _ALWAYS_FITS or size < _USABLE_SHARE * memory_limit()


def require_memory(size: float, what: str, advice: str) -> None:
    if not fits(size):
        raise TooLargeError(
            f"{what} would need about {size / 1e9:,.1f} GB of memory, and there is "
            f"{memory_limit() / 1e9:,.1f} GB in all. {advice}"
        )
