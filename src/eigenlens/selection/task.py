"""The label and the learner of a sweep or a prediction, checked against each other."""

from __future__ import annotations

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from eigenlens.core.labels import is_continuous, is_known
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.selection.knn import Knn
from eigenlens.selection.learner import Learner
from eigenlens.selection.outside import Outside
from eigenlens.selection.svm import Svm

_MOST_NEIGHBOURS = 50
_FINEST_TOLERANCE = 1e-5  # the SVM path's gradients are float32


@dataclass(frozen=True, eq=False)
class Task:
    targets: np.ndarray  # class codes, or the measurements themselves
    classes: np.ndarray | None
    classifier: Any

    @classmethod
    def of(cls, y: Any, n_rows: int, classifier: Any) -> Task:
        labels = _labels(y, n_rows)
        if isinstance(classifier, str) and classifier in ("knn", "svm"):
            regression = is_continuous(labels)
        elif hasattr(classifier, "fit") and not isinstance(classifier, type):
            from sklearn.base import is_classifier

            regression = not is_classifier(classifier)
        else:
            raise InputError(
                f"The classifier cannot be {classifier!r}. "
                "Give 'knn', 'svm' or a scikit-learn estimator instance."
            )
        if regression:
            if labels.dtype.kind not in "fiub":
                raise InputError("A regressor needs numbers as labels. For text, use a classifier.")
            return cls(labels.astype(np.float64), None, classifier)
        if labels.dtype.kind == "f" and (labels != np.round(labels)).any():
            raise InputError(
                f"The label is continuous (row {np.argmax(labels != np.round(labels))} holds a "
                "fraction), so it has no classes. Use a regressor, or 'knn', which adapts."
            )
        classes, codes = np.unique(labels, return_inverse=True)
        if len(classes) < 2:
            raise UnusableLabelError(
                f"Every label is {classes.tolist()[0]!r}, so there is nothing to predict. "
                "Choose a label with two classes or more."
            )
        return cls(
            codes.astype(np.int16 if len(classes) < 2**15 else np.int32), classes, classifier
        )

    @property
    def labels(self) -> np.ndarray:
        return self.decoded(self.targets)

    def decoded(self, targets: np.ndarray) -> np.ndarray:
        return targets if self.classes is None else self.classes[targets]

    def learner(self) -> Learner:
        """Our own path where it gives the estimator's answers; otherwise the estimator."""
        if isinstance(self.classifier, str):
            if self.classifier == "knn":
                return Knn()
            return Svm() if self.classes is not None else self.outside()
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
        from sklearn.svm import SVC

        given: Any = self.classifier
        if (
            type(given) in (KNeighborsClassifier, KNeighborsRegressor)
            and (given.metric == "euclidean" or (given.metric, given.p) == ("minkowski", 2))
            and (given.weights, given.metric_params) == ("uniform", None)
            and given.n_neighbors in range(1, _MOST_NEIGHBOURS + 1)
        ):
            return Knn(given.n_neighbors)
        if type(given) is SVC and _suits_path(given):
            return Svm(given.C, given.gamma, given.tol, given.class_weight)
        return self.outside()

    def outside(self) -> Outside:
        if not isinstance(self.classifier, str):
            return Outside(self.classifier)
        from sklearn.compose import TransformedTargetRegressor
        from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
        from sklearn.preprocessing import StandardScaler
        from sklearn.svm import SVC, SVR

        if self.classifier == "knn":
            estimator = KNeighborsRegressor() if self.classes is None else KNeighborsClassifier()
        elif self.classes is None:  # standardised, since SVR's settings are in the label's unit
            estimator = TransformedTargetRegressor(SVR(C=Svm.C), transformer=StandardScaler())
        else:
            estimator = SVC(C=Svm.C)
        return Outside(estimator, self.classifier.upper())


def _suits_path(svc: Any) -> bool:
    numbers = [svc.C, svc.tol]
    if svc.gamma not in ("scale", "auto"):
        numbers.append(svc.gamma)
    if isinstance(svc.class_weight, dict):
        numbers += svc.class_weight.values()
    return (
        (svc.kernel, svc.max_iter, svc.break_ties) == ("rbf", -1, False)
        and svc.tol >= _FINEST_TOLERANCE
        and (svc.class_weight in (None, "balanced") or isinstance(svc.class_weight, dict))
        and all(isinstance(number, Real) and 0 < float(number) < np.inf for number in numbers)
    )


def _labels(y: Any, n_rows: int) -> np.ndarray:
    labels = np.asarray(y.to_numpy(na_value=None, dtype=object) if _is_nullable(y) else y)
    if labels.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"y has shape {labels.shape}, but X has {n_rows:,} rows. Give one label for each row."
        )
    labels = labels.ravel()
    known = np.isfinite(labels) if labels.dtype.kind == "f" else is_known(labels)
    if not known.all():
        raise InputError(
            f"The label of row {np.argmin(known)} (counting from 0) is missing or infinite. "
            "Give it one, or leave that row out."
        )
    return np.array(labels.tolist()) if labels.dtype.kind == "O" else labels


def _is_nullable(y: Any) -> bool:
    """Whether y is a pandas column whose missing value cannot be compared."""
    return hasattr(getattr(y, "dtype", None), "na_value") and hasattr(y, "to_numpy")
