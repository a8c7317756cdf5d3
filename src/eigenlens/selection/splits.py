"""Cross-validation folds: the same as scikit-learn's, without importing it for a plain count."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.fitting.folds import Split
from eigenlens.selection.task import Task


def make_splits(cv: Any, task: Task, groups: Any) -> list[Split]:
    cv = 5 if cv is None else cv
    if isinstance(cv, Integral):
        count = int(cv)
        _check_fold_count(count, task)
        if groups is None:
            numbers = _fold_numbers(count, task)
            return [
                (np.flatnonzero(numbers != i), np.flatnonzero(numbers == i)) for i in range(count)
            ]
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

    if isinstance(cv, Integral):  # ignoring the groups would leak between folds
        cv = GroupKFold(cv) if task.classes is None else StratifiedGroupKFold(cv)
    rows = np.arange(len(task.targets))
    splitter = check_cv(cv, task.labels, classifier=task.classes is not None)
    splits = [
        (rows[train], rows[test])
        for train, test in splitter.split(rows[:, None], task.labels, groups)
    ]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("cv gave no folds, or one with no rows. Use fewer folds.")
    return splits


def _check_fold_count(count: int, task: Task) -> None:
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")
    if task.classes is None:
        if len(task.targets) < 2 * count:
            raise UnusableLabelError(
                f"{len(task.targets)} rows are too few for {count} folds. Use fewer folds."
            )
        return
    sizes = np.bincount(task.targets)
    if sizes.min() < count:
        name, size = task.classes.tolist()[sizes.argmin()], sizes.min()
        raise UnusableLabelError(
            f"Class {name!r} has only {size} row{'s' * int(size > 1)}, fewer than the {count} "
            "folds. Use fewer folds, or merge or remove that class."
        )


def _fold_numbers(count: int, task: Task) -> np.ndarray:
    """Classes, in order of first appearance, are dealt out in turn; each keeps its row order."""
    targets = task.targets if task.classes is not None else np.zeros(len(task.targets), np.intp)
    first_rows = np.unique(targets, return_index=True)[1][targets]
    by_class = np.argsort(first_rows, kind="stable")
    dealt = np.arange(len(targets)) % count
    numbers = np.empty(len(targets), np.intp)
    numbers[by_class] = dealt[np.lexsort((dealt, first_rows[by_class]))]
    return numbers
