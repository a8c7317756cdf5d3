"""How many components to keep: by the labels where they tell, and by the rules otherwise."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from eigenlens.core.labels import is_continuous, is_known, stratified_sample
from eigenlens.core.model import Model
from eigenlens.core.results import Sweep
from eigenlens.core.rules import RULE_TITLES, count_for_fraction
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting.entry import count_by_rule
from eigenlens.fitting.settings import Components
from eigenlens.selection import sweep
from eigenlens.selection.search import expected_trials
from eigenlens.selection.sweeping import DEFAULT_MOST_K
from eigenlens.sources import resident
from eigenlens.study.dataset import Progress
from eigenlens.study.rows import take_rows
from eigenlens.views.wording import counted

_MOST_KNN_ROWS = 100_000
_MOST_OTHER_ROWS = 5_000
_PILOT_ROWS = 2_000
_SVM_BUDGET = 3.8e10  # rows² x share of support vectors x values of k: about 4 minutes on 2 cores
_HOLDOUT_ROWS = 5_000
_HOLDOUT_MOST_COMPONENTS = 1_000


@dataclass(frozen=True)
class SweepPlan:
    classifier: Any = "knn"
    ks: Iterable[int] | None = None
    cv: Any = 5
    scale: bool = False
    most_rows: float | None = None  # None: as many as take a few minutes at most
    on_dask: bool = False


def labelled(table: Table) -> Table:
    """The rows that have a label."""
    if table.labels is None:
        raise InputError(f"{table.origin} has no label column. Name one with --label.")
    known = is_known(table.labels)
    if not known.any():
        raise InputError(f"The label {table.label!r} of {table.origin} is empty in every row.")
    return table if known.all() else take_rows(table, np.flatnonzero(known))


def sweep_table(
    table: Table, n_rows: int, plan: SweepPlan, progress: Progress
) -> tuple[Sweep, list[str]]:
    """The sweep of a table that stands for `n_rows` rows, and notes on the rows that it used."""
    rows, notes = labelled(table), []
    if rows.n_rows < table.n_rows:
        notes.append(
            f"The sweep passed over {counted(table.n_rows - rows.n_rows, 'row')} with no label."
        )
    is_sample = table.n_rows < n_rows
    if is_sample and isinstance(plan.cv, int) and (rare := _in_rare_class(rows, plan.cv)).any():
        rows = take_rows(rows, np.flatnonzero(~rare))
        notes.append("The sweep passed over classes that the sample holds too few rows of.")
    if isinstance(plan.cv, int) and rows.n_rows > (
        most := plan.most_rows or _affordable(rows, plan)
    ):
        rows = take_rows(rows, stratified_sample(rows.labels, rows.n_rows, int(most)))
        is_sample = True
    if rows.labels is not None and is_continuous(rows.labels) and isinstance(plan.cv, int):
        # Files are often sorted by their measurement, and unshuffled folds would extrapolate.
        rows = take_rows(rows, np.random.default_rng(0).permutation(rows.n_rows))
        notes.append("The label is continuous, so the sweep is a regression on shuffled folds.")
    try:
        result = sweep(
            *(rows.values, rows.labels, plan.ks, plan.classifier, plan.cv, plan.scale),
            missing="impute",
            dask=plan.on_dask,
            progress=partial(progress, "Sweeping"),
        )
    except InputError as error:
        raise type(error)(f"{table.origin}, label {table.label!r}: {error}") from error
    if is_sample:
        notes.append(
            f"The sweep ran on a seeded stratified sample: {rows.n_rows:,} of {n_rows:,} rows."
        )
    return replace(result, sampled_from=n_rows if is_sample else None), notes


def _in_rare_class(table: Table, least: int) -> np.ndarray:
    assert table.labels is not None
    _, codes, sizes = np.unique(table.labels, return_inverse=True, return_counts=True)
    return (sizes[codes] < least) & (sizes.max() >= least) & (not is_continuous(table.labels))


def _affordable(table: Table, plan: SweepPlan) -> float:
    assert table.labels is not None
    if plan.classifier == "knn":
        return _MOST_KNN_ROWS
    if plan.classifier != "svm" or is_continuous(table.labels) or table.n_rows <= _MOST_OTHER_ROWS:
        return _MOST_OTHER_ROWS
    # An SVM's cost follows its support vectors, and those follow how often classes are confused.
    pilot = take_rows(table, stratified_sample(table.labels, table.n_rows, _PILOT_ROWS))
    error, k = 1.0, min(30, len(table.features))
    with suppress(InputError):
        error = (
            1 - sweep(pilot.values, pilot.labels, [k], scale=plan.scale, missing="impute").mean[0]
        )
    trials = expected_trials(DEFAULT_MOST_K) if plan.ks is None else len(list(plan.ks))
    support = 0.1 + 2 * error + 8 * error**2
    return max(_MOST_OTHER_ROWS, round((_SVM_BUDGET / (support * trials)) ** 0.5, -3))


def counts_by_rule(model: Model, table: Table) -> dict[str, int]:
    """k by each rule that suits the data, keyed by its title."""
    if model.residual_deviation > 0:  # the others need the whole spectrum
        rules = ["elbow"]
    else:
        rules = [
            r for r in RULE_TITLES if r != "cv" or model.n_components <= _HOLDOUT_MOST_COMPONENTS
        ]
    sample = resident(table.values[stratified_sample(None, table.n_rows, _HOLDOUT_ROWS)])
    counts = {}
    for rule in rules:
        with suppress(InputError):  # Minka's rule is not defined for wide data
            counts[RULE_TITLES[rule]] = count_by_rule(rule, model, sample)
    return counts


def choose(
    wanted: Components, model: Model, table: Table, rules: Mapping[str, int], result: Sweep | None
) -> tuple[int, str]:
    """k, and one sentence that says why."""
    if isinstance(wanted, int):
        k, why = wanted, "as asked"
    elif isinstance(wanted, float):
        k = min(count_for_fraction(model.variance_ratios, wanted), model.n_components)
        why = f"the fewest that hold over {100 * wanted:g}% of the variance"
    elif isinstance(wanted, str):
        k = count_by_rule(wanted, model, resident(table.values))
        why = f"by the rule asked for ({RULE_TITLES[wanted]})"
    elif result is not None and _beats_guessing(result):
        return result.chosen_k, explain(result)
    else:
        k = sorted(rules.values())[(len(rules) - 1) // 2]
        why = (
            f"the median answer of {len(rules)} rules" if len(rules) > 1 else "at the scree's elbow"
        )
        if result is not None:
            why += ", since no number of them predicts the label better than a guess"
    return k, f"Kept {counted(k, 'component')}, {why}."


def explain(result: Sweep) -> str:
    k, means = result.chosen_k, dict(zip(result.ks.tolist(), result.mean, strict=True))
    kept = f"Kept {counted(k, 'component')}"
    score = f"cross-validated {result.classifier} {result.metric} ({means[k]:.4f})"
    if k == result.best_k:
        return f"{kept}, which gave the best {score}."
    return (
        f"{kept}, the fewest whose {score} is within one standard error of the best "
        f"({means[result.best_k]:.4f}, at {result.best_k})."
    )


def _beats_guessing(result: Sweep) -> bool:
    if result.confusion is None:
        return bool(result.mean.max() > 0)
    sizes = result.confusion.counts.sum(axis=1)
    return bool(result.mean.max() > sizes.max() / sizes.sum() + 1e-9)
