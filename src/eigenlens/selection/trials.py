"""Cross-validation itself: every learner, setting and k in every fold, and the best of them."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from numbers import Integral

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.core.model import Model
from eigenlens.core.results import Confusion, Sweep
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.folds import Split, fold_models
from eigenlens.kernels.threads import parallel_map, thread_count
from eigenlens.selection.chance import beyond_chance
from eigenlens.selection.estimators import EstimatorLearner
from eigenlens.selection.learner import NO_CLASS, Advance, Fold, Learner, Setting, no_progress
from eigenlens.selection.metrics import Metric
from eigenlens.selection.search import expected_trials, narrow
from eigenlens.selection.task import Task
from eigenlens.sources.base import Resident
from eigenlens.sources.scoring import transform

DEFAULT_MOST_K = 100
_MOST_CONFUSION_CLASSES = 1000

# From a fold's training rows: a function that gives every row, prepared as those rows teach.
Prepare = Callable[[np.ndarray], Callable[[], Resident]]


@dataclass(eq=False)
class _Candidate:
    """One setting of one learner. By k: each fold's score, and each fold's predictions."""

    name: str
    setting: Setting
    scores: dict[int, np.ndarray] = field(default_factory=dict)
    predictions: dict[int, list[np.ndarray]] = field(default_factory=dict)


@dataclass(eq=False)
class CrossValidation:
    """Of learners with different names, a later one must be clearly better to be kept."""

    task: Task
    splits: Sequence[Split]
    learners: Sequence[Learner]
    metric: Metric
    groups: np.ndarray | None = None  # codes
    fixed_k: int | None = None  # where the user has chosen k, learners are compared there
    on_dask: bool = False
    progress: Callable[[float], None] | None = None

    def __post_init__(self) -> None:
        if self.metric.key == "r2" and min(len(test) for _, test in self.splits) < 2:
            self.metric = replace(self.metric, variance=float(self.task.targets.var()))
        if self.metric.needs_estimator:
            self.learners = [
                part for learner in self.learners for part in _as_estimators(learner, self.task)
            ]
        self._candidates = [
            _Candidate(learner.name, setting)
            for learner in self.learners
            for setting in learner.settings
        ]
        self._done, self._expected, self._lock = 0.0, 0, threading.Lock()

    def sweep(
        self, rows: Resident | Prepare, settings: Settings, ks: Iterable[int] | None
    ) -> Sweep:
        """The best candidate's sweep. Without `ks`, those up to 100 are tried or searched."""
        baseline = self.metric.baseline(self.task, [test for _, test in self.splits])
        limit = min(len(train) for train, _ in self.splits)
        wanted = None if ks is None else _checked(ks, limit)
        most = min(max(wanted[-1] if wanted else DEFAULT_MOST_K, self.fixed_k or 1), limit)
        self._folds = self._fit_folds(rows, settings, most)
        most = min(model.n_components for _, model in self._folds)
        if wanted and wanted[-1] > most:
            cause = "columns" if most < limit else "training rows in a fold"
            raise InputError(
                f"k={wanted[-1]} is too large: there are only {most:,} {cause}. "
                f"Sweep up to {most} at most."
            )
        self.fixed_k = self.fixed_k and min(self.fixed_k, most)
        fixed, most = [self.fixed_k] if self.fixed_k else [], min(most, DEFAULT_MOST_K)
        if wanted or not any(learner.is_slow for learner in self.learners):
            self._try([*(wanted or range(1, most + 1)), *fixed])
        else:
            self._expected = expected_trials(most) + len(fixed)
            narrow(self._try, most)
            self._try(fixed)
        if self.progress:
            self.progress(1.0)
        return self._conclusion(baseline)

    def _fit_folds(
        self, rows: Resident | Prepare, settings: Settings, most: int
    ) -> list[tuple[Callable[[], Resident], Model]]:
        """Each fold's rows and PCA. Its scores are made when needed, to bound memory."""

        def models(source: Resident, splits: Sequence[Split]) -> Iterable[Model]:
            wanted = replace(settings, n_components=min(most, source.n_features), whiten=False)
            if wanted.robust:
                return (fit(source.subset(train), wanted)[0] for train, _ in splits)
            return fold_models(source, splits, wanted)

        if isinstance(rows, Resident):
            return [(lambda: rows, model) for model in models(rows, self.splits)]
        prepared = ((rows(split[0]), split) for split in self.splits)
        return [(get, model) for get, split in prepared for model in models(get(), [split])]

    def _try(self, more: Iterable[int]) -> Sweep:
        """Score further values of k, and return the leader's sweep so far."""
        tried, numbers = self._candidates[0].scores, range(len(self.splits))
        if not (ks := sorted(set(more).difference(tried))):
            return self._curve(self._winner())
        self._expected = max(self._expected, len(tried) + len(ks))
        evaluate = partial(_evaluate, self.learners, self.metric, ks)

        def run(number: int) -> list[tuple[np.ndarray, np.ndarray]]:
            return evaluate(self._advance, self._fold(number, ks[-1]))

        size = len(self.task.targets), 0 if self.task.classes is None else len(self.task.classes)
        if self.on_dask:
            from eigenlens.sources.scheduler import spread

            results = spread(
                partial(evaluate, no_progress), [self._fold(i, ks[-1]) for i in numbers]
            )
            self._advance(len(ks) * len(numbers) * len(self.learners))
        elif any(learner.fills_cores(*size, len(ks)) for learner in self.learners):
            # Side by side, one fold's serial work overlaps another's, but each holds its scores.
            is_light = thread_count() == 2 and not any(each.is_slow for each in self.learners)
            paired = len(numbers) // 2 * 2 * is_light
            results = [*parallel_map(run, numbers[:paired]), *map(run, numbers[paired:])]
        else:
            results = parallel_map(run, numbers)
        for candidate, folds in zip(self._candidates, zip(*results, strict=True), strict=True):
            for slot, k in enumerate(ks):
                candidate.scores[k] = np.array([scores[slot] for scores, _ in folds])
                candidate.predictions[k] = [predictions[slot] for _, predictions in folds]
        return self._curve(self._winner())

    def _fold(self, number: int, k: int) -> tuple[Fold, np.ndarray]:
        """The fold, and its test rows' targets. All the learners share it."""
        (train, test), (rows, model) = self.splits[number], self._folds[number]
        scores, targets = to_host(transform(model.truncated(k), rows())), self.task.targets
        return Fold(scores[train], targets[train], scores[test], self.task.classes), targets[test]

    def _advance(self, amount: float) -> None:
        if self.progress:
            with self._lock:
                self._done += amount / (len(self.splits) * len(self.learners))
                self.progress(min(self._done / self._expected, 1.0))

    def _curve(self, candidate: _Candidate) -> Sweep:
        ks = sorted(candidate.scores)
        return Sweep(
            np.array(ks),
            np.array([candidate.scores[k] for k in ks]),
            candidate.name,
            self.metric.name,
            len(self.task.targets),
            settings=candidate.setting,
        )

    def _standing(self, candidate: _Candidate) -> tuple[float, float]:
        """The mean score and its standard error, at the fixed k or else the best."""
        curve = self._curve(candidate)
        if np.isnan(curve.mean).all():
            raise InputError(f"The {self.metric.name} is undefined in some fold. Use fewer folds.")
        k = self.fixed_k if self.fixed_k in candidate.scores else curve.best_k
        return curve.score_at(k), float(curve.standard_error[curve.ks == k][0])

    def _leaders(self) -> list[_Candidate]:
        """Each learner's best setting; the first on a tie."""
        return [
            max((c for c in self._candidates if c.name == name), key=lambda c: self._standing(c)[0])
            for name in dict.fromkeys(candidate.name for candidate in self._candidates)
        ]

    def _winner(self) -> _Candidate:
        winner, *rivals = self._leaders()
        for rival in rivals:
            score, error = self._standing(rival)
            if score - error > self._standing(winner)[0] + 1e-12:
                winner = rival
        return winner

    def _conclusion(self, baseline: float | None) -> Sweep:
        winner, (targets, classes) = self._winner(), (self.task.targets, self.task.classes)
        result, tests = self._curve(winner), np.concatenate([test for _, test in self.splits])
        k, truth = self.fixed_k or result.chosen_k, targets[tests]

        def held_out(k: int) -> np.ndarray:
            return np.concatenate(winner.predictions[k])

        rows, first = np.unique(tests, return_index=True)  # folds may overlap, or leave rows out
        beats = (
            baseline is None or result.score_at(result.best_k) > baseline + 1e-9
        ) and beyond_chance(
            targets[rows],
            held_out(result.best_k)[first],
            None if self.groups is None else self.groups[rows],
            len(self._candidates) * len(result.ks),
        )
        result = replace(
            result,
            baseline=baseline,
            beats_baseline=beats,
            k=k,
            others={c.name: self._standing(c)[0] for c in self._leaders() if c is not winner},
        )
        answers = held_out(k)[first]
        if classes is None:
            rmse = np.sqrt([np.square(held_out(k) - truth).mean() for k in result.ks.tolist()])
            return replace(result, rmse=rmse, predictions=by_row(answers, rows, len(targets)))
        confusion = None
        if len(classes) <= _MOST_CONFUSION_CLASSES:
            counts = np.zeros((len(classes), len(classes) + 1), np.int64)  # the last for NO_CLASS
            np.add.at(counts, (truth, held_out(k)), 1)
            confusion = Confusion(classes, counts[:, :-1])
        is_class = answers != NO_CLASS
        predictions = by_row(classes[answers[is_class]], rows[is_class], len(targets))
        return replace(result, confusion=confusion, predictions=predictions)


def by_row(values: np.ndarray, rows: np.ndarray, n_rows: int) -> np.ndarray:
    """`values` at their ascending `rows`, and None elsewhere; NaN among measurements."""
    if len(rows) == n_rows:
        return values
    column = np.full(n_rows, np.nan if values.dtype.kind == "f" else None)
    column[rows] = values
    return column


def _as_estimators(learner: Learner, task: Task) -> list[Learner]:
    if isinstance(learner, EstimatorLearner):
        return [learner]
    pairs = zip(learner.estimators(task.classes), learner.settings, strict=True)
    return [EstimatorLearner(estimator, (learner.name, setting)) for estimator, setting in pairs]


def _evaluate(
    learners: Sequence[Learner],
    metric: Metric,
    ks: Sequence[int],
    advance: Advance,
    fold_and_truth: tuple[Fold, np.ndarray],
) -> list[tuple[np.ndarray, np.ndarray]]:
    """Each candidate's scores and predictions in one fold, by k."""
    results = (metric.evaluate(learner, *fold_and_truth, ks, advance) for learner in learners)
    return [
        pair for scores, predictions in results for pair in zip(scores, predictions, strict=True)
    ]


def _checked(ks: Iterable[int], n_rows: int) -> list[int]:
    if isinstance(ks, range) and len(ks) > n_rows:
        ks = [ks[0], ks[-1]]  # enough to be refused, without listing a huge range
    given = list(ks) if isinstance(ks, Iterable) else [ks]
    if not given or not all(isinstance(k, Integral) and int(k) >= 1 for k in given):
        raise InputError("ks must hold one or more whole numbers from 1 up, such as range(1, 51).")
    return sorted({int(k) for k in given})
