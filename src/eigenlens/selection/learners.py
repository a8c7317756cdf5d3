"""From the user's words, or their estimator, to the learners that do the work."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from numbers import Integral, Real
from typing import Literal, TypeAlias

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.names import listed
from eigenlens.errors import InputError
from eigenlens.messages import either, option
from eigenlens.selection.estimators import EstimatorLearner
from eigenlens.selection.knn import DEFAULT_NEIGHBOURS, FittedKnn, Knn
from eigenlens.selection.learner import FittedLearner, Learner
from eigenlens.selection.linear import FittedLinear, Linear
from eigenlens.selection.svm import DEFAULT_C, Svm
from eigenlens.selection.svm_fitted import FittedSvm
from eigenlens.selection.task import Classifier

Neighbors: TypeAlias = int | Iterable[int] | None
Costs: TypeAlias = float | Iterable[float] | None

BUILT_IN: dict[str, type[FittedLearner]] = {
    "knn": FittedKnn,
    "svm": FittedSvm,
    "linear": FittedLinear,
}
_MOST_NEIGHBOURS = 50  # beyond which an instance's own search is the faster
_FINEST_TOLERANCE = 1e-5  # the SVM path's gradients are float32


def checked_settings(
    classifier: Classifier | None, neighbors: Neighbors, C: Costs
) -> tuple[tuple[int, ...], tuple[float, ...]]:
    """The neighbour counts and values of C that were asked for, each once, in the order given."""
    is_named = classifier is None or (isinstance(classifier, str) and classifier in BUILT_IN)
    if not is_named and (not hasattr(classifier, "fit") or isinstance(classifier, type)):
        raise InputError(
            f"The classifier cannot be {classifier!r}. Give 'knn', 'svm' or 'linear'"
            f"{either(', or a scikit-learn estimator instance', '')}."
        )
    counts = _positive("neighbors", neighbors, Integral, "whole numbers from 1 up")
    costs = _positive("C", C, Real, "numbers above 0")
    for keyword, given, owner in (("neighbors", counts, "knn"), ("C", costs, "svm")):
        if given and classifier is not None and classifier != owner:
            raise InputError(
                f"{option(keyword)} is a setting of {option('classifier', owner)} alone. "
                "Choose that classifier, or leave the setting out."
            )
    return tuple(map(int, counts)), tuple(map(float, costs))


def _positive(keyword: str, given: Data, kind: type, what: str) -> list[float]:
    if given is None:
        return []
    numbers = list(given) if isinstance(given, Iterable) else [given]
    if not numbers or not all(isinstance(n, kind) and 0 < n < np.inf for n in numbers):  # type: ignore[operator]
        raise InputError(f"{option(keyword)} takes one or more {what}, not {given!r}.")
    return list(dict.fromkeys(numbers))


def make_learners(
    classifier: Classifier,
    classes: np.ndarray | None,
    neighbors: Sequence[int] = (),
    C: Sequence[float] = (),
    weightings: Sequence[np.ndarray | None] = (None,),
) -> list[Learner]:
    """Learners that between them try every setting. `weightings` are weights by class code."""
    if not isinstance(classifier, str):
        return [_own_path(classifier, classes) or EstimatorLearner(classifier)]
    if classifier == "knn":
        return [Knn(neighbors or (DEFAULT_NEIGHBOURS,), weightings)]
    if classifier == "linear":
        return [Linear(weights) for weights in weightings]
    return [
        Svm(cost, class_weights=weights, is_balanced=weights is not None)
        for weights in weightings
        for cost in C or (DEFAULT_C,)
    ]


def _own_path(given: Data, classes: np.ndarray | None) -> Learner | None:
    """A built-in learner that gives this estimator's answers, if there is one."""
    from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
    from sklearn.svm import SVC

    if (
        type(given) in (KNeighborsClassifier, KNeighborsRegressor)
        and (given.metric == "euclidean" or (given.metric, given.p) == ("minkowski", 2))
        and (given.weights, given.metric_params) == ("uniform", None)
        and given.n_neighbors in range(1, _MOST_NEIGHBOURS + 1)
    ):
        return Knn((int(given.n_neighbors),))
    if type(given) is not SVC or classes is None:
        return None
    numbers, weights = [given.C, given.tol], given.class_weight
    if given.gamma not in ("scale", "auto"):
        numbers.append(given.gamma)
    if isinstance(weights, dict):
        numbers += weights.values()
    if (
        (given.kernel, given.max_iter, given.break_ties) == ("rbf", -1, False)
        and getattr(given, "probability", False) is not True
        and all(isinstance(number, Real) and 0 < float(number) < np.inf for number in numbers)
        and given.tol >= _FINEST_TOLERANCE
        and (weights in (None, "balanced") or isinstance(weights, dict))
    ):
        return Svm(float(given.C), given.gamma, given.tol, _by_code(weights, classes))
    return None


def _by_code(
    weights: dict[object, float] | Literal["balanced"] | None, classes: np.ndarray
) -> np.ndarray | Literal["balanced"] | None:
    if not isinstance(weights, dict):
        return weights
    names = classes.tolist()
    # As in scikit-learn, a key too many does no harm where every class has its weight.
    if (unknown := [key for key in weights if key not in names]) and set(names) - set(weights):
        raise InputError(
            f"class_weight has the key {unknown[0]!r}, which is no class. Use the labels "
            f"themselves, of the same type as {names[0]!r}: {listed(names)}."
        )
    return np.array([weights.get(name, 1.0) for name in names], np.float64)
