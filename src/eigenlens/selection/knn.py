"""K nearest neighbours for every number of components at once."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from eigenlens.errors import UnusableLabelError
from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.selection.learner import Advance, Fold, Learner

Search = Callable[[np.ndarray], np.ndarray]  # queries -> (queries, ks, neighbours) training rows

_COMPILE_ABOVE = 4e6  # distances, counted once for every k
_SPLIT_DIMENSIONS = 12


class Knn(Learner):
    name = "KNN"
    is_slow = False

    def __init__(self, neighbours: int = 5) -> None:
        self.neighbours = neighbours

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return n_rows > 5000

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        if len(fold.train) < self.neighbours:
            raise UnusableLabelError(
                f"KNN needs {self.neighbours} training rows, and there are {len(fold.train)}. "
                "Give more rows."
            )
        fold = fold.in_plain_units(ks[-1])
        train, test = fold.train, fold.test
        if len(train) * len(test) * (len(ks) + ks[-1] / 2) > _COMPILE_ABOVE:
            search, order = leaf_search(train, ks, self.neighbours), _tree_order(test, 16)
            depth = int(np.clip(2e9 // train.size // 16, 1, 16)) * 16
        else:
            search, order = plain_search(train, ks, self.neighbours), np.arange(len(test))
            depth = max(1, 60_000 // len(train))
        predictions = np.empty((len(ks), len(test)), fold.targets.dtype)

        def answer(part: slice) -> None:
            seen = fold.targets[search(test[order[part]]).T]
            predictions[:, order[part]] = seen.mean(axis=0) if fold.classes is None else _vote(seen)
            advance(len(ks) * (part.stop - part.start) / len(test))

        parallel_map(answer, spans(len(test), depth))
        return predictions


def _vote(seen: np.ndarray) -> np.ndarray:
    """The commonest class along the first axis; the lowest on a tie, as in scikit-learn."""
    seen = np.ascontiguousarray(seen)
    winner, most = seen[0], np.zeros(seen.shape[1:], np.int16)
    for candidate in seen:
        votes = (seen == candidate).sum(axis=0, dtype=np.int16)
        winner = np.where(
            (votes > most) | (votes == most) & (candidate < winner), candidate, winner
        )
        most = np.maximum(votes, most)
    return winner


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
    from eigenlens.kernels import neighbours
    from eigenlens.kernels.neighbours import GROUP, LEAF

    order = _tree_order(train, LEAF)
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


def _tree_order(points: np.ndarray, leaf: int) -> np.ndarray:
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
