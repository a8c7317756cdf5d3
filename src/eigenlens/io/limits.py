"""The stated limits on input, and the refusals past them."""

from __future__ import annotations

from eigenlens.core.memory import memory_limit
from eigenlens.errors import TooLargeError
from eigenlens.messages import option

MAX_COLUMNS = 2_000_000
MAX_LINE_BYTES = 64_000_000
# Sparse counts pack about 100-fold; only a file of one repeated pattern nears deflate's 1,000.
MAX_PACKING_RATIO = 250
FREE_UNPACKED_BYTES = 64_000_000  # below this, any ratio passes
_ALWAYS_HELD = 100e6  # bytes; finding the memory's size takes an import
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
    if n_bytes > _ALWAYS_HELD and n_bytes > (budget := memory_limit() / 2):
        raise TooLargeError(
            f"{origin} needs at least {n_bytes / 1e9:,.1f} GB to be read whole, past the limit of "
            f"half this machine's memory ({budget / 1e9:,.1f} GB). `eigenlens fit` reads CSV, "
            f"Parquet and .npy files of any size in blocks, without {option('transpose', True)}."
        )


def is_small(n_rows: int, n_columns: int, stored_bytes: int) -> bool:
    """Whether a file of columns is better read at once than in blocks."""
    return max(8 * n_rows * n_columns, stored_bytes) <= 10 * BLOCK_BYTES


def rows_per_block(n_columns: int) -> int:
    return max(1, BLOCK_BYTES // (8 * max(n_columns, 1)))
