"""One model per fold, none of which sees its own test rows."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import partial, reduce
from itertools import starmap

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.moments import Moments
from eigenlens.fitting.decompose import decompose
from eigenlens.fitting.gappy import GappyTable
from eigenlens.fitting.imputation import fit_table, open_gaps
from eigenlens.fitting.settings import Settings
from eigenlens.kernels.threads import parallel_map
from eigenlens.sources.base import Resident
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.partitioned import Partitions, Parts, merge_present

Split = tuple[np.ndarray, np.ndarray]  # training rows, test rows

_SHARED_SCATTER_BYTES = 400e6
_SIDE_BY_SIDE = (200, 1000)  # columns at which a decomposition is slow, yet uses one core


def fold_models(source: Resident, splits: Sequence[Split], settings: Settings) -> Iterator[Model]:
    """Where the test folds partition tall data, it is read once and the folds' moments merged.

    With `missing="impute"`, each fold learns how to fill gaps from its own training rows.
    """
    if settings.missing == "impute" and has_gaps(source.values):
        source, is_gappy = open_gaps(source)
        summaries = _training_moments(source, splits, ~is_gappy)
        for (train, _), summary in zip(splits, summaries, strict=True):
            yield fit_table(GappyTable(source, train, is_gappy, summary), settings, None)[0]
        return
    source.check_finite()  # here, where a bad value's row number is still the caller's
    summaries = _training_moments(source, splits, np.ones(source.n_rows, bool))

    def model(fold: int, moments: Moments | None) -> Model:
        if moments is None:
            return decompose(source.subset(splits[fold][0]), settings)[0]
        others = [test for other, (_, test) in enumerate(splits) if other != fold]
        parts: Parts[Resident] = Parts(partial(map, source.subset, others))
        training = Partitions(parts, source.n_features, source.is_float32)
        return decompose(training, settings, moments)[0]

    if _SIDE_BY_SIDE[0] < source.n_features < _SIDE_BY_SIDE[1] and _is_shared(source, splits):
        yield from parallel_map(lambda pair: model(*pair), enumerate(summaries))
    else:
        yield from starmap(model, enumerate(summaries))


def _training_moments(
    source: Resident, splits: Sequence[Split], is_complete: np.ndarray
) -> Iterator[Moments | None]:
    """Of each fold's complete training rows. None if there are none, or merging gains nothing."""
    is_shared = _is_shared(source, splits)
    parts = [
        source.subset(test[is_complete[test]]).moments(full=True) if is_shared else None
        for _, test in splits
    ]
    for fold in range(len(splits)):
        # Merging the others, since subtracting this fold from the whole would cancel.
        yield reduce(partial(merge_present, Moments.merge), parts[:fold] + parts[fold + 1 :], None)


def _is_shared(source: Resident, splits: Sequence[Split]) -> bool:
    p = source.n_features
    return (
        2 * p <= source.n_rows
        and 8 * p**2 * len(splits) < _SHARED_SCATTER_BYTES
        and _is_partition(splits, source.n_rows)
    )


def _is_partition(splits: Sequence[Split], n_rows: int) -> bool:
    def is_every_row(*groups: np.ndarray) -> bool:
        return bool((np.bincount(np.concatenate(groups), minlength=n_rows) == 1).all())

    tests = (test for _, test in splits)
    return is_every_row(*tests) and all(is_every_row(*split) for split in splits)
