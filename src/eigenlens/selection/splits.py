"""Cross-validation folds: the same as scikit-learn's, without importing it for a plain count."""

from __future__ import annotations

from numbers import Integral

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import is_known
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.fitting.folds import Split
from eigenlens.selection.task import Task


def make_splits(cv: Data, task: Task, groups: Data) -> list[Split]:
    """`cv` and `groups` as `cross_val_score` takes them."""
    cv = 5 if cv is None else cv
    if isinstance(cv, Integral):
        _check_fold_count(int(cv), task)
        if groups is None:
            return as_splits(stratified_folds(int(cv), task))
    from sklearn.model_selection import GroupKFold, StratifiedGroupKFold, check_cv

    if isinstance(cv, Integral):  # ignoring the groups would leak between folds
        cv = GroupKFold(cv) if task.classes is None else StratifiedGroupKFold(cv)
    rows = np.arange(len(task.targets))
    splitter = check_cv(cv, task.targets, classifier=task.classes is not None)
    splits = [
        (rows[train], rows[test])
        for train, test in splitter.split(rows[:, None], task.labels, groups)
    ]
    if not splits or not all(len(train) and len(test) for train, test in splits):
        raise InputError("cv gave no folds, or one with no rows. Use fewer folds.")
    return splits


def as_splits(folds: np.ndarray) -> list[Split]:
    """From each row's fold number."""
    return [(np.flatnonzero(folds != i), np.flatnonzero(folds == i)) for i in np.unique(folds)]


def require_two_folds(count: int) -> None:
    if count < 2:
        raise InputError(f"Cross-validation needs at least 2 folds, not {count}.")


def _check_fold_count(count: int, task: Task) -> None:
    require_two_folds(count)
    if task.classes is None:
        if len(task.targets) < count:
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


def stratified_folds(count: int, task: Task) -> np.ndarray:
    """Classes, in order of first appearance, are dealt out in turn; each keeps its row order."""
    targets = task.targets if task.classes is not None else np.zeros(len(task.targets), np.intp)
    first_rows = np.unique(targets, return_index=True)[1][targets]
    by_class = np.argsort(first_rows, kind="stable")
    dealt = np.arange(len(targets)) % count
    numbers = np.empty(len(targets), np.intp)
    numbers[by_class] = dealt[np.lexsort((dealt, first_rows[by_class]))]
    return numbers


def grouped_folds(count: int, task: Task, groups: np.ndarray) -> np.ndarray:
    """Each group, largest first, joins the fold with least of the group's rarest class."""
    sizes = np.bincount(groups)
    strata = np.zeros(len(sizes), np.intp)
    if task.classes is not None:
        rarity = np.argsort(np.argsort(np.bincount(task.targets), kind="stable"))
        strata += len(rarity)
        np.minimum.at(strata, groups, rarity[task.targets])
    # Shuffled among equals, since files are often sorted by their label.
    order = np.lexsort((np.random.default_rng(0).permutation(len(sizes)), -sizes, strata))
    folds, totals, last = np.empty(len(sizes), np.intp), [0] * count, None
    for group, stratum, size in zip(
        order, strata[order].tolist(), sizes[order].tolist(), strict=True
    ):
        if stratum != last:
            in_stratum, last = [0] * count, stratum
        folds[group] = fold = min(zip(in_stratum, totals, range(count), strict=True))[2]
        in_stratum[fold] += size
        totals[fold] += size
    return np.asarray(folds[groups])


def group_codes(groups: np.ndarray) -> np.ndarray:
    """0, 1, ... for a `typed` column. A row with no group is one by itself."""
    known, codes = is_known(groups), np.empty(len(groups), np.intp)
    names, codes[known] = np.unique(groups[known], return_inverse=True)
    codes[~known] = len(names) + np.arange(np.count_nonzero(~known))
    return codes
