"""Cross-validated scores against the number of components, on the columns as they are given."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from eigenlens.core.arrays import Data
from eigenlens.core.labels import as_column
from eigenlens.core.model import Missing
from eigenlens.core.results import Sweep
from eigenlens.errors import InputError
from eigenlens.fitting import Settings
from eigenlens.selection.estimators import Scorer
from eigenlens.selection.learners import Costs, Neighbors, checked_settings, make_learners
from eigenlens.selection.metrics import Metric, implied_task
from eigenlens.selection.splits import group_codes, make_splits
from eigenlens.selection.task import Classifier, Task, TaskName, is_regression
from eigenlens.selection.trials import CrossValidation
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.inputs import column_names
from eigenlens.sources.opening import open_resident


def sweep(
    X: Data,
    y: Data,
    ks: Iterable[int] | None = None,
    classifier: Classifier = "knn",
    cv: Data = 5,
    scale: bool = False,
    *,
    scoring: str | Scorer | None = None,
    groups: Data = None,
    missing: Missing = "error",
    dask: bool = False,
    progress: Callable[[float], None] | None = None,
    task: TaskName | None = None,
    metric: str | Scorer | None = None,
    neighbors: Neighbors = None,
    C: Costs = None,
) -> Sweep:
    """Score a learner on the first k components, with the PCA refitted inside every fold.

    Parameters
    ----------
    X, y : the rows, of which every column is a feature, and one label for each.
    ks : the numbers of components. By default KNN and "linear" try every k up to 100, and other
        learners search that range from coarse to fine.
    classifier : "knn", "svm", "linear", or a scikit-learn classifier or regressor.
    cv, scoring, groups : as in scikit-learn's `cross_val_score`, except that a fold count keeps
        each group in one fold. `metric` is another name for `scoring`.
    scale : whether each column is divided by its standard deviation.
    missing : "impute" fills gaps, from each fold's training rows.
    dask : whether the folds run on the current Dask scheduler.
    progress : called with the share done, from 0 to 1.
    task : "classify" or "regress". By default a label that is a measurement is regressed.
    neighbors, C : one value or several, for "knn" and "svm". The best is kept.
    """
    if scoring is not None and metric is not None:
        raise InputError("scoring and metric are two names for one thing. Give one of them.")
    classifier = "knn" if classifier is None else classifier
    settings = checked_settings(classifier, neighbors, C)
    source = open_resident(X, column_names(X))
    if missing != "impute" or not has_gaps(source.values):
        source.check_finite()  # here, where a bad value's row number is still the caller's
    labels = as_column(y, "y", source.n_rows)
    scoring = metric if scoring is None else scoring
    # As in scikit-learn, a measurement's metric alone does not turn classes into a regression.
    if task is None and isinstance(classifier, str) and implied_task(scoring, labels) == "classify":
        task = "classify"
    target = Task.of(labels, is_regression(labels, source.values, classifier, task))
    return CrossValidation(
        target,
        make_splits(cv, target, groups),
        make_learners(classifier, target.classes, *settings),
        Metric.of(scoring, target, classifier),
        groups=None if groups is None else group_codes(as_column(groups, "groups", source.n_rows)),
        on_dask=dask,
        progress=progress,
    ).sweep(source, Settings(scale=scale, missing=missing), ks)
