"""How one fold is scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from eigenlens.errors import InputError
from eigenlens.selection.learner import Advance, Fold, Learner
from eigenlens.selection.outside import Outside
from eigenlens.selection.task import Task

# Scorers that look at predictions alone, so that our own paths can serve them.
_FROM_PREDICTIONS = (
    *("accuracy", "balanced_accuracy", "f1", "precision", "recall", "jaccard", "matthews"),
    *("r2", "explained_variance", "neg_mean_", "neg_median_", "neg_root_mean_"),
)


@dataclass(frozen=True, eq=False)
class Examiner:
    learner: Learner
    metric: str
    scorer: Any = None  # None for plain accuracy or R²
    needs_estimator: bool = False

    @classmethod
    def of(cls, task: Task, scoring: Any) -> Examiner:
        usual = "r2" if task.classes is None else "accuracy"
        learner = task.learner()
        if scoring == usual or (scoring is None and _has_usual_score(learner)):
            return cls(learner, "R²" if task.classes is None else "accuracy")
        from sklearn.metrics import check_scoring

        if not (scoring is None or isinstance(scoring, str) or callable(scoring)):
            raise InputError("A sweep takes one metric: give scoring as a name or a callable.")
        scorer = check_scoring(task.outside().estimator, scoring)
        if isinstance(scoring, str) and scoring.startswith(_FROM_PREDICTIONS):
            return cls(learner, scoring, scorer)
        return cls(task.outside(), scoring if isinstance(scoring, str) else "score", scorer, True)

    def examine(
        self, fold: Fold, truth: np.ndarray, ks: Sequence[int], advance: Advance
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The score at each k, and the predictions where there are any."""
        labels = fold.decoded(truth)
        if self.needs_estimator:
            assert isinstance(self.learner, Outside)
            return self.learner.score(fold, labels, self.scorer, ks, advance), None
        predictions = self.learner.predict(fold, ks, advance)
        if self.scorer is not None:
            scores = [
                self.scorer(_answering(fold.decoded(row), fold.classes), fold.test, labels)
                for row in predictions
            ]
            return np.array(scores), predictions
        if fold.classes is not None:
            return (predictions == truth).mean(axis=1), predictions
        misses, spread = np.square(predictions - truth).mean(axis=1), truth.var()
        return (1 - misses / spread if spread else 1.0 * (misses == 0)), predictions


def _has_usual_score(learner: Learner) -> bool:
    if not isinstance(learner, Outside):
        return True
    from sklearn.base import ClassifierMixin, RegressorMixin

    method = getattr(type(learner.estimator), "score", None)
    return method in (ClassifierMixin.score, RegressorMixin.score)


def _answering(predictions: np.ndarray, classes: np.ndarray | None) -> Any:
    """A stand-in estimator that gives a scorer these predictions."""
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    def predict(self: Any, X: Any) -> np.ndarray:
        return predictions

    kind = RegressorMixin if classes is None else ClassifierMixin
    return type("Answers", (kind, BaseEstimator), {"predict": predict, "classes_": classes})()
