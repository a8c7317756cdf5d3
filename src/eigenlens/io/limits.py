"""The stated limits on input, and the refusals past them."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

from eigenlens.errors import TooLargeError

MAX_COLUMNS = 2_000_000
MAX_LINE_BYTES = 64_000_000
# Sparse counts pack about 100-fold; only a file of one repeated pattern nears deflate's 1,000.
MAX_PACKING_RATIO = 250
FREE_UNPACKED_BYTES = 64_000_000  # below this, any ratio passes
BLOCK_BYTES = 12_000_000  # of values in a block; reading one takes several times as much


def check_columns(count: int, origin: str) -> None:
    if count > MAX_COLUMNS:
        raise TooLargeError(
            f"{origin} has {count:,} columns, past the limit of {MAX_COLUMNS:,}. "
            "Check its line ends and separator, or keep fewer columns."
        )


def check_unpacked(unpacked: int, packed: int, origin: str) -> None:
    if unpacked > max(FREE_UNPACKED_BYTES, MAX_PACKING_RATIO * packed):
        raise TooLargeError(
            f"{origin} unpacks to over {MAX_PACKING_RATIO} times its size, which is the limit. "
            "If it is real data, unpack it first and give the unpacked file."
        )


def check_fits(n_bytes: float, origin: str) -> None:
    """Refuse to hold more than half of the memory at once: the PCA needs the rest."""
    budget = _memory_bytes() / 2
    if n_bytes > budget:
        raise TooLargeError(
            f"{origin} needs at least {n_bytes / 1e9:,.1f} GB to be read whole, past the limit of "
            f"half this machine's memory ({budget / 1e9:,.1f} GB). `eigenlens fit` reads CSV, "
            "Parquet and .npy files of any size in blocks, if they need no --transpose."
        )


def rows_per_block(n_columns: int) -> int:
    return max(1, BLOCK_BYTES // (8 * max(n_columns, 1)))


def _memory_bytes() -> float:
    """The least of the machine's memory, the container's and the process's cap."""
    if sys.platform == "win32":
        return float("inf")
    import resource

    caps = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    caps += [resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA)]
    with contextlib.suppress(OSError, ValueError):
        caps.append(int(Path("/sys/fs/cgroup/memory.max").read_bytes()))
    return min(cap for cap in caps if cap > 0)
