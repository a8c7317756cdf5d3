"""Labels for new rows, from their leading components."""

from __future__ import annotations

import numpy as np

from eigenlens.core.arrays import Data, to_host
from eigenlens.core.labels import as_column
from eigenlens.core.model import Missing
from eigenlens.errors import InputError
from eigenlens.fitting import Settings, fit
from eigenlens.fitting.settings import Components
from eigenlens.selection.learners import checked_settings, make_learners
from eigenlens.selection.predictor import Predictor
from eigenlens.selection.task import Classifier, Task, TaskName, is_regression
from eigenlens.sources.inputs import column_names, select_columns
from eigenlens.sources.opening import open_resident
from eigenlens.sources.scoring import transform


def predict(
    X: Data,
    y: Data,
    X_test: Data,
    n_components: Components,
    classifier: Classifier = "knn",
    scale: bool = False,
    *,
    missing: Missing = "error",
    task: TaskName | None = None,
    neighbors: int | None = None,
    C: float | None = None,
) -> np.ndarray:
    """Fit a PCA and then a learner, and return the labels of the test rows.

    Parameters
    ----------
    X, y : the training rows, of which every column is a feature, and one label for each.
    X_test : the rows to predict. Columns are matched by name where both have names.
    n_components : as for `PCA`.
    classifier : "knn", "svm", "linear", or a scikit-learn classifier or regressor.
    scale : whether each column is divided by its standard deviation.
    missing : "impute" fills gaps, from the training rows.
    task : "classify" or "regress". By default a label that is a measurement is regressed.
    neighbors, C : the setting of "knn" or "svm", such as a sweep's `settings`.
    """
    classifier = "knn" if classifier is None else classifier
    settings = checked_settings(classifier, neighbors, C)
    if max(map(len, settings)) > 1:
        raise InputError("predict takes one setting. Give the list to sweep, which finds the best.")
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
    labels = as_column(y, "y", source.n_rows)
    target = Task.of(labels, is_regression(labels, source.values, classifier, task))
    learner = make_learners(classifier, target.classes, *settings)[0]
    model = fit(source, Settings(n_components, scale, missing=missing, feature_names=names))[0]
    predictor = Predictor.fit(learner, to_host(transform(model, source)), target)
    answers, given = predictor.predict(to_host(transform(model, test))), getattr(y, "dtype", None)
    if target.classes is not None and predictor.can_save and isinstance(given, np.dtype):
        return answers if given.kind == "O" else answers.astype(given)
    return answers
