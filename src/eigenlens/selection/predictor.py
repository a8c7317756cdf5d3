"""A learner fitted to scores, which can be saved without a pickle and used again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, fields, replace

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import is_known, typed
from eigenlens.core.results import Sweep
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.messages import option
from eigenlens.selection.estimators import FittedEstimator
from eigenlens.selection.learner import FittedLearner, Learner, Setting
from eigenlens.selection.learners import BUILT_IN, make_learners
from eigenlens.selection.metrics import Metric
from eigenlens.selection.svm import Svm
from eigenlens.selection.svm_fitted import FittedSvm
from eigenlens.selection.task import Task
from eigenlens.selection.validation import Progress, Validation


@dataclass(frozen=True, eq=False, repr=False)
class Predictor:
    name: str  # the learner's
    settings: Setting
    fitted: FittedLearner
    classes: np.ndarray | None  # sorted; None for a regression
    metric: Metric  # what a labelled test set is scored by

    @classmethod
    def fit(cls, learner: Learner, scores: np.ndarray, task: Task) -> Predictor:
        if not scores.shape[1]:
            raise InputError("A prediction needs at least 1 component.")
        fitted = learner.fit(scores, task.targets, task.classes)
        return cls(learner.name, learner.settings[0], fitted, task.classes, Metric.of(None, task))

    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Each row's label."""
        if not len(scores):
            return np.zeros(0) if self.classes is None else self.classes[:0]
        answers = self.fitted.predict(scores)
        return answers if self.classes is None or not self.can_save else self.classes[answers]

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(rows, classes). `about_probabilities` says what they are."""
        if self.classes is None:
            raise InputError(
                "The label is a measurement, so there are no classes to give probabilities for. "
                f"Ask for the predictions alone, or train with {option('task', 'classify')}."
            )
        return (
            self.fitted.probabilities(scores) if len(scores) else np.zeros((0, len(self.classes)))
        )

    @property
    def about_probabilities(self) -> str:
        weighted = " Every class is taken to be equally common." * ("class_weight" in self.settings)
        return self.fitted.about_probabilities + weighted

    def score(self, labels: np.ndarray, predictions: np.ndarray) -> tuple[str, float]:
        """The metric's name, and its value over the rows that have a label; NaN if none has."""
        known = is_known(labels)
        labels, predictions = typed(labels[known]), typed(predictions[known])
        if not len(labels) or (self.classes is None and labels.dtype.kind == "O"):
            return self.metric.name, np.nan
        classes = self.classes
        if classes is not None:
            parts = [classes, labels, predictions]
            if any(part.dtype.kind == "O" for part in parts):
                parts = [part.astype(str) for part in parts]
            # Known classes keep their codes, and labels that training never saw get new ones.
            names = list(dict.fromkeys(name for part in parts for name in part.tolist()))
            codes, classes = {name: code for code, name in enumerate(names)}, np.array(names)
            labels, predictions = (
                np.array([codes[n] for n in part.tolist()]) for part in parts[1:]
            )
        else:
            labels = labels.astype(np.float64)
        return self.metric.name, float(self.metric.scores(predictions[None], labels, classes)[0])

    @property
    def can_save(self) -> bool:
        return not isinstance(self.fitted, FittedEstimator)

    def state(self) -> tuple[dict[str, object], dict[str, np.ndarray]]:
        """Plain values for JSON, and arrays of numbers."""
        if not self.can_save:
            raise InputError(
                f"A {self.name} could be saved only as a pickle, which can run code when it is "
                "opened. Save the PCA alone, or use 'knn', 'svm' or 'linear' as the classifier."
            )
        record = {
            "learner": self.name,
            "settings": dict(self.settings),
            "classes": None if self.classes is None else self.classes.tolist(),
            "metric": self.metric.key,
            "positive": self.metric.positive,
        }
        arrays = {name: getattr(self.fitted, name) for name in _array_names(type(self.fitted))}
        return record, {name: np.ascontiguousarray(array) for name, array in arrays.items()}

    def __repr__(self) -> str:
        what = "a measurement" if self.classes is None else f"{len(self.classes)} classes"
        return f"<Predictor: {self.name} for {what}>"


def train_predictor(
    scores: np.ndarray,
    labels: np.ndarray,
    validation: Validation,
    sweep: Sweep | None,
    progress: Progress,
) -> Predictor:
    """The sweep's winning learner, or without a sweep the first, fitted to all labelled rows."""
    progress("Training", None)
    if not (known := is_known(labels)).all():
        scores, labels = scores[known], labels[known]
    if not len(labels):
        raise UnusableLabelError("No row has a label, so there is nothing to learn from.")
    regresses = validation.regresses(labels, scores) if sweep is None else sweep.rmse is not None
    task = Task.of(labels, regresses)
    metric = validation.metric_for(task)
    learner = validation.learners(task, metric, len(scores))[0]
    if sweep is not None and isinstance(validation.classifier, str | None):
        won = sweep.settings
        learner = make_learners(
            sweep.classifier.lower(),
            task.classes,
            [int(won["neighbors"])] if "neighbors" in won else [],
            [float(won["C"])] if "C" in won else [],
            [task.balancing_weights if "class_weight" in won else None],
        )[0]
    predictor = Predictor.fit(learner, scores, task)
    if (
        isinstance(learner, Svm)
        and isinstance(svm := predictor.fitted, FittedSvm)
        and not regresses
    ):
        predictor = replace(predictor, fitted=learner.calibrated(svm, scores, task.targets))
    if metric.needs_estimator:  # a test set is scored by its predictions alone
        metric = Validation().metric_for(task)
    return replace(predictor, metric=metric)


def load_predictor(
    record: Mapping[str, Data], arrays: Mapping[str, np.ndarray], n_components: int
) -> Predictor:
    """From what `state` gave. Damage raises ValueError, KeyError or TypeError."""
    name, classes = str(record["learner"]), record["classes"]
    kind = BUILT_IN[name.lower()]
    parts = {part: arrays[part] for part in _array_names(kind)}
    if not all(a.dtype.kind in "fi" and np.isfinite(a).all() for a in parts.values()):
        raise ValueError("the learner holds values that are not finite numbers")
    if classes is not None:
        if not isinstance(classes, list) or len({*classes} - {None}) < max(len(classes), 2):
            raise ValueError("the learner's classes are not two or more distinct labels")
        classes = typed(np.array(classes, object))
    fitted, n_classes = kind(**parts), 0 if classes is None else len(classes)
    if not fitted.is_sound(n_components, n_classes):
        raise ValueError("the learner's arrays do not agree with each other or with the PCA")
    metric = Metric.of(str(record["metric"]), Task(np.arange(n_classes), classes))
    if metric.needs_estimator or record["positive"] not in (None, 0, 1):
        raise ValueError("the learner's metric is not one that is saved")
    metric = replace(metric, positive=record["positive"])
    return Predictor(name, dict(record["settings"]), fitted, classes, metric)


def _array_names(kind: Data) -> list[str]:
    return [field.name for field in fields(kind)]
