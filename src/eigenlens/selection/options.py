"""What the user asked of the whole job's sweep, and the metric and learners that follow."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from eigenlens.core.arrays import Data, Matrix
from eigenlens.selection.estimators import Scorer
from eigenlens.selection.knn import DEFAULT_NEIGHBOURS
from eigenlens.selection.learner import Learner
from eigenlens.selection.learners import Costs, Neighbors, checked_settings, make_learners
from eigenlens.selection.metrics import Metric, implied_task
from eigenlens.selection.splits import (
    require_two_folds,
)
from eigenlens.selection.task import Classifier, Task, TaskName, is_regression

_NEIGHBOURS_FOR_RARE = (DEFAULT_NEIGHBOURS, 25)  # five neighbours seldom include a rare class


@dataclass(frozen=True)
class Validation:
    """What the user asked of a sweep. None leaves the choice to `validate`."""

    classifier: Classifier | None = None  # None: KNN beside the linear learner
    ks: Iterable[int] | None = None
    cv: Data = 5
    task: TaskName | None = None
    metric: str | Scorer | None = None
    neighbors: Neighbors = None
    C: Costs = None
    most_rows: float | None = None  # None: as many as take a few minutes at most
    on_dask: bool = False

    def __post_init__(self) -> None:
        counts, costs = checked_settings(self.classifier, self.neighbors, self.C)
        plain = {"neighbors": counts or None, "C": costs or None}
        if isinstance(self.ks, Iterable) and not isinstance(self.ks, range):
            plain["ks"] = tuple(self.ks)
        for name, value in plain.items():
            object.__setattr__(self, name, value)
        if self.fold_count is not None:
            require_two_folds(self.fold_count)

    @property
    def fold_count(self) -> int | None:
        """None where `cv` is a splitter, or the folds themselves."""
        return 5 if self.cv is None else int(self.cv) if isinstance(self.cv, Integral) else None

    @property
    def classifiers(self) -> list[Classifier]:
        """A setting of one learner's own is as good as naming it."""
        if self.classifier is not None:
            return [self.classifier]
        implied: list[Classifier] = [n for n, s in (("knn", self.neighbors), ("svm", self.C)) if s]
        return implied or ["knn", "linear"]

    def regresses(self, labels: np.ndarray, values: Matrix) -> bool:
        task = self.task
        if task is None and isinstance(self.classifier, str | None):
            task = implied_task(self.metric, labels)
        return is_regression(labels, values, self.classifier, task)

    def metric_for(self, task: Task) -> Metric:
        metric = Metric.of(self.metric, task, self.classifier)
        is_blind = self.metric is None and metric.key == "accuracy" and task.has_rare_class
        return Metric("balanced_accuracy") if is_blind else metric

    def learners(self, task: Task, metric: Metric, n_training_rows: int) -> list[Learner]:
        """A rare class is given more weight, unless the metric would not reward finding it."""
        weightings: list[np.ndarray | None] = [None]
        counts, costs = checked_settings(self.classifier, self.neighbors, self.C)
        usual: tuple[int, ...] = (DEFAULT_NEIGHBOURS,)
        if task.has_rare_class and metric.key != "accuracy" and not metric.needs_estimator:
            weightings = [task.balancing_weights, *[None] * (metric.key != "balanced_accuracy")]
            usual = _NEIGHBOURS_FOR_RARE
        counts = counts or tuple(n for n in usual if n < n_training_rows) or (1,)
        return [
            learner
            for classifier in self.classifiers
            for learner in make_learners(classifier, task.classes, counts, costs, weightings)
        ]
