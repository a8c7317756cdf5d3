"""Any scikit-learn estimator, fitted once for each number of components."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.errors import InputError
from eigenlens.kernels.threads import (
    check_stopped,
    interruptible,
    parallel_map,
    serial_blas,
    thread_count,
)
from eigenlens.selection.learner import (
    NO_CLASS,
    Advance,
    Estimator,
    FittedLearner,
    Fold,
    Learner,
    Setting,
)

Scorer = Callable[[Estimator, np.ndarray, np.ndarray], float]
_Outcome = tuple[float, np.ndarray]  # one fit's score and predictions

_PROCESSES_PAY_AFTER = 0.8  # seconds of work left in a fold


class EstimatorLearner(Learner):
    """With `stands_for`, the estimator does the work of one setting of a built-in learner."""

    def __init__(self, estimator: Estimator, stands_for: tuple[str, Setting] | None = None) -> None:
        self.estimator = estimator
        self.name, self._setting = stands_for or (type(estimator).__name__, {})
        self._ignores_unit = stands_for is not None
        self._uses_processes = False
        inner = getattr(estimator, "regressor", estimator)
        self._frees_threads = type(inner).__name__ in ("SVC", "SVR", "NuSVC", "NuSVR")

    @property
    def settings(self) -> Sequence[Setting]:
        return [self._setting]

    def estimators(self, classes: np.ndarray | None) -> Sequence[Estimator]:
        return [self.estimator]

    def fills_cores(self, n_rows: int, n_classes: int, n_ks: int) -> bool:
        return not self._frees_threads and n_ks > thread_count()

    def fit(
        self, scores: np.ndarray, targets: np.ndarray, classes: np.ndarray | None
    ) -> FittedEstimator:
        labels = targets if classes is None else classes[targets]
        return FittedEstimator(interruptible(partial(_fitted, self.estimator, scores, labels)))

    def predict(self, fold: Fold, ks: Sequence[int], advance: Advance) -> np.ndarray:
        return self.evaluate(fold, None, ks, advance)[1]

    def evaluate(
        self,
        fold: Fold,
        scoring: tuple[Scorer, np.ndarray] | None,
        ks: Sequence[int],
        advance: Advance,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Scores by a scorer and the test rows' labels, and the predictions."""
        fold = fold.in_plain_units(ks[-1]) if self._ignores_unit else fold
        task = partial(_fit_and_test, self.estimator, fold, scoring)
        scores, predictions = zip(*self._each_k(task, ks, advance), strict=True)
        return np.array([scores]), np.array([predictions])

    def _each_k(
        self, task: Callable[[int], _Outcome], ks: Sequence[int], advance: Advance
    ) -> list[_Outcome]:
        def run(k: int) -> _Outcome:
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


@dataclass(frozen=True, eq=False)
class FittedEstimator(FittedLearner):
    """Its predictions are labels, not codes, since it may answer with what is no class."""

    estimator: Estimator
    about_probabilities = "Probabilities are those of the estimator's own predict_proba."

    def predict(self, scores: np.ndarray) -> np.ndarray:
        return np.ravel(self.estimator.predict(scores.copy()))

    def probabilities(self, scores: np.ndarray) -> np.ndarray:
        if not hasattr(self.estimator, "predict_proba"):
            raise InputError(
                f"This {type(self.estimator).__name__} has no predict_proba. "
                "Use one that has, or 'knn', 'svm' or 'linear'."
            )
        return np.asarray(self.estimator.predict_proba(scores.copy()))


def _fitted(estimator: Estimator, scores: np.ndarray, labels: np.ndarray) -> Estimator:
    from sklearn.base import clone

    return clone(estimator).fit(scores.copy(), labels)  # an estimator may write to its input


def _fit_and_test(
    estimator: Estimator, fold: Fold, scoring: tuple[Scorer, np.ndarray] | None, k: int
) -> _Outcome:
    fitted, test = (
        _fitted(estimator, fold.train[:, :k], fold.decoded(fold.targets)),
        fold.test[:, :k],
    )
    score = np.nan if scoring is None else float(scoring[0](fitted, test.copy(), scoring[1]))
    if not hasattr(fitted, "predict"):
        return score, np.full(len(test), np.nan if fold.classes is None else NO_CLASS)
    answers = FittedEstimator(fitted).predict(test)
    if fold.classes is None:
        return score, answers
    codes = {label: code for code, label in enumerate(fold.classes.tolist())}
    return score, np.array([codes.get(a, NO_CLASS) for a in answers.tolist()], fold.targets.dtype)
