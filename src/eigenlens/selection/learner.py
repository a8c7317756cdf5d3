"""What a sweep needs of a classifier or regressor."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

Advance = Callable[[float], None]  # told how many more values of k are done, fractions included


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
        peak = max(np.abs(part[:, :k]).max(initial=0) for part in (self.train, self.test))
        unit = np.ldexp(1.0, -max(int(np.frexp(peak)[1]), -1000))
        train, test = (
            np.multiply(part[:, :k], unit, dtype=np.float64, order="C")
            for part in (self.train, self.test)
        )
        return replace(self, train=train, test=test)


class Learner(ABC):
    name: str
    is_slow = True  # whether each further k costs about as much as the first

    @abstractmethod
    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        """(len(ks), test rows) predictions, each from the first k scores; ks ascend."""

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        """Whether one fold keeps every core busy. If not, folds run side by side."""
        return False
