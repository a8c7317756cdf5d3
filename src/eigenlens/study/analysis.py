"""The whole job, as a recipe."""

from __future__ import annotations

import os
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.core.results import Sweep
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.fitting import Settings
from eigenlens.fitting.decompose import check_count
from eigenlens.fitting.settings import Components
from eigenlens.io import ReadOptions
from eigenlens.io.carried import typed
from eigenlens.io.paths import is_paths
from eigenlens.io.vocabulary import LABELS
from eigenlens.sources.scoring import filled, transform
from eigenlens.study.applying import read_test, submission
from eigenlens.study.choosing import SweepPlan, choose, counts_by_rule, sweep_table
from eigenlens.study.dataset import Dataset, Held, Progress, no_progress
from eigenlens.study.loading import open_for_study
from eigenlens.study.result import Study
from eigenlens.study.summary import notes_on_units

_LARGEST_FULL_SPECTRUM = 2500
_LARGEST_FULL_AXES = 5e7  # entries
_PARTIAL_SPECTRUM = 100
_SCORES_SHOWN = 10


def analyze(
    data: Any,
    labels: Any = None,
    *,
    test: Any = None,
    k: Components = None,
    classifier: Any = None,
    ks: Iterable[int] | None = None,
    cv: Any = 5,
    scale: bool = False,
    sweep_rows: int | None = None,
    dask: bool = False,
    progress: Progress = no_progress,
    **read_options: Any,
) -> Study:
    """Read a table, fit its PCA, choose the number of components, and predict `test`.

    `data` is a path, a glob, an array or a data frame, and `read_options` are those of `read`.
    `labels` gives one label per row where `data` has no label column. `k` is a count, a variance
    fraction or a rule's name; without it a label is swept by `classifier` ("knn" by default,
    "svm", "none" or an estimator), on at most `sweep_rows` rows. `Study.write` saves the files.
    """
    settings = Settings(k, scale=scale)
    wanted = settings.n_components
    if wanted == 0:
        raise InputError("An analysis keeps at least 1 component.")
    label_file = labels if isinstance(labels, str | os.PathLike) else None
    options = ReadOptions(**read_options, labels=label_file)
    dataset = open_for_study(data, options, dask, progress)
    if labels is not None and label_file is None:
        dataset = _with_labels(dataset, labels)
    table = dataset.table
    test_table = None if test is None else read_test(test, options, dataset)

    count = settings.count
    check_count(
        count or 0, table.n_rows if isinstance(dataset, Held) else None, len(table.features)
    )
    ks = ks if ks is None or isinstance(ks, range) else list(ks)
    model = dataset.fit(replace(settings, n_components=_spectrum_size(dataset, wanted, ks)), count)
    notes = [*dataset.notes, *notes_on_units(model, dataset.layout)]

    result: Sweep | None = None
    is_asked_for = classifier is not None or ks is not None
    learner = "knn" if classifier in (None, "none") else classifier
    if classifier != "none" and (is_asked_for or table.labels is not None):
        plan = SweepPlan(learner, ks, cv, scale, sweep_rows, dask)
        try:
            result, more = sweep_table(table, model.n_samples, plan, progress)
            notes += more
        except UnusableLabelError as error:
            is_guessed = options.label is None and str(table.label).lower() not in LABELS
            if is_asked_for or not (is_guessed or wanted):
                raise UnusableLabelError(
                    f"{error} Or skip the sweep: --classifier none."
                ) from error
            notes.append(f"No sweep was run. {error}")

    progress("Applying the rules", None)
    whole = replace(table, values=filled(model, table.values))
    if whole.row_names is None and (numbers := dataset.row_numbers)[-1] != len(numbers):
        whole = replace(whole, row_names=np.char.add("Row ", numbers.astype(str)).astype(object))
    rules = counts_by_rule(model, whole)
    chosen, reason = choose(wanted, model, whole, rules, result)
    shown = model.truncated(min(model.n_components, max(chosen, _SCORES_SHOWN)))
    predicted = {}
    if test_table is not None:
        predicted = submission(model.truncated(chosen), dataset, test_table, learner, progress)
    return Study(
        whole,
        model,
        transform(shown, whole.values),
        chosen,
        reason,
        rules,
        result,
        tuple(notes),
        data=dataset,
        inputs=tuple(source for source in (data, test, label_file) if is_paths(source)),
        submission=predicted,
    )


def _spectrum_size(data: Dataset, wanted: Components, ks: Any) -> Components:
    """All components where that is affordable, since the curves and most rules need them."""
    p = len(data.table.features)
    size = min(data.table.n_rows, p) if isinstance(data, Held) else p
    if isinstance(wanted, str) or (
        size <= _LARGEST_FULL_SPECTRUM and size * p <= _LARGEST_FULL_AXES
    ):
        return None
    if isinstance(wanted, float):
        return wanted
    return min(size, max(_PARTIAL_SPECTRUM, wanted or 0, *(ks or ())))


def _with_labels(data: Dataset, labels: Any) -> Dataset:
    column = np.asarray(labels)
    if not isinstance(data, Held):
        raise InputError("Labels for a streamed file must be in it, or in a file of their own.")
    if column.shape != (data.given.n_rows,):
        raise InputError(
            f"labels has shape {column.shape}, but {data.table.origin} has {data.given.n_rows:,} "
            "rows. Give one label for each row."
        )
    name = getattr(labels, "name", None) or "label"
    return Held(
        replace(
            data.given, labels=typed(column), schema=replace(data.given.schema, label=str(name))
        ),
        data.progress,
    )
