"""The whole job's sweep of a table: which rows, folds, metric and learners."""

from __future__ import annotations

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np

from eigenlens.core.labels import is_known
from eigenlens.core.names import counted
from eigenlens.core.results import Sweep
from eigenlens.core.table import Table
from eigenlens.errors import InputError, UnusableLabelError
from eigenlens.fitting import Settings
from eigenlens.messages import Note, option
from eigenlens.selection.design import Design
from eigenlens.selection.learners import checked_settings
from eigenlens.selection.options import Validation
from eigenlens.selection.search import expected_trials
from eigenlens.selection.task import Task
from eigenlens.selection.trials import DEFAULT_MOST_K, CrossValidation, Prepare, by_row
from eigenlens.sources import resident
from eigenlens.sources.base import Resident

__all__ = ["Validation", "explain", "validate"]

Progress = Callable[[str, float | None], None]
Learn = Callable[[Table], Callable[[Table], Table]]

_LEAST_ROWS_FOR_VARIANCE = 10  # in a fold, for its R² to stand on its own labels
_MOST_FAST_ROWS = 100_000
_MOST_SLOW_ROWS = 5_000
_PILOT_ROWS = 2_000
_SVM_BUDGET = 3.8e10  # rows² x share of support vectors x values of k: about 4 minutes on 2 cores


def _labelled_rows(table: Table) -> np.ndarray:
    if table.labels is None:
        raise InputError(f"{table.origin} has no label column. Name one with {option('label')}.")
    if not (known := is_known(table.labels)).any():
        raise UnusableLabelError(
            f"The label {table.label!r} of {table.origin} is empty in every row."
        )
    return np.flatnonzero(known)


def validate(
    table: Table,
    settings: Settings,
    validation: Validation,
    *,
    n_rows: int,
    k: int | None = None,
    learn: Learn | None = None,
    progress: Progress,
) -> tuple[Sweep, list[Note]]:
    """The sweep of a table that stands for `n_rows` rows, and notes on what was decided.

    `k` is the count that the user fixed, if any. `learn` gives the steps that a fold's training
    rows teach. UnusableLabelError means that no sweep is possible.
    """
    rows, notes = _labelled_rows(table), []
    if unlabelled := table.n_rows - len(rows):
        text = f"The sweep passed over {counted(unlabelled, 'row')} with no label."
        notes.append(Note("unlabelled", text, rows=unlabelled))
    settings = replace(settings, missing="impute", feature_names=None)
    try:
        design = Design(table, rows, validation, notes)
        n_usable = len(design.rows)
        if validation.fold_count:
            design.sample(validation.most_rows or _affordable(design, settings, learn))
        is_sample = table.n_rows < n_rows or len(design.rows) < n_usable
        splits = design.splits()
        task, metric = design.task, validation.metric_for(design.task)
        if metric.key == "r2" and (
            design.groups is not None or min(len(t) for _, t in splits) < _LEAST_ROWS_FOR_VARIANCE
        ):
            metric = replace(metric, variance=float(task.targets.var()))
        learners = validation.learners(task, metric, min(len(train) for train, _ in splits))
        advance = partial(progress, "Sweeping")
        result = CrossValidation(
            task, splits, learners, metric, design.groups, k, validation.on_dask, advance
        ).sweep(_rows_to_sweep(table, design.rows, learn), settings, validation.ks)
    except InputError as error:
        raise type(error)(f"{table.origin}, label {table.label!r}: {error.message}") from error
    if is_sample:
        text = f"The sweep ran on a seeded sample: {result.n_rows:,} of {n_rows:,} rows."
        notes.append(Note("sweep sample", text, rows=result.n_rows))
    assert result.predictions is not None
    predictions = by_row(result.predictions, design.rows, table.n_rows)
    result = replace(result, sampled_from=n_rows if is_sample else None, predictions=predictions)
    return result, notes + _notes_on(result, task, validation)


def _rows_to_sweep(table: Table, rows: np.ndarray, learn: Learn | None) -> Resident | Prepare:
    table = table if len(rows) == table.n_rows else table.take(rows)
    if learn is None:
        return resident(table.values, None, table.features)

    def prepare(train: np.ndarray) -> Callable[[], Resident]:
        steps = learn(table.take(train))
        return lambda: resident(steps(table).values)

    return prepare


def _affordable(design: Design, settings: Settings, learn: Learn | None) -> float:
    """The most rows that can be swept in a few minutes."""
    validation, n_rows = design.validation, len(design.rows)
    if all(name in ("knn", "linear") for name in validation.classifiers):
        return _MOST_FAST_ROWS
    if "svm" not in validation.classifiers or design.regresses or n_rows <= _MOST_SLOW_ROWS:
        return _MOST_SLOW_ROWS
    # An SVM's cost follows its support vectors, and those follow how often classes are confused.
    table, error = design.table, 1.0
    pilot = Validation("knn", task="classify", metric="accuracy", most_rows=_PILOT_ROWS)
    pilot = replace(pilot, ks=[max(1, min(30, len(table.features)))])
    with suppress(InputError):
        trial = validate(table, settings, pilot, n_rows=0, learn=learn, progress=lambda *_: None)
        error = 1 - trial[0].mean[0]
    ks, costs = validation.ks, checked_settings(None, None, validation.C)[1]
    trials = len(ks) if isinstance(ks, tuple | range) else expected_trials(DEFAULT_MOST_K)
    work = (0.1 + 2 * error + 8 * error**2) * max(trials, 1) * max(len(costs), 1)
    return max(_MOST_SLOW_ROWS, round((_SVM_BUDGET / work) ** 0.5, -3))


def _notes_on(result: Sweep, task: Task, validation: Validation) -> list[Note]:
    notes = []
    if validation.metric is None and result.metric == "balanced accuracy":
        assert task.classes is not None
        sizes = np.bincount(task.targets)
        name, share = task.classes.tolist()[sizes.argmin()], sizes.min() / sizes.sum()
        learning = " and in learning" * ("class_weight" in result.settings)
        text = (
            f"Class {name!r} is rare ({100 * share:.2g}% of the rows), so every class counts "
            f"equally in the score{learning}."
        )
        notes.append(Note("metric", text, option("metric", "accuracy"), rare=name))
    for keyword, given in (("neighbors", validation.neighbors), ("C", validation.C)):
        if keyword in result.settings and isinstance(given, tuple) and len(given) > 1:
            best = option(keyword, result.settings[keyword])
            notes.append(Note("setting", f"Of the {len(given)} values tried, {best} scored best."))
    if result.classifier == "linear" and "KNN" in result.others:
        text = (
            f"Kept the linear learner, whose {result.metric} is more than a standard error above "
            f"KNN's ({result.others['KNN']:.4f})."
        )
        notes.append(Note("learner", text, option("classifier", "knn")))
    if not result.beats_baseline:
        guess = "" if result.baseline is None else f", which scores {result.baseline:.4f}"
        text = (
            f"The components do not predict the label clearly better than a guess{guess}. "
            f"The best {result.metric}, {result.score_at(result.best_k):.4f}, could be luck."
        )
        notes.append(Note("baseline", text))
    return notes


def explain(result: Sweep) -> str:
    """Why the sweep's k was kept, in one sentence."""
    k, best = result.chosen_k, result.best_k
    kept = f"Kept {counted(k, 'component')}"
    score = f"cross-validated {result.classifier} {result.metric} ({result.score_at(k):.4f})"
    if k == best:
        return f"{kept}, which gave the best {score}."
    return (
        f"{kept}, the fewest whose {score} is within one standard error of the best "
        f"({result.score_at(best):.4f}, at {best})."
    )
