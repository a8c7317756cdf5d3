"""One model per fold, none of which sees its own test rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import reduce

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.imputation import fit_with_gaps
from eigenlens.fitting.settings import Settings
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.partitioned import Partitions

Split = tuple[np.ndarray, np.ndarray]  # training rows, test rows

_SHARED_SCATTER_BYTES = 400e6


def fold_models(source: Resident, splits: Sequence[Split], settings: Settings) -> Iterator[Model]:
    """Where the test folds partition tall data, it is read once and the folds' moments merged."""
    if settings.missing == "impute" and has_gaps(source.values):
        yield from (fit_with_gaps(source.subset(train), settings)[0] for train, _ in splits)
        return
    p = source.n_features
    if not (
        2 * p <= source.n_rows
        and 8 * p**2 * len(splits) < _SHARED_SCATTER_BYTES
        and _is_partition(splits, source.n_rows)
    ):
        for train, _ in splits:
            yield decompose(source.subset(train), settings)[0]
        return
    parts = [source.subset(test).moments(full=True) for _, test in splits]
    for fold in range(len(splits)):
        # Merging the others, since subtracting this fold from the whole would cancel.
        moments = reduce(Moments.merge, filter(None, parts[:fold] + parts[fold + 1 :]))
        others = [test for other, (_, test) in enumerate(splits) if other != fold]
        training = Partitions(lambda rows=others: map(source.subset, rows), p, source.is_float32)  # type: ignore[misc]
        yield decompose(training, settings, moments)[0]


def _is_partition(splits: Sequence[Split], n_rows: int) -> bool:
    def is_every_row(*groups: np.ndarray) -> bool:
        return bool((np.bincount(np.concatenate(groups), minlength=n_rows) == 1).all())

    tests = (test for _, test in splits)
    return is_every_row(*tests) and all(is_every_row(*split) for split in splits)
