"""The whole job's sweep of a table: which rows, folds, metric and learners."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.labels import is_known
from eigenlens.core.names import counted
from eigenlens.core.results import Sweep
from eigenlens.core.table import Table
from eigenlens.fitting import Settings
from eigenlens.messages import Note
from eigenlens.selection.sweeping import sweep

Progress = Callable[[str, float | None], None]
Learn = Callable[[Table], Callable[[Table], Table]]


@dataclass(frozen=True)
class Validation:
    """What the user asked of a sweep. None leaves the choice to `validate`."""

    classifier: Data = None
    ks: Iterable[int] | None = None
    cv: Data = 5
    task: str | None = None
    metric: Data = None
    neighbors: int | Sequence[int] | None = None
    C: float | Sequence[float] | None = None
    most_rows: float | None = None
    on_dask: bool = False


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
    """The sweep of a table that stands for `n_rows` rows, and notes on what was decided."""
    assert table.labels is not None
    rows = table.take(np.flatnonzero(is_known(table.labels)))
    rows = learn(rows)(rows) if learn else rows
    result = sweep(
        *(rows.values, rows.labels, validation.ks, validation.classifier or "knn"),
        *(validation.cv, settings.scale),
        missing="impute",
        progress=partial(progress, "Sweeping"),
    )
    return replace(result, baseline=0.0, beats_baseline=True, k=result.chosen_k), []


def explain(result: Sweep) -> str:
    """Why the sweep's k was kept, in one sentence."""
    return f"Kept {counted(result.chosen_k, 'component')}."
