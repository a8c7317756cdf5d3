"""Every pair of classes' SVM, carried from one number of components to the next."""

from __future__ import annotations

from itertools import combinations, pairwise

import numpy as np

from eigenlens.kernels.rbf import BATCH, PANEL
from eigenlens.kernels.smo import solve_pairs
from eigenlens.kernels.threads import parallel_map, stop_flag
from eigenlens.selection.svm_pair import PairSvm, TrainingRows, Workspace, as_panels, kernel_sums

_SMALL_CLASS = 256  # rows; pairs of such classes are solved whole, in one compiled loop


class OneAgainstOne:
    """`against[row, other]` is a row's weight in its class's SVM against another class.

    `biases[first, second]` is that SVM's bias, for first < second; it is positive for `first`.
    """

    def __init__(self, codes: np.ndarray, costs: np.ndarray, tolerance: float) -> None:
        self.codes, self.costs, self.tolerance = codes, costs, tolerance
        sizes = np.bincount(codes)
        is_small = sizes <= _SMALL_CLASS
        self._small = np.flatnonzero(is_small)
        by_class = np.argsort(codes, kind="stable")
        self._small_rows = by_class[is_small[codes[by_class]]]
        self._starts = np.concatenate([[0], np.cumsum(sizes[self._small])])
        self._large = [
            pair for pair in combinations(range(len(sizes)), 2) if not is_small[list(pair)].all()
        ]
        self._spare: list[Workspace] = []
        self.reset()

    def reset(self) -> None:
        self.against = np.zeros((len(self.codes), len(self.costs)))
        self.biases = np.zeros((len(self.costs), len(self.costs)))
        # Each SVM, and the flat positions of its weights in `against`.
        self._pairs: dict[tuple[int, int], tuple[PairSvm, np.ndarray]] = {}

    def solve(self, kernel_rows: np.ndarray) -> None:
        rows = TrainingRows(kernel_rows)
        unsettled = self._solve_small(kernel_rows) if len(self._small) > 1 else []
        parallel_map(lambda pair: self._solve_pair(rows, *pair), self._large + unsettled)

    def _solve_pair(self, rows: TrainingRows, first: int, second: int) -> None:
        if (first, second) not in self._pairs:
            members = np.flatnonzero((self.codes == first) | (self.codes == second))
            codes = self.codes[members]
            cells = members * len(self.costs) + np.where(codes == first, second, first)
            self._pairs[first, second] = PairSvm(members, codes == first, self.costs[codes]), cells
        pair, cells = self._pairs[first, second]
        pair.weights = self.against.take(cells)
        try:
            space = self._spare.pop()
        except IndexError:
            space = Workspace()
        pair.solve(rows, self.tolerance, space)
        self._spare.append(space)
        self.against.put(cells, pair.weights)
        self.biases[first, second] = pair.bias

    def _solve_small(self, kernel_rows: np.ndarray) -> list[tuple[int, int]]:
        """Returns the pairs that need more precision. A class's own kernel serves all its pairs."""
        rows, starts, small = kernel_rows[self._small_rows], self._starts, self._small
        panels, cells = as_panels(rows), np.ix_(self._small_rows, small)
        against, biases = self.against[cells], np.zeros((len(small), len(small)))
        within = np.zeros((len(rows), np.diff(starts).max()), np.float32)

        def kernel(code: int, low: int, high: int) -> tuple[np.ndarray, int]:
            """A class against the panels that hold rows low to high, and their first row."""
            own, part = (
                rows[starts[code] : starts[code + 1]],
                panels[low // PANEL : -(-high // PANEL)],
            )
            room = np.empty((len(own) + BATCH) * len(part) * PANEL, np.float32)
            return kernel_sums(part, own, np.zeros(len(own)), room)[1], low - low % PANEL

        def solve(code: int) -> None:
            across, offset = kernel(code, starts[code + 1], len(rows))
            solve_pairs(
                *(code, starts, within, across, offset, self.costs[small]),
                *(against, biases[code], self.tolerance, stop_flag()),
            )

        for code, (low, high) in enumerate(pairwise(starts)):
            values, offset = kernel(code, low, high)
            within[low:high, : high - low] = values[:, low - offset : high - offset]
        parallel_map(solve, range(len(small) - 1))
        self.against[cells], self.biases[np.ix_(small, small)] = against, biases
        return [(first, second) for first, second in small[np.argwhere(np.isnan(biases))].tolist()]
