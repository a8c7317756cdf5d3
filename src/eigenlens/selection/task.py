"""What is to be predicted: classes or a measurement."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Literal, TypeAlias

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.labels import is_continuous, is_known, is_whole
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.messages import option
from eigenlens.selection.learner import USUAL_FOLDS, Estimator

Classifier: TypeAlias = str | Estimator
TaskName = Literal["classify", "regress"]

_RARE_BELOW = 0.2  # of the largest class
_STRAY_SHARE = 0.01


@dataclass(frozen=True, eq=False)
class Task:
    targets: np.ndarray  # class codes, or the measurements themselves
    classes: np.ndarray | None

    @classmethod
    def of(cls, labels: np.ndarray, is_regression: bool) -> Task:
        """From `typed` labels."""
        known = np.isfinite(labels) if labels.dtype.kind == "f" else is_known(labels)
        if not known.all():
            raise UnusableLabelError(
                f"The label of row {np.argmin(known)} (counting from 0) is missing or infinite. "
                "Give it one, or leave that row out."
            )
        if is_regression and labels.dtype.kind not in "fiub":
            raise InputError("A regression needs numbers as labels. For text, classify instead.")
        if (labels == labels[0]).all():
            raise UnusableLabelError(
                f"Every label is {labels[:1].tolist()[0]!r}, so there is nothing to predict. "
                "Choose a label with two values or more."
            )
        if is_regression:
            return cls(labels.astype(np.float64), None)
        classes, codes = np.unique(labels, return_inverse=True)
        if classes.dtype.kind == "f" and is_whole(classes):  # floats only to hold a gap
            classes = classes.astype(np.int64)
        return cls(codes.astype(np.int16 if len(classes) < 2**15 else np.int32), classes)

    @property
    def labels(self) -> np.ndarray:
        return self.targets if self.classes is None else self.classes[self.targets]

    @property
    def has_rare_class(self) -> bool:
        """Whether accuracy would hardly notice one of the classes being missed."""
        return self.classes is not None and bool(self.balancing_weights.max() > 1 / _RARE_BELOW)

    @property
    def balancing_weights(self) -> np.ndarray:
        """What makes each class count as much as the largest. A stray is not made to."""
        sizes = np.bincount(self.targets)
        return np.where(strays(sizes, sizes, USUAL_FOLDS), 1.0, sizes.max() / sizes)


def strays(sizes: np.ndarray, subjects: np.ndarray, folds: int) -> np.ndarray:
    """The classes to pass over: those seen once, and too small ones that are a trifle together.

    `sizes` counts each class's rows, and `subjects` its independent groups of rows.
    """
    small = subjects < folds
    is_trifle = sizes[small].sum() <= _STRAY_SHARE * sizes.sum() and (~small).sum() >= 2
    return small if is_trifle else subjects < 2


def is_regression(
    labels: np.ndarray, values: Matrix, classifier: Classifier | None, task: TaskName | None
) -> bool:
    """As the user or their estimator says, and otherwise as the labels look."""
    if task not in (None, "classify", "regress"):
        raise InputError(f"{option('task')} takes 'classify' or 'regress', not {task!r}.")
    if classifier is None or isinstance(classifier, str):
        return task == "regress" if task else is_continuous(labels, values)
    from sklearn.base import is_classifier

    regresses = not is_classifier(classifier)
    if task and regresses != (task == "regress"):
        raise InputError(f"A {type(classifier).__name__} cannot {task}. Leave out the task.")
    if not regresses and labels.dtype.kind == "f" and (fractions := labels % 1 > 0).any():
        raise InputError(
            f"The label is continuous (row {np.argmax(fractions)} holds a fraction), so it has no "
            "classes. Use a regressor, or 'knn', which adapts."
        )
    return regresses
