"""Labels for new rows, from their leading components."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.core.model import Missing
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.settings import Components
from eigenlens.selection.learner import Fold
from eigenlens.selection.task import Task
from eigenlens.sources.inputs import column_names, select_columns
from eigenlens.sources.opening import open_resident
from eigenlens.sources.scoring import transform


def predict(
    X: Any,
    y: Any,
    X_test: Any,
    n_components: Components,
    classifier: Any = "knn",
    scale: bool = False,
    *,
    missing: Missing = "error",
) -> np.ndarray:
    """Fit a PCA and then `classifier` on X and y, and return the labels of X_test."""
    names = column_names(X)
    source = open_resident(X, names)
    test = open_resident(
        select_columns(X_test, names) if names and column_names(X_test) else X_test, names
    )
    if test.n_features != source.n_features:
        raise InputError(
            f"X_test has {test.n_features} columns and X has {source.n_features}. "
            "Pass the same columns in both."
        )
    model = fit(source, Settings(n_components, scale, missing=missing, feature_names=names))[0]
    scores = (to_host(transform(model, part)) for part in (source, test))
    return predict_from_scores(next(scores), y, next(scores), classifier)


def predict_from_scores(
    train: np.ndarray,
    y: Any,
    test: np.ndarray,
    classifier: Any,
    progress: Callable[[float], None] | None = None,
) -> np.ndarray:
    if not train.shape[1]:
        raise InputError("A prediction needs at least 1 component.")
    task, shares = Task.of(y, len(train), classifier), []

    def advance(share: float) -> None:
        shares.append(share)
        if progress:
            progress(sum(shares))

    fold = Fold(train, task.targets, test, task.classes)
    return task.decoded(task.learner().predict(fold, [train.shape[1]], advance)[0])
