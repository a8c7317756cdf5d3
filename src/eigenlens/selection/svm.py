"""A one-against-one RBF SVM, warm-started along the number of components."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import TYPE_CHECKING, Any

import numpy as np

from eigenlens.kernels.threads import parallel_map, spans, thread_count
from eigenlens.selection.learner import Advance, Fold, Learner
from eigenlens.selection.outside import Outside

if TYPE_CHECKING:
    from eigenlens.selection.svm_pair import PairSvm, TrainingRows

_LEAST_ROWS = 600
_LEAST_ROWS_PER_CLASS = 40  # below either, libsvm is done before this path's overhead is paid
_TEST_CELLS = 500_000


@dataclass(frozen=True)
class Svm(Learner):
    C: float = 200.0
    gamma: float | str = "scale"
    tol: float = 1e-3
    class_weight: Any = None
    name = "SVM"

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return n_classes * (n_classes - 1) >= 6 * thread_count() and n_rows > 500 * n_classes

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        if self.gamma == "scale":
            fold = fold.in_plain_units(ks[-1])
        n_classes = len(np.unique(fold.targets))
        if n_classes < 2 or len(fold.train) < max(_LEAST_ROWS, _LEAST_ROWS_PER_CLASS * n_classes):
            return self._libsvm().predict(fold, ks, advance)
        return self.follow_path(fold, ks, advance)

    def follow_path(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        from eigenlens.selection.svm_pair import (
            PairSvm,
            Stalled,
            TrainingRows,
            Workspace,
            kernel_rows,
        )

        present, codes = np.unique(fold.targets, return_inverse=True)
        costs = self.C * self._class_weights(fold, present, np.bincount(codes))[codes]
        pairs = {}
        for first, second in combinations(range(len(present)), 2):
            members = np.flatnonzero((codes == first) | (codes == second))
            pairs[first, second] = PairSvm(members, codes[members] == first, costs[members])
        spare: list[Workspace] = []

        def fit_and_vote(k: int) -> np.ndarray:
            gamma = self._gamma(fold.train[:, :k])
            rows = TrainingRows(fold.train[:, :k], gamma)

            def solve(pair: PairSvm) -> None:
                try:
                    space = spare.pop()
                except IndexError:
                    space = Workspace()
                pair.solve(rows, self.tol, space)
                spare.append(space)

            parallel_map(solve, pairs.values())
            return present[
                _vote(pairs, codes, rows, kernel_rows(fold.test[:, :k], gamma), self.tol)
            ]

        predictions = np.empty((len(ks), len(fold.test)), fold.targets.dtype)
        for slot, (last, k) in enumerate(zip([0, *ks], ks, strict=False)):
            if k > 1.6 * last:  # too different a problem for the last solution to help
                for pair in pairs.values():
                    pair.reset()
            try:
                predictions[slot] = fit_and_vote(k)
                advance(1)
            except Stalled:
                predictions[slot] = self._libsvm().predict(fold, [k], advance)[0]
        return predictions

    def _gamma(self, scores: np.ndarray) -> float:
        if not isinstance(self.gamma, str):
            return self.gamma
        spread = float(scores.var(dtype=np.float64)) if self.gamma == "scale" else 1.0
        return 1 / (scores.shape[1] * spread) if spread else 1.0

    def _class_weights(self, fold: Fold, present: np.ndarray, counts: np.ndarray) -> np.ndarray:
        if self.class_weight == "balanced":
            return np.asarray(counts.mean() / counts)
        assert fold.classes is not None
        return np.array([(self.class_weight or {}).get(c, 1.0) for c in fold.classes[present]])

    def _libsvm(self) -> Outside:
        from sklearn.svm import SVC

        return Outside(
            SVC(C=self.C, gamma=self.gamma, tol=self.tol, class_weight=self.class_weight)
        )


def _vote(
    pairs: dict[tuple[int, int], PairSvm],
    codes: np.ndarray,
    train: TrainingRows,
    test: np.ndarray,
    tolerance: float,
) -> np.ndarray:
    """Each test row's winning class. Pairs share support vectors, and so their kernel values."""
    from eigenlens.selection.svm_pair import as_panels, kernel_sums

    n_classes = int(codes.max()) + 1
    dtype = (
        np.float64
        if any(pair.needs_double(train, tolerance) for pair in pairs.values())
        else np.float32
    )
    against = np.zeros((len(codes), n_classes))  # each row's weight against every other class
    biases = np.zeros((n_classes, n_classes, 1))
    for (first, second), pair in pairs.items():
        against[pair.members, np.where(pair.labels > 0, second, first)] = pair.weights
        biases[first, second] = pair.bias
    support = np.flatnonzero(against.any(axis=1))
    groups = [support[codes[support] == code] for code in range(n_classes)]
    vectors = [(train.wide[rows].astype(dtype), against[rows].T.astype(dtype)) for rows in groups]
    largest = max(map(len, groups)) + 8
    is_pair = np.triu(np.ones((n_classes, n_classes), bool), 1)[:, :, None]

    def decide(part: slice) -> np.ndarray:
        panels = as_panels(test[part].astype(dtype))
        room = np.empty(largest * panels[:, 0].size, np.float32)
        sums = np.stack(
            [
                weights @ kernel_sums(panels, rows, np.zeros(len(rows)), room)[1]
                for rows, weights in vectors
            ]
        )
        wins = sums + sums.transpose(1, 0, 2) + biases > 0
        votes = (wins & is_pair).sum(axis=1) + (~wins & is_pair).sum(axis=0)
        return np.asarray(votes.argmax(axis=0)[: part.stop - part.start])

    depth = max(1, _TEST_CELLS // max(largest, n_classes**2) // 16) * 16
    return np.concatenate(parallel_map(decide, spans(len(test), depth)))
