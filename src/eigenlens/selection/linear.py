"""Least squares and linear discriminant analysis, for every number of components at once.

Both solve a system in the scores' covariance C (within the classes, for a discriminant). The
Cholesky factor of C's leading block is the leading block of C's factor. So in the coordinates that
the factor whitens, each further component only adds one term to every prediction.
"""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from eigenlens.kernels.threads import parallel_map, spans
from eigenlens.selection.learner import (
    Advance,
    Estimator,
    FittedLearner,
    Fold,
    Learner,
    Setting,
    in_unit,
    plain_unit,
    weighting,
)

_LEAST_EIGENVALUE = 1e-8  # of the correlations; scikit-learn's discriminant drops smaller ones
_BLOCK_CELLS = 400_000
_DECISION_CELLS = 50_000  # so that the running sums stay in cache


@dataclass(frozen=True, eq=False)
class Linear(Learner):
    class_weights: np.ndarray | None = None  # by class code; they multiply the priors
    name = "linear"
    is_slow = False

    @property
    def settings(self) -> Sequence[Setting]:
        return [weighting(self.class_weights)]

    def estimators(self, classes: np.ndarray | None) -> Sequence[Estimator]:
        from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
        from sklearn.linear_model import LinearRegression

        return [LinearRegression() if classes is None else LinearDiscriminantAnalysis()]

    def fit(
        self, scores: np.ndarray, targets: np.ndarray, classes: np.ndarray | None
    ) -> FittedLinear:
        return _System.of(scores, targets, classes, self.class_weights).solved(scores.shape[1])

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        system = _System.of(fold.train[:, : ks[-1]], fold.targets, fold.classes, self.class_weights)
        predictions = np.empty((len(ks), len(fold.test)), fold.targets.dtype)
        n_regular = bisect_left(ks, True, key=system.is_singular)
        if n_regular:
            system.follow_path(fold.test, ks[:n_regular], predictions[:n_regular])
        for slot in range(n_regular, len(ks)):
            predictions[slot] = system.solved(ks[slot]).predict(fold.test[:, : ks[slot]])
        advance(len(ks))
        return predictions[None]


@dataclass(frozen=True, eq=False)
class FittedLinear(FittedLearner):
    coefficients: np.ndarray  # (classes, k); one row for a regression
    intercepts: np.ndarray  # (classes,)

    about_probabilities = (
        "Probabilities are the discriminant's: they take each class to be Gaussian, "
        "with one covariance for all."
    )

    def is_sound(self, n_components: int, n_classes: int) -> bool:
        width = max(n_classes, 1)
        return (self.coefficients.shape, self.intercepts.shape) == ((width, n_components), (width,))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        if len(self.intercepts) == 1:  # row by row, so that the batch cannot change a last digit
            rows = np.ascontiguousarray(scores, np.float64)
            return np.asarray(np.vecdot(rows, self.coefficients[0]) + self.intercepts[0])
        return np.asarray((scores @ self.coefficients.T + self.intercepts).argmax(axis=1))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        decisions = scores @ self.coefficients.T + self.intercepts
        odds = np.exp(decisions - decisions.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True))


@dataclass(frozen=True, eq=False)
class _System:
    """The normal equations, for the standardised scores `(scores - centre) * factors`."""

    centre: np.ndarray  # (k,)
    factors: np.ndarray  # (k,); 0 for a null component
    correlations: np.ndarray  # (k, k)
    sides: np.ndarray  # (classes, k): the class means, or one row of covariances with the label
    offsets: np.ndarray  # (classes,): the log priors, or the label's mean

    @classmethod
    def of(
        cls,
        scores: np.ndarray,
        targets: np.ndarray,
        classes: np.ndarray | None,
        class_weights: np.ndarray | None,
    ) -> _System:
        (n_rows, width), unit = scores.shape, plain_unit(scores[:, 0])
        codes = np.zeros(n_rows, np.intp) if classes is None else targets
        counts = np.bincount(codes, minlength=1 if classes is None else len(classes))
        members = np.split(np.argsort(codes, kind="stable"), np.cumsum(counts)[:-1])
        sums = parallel_map(lambda rows: scores[rows].sum(axis=0, dtype=np.float64), members)
        means = np.array(sums) * unit / np.maximum(counts, 1)[:, None]
        centre = counts @ means / n_rows
        labels = targets - targets.mean()

        def moments(rows: slice) -> np.ndarray:
            block = in_unit(scores[rows], unit)
            block -= means[codes[rows]]
            return np.vstack([block.T @ block, labels[rows] @ block]) / n_rows

        total_moments = reduce(
            np.add, parallel_map(moments, spans(n_rows, _BLOCK_CELLS // width + 1))
        )
        covariances, with_label = total_moments[:-1], total_moments[-1]
        sides = with_label[None] if classes is None else (means - centre) * (counts > 0)[:, None]
        within = np.diag(covariances)
        total = within + counts @ (means - centre) ** 2 / n_rows
        rounding = (2e-6 if scores.dtype == np.float32 else 1e-10) ** 2
        # The floor keeps a component that does not vary within the classes: it tells them apart.
        spreads = np.sqrt(np.maximum(within, rounding * total))
        factors = np.divide(1, spreads, out=np.zeros(width), where=total > rounding * total.max())
        correlations = covariances * factors * factors[:, None]
        np.fill_diagonal(correlations, 1.0)
        priors = counts if class_weights is None else counts * class_weights
        with np.errstate(divide="ignore"):  # a class that this fold lacks is never predicted
            offsets = (
                targets.mean(keepdims=True) if classes is None else np.log(priors / priors.sum())
            )
        return cls(centre / unit, factors * unit, correlations, sides * factors, offsets)

    def is_singular(self, k: int) -> bool:
        """Once true, it stays true for every larger k, since the eigenvalues interlace."""
        return bool(np.linalg.eigvalsh(self.correlations[:k, :k])[0] <= _LEAST_EIGENVALUE)

    def solved(self, k: int) -> FittedLinear:
        """By the pseudo-inverse, which also serves where there are too few rows for k."""
        values, vectors = np.linalg.eigh(self.correlations[:k, :k])
        kept = values > _LEAST_EIGENVALUE
        whitener = vectors[:, kept] / np.sqrt(values[kept])
        sides = self.sides[:, :k] @ whitener
        coefficients = sides @ whitener.T * self.factors[:k]
        intercepts = self.offsets - coefficients @ self.centre[:k]
        if len(sides) > 1:
            intercepts -= np.vecdot(sides, sides) / 2
        return FittedLinear(coefficients, intercepts)

    def follow_path(self, test: np.ndarray, ks: Sequence[int], predictions: np.ndarray) -> None:
        """Fill in the (ks, rows) predictions, for values of k that are not singular."""
        most, n_classes = ks[-1], len(self.sides)
        whitener = np.tril(np.linalg.inv(np.linalg.cholesky(self.correlations[:most, :most])))
        sides = whitener @ self.sides[:, :most].T
        offsets = self.offsets - np.cumsum(sides**2, axis=0) / 2
        # The first of the best classes is the one that counts down from the most.
        countdown = np.arange(n_classes, 0, -1, dtype=np.min_scalar_type(n_classes))[:, None]

        def answer(rows: slice) -> None:
            terms = whitener @ ((test[rows, :most] - self.centre[:most]) * self.factors[:most]).T
            if n_classes == 1:
                sums = np.cumsum(terms * sides, axis=0)
                predictions[:, rows] = sums[np.subtract(ks, 1)] + self.offsets
                return
            sums = np.zeros((n_classes, terms.shape[1]))
            for slot, (done, k) in enumerate(zip([0, *ks], ks, strict=False)):
                sums += np.dot(sides[done:k].T, terms[done:k])
                decisions = sums + offsets[k - 1, :, None]
                is_best = decisions == decisions.max(axis=0)
                predictions[slot, rows] = n_classes - (is_best * countdown).max(axis=0)

        parallel_map(answer, spans(len(test), _DECISION_CELLS // max(n_classes, 10) + 1))
