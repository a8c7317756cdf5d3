"""Exact nearest neighbours in the first k scores, for many k at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eigenlens.kernels.neighbours import LEAF, Leaves

Search = Callable[[np.ndarray], np.ndarray]  # queries -> (queries, ks, neighbours) training rows

_SPLIT_DIMENSIONS = 12


def plain_search(train: np.ndarray, ks: Sequence[int], count: int) -> Search:
    """For tables too small to be worth compiling for."""
    columns = np.ascontiguousarray(train.T)

    def search(queries: np.ndarray) -> np.ndarray:
        nearest = np.empty((len(queries), len(ks), count), np.int32)
        distances, every = np.zeros((len(queries), len(train))), np.arange(len(queries))
        for slot, (done, k) in enumerate(zip([0, *ks], ks, strict=False)):
            for dimension in range(done, k):
                distances += (columns[dimension] - queries[:, dimension, None]) ** 2
            left = distances.copy()
            for place in range(count):
                nearest[:, slot, place] = left.argmin(axis=1)
                left[every, nearest[:, slot, place]] = np.inf
        return nearest

    return search


def leaf_search(train: np.ndarray, ks: Sequence[int], count: int) -> Search:
    return Leaves(train, tree_order(train, LEAF), ks, count).nearest


def tree_order(points: np.ndarray, leaf: int) -> np.ndarray:
    """An order in which each run of `leaf` rows lies close together: a k-d tree's leaves."""
    leading = np.ascontiguousarray(points[:, :_SPLIT_DIMENSIONS].T, np.float32)
    order = np.arange(len(points))
    pending = [order]
    while pending:
        rows = pending.pop()
        if len(rows) > leaf:
            block = leading[:, rows]
            centred = block - block.sum(axis=1, keepdims=True) / len(rows)
            half = (-(-len(rows) // leaf) // 2) * leaf
            rows[:] = rows[np.argpartition(block[np.vecdot(centred, centred).argmax()], half)]
            pending += [rows[:half], rows[half:]]
    return order
