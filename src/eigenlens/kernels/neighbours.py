"""Exact nearest neighbours in the first k dimensions, for many k in one pass."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.kernels import native
from eigenlens.kernels.buffers import aligned_zeros
from eigenlens.kernels.cpu import register_bytes
from eigenlens.kernels.threads import spans

LEAF = 64
GROUP = 8  # queries that visit the leaves together
_FAR = 1e18  # further than any bound, while its square is still a float32
_NO_BOUND = 1e30
_LONGEST_STAGE = 8  # dimensions


class Leaves:
    """Training rows of ordinary size, in an `order` that keeps near rows together."""

    def __init__(self, train: np.ndarray, order: np.ndarray, ks: Sequence[int], count: int) -> None:
        self.ks, self.count, self.dims = np.array(ks), count, ks[-1]
        self.lanes = register_bytes() // 8
        self.width = self.dims + 1 + -(self.dims + 1) % self.lanes  # the last is never wanted
        self.train = self._padded(train, len(train))
        self.rows = np.pad(order, (0, -len(order) % LEAF)).astype(np.int64).reshape(-1, LEAF)
        self.columns = aligned_zeros((len(self.rows), self.dims, LEAF), np.float32)
        for leaves in spans(len(self.rows), 16):  # in cache
            self.columns[leaves] = train[self.rows[leaves]].transpose(0, 2, 1)
        self.centres = self.columns.mean(axis=2)
        self.columns[-1, 0, len(order) % LEAF or LEAF :] = _FAR
        self.stages = np.array(_stages(ks, unwanted=self.width - 1), np.int64)

    def nearest(self, queries: np.ndarray) -> np.ndarray:
        """(queries, ks, count) positions of the training rows, the nearest first."""
        size, lanes = len(queries) + -len(queries) % GROUP, self.lanes
        exact = self._padded(queries, size)
        exact[len(queries) :] = exact[len(queries) - 1]
        rough = exact.astype(np.float32)
        middles = rough.reshape(-1, GROUP, self.width)[:, :, : self.dims].mean(axis=1)
        # Near leaves first: their rows tighten the bounds that rule out the rest.
        closeness = np.vecdot(self.centres, self.centres) / 2 - middles @ self.centres.T
        visits = np.argsort(closeness, axis=1).astype(np.int64, copy=False)
        start = np.full(self.width, -_NO_BOUND)
        start[self.ks - 1] = _NO_BOUND
        bounds = np.tile(start.astype(np.float32), (size, 1))
        best = aligned_zeros((size, self.width // lanes, self.count, lanes), np.float64)
        best[:] = start.reshape(-1, 1, lanes)
        nearest = aligned_zeros(best.shape, np.int32)
        slack = 1e-9 * np.cumsum(exact**2, axis=1) + 1e-36
        widening = np.array([1 + 3e-4 + 2e-7 * self.dims])
        arrays = (self.stages, widening, self.columns, self.rows, visits, self.train, exact, rough)
        native.run(
            "neighbours",
            (LEAF, GROUP, lanes // 4, lanes),
            *(len(visits), len(self.rows), self.dims, self.width, self.count, len(self.stages)),
            *(array.ctypes.data for array in (*arrays, slack, bounds, best, nearest)),
        )
        return nearest[: len(queries), (self.ks - 1) // lanes, :, (self.ks - 1) % lanes].swapaxes(
            0, 1
        )

    def _padded(self, rows: np.ndarray, size: int) -> np.ndarray:
        padded = aligned_zeros((size, self.width), np.float64)
        padded[: len(rows), : self.dims] = rows
        return padded


def _stages(ks: Sequence[int], unwanted: int) -> list[tuple[int, int, int]]:
    """Dimensions from and to, and the column of the bound that the distances then face.

    Distances and bounds both grow with k. So a row that is within the bound of some k between two
    stages is, at the first, within that of the last such k. Bounds grow fastest at small k.
    """
    stages, done, depth = [], 0, min(ks[0], _LONGEST_STAGE)
    while done < ks[-1]:
        following = depth + min(max(depth // 3, 1), _LONGEST_STAGE)
        covered = [k for k in ks if depth <= k < following]
        stages.append((done, depth, covered[-1] - 1 if covered else unwanted))
        later = [k for k in ks if k >= following]
        if not later:
            break
        done, depth = depth, min(later[0], depth + _LONGEST_STAGE)
    return stages
