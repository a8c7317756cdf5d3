"""A one-against-one RBF SVM, warm-started along k; an SVR for measurements."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal

import numpy as np

from eigenlens.core.labels import stratified_sample
from eigenlens.kernels.compiler import kernels_allowed
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.kernels.threads import interruptible, thread_count
from eigenlens.selection.estimators import EstimatorLearner
from eigenlens.selection.learner import (
    Advance,
    Estimator,
    Fold,
    Learner,
    Setting,
    in_unit,
    plain_unit,
)
from eigenlens.selection.svm_fitted import FittedSvm, coupled, kernel_rows

DEFAULT_C = 200.0
_LEAST_ROWS = 600
_LEAST_ROWS_PER_CLASS = 40  # below either, libsvm is done before this path's overhead is paid
_CALIBRATION_ROWS = 2000
_CALIBRATION_CELLS = 500_000
_SLOPES = np.geomspace(0.03, 12, 28)


@dataclass(frozen=True, eq=False)
class Svm(Learner):
    C: float = DEFAULT_C
    gamma: float | str = "scale"
    tol: float = 1e-3
    class_weights: np.ndarray | Literal["balanced"] | None = None  # by class code
    is_balanced: bool = False  # whether those weights are the whole job's, to be reported
    name = "SVM"

    @property
    def settings(self) -> Sequence[Setting]:
        return [{"C": self.C} | ({"class_weight": "balanced"} if self.is_balanced else {})]

    def estimators(self, classes: np.ndarray | None) -> Sequence[Estimator]:
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC, SVR

        if classes is None:  # standardised, since an SVR's settings are in the label's unit
            return [TransformedTargetRegressor(SVR(C=self.C), transformer=StandardScaler())]
        weights: object = self.class_weights
        if isinstance(weights, np.ndarray):
            weights = dict(zip(classes.tolist(), weights.tolist(), strict=True))
        return [SVC(C=self.C, gamma=self.gamma, tol=self.tol, class_weight=weights)]

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return n_classes * (n_classes - 1) >= 6 * thread_count() and n_rows > 500 * n_classes

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        if self.gamma == "scale":
            fold = fold.in_plain_units(ks[-1])
        if fold.classes is None:
            return EstimatorLearner(self.estimators(None)[0]).predict(fold, ks, advance)
        present, codes = np.unique(fold.targets, return_inverse=True)
        if len(present) == 1:
            return np.full((1, len(ks), len(fold.test)), present[0])
        svm, classes = self._for_classes(present), np.arange(len(present))
        if not _suits_path(codes):
            libsvm = EstimatorLearner(svm.estimators(classes)[0])
            return present[
                libsvm.predict(replace(fold, targets=codes, classes=classes), ks, advance)
            ]
        predictions = np.empty((1, len(ks), len(fold.test)), fold.targets.dtype)
        for slot, fitted in enumerate(svm.path(fold.train, codes, ks)):
            test = kernel_rows(fold.test[:, : ks[slot]], fitted.factor[0])
            predictions[0, slot] = present[fitted.vote(test)]
            advance(1)
        return predictions

    def fit(self, scores: np.ndarray, targets: np.ndarray, classes: np.ndarray | None) -> FittedSvm:
        unit = plain_unit(scores) if self.gamma == "scale" else 1.0
        scores = in_unit(scores, unit)
        if classes is None:
            fitted = self._regression(scores, targets)
        elif _suits_path(targets):
            fitted = next(self.path(scores, targets, [scores.shape[1]]))
        else:
            fitted = self._by_libsvm(scores, targets)
        return replace(fitted, factor=fitted.factor * unit)

    def calibrated(self, fitted: FittedSvm, scores: np.ndarray, codes: np.ndarray) -> FittedSvm:
        """With the slope that best foretells a quarter of a sample, held out from a trial fit."""
        rows = stratified_sample(codes.astype(str), len(codes), _CALIBRATION_ROWS)
        rows = rows[np.argsort(codes[rows], kind="stable")]
        place_in_class = np.arange(len(rows)) - np.searchsorted(codes[rows], codes[rows])
        train, test = rows[place_in_class % 4 != 1], rows[place_in_class % 4 == 1]
        n_classes = len(fitted.sizes)
        if not len(test) or len(np.unique(codes[train])) < n_classes:
            return fitted
        test = test[:: len(test) * n_classes**2 // _CALIBRATION_CELLS + 1]
        trial = self.fit(scores[train], codes[train], np.arange(n_classes))
        decisions = trial.decisions(kernel_rows(scores[test], trial.factor[0]))
        weights, truth = self._weights(codes)[codes[test]], (np.arange(len(test)), codes[test])
        logs = (np.log(coupled(decisions, slope)[truth] + 1e-12) for slope in _SLOPES)
        # The last term is a mild prior, since a few rows that are all right would allow any slope.
        evidence = np.array([log @ weights / weights.mean() for log in logs]) - 0.1 * _SLOPES
        return replace(fitted, slope=_SLOPES[[evidence.argmax()]])

    def path(self, scores: np.ndarray, codes: np.ndarray, ks: Sequence[int]) -> Iterator[FittedSvm]:
        """The SVM of the first k scores, for each k. Every code from 0 up must have a row."""
        with holding_off_forks():
            from eigenlens.selection.svm_pair import Stalled
            from eigenlens.selection.svm_path import OneAgainstOne

        pairs = OneAgainstOne(codes, self.C * self._weights(codes), self.tol)
        for last, k in zip([0, *ks], ks, strict=False):
            if k > 1.6 * last:  # too different a problem for the last solution to help
                pairs.reset()
            factor = self._factor(scores[:, :k])
            rows = kernel_rows(scores[:, :k], factor)
            try:
                pairs.solve(rows)
            except Stalled:
                yield self._by_libsvm(scores[:, :k], codes)
                continue
            support = np.flatnonzero(pairs.against.any(axis=1))
            support = support[np.argsort(codes[support], kind="stable")]
            sizes = np.bincount(codes[support], minlength=len(pairs.biases))
            yield _fitted(rows[support], sizes, pairs.against[support], pairs.biases.copy(), factor)

    def _by_libsvm(self, scores: np.ndarray, codes: np.ndarray) -> FittedSvm:
        classes = np.arange(codes.max() + 1)
        svc = vars(interruptible(partial(self.estimators(classes)[0].fit, scores, codes)))
        support, sign = svc["support_"], -1 if len(classes) == 2 else 1  # two classes are flipped
        against = np.zeros((len(support), len(classes)))
        against[classes != codes[support, None]] = sign * svc["dual_coef_"].T.ravel()
        biases = np.zeros((len(classes), len(classes)))
        biases[np.triu_indices(len(classes), 1)] = sign * svc["intercept_"]
        factor, sizes = self._factor(scores), np.bincount(codes[support], minlength=len(classes))
        return _fitted(kernel_rows(scores[support], factor), sizes, against, biases, factor)

    def _regression(self, scores: np.ndarray, targets: np.ndarray) -> FittedSvm:
        from sklearn.svm import SVR

        mean, spread, factor = targets.mean(), targets.std() or 1.0, self._factor(scores)
        svr = interruptible(partial(SVR(C=self.C).fit, scores, (targets - mean) / spread))
        vectors, bias = kernel_rows(scores[svr.support_], factor), mean + spread * svr.intercept_
        return _fitted(
            vectors, np.array([len(vectors)]), spread * svr.dual_coef_.T, bias[None], factor
        )

    def _factor(self, scores: np.ndarray) -> float:
        gamma = self.gamma
        if isinstance(gamma, str):
            spread = float(scores.var(dtype=np.float64)) if gamma == "scale" else 1.0
            gamma = 1 / (scores.shape[1] * spread) if spread else 1.0
        return float(np.sqrt(2 * gamma / np.log(2)))

    def _weights(self, codes: np.ndarray) -> np.ndarray:
        if isinstance(self.class_weights, np.ndarray):
            return self.class_weights
        counts = np.bincount(codes)
        return counts.mean() / counts if self.class_weights else np.ones(len(counts))

    def _for_classes(self, present: np.ndarray) -> Svm:
        weights = self.class_weights
        return (
            replace(self, class_weights=weights[present])
            if isinstance(weights, np.ndarray)
            else self
        )


def _suits_path(codes: np.ndarray) -> bool:
    least = max(_LEAST_ROWS, _LEAST_ROWS_PER_CLASS * (int(codes.max()) + 1))
    return len(codes) >= least and kernels_allowed()


def _fitted(
    vectors: np.ndarray, sizes: np.ndarray, against: np.ndarray, biases: np.ndarray, factor: float
) -> FittedSvm:
    against = np.ascontiguousarray(against)  # as it will be once saved, so that sums repeat
    return FittedSvm(vectors, sizes, against, biases, np.array([factor]), slope=np.array([2.0]))
