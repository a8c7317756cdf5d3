"""Exact nearest neighbours in the first k scores, for many k at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.forks import holding_off_forks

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
    with holding_off_forks():
        from eigenlens.kernels import neighbours
        from eigenlens.kernels.neighbours import GROUP, LEAF

    order = tree_order(train, LEAF)
    leaf_rows = np.pad(order, (0, -len(order) % LEAF), constant_values=-1).reshape(-1, LEAF)
    leaves = aligned_zeros((len(leaf_rows), ks[-1], LEAF), np.float32)
    leaves[:] = train.astype(np.float32)[leaf_rows].transpose(0, 2, 1)
    centres = leaves.mean(axis=2)
    leaves[-1, :, leaf_rows[-1] < 0] = 1e18  # further than any bound
    halves = np.vecdot(centres, centres) / 2
    slots = np.full(ks[-1], -1)
    slots[np.subtract(ks, 1)] = np.arange(len(ks))

    def search(queries: np.ndarray) -> np.ndarray:
        starts = np.arange(0, len(queries), GROUP)
        middles = np.add.reduceat(queries, starts) / np.diff(starts, append=len(queries))[:, None]
        # Near leaves first: their rows tighten the bounds that rule out the rest.
        visits = np.argsort(halves - middles.astype(np.float32) @ centres.T, axis=1)
        nearest = np.zeros((len(queries), len(ks), count), np.int32)
        neighbours.search(leaves, leaf_rows, train, queries, visits, slots, nearest)
        return nearest

    return search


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
