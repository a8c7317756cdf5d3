"""Any scikit-learn estimator, fitted once for each number of components."""

from __future__ import annotations

import time
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from eigenlens.kernels.threads import (
    check_stopped,
    interruptible,
    parallel_map,
    serial_blas,
    thread_count,
)
from eigenlens.selection.learner import Advance, Fold, Learner

_PROCESSES_PAY_AFTER = 0.8  # seconds of work left in a fold


class Outside(Learner):
    def __init__(self, estimator: Any, name: str | None = None) -> None:
        self.estimator, self.name = estimator, name or type(estimator).__name__
        self._is_ours = name is not None  # and so indifferent to the scores' unit
        self._uses_processes = False
        self._frees_threads = type(estimator).__name__ in ("SVC", "SVR", "NuSVC", "NuSVR")

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return not self._frees_threads and n_ks > thread_count()

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        fold = fold.in_plain_units(ks[-1]) if self._is_ours else fold
        answers = np.array(
            self._each_k(partial(_fit_then, _predict, self.estimator, fold), ks, advance)
        )
        return answers if fold.classes is None else np.searchsorted(fold.classes, answers)

    def score(
        self, fold: Fold, truth: np.ndarray, scorer: Any, ks: Sequence[int], advance: Advance
    ) -> np.ndarray:
        """For a scorer that needs more of the estimator than its predictions."""
        task = partial(_fit_then, partial(_score, scorer, truth), self.estimator, fold)
        return np.array(self._each_k(task, ks, advance), np.float64)

    def _each_k(self, task: Any, ks: Sequence[int], advance: Advance) -> list[Any]:
        def run(k: int) -> Any:
            check_stopped()
            result = task(k)
            advance(1)
            return result

        if self._frees_threads and len(ks) > 1:
            return parallel_map(run, ks)
        # Most estimators hold the GIL, so they need processes, if the work repays starting them.
        results = []
        if not self._uses_processes or thread_count() == 1:
            with serial_blas():  # small products run slower on NumPy's and SciPy's rival pools
                start = time.perf_counter()
                results.append(interruptible(partial(run, ks[0])))
                left = (time.perf_counter() - start) * (len(ks) - 1)
                if left < _PROCESSES_PAY_AFTER or thread_count() == 1:
                    return results + interruptible(lambda: [run(k) for k in ks[1:]])
            self._uses_processes = True
        from sklearn.utils.parallel import Parallel, delayed

        # The largest k go first, so that no process is left alone with a long fit at the end.
        rest, place = ks[len(results) :][::-1], len(results)
        for result in Parallel(thread_count(), return_as="generator")(map(delayed(task), rest)):
            results.insert(place, result)
            advance(1)
        return results


def _fit_then(use: Any, estimator: Any, fold: Fold, k: int) -> Any:
    from sklearn.base import clone

    labels = fold.decoded(fold.targets)
    # Copies, because an estimator may write to its input.
    return use(clone(estimator).fit(fold.train[:, :k].copy(), labels), fold.test[:, :k].copy())


def _predict(fitted: Any, test: np.ndarray) -> np.ndarray:
    return np.ravel(fitted.predict(test))


def _score(scorer: Any, truth: np.ndarray, fitted: Any, test: np.ndarray) -> float:
    return float(scorer(fitted, test, truth))
