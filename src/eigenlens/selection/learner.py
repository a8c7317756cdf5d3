"""What a sweep and a predictor need of a classifier or regressor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Protocol, Self

import numpy as np

Advance = Callable[[float], None]  # told how many more values of k are done, fractions included
Setting = Mapping[str, float | str]

USUAL_FOLDS = 5
_ORDINARY = 1e-5  # scores within this factor of 1 are safe as they are
NO_CLASS = -1  # the code of a prediction that is none of the classes


class Estimator(Protocol):
    """A scikit-learn classifier or regressor."""

    def fit(self, X: np.ndarray, y: np.ndarray, /) -> Self: ...

    def predict(self, X: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Fold:
    """Scores on the training side's own components. Classes are coded 0, 1, ... in sorted order."""

    train: np.ndarray
    targets: np.ndarray
    test: np.ndarray
    classes: np.ndarray | None  # None for a continuous label

    def decoded(self, targets: np.ndarray) -> np.ndarray:
        return targets if self.classes is None else self.classes[targets]

    def in_plain_units(self, k: int) -> Fold:
        """The first k scores over a power of two: no ratio changes, and no square overflows."""
        unit = min(plain_unit(self.train[:, :k]), plain_unit(self.test[:, :k]))
        if _ORDINARY < unit < 1 / _ORDINARY and self.train.dtype == np.float64:
            return replace(self, train=self.train[:, :k], test=self.test[:, :k])
        train, test = (in_unit(part[:, :k], unit) for part in (self.train, self.test))
        return replace(self, train=train, test=test)


def plain_unit(scores: np.ndarray) -> float:
    """The power of two that brings the largest score to between 1/2 and 1."""
    peak = max(scores.max(initial=0), -scores.min(initial=0))
    return float(np.ldexp(1.0, -max(int(np.frexp(peak)[1]), -1000) if peak else 1000))


def in_unit(scores: np.ndarray, unit: float) -> np.ndarray:
    return np.asarray(np.multiply(scores, unit, dtype=np.float64, order="C"))


def no_progress(amount: float) -> None:
    """An `Advance` for work that nobody watches."""


class FittedLearner(ABC):
    """The built-in ones are dataclasses of arrays, which is all that is saved of them."""

    about_probabilities: str

    @abstractmethod
    def predict(self, scores: np.ndarray) -> np.ndarray:
        """Class codes, or measurements."""

    @abstractmethod
    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        """(rows, classes)."""

    def is_sound(self, n_components: int, n_classes: int) -> bool:
        """Whether arrays from a file agree with each other. A regression has 0 classes."""
        return False


class Learner(ABC):
    name: str
    is_slow = True  # whether each further k costs about as much as the first

    @property
    @abstractmethod
    def settings(self) -> Sequence[Setting]:
        """The variants that one call of `predict` tries."""

    @abstractmethod
    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        """(settings, ks, test rows) predictions, each from the first k scores; ks ascend."""

    @abstractmethod
    def fit(
        self, scores: np.ndarray, targets: np.ndarray, classes: np.ndarray | None
    ) -> FittedLearner:
        """The first of `settings`, fitted to all the columns."""

    @abstractmethod
    def estimators(self, classes: np.ndarray | None) -> Sequence[Estimator]:
        """scikit-learn's equivalent of each setting, for a scorer that needs an estimator."""

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        """Whether one fold keeps every core busy. If not, folds run side by side."""
        return False


def weighting(class_weights: np.ndarray | None) -> Setting:
    return {} if class_weights is None else {"class_weight": "balanced"}
