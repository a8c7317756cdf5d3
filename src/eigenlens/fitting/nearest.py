"""Exact nearest rows by matrix products, with no compiler.

Distances come from a float32 product, which is only a filter, widened by its own rounding error.
The rows that pass are measured in float64. Among equal distances the earlier row wins.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from eigenlens.kernels.threads import parallel_map, spans

_BLOCK_CELLS = 4_000_000
_MEASURED_CELLS = 1_000_000


def product_search(rows: np.ndarray, count: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function from queries to the (queries, count) nearest of `rows`, whose size is about 1."""
    n_rows, width = rows.shape
    n_sets = min(n_rows, 50 * count)
    # The last column makes a product |row|²/2 - row . query. Padding is further than any row.
    rough = np.zeros((n_rows + -n_rows % n_sets, width + 1), np.float32)
    rough[:n_rows, :-1], rough[:n_rows, -1] = rows, np.vecdot(rows, rows) / 2
    rough[n_rows:, -1] = 1e36
    rounding = 1.2e-7 * (width + 4)

    def search(queries: np.ndarray) -> np.ndarray:
        halves = np.vecdot(queries, queries) / 2
        products = np.column_stack([-queries, np.ones(len(queries))]).astype(np.float32) @ rough.T
        # Each set's nearest row is a different one, so `count` of them bound the answer.
        nearest_in_set = products.reshape(len(queries), -1, n_sets).min(axis=1)
        bound = np.partition(nearest_in_set, count - 1, axis=1)[:, count - 1]
        bound = bound + rounding * (5 * np.abs(bound + halves) + 7 * halves) + 1e-36
        passed = np.flatnonzero(products <= bound.astype(np.float32)[:, None])
        query, row = np.divmod(passed, len(rough))
        distances = np.empty(len(passed))
        for part in spans(len(passed), _MEASURED_CELLS // width + 1):
            steps = np.subtract(rows[row[part]], queries[query[part]], dtype=np.float64)
            # Summed in order, as the other searches do, so that all agree on ties.
            distances[part] = np.cumsum(steps**2, axis=1)[:, -1]
        firsts = np.searchsorted(query, np.arange(len(queries)))
        return np.asarray(row[np.lexsort((distances, query))][firsts[:, None] + np.arange(count)])

    def in_blocks(queries: np.ndarray) -> np.ndarray:
        parts = spans(len(queries), _BLOCK_CELLS // n_rows + 1)
        return np.concatenate(parallel_map(lambda part: search(queries[part]), parts))

    return in_blocks
