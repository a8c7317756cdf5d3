"""Cross-validated scores against the number of components."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.core.model import Missing, Model
from eigenlens.core.results import Confusion, Sweep
from eigenlens.errors import InputError
from eigenlens.fitting import Settings
from eigenlens.fitting.folds import Split, fold_models
from eigenlens.fitting.imputation import fit_with_own_rank
from eigenlens.kernels.threads import parallel_map
from eigenlens.selection.learner import Advance, Fold
from eigenlens.selection.metrics import Examiner
from eigenlens.selection.search import expected_trials, narrow
from eigenlens.selection.splits import make_splits
from eigenlens.selection.task import Task
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.inputs import column_names
from eigenlens.sources.opening import open_resident
from eigenlens.sources.scoring import transform

DEFAULT_MOST_K = 100
_MOST_CONFUSION_CLASSES = 1000


def sweep(
    X: Any,
    y: Any,
    ks: Iterable[int] | None = None,
    classifier: Any = "knn",
    cv: Any = 5,
    scale: bool = False,
    *,
    scoring: Any = None,
    groups: Any = None,
    missing: Missing = "error",
    dask: bool = False,
    progress: Callable[[float], None] | None = None,
) -> Sweep:
    """Score `classifier` on the first k components, with the PCA refitted inside every fold.

    Without `ks`, KNN tries every k up to 100, and other estimators search that range from
    coarse to fine. "knn" and "svm" become regressors, scored by R², for a continuous label.
    `cv`, `scoring` and `groups` are as in scikit-learn's `cross_val_score`, except that a fold
    count keeps each group in one fold. `dask` runs the folds on the current Dask scheduler.
    `progress` is called with the share done, from 0 to 1.
    """
    source = open_resident(X, column_names(X))
    task = Task.of(y, source.n_rows, classifier)
    examiner, splits = Examiner.of(task, scoring), make_splits(cv, task, groups)
    limit = min(source.n_features, *(len(train) for train, _ in splits))
    wanted = None if ks is None else _checked(ks, limit, source.n_features)
    most = wanted[-1] if wanted else min(limit, DEFAULT_MOST_K)
    if wanted is None and not examiner.learner.is_slow:
        wanted = list(range(1, most + 1))

    models = list(_models(source, splits, Settings(most, scale=scale, missing=missing)))
    expected = len(wanted) if wanted else expected_trials(most)
    trials = _Trials(source, task, examiner, splits, models, dask, expected, progress)
    result = trials.run(wanted) if wanted else narrow(trials.run, most)
    if progress:
        progress(1.0)
    return replace(result, confusion=trials.confusion(result.chosen_k))


def _checked(ks: Iterable[int], limit: int, n_features: int) -> list[int]:
    if isinstance(ks, range) and len(ks) > limit:
        ks = [ks[0], ks[-1]]  # enough to be refused, without listing a huge range
    given: list[Any] = [ks] if isinstance(ks, Integral) else list(ks)
    if not given or not all(isinstance(k, Integral) and int(k) >= 1 for k in given):
        raise InputError("ks must hold one or more whole numbers from 1 up, such as range(1, 51).")
    if max(given) > limit:
        cause = "columns" if limit == n_features else "training rows in a fold"
        raise InputError(
            f"k={max(given)} is too large: there are only {limit:,} {cause}. "
            f"Sweep up to {limit} at most."
        )
    return sorted({int(k) for k in given})


def _models(source: Resident, splits: Sequence[Split], settings: Settings) -> Iterator[Model]:
    if settings.missing == "impute" and has_gaps(source.values):
        return (fit_with_own_rank(source.subset(train), settings) for train, _ in splits)
    source.check_finite()  # here, where a bad value's row number is still the caller's
    return fold_models(source, splits, settings)


class _Trials:
    """The values of k tried so far. A fold's scores are made when needed, to bound memory."""

    def __init__(
        self,
        source: Resident,
        task: Task,
        examiner: Examiner,
        splits: Sequence[Split],
        models: Sequence[Model],
        on_dask: bool,
        expected: int,
        progress: Callable[[float], None] | None,
    ) -> None:
        self.source, self.task, self.examiner = source, task, examiner
        self.splits, self.models, self.on_dask = splits, models, on_dask
        self.expected, self.progress = expected, progress
        self.scores: dict[int, np.ndarray] = {}
        self.predictions: dict[int, np.ndarray] = {}
        self._done, self._lock = 0.0, threading.Lock()

    def run(self, more: Iterable[int]) -> Sweep:
        ks, learner = list(more), self.examiner.learner
        self.expected = max(self.expected, len(self.scores) + len(ks))
        numbers = range(len(self.splits))

        def examine(number: int) -> Any:
            return _examine(self.examiner, ks, self._advance, self._fold(number, ks[-1]))

        n_classes = 0 if self.task.classes is None else len(self.task.classes)
        if self.on_dask:
            from eigenlens.sources.distributed import spread

            task = partial(_examine, self.examiner, ks, _ignore)
            results = spread(task, [self._fold(number, ks[-1]) for number in numbers])
            self._advance(len(ks) * len(numbers))
        elif learner.fills_cores(self.source.n_rows, n_classes, len(ks)):
            results = list(map(examine, numbers))
        else:
            results = parallel_map(examine, numbers)
        scores, predictions = zip(*results, strict=True)
        self.scores.update(zip(ks, np.transpose(scores), strict=True))
        if predictions[0] is not None and 0 < n_classes <= _MOST_CONFUSION_CLASSES:
            self.predictions.update(zip(ks, np.hstack(predictions), strict=True))
        tried = sorted(self.scores)
        table = np.array([self.scores[k] for k in tried])
        if np.isnan(table).any(axis=1).all():
            raise InputError(
                f"The {self.examiner.metric} is undefined in some fold. Use fewer folds."
            )
        return Sweep(np.array(tried), table, learner.name, self.examiner.metric, self.source.n_rows)

    def confusion(self, k: int) -> Confusion | None:
        classes = self.task.classes
        if classes is None or k not in self.predictions:
            return None
        counts = np.zeros((len(classes), len(classes)), np.int64)
        truth = self.task.targets[np.concatenate([test for _, test in self.splits])]
        np.add.at(counts, (truth, self.predictions[k]), 1)
        return Confusion(classes, counts)

    def _fold(self, number: int, k: int) -> tuple[Fold, np.ndarray]:
        (train, test), targets = self.splits[number], self.task.targets
        scores = to_host(transform(self.models[number].truncated(k), self.source))
        return Fold(scores[train], targets[train], scores[test], self.task.classes), targets[test]

    def _advance(self, amount: float) -> None:
        if self.progress:
            with self._lock:
                self._done += amount
                self.progress(min(self._done / (self.expected * len(self.splits)), 1.0))


def _examine(
    examiner: Examiner, ks: Sequence[int], advance: Advance, paper: tuple[Fold, np.ndarray]
) -> tuple[np.ndarray, np.ndarray | None]:
    return examiner.examine(*paper, ks, advance)


def _ignore(amount: float) -> None:
    """Progress cannot be reported from another process."""
