"""How predictions are scored."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from eigenlens.core.labels import is_known, is_whole
from eigenlens.core.names import nearest
from eigenlens.errors import InputError
from eigenlens.messages import option
from eigenlens.selection.estimators import EstimatorLearner, Scorer
from eigenlens.selection.learner import Advance, Estimator, Fold, Learner
from eigenlens.selection.task import Task, TaskName

_OWN = {"accuracy": "accuracy", "balanced_accuracy": "balanced accuracy", "r2": "R²"}  # and titles
_SHORT_NAMES = {
    "r²": "r2",
    "rmse": "neg_root_mean_squared_error",
    "mse": "neg_mean_squared_error",
    "mae": "neg_mean_absolute_error",
    "mcc": "matthews_corrcoef",
    "auc": "roc_auc",
}
# scikit-learn's scorers that look at predictions alone, so that the built-in paths can serve them.
_OF_CLASSES = ("accuracy", "balanced_accuracy", "f1", "precision", "recall", "jaccard", "matthews")
_OF_MEASUREMENTS = (
    *("r2", "explained_variance", "d2_absolute"),
    *("neg_mean_", "neg_median_", "neg_root_mean_", "neg_max_"),
)
_OF_PROBABILITIES = ("roc_auc", "average_precision", "neg_log_loss", "neg_brier", "top_k")
_TWO_CLASS = ("f1", "precision", "recall", "jaccard")


@dataclass(frozen=True, eq=False)
class Metric:
    """Higher is better."""

    key: str  # as scikit-learn names it; "score" for a callable or an estimator's own
    scorer: Scorer | None = None  # None for the three that are computed here
    variance: float | None = None  # of all labels, for R² in folds too small to have their own
    positive: int | None = None  # the class that a two-class metric is about

    @classmethod
    def of(cls, scoring: str | Scorer | None, task: Task, estimator: object = None) -> Metric:
        """`scoring` as in scikit-learn. None is the estimator's own score: accuracy or R²."""
        if scoring is None and _has_usual_score(estimator):
            return cls("r2" if task.classes is None else "accuracy")
        if scoring is None or callable(scoring):
            return cls("score", scoring or _own_score)
        if not isinstance(scoring, str):
            raise InputError("A sweep takes one metric: give it as a name or a callable.")
        key = _key(scoring)
        if key.startswith(_OF_CLASSES) and task.classes is None:
            raise InputError(
                f"The metric {scoring!r} is for classes, but the label is a measurement. "
                f"Choose 'r2' or 'rmse', or give {option('task', 'classify')}."
            )
        if key == "r2" and task.classes is not None and task.classes.dtype.kind == "O":
            raise InputError("The metric 'r2' needs numbers as labels. Choose 'accuracy' or 'f1'.")
        if key in _OWN and (key == "r2") == (task.classes is None):
            return cls(key)
        positive = None
        if key in _TWO_CLASS and task.classes is not None and len(task.classes) == 2:
            names = task.classes.tolist()
            positive = names.index(1) if 1 in names else int(np.bincount(task.targets).argmin())
        return cls(key, _named_scorer(key), positive=positive)

    @property
    def name(self) -> str:
        return _OWN.get(self.key, self.key)

    @property
    def needs_estimator(self) -> bool:
        return not self.key.startswith(_OF_CLASSES + _OF_MEASUREMENTS)

    def evaluate(
        self, learner: Learner, fold: Fold, truth: np.ndarray, ks: Sequence[int], advance: Advance
    ) -> tuple[np.ndarray, np.ndarray]:
        """The (settings, ks) scores of one fold, and the predictions behind them."""
        if self.needs_estimator:
            assert isinstance(learner, EstimatorLearner) and self.scorer
            try:
                return learner.evaluate(fold, (self.scorer, fold.decoded(truth)), ks, advance)
            except AttributeError as error:
                if self.key == "score" or "predict_proba" not in str(error):
                    raise
                raise InputError(
                    f"The metric {self.key!r} needs probabilities, which {learner.name} does not "
                    "give in a sweep. Choose another metric, or 'knn' or 'linear'."
                ) from error
        predictions = learner.predict(fold, ks, advance)
        scores = [self.scores(by_k, truth, fold.classes) for by_k in predictions]
        return np.array(scores), predictions

    def scores(
        self, predictions: np.ndarray, truth: np.ndarray, classes: np.ndarray | None
    ) -> np.ndarray:
        """The score of each row of `predictions`, which are codes where there are classes."""
        if self.scorer is not None:
            labels, rows = self._shown(truth, classes), np.empty((len(truth), 0))
            stand_ins = (
                _answering(self._shown(row, classes), labels, classes) for row in predictions
            )
            return np.array([self.scorer(stand_in, rows, labels) for stand_in in stand_ins])
        if self.key == "r2":
            errors = np.square(predictions - truth).mean(axis=1)
            variance = self.variance or truth.var()
            return np.asarray(1 - errors / variance if variance else 1.0 * (errors == 0))
        if self.key == "accuracy":
            return np.asarray((predictions == truth).mean(axis=1))
        sizes = np.bincount(truth)
        return np.asarray(
            ((predictions == truth) / sizes[truth]).sum(axis=1) / np.count_nonzero(sizes)
        )

    def baseline(self, task: Task, tests: Sequence[np.ndarray]) -> float | None:
        """The score of always answering with the commonest class, or the mean, in these folds."""
        if self.key == "r2" and task.classes is None:
            return 0.0
        if self.needs_estimator:
            from sklearn.dummy import DummyClassifier, DummyRegressor

            assert self.scorer
            rows = np.zeros((len(task.targets), 1))
            dummy = (DummyRegressor if task.classes is None else DummyClassifier)().fit(
                rows, task.labels
            )
        guess = task.targets.mean() if task.classes is None else np.bincount(task.targets).argmax()
        try:
            scores = [
                self.scorer(dummy, rows[test], task.labels[test])
                if self.scorer and self.needs_estimator
                else self.scores(np.full((1, len(test)), guess), task.targets[test], task.classes)[
                    0
                ]
                for test in tests
            ]
        except (AttributeError, TypeError, ValueError) as error:
            if self.key == "score":  # the user's scorer may need more of an estimator
                return None
            raise InputError(
                f"The metric {self.key!r} does not suit this label: {error}"
            ) from error
        return float(np.mean(scores)) if np.isfinite(scores).all() else None

    def _shown(self, targets: np.ndarray, classes: np.ndarray | None) -> np.ndarray:
        """Labels for a scorer. Codes serve those of classes, and keep NO_CLASS apart."""
        if self.positive is not None:
            return np.asarray(targets == self.positive, np.int8)
        return targets if classes is None or self.key.startswith(_OF_CLASSES) else classes[targets]


def implied_task(scoring: str | Scorer | None, labels: np.ndarray) -> TaskName | None:
    """Whole numbers can be classes or measurements, and a named metric tells which is meant."""
    if not isinstance(scoring, str) or labels.dtype.kind not in "fi":
        return None
    if _key(scoring).startswith(_OF_MEASUREMENTS):
        return "regress"
    is_for_classes = _key(scoring).startswith((*_OF_CLASSES, *_OF_PROBABILITIES))
    return "classify" if is_for_classes and is_whole(labels[is_known(labels)]) else None


def _key(name: str) -> str:
    key = name.lower().replace("-", "_").replace(" ", "_")
    return _SHORT_NAMES.get(key, key)


def _named_scorer(key: str) -> Scorer:
    from sklearn.metrics import get_scorer, get_scorer_names, make_scorer

    if key not in get_scorer_names():
        close = nearest(key, [*get_scorer_names(), *_SHORT_NAMES])
        raise InputError(
            f"There is no metric {key!r}. {f'Did you mean {close!r}? ' if close else ''}"
            "Give the name of a scikit-learn scorer, such as 'f1_macro' or 'roc_auc'."
        )
    if key.startswith(
        "precision"
    ):  # undefined, with a warning, for a class that is never predicted
        from sklearn.metrics import precision_score

        average = key.partition("_")[2] or "binary"
        return make_scorer(precision_score, average=average, zero_division=0)
    return get_scorer(key)


def _has_usual_score(estimator: object) -> bool:
    if estimator is None or isinstance(estimator, str):
        return True
    from sklearn.base import ClassifierMixin, RegressorMixin

    return getattr(type(estimator), "score", None) in (
        None,
        ClassifierMixin.score,
        RegressorMixin.score,
    )


def _own_score(fitted: Estimator, scores: np.ndarray, labels: np.ndarray) -> float:
    return float(fitted.score(scores, labels))  # type: ignore[attr-defined]


def _answering(
    predictions: np.ndarray, labels: np.ndarray, classes: np.ndarray | None
) -> Estimator:
    """A stand-in estimator that gives a scorer these predictions."""
    stand_in = _stand_in_type(classes is None)()

    def predict(rows: np.ndarray) -> np.ndarray:
        return predictions

    stand_in.predict = predict
    stand_in.classes_ = np.union1d(labels, [0, 1]) if labels.dtype.kind == "i" else classes
    return stand_in


@cache
def _stand_in_type(is_regressor: bool) -> type:
    from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

    return type("Answers", (RegressorMixin if is_regressor else ClassifierMixin, BaseEstimator), {})
