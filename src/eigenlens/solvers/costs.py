"""What each method costs, in float64 BLAS flops. The constants are fitted to timings."""

from __future__ import annotations

from typing import NamedTuple


class Linear(NamedTuple):
    """A cost that grows evenly with some count."""

    slope: float
    base: float

    def at(self, count: float) -> float:
        return self.slope * count + self.base


# For each cell of dense data, by the side of the square matrix.
FLOAT64_SQUARE = Linear(1.08, 40)
FLOAT32_SCATTER = Linear(0.55, 55)
FLOAT32_GRAM = Linear(0.55, 110)
# Exact integer products, as a share of float64 ones.
BYTES_BY_KERNEL, BYTES_BY_BLAS = 0.2, 0.5

# For each cell of dense data, by the number of components.
TALL_CORRECTION = Linear(4.5, 40)
WIDE_CORRECTION = Linear(6.5, 100)
LANCZOS_IF_FALLING = Linear(27, 430)
LANCZOS_IF_FLAT = Linear(70, 2000)
LANCZOS_IF_WIDE = 1.4  # a factor: the rows' operator reads the data twice
DENSE_PRODUCT = 7.0  # for each cell and vector

SPARSE_PAIR = 25  # for each two entries that share a row
SPARSE_AS_BLOCKS = 1.2  # for each cell and column, where dense blocks are multiplied instead
SPARSE_SQUARE_ENTRY = 100
SPARSE_PRODUCT = 16.0  # for each stored entry and vector

# For each vector that Lanczos multiplies.
SQUARE_PRODUCT = 3.0  # for each entry of the matrix
ORTHOGONALISING = 25  # for each coordinate and component
_STEP_OVERHEAD = 4e6
_VECTORS_IF_FALLING, _VECTORS_IF_FLAT = Linear(4, 100), Linear(12, 300)

_FULL_DECOMPOSITION = 9.0  # times the side cubed
FEW_COMPONENTS = 6  # k is few if the side is at least this many times k


def lanczos_steps(k: int, flat: bool) -> float:
    """About how many vectors Lanczos multiplies, on a flat spectrum or on one that falls."""
    return (_VECTORS_IF_FLAT if flat else _VECTORS_IF_FALLING).at(k)


def decomposition_costs(size: int, k: int, flat: bool) -> tuple[float, float]:
    """Of k pairs of a square matrix by Lanczos, and of all by LAPACK."""
    step = SQUARE_PRODUCT * size**2 + ORTHOGONALISING * size * k + _STEP_OVERHEAD
    return lanczos_steps(k, flat) * step, _FULL_DECOMPOSITION * size**3


def prefers_lanczos(size: int, k: int, flat: bool = False) -> bool:
    partly, in_full = decomposition_costs(size, k, flat)
    return size >= FEW_COMPONENTS * k and partly < in_full
