"""The fewest components that keep each row's nearest neighbours, for similarity search.

Recall at k is the share of a row's ten nearest rows, over all columns, that are also among its ten
nearest over the first k scores. It is averaged over a seeded sample of rows, each sought among all.
"""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.core.labels import stratified_sample
from eigenlens.core.model import Model
from eigenlens.errors import InputError
from eigenlens.fitting.nearest import product_search
from eigenlens.messages import option
from eigenlens.sources.base import Resident, Source
from eigenlens.sources.scoring import transform

NEIGHBOURS = 10
_QUERIES = 2000  # the standard error of a recall near 0.9 is then about 0.002


def count_for_recall(model: Model, source: Source, share: float) -> int:
    """The least k whose recall reaches `share`, for a model that holds every component."""
    if not isinstance(source, Resident):
        raise InputError(
            "Recall compares rows with each other, so it needs them in memory. "
            f"Fit a sample of the rows, or give {option('k')} a count."
        )
    rank = max(1, int(np.count_nonzero(model.deviations)))
    scores = to_host(transform(replace(model.truncated(rank), whiten=False), source))
    if source.weights is not None:
        scores = scores[source.weights > 0]
    if len(scores) <= NEIGHBOURS + 1:
        raise InputError(
            f"Recall follows each row's {NEIGHBOURS} nearest neighbours, so it needs more than "
            f"{NEIGHBOURS + 1} rows. Give {option('k')} a count."
        )
    scores = scores / (model.total_deviation or 1.0)  # so that no square overflows
    queries = stratified_sample(None, len(scores), _QUERIES)
    reach = _distances(scores, queries, _nearest(scores, queries)).max(axis=1, keepdims=True)
    reach = reach * (1 + 1e-5) + 1e-12  # a row as near as the tenth is as good an answer

    # Recall rises with k, but for sampling noise, so a bisection finds it.
    low, high = 0, rank
    while high - low > 1:
        k = (low + high) // 2
        found = _distances(scores, queries, _nearest(scores[:, :k], queries)) <= reach
        low, high = (low, k) if found.mean() >= share else (k, high)
    return high


def _nearest(scores: np.ndarray, queries: np.ndarray) -> np.ndarray:
    """Each query's nearest rows, itself left out."""
    nearest = product_search(scores, NEIGHBOURS + 1)(scores[queries])
    itself_last = np.argsort(nearest == queries[:, None], axis=1, kind="stable")
    return np.take_along_axis(nearest, itself_last[:, :NEIGHBOURS], axis=1)


def _distances(scores: np.ndarray, queries: np.ndarray, others: np.ndarray) -> np.ndarray:
    differences = (scores[rows] - scores[queries] for rows in others.T)
    return np.column_stack([np.vecdot(step, step) for step in differences])
