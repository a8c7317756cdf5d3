"""Compiled products of a CSR matrix, over a range of its rows so that threads can share it.

Indices are cast to unsigned, which spares Numba's check for negative ones.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.kernels.compiler import kernel
from eigenlens.kernels.simd import load, store

LANES = 8  # vectors multiplied at once: one cache line per matrix entry


@kernel
def add_upper_gram(
    starts: Any, columns: Any, data: Any, first: int, last: int, lane: int, lanes: int, out: Any
) -> None:
    """Add rows `first:last` to every `lanes`-th row of the upper triangle of A.T @ A.

    Entries are first grouped by column, so that one row of `out` stays in cache at a time.
    """
    width = len(out)
    group_ends = np.zeros(width + 1, np.int64)
    for entry in range(starts[first], starts[last]):
        if columns[entry] % lanes == lane:
            group_ends[columns[entry] + 1] += 1
    for column in range(width):
        group_ends[column + 1] += group_ends[column]
    tails = np.empty((group_ends[width], 2), np.uint64)
    for row in range(first, last):
        for entry in range(starts[row], starts[row + 1]):
            column = columns[entry]
            if column % lanes == lane:
                tails[group_ends[column], 0] = entry
                tails[group_ends[column], 1] = starts[row + 1]
                group_ends[column] += 1
    begin = 0
    for column in range(lane, width, lanes):
        target = out[column]
        for member in range(begin, group_ends[column]):
            value = np.float64(data[tails[member, 0]])
            for other in range(tails[member, 0], tails[member, 1]):
                target[np.uint32(columns[other])] += value * data[other]
        begin = group_ends[column]


@kernel
def gather(
    starts: Any, columns: Any, data: Any, first: int, last: int, vectors: Any, out: Any
) -> None:
    """Add to rows `first:last` of A @ vectors, for LANES vectors."""
    for row in range(first, last):
        total = load(out, row * LANES, LANES)
        for entry in range(np.uint64(starts[row]), np.uint64(starts[row + 1])):
            total += load(vectors, columns[entry] * LANES, LANES) * np.float64(data[entry])
        store(out, row * LANES, total)
