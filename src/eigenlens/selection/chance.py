"""Whether held-out predictions agree with the labels by more than luck.

The agreement is put as a normal deviate, which is then discounted three times:

- for the folds. Two rows in different folds each help to predict the other, so a chance likeness
  counts twice, and the variance is up to double that of an independent test set;
- for rows that share a subject, by Kish's design effect;
- for having kept the best of many tries, by Bonferroni's bound.
"""

from __future__ import annotations

from statistics import NormalDist

import numpy as np

_FALSE_ALARMS = 0.05
# A linear prediction doubles the variance; its sign alone keeps 2/pi of the added part. That also
# serves a regression, which on noise seldom meets the other condition: a score above the baseline.
_FOLD_VARIANCE = 1 + 2 / np.pi


def beyond_chance(
    truth: np.ndarray, predictions: np.ndarray, groups: np.ndarray | None, n_tries: int
) -> bool:
    """`truth` and `predictions` are class codes or floats; `groups` are codes."""
    if truth.dtype.kind == "f":
        if not np.isfinite(predictions).all():
            return False
        sides = [_standard_ranks(side) for side in (truth, predictions)]
        correlation = np.clip(sides[0] @ sides[1] / len(truth), -1 + 1e-12, 1 - 1e-12)
        # Fisher's transformation. Ranks keep one far row from deciding.
        deviate = float(np.arctanh(correlation) * np.sqrt(max(len(truth) - 3, 0)))
    else:
        sides = [truth, np.where(predictions < 0, truth.max() + 1, predictions)]
        deviate = _agreement(*sides)
    variance = _FOLD_VARIANCE
    if groups is not None:
        sizes = np.bincount(groups)
        others = float(sizes @ (sizes - 1)) / len(groups)  # in a typical row's group
        if others:
            variance *= 1 + others * _likeness(sides[0], groups) * _likeness(sides[1], groups)
    return bool(deviate / np.sqrt(variance) > NormalDist().inv_cdf(1 - _FALSE_ALARMS / n_tries))


def _standard_ranks(values: np.ndarray) -> np.ndarray:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    return np.asarray((ranks - ranks.mean()) / (ranks.std() or 1.0))


def _agreement(truth: np.ndarray, predictions: np.ndarray) -> float:
    """Each class against the rest, by the signed root of its G statistic; summed and standardised.

    Unlike a count of hits, this notices a rare class, and stays near normal for one.
    """
    n, width = len(truth), int(max(truth.max(), predictions.max())) + 1
    actual, guessed, hits = (
        np.bincount(codes, minlength=width)
        for codes in (truth, predictions, truth[truth == predictions])
    )
    live = (actual % n > 0) & (guessed % n > 0)
    if not live.any():
        return 0.0
    actual, guessed, hits = actual[live], guessed[live], hits[live]
    seen = np.array([hits, actual - hits, guessed - hits, n - actual - guessed + hits])
    expected = np.array([a * g / n for a in (actual, n - actual) for g in (guessed, n - guessed)])
    statistics = 2 * (seen * np.log(np.maximum(seen, 1) / expected)).sum(axis=0)
    deviates = np.sign(hits - expected[0]) * np.sqrt(np.maximum(statistics, 0))
    # Two classes' deviates have the product of these as their correlation.
    links = np.sqrt(actual / (n - actual) * guessed / (n - guessed))
    return float(deviates.sum() / np.sqrt(len(links) + links.sum() ** 2 - links @ links))


def _likeness(values: np.ndarray, groups: np.ndarray) -> float:
    """The correlation between two rows of one group, for codes or standardised numbers."""
    sizes = np.bincount(groups)
    pairs = sizes @ (sizes - 1)
    if values.dtype.kind == "f":
        likeness = (np.square(np.bincount(groups, values)).sum() - values @ values) / pairs
    else:
        alike = np.unique(groups * (int(values.max()) + 1) + values, return_counts=True)[1]
        by_chance = np.square(np.bincount(values) / len(values)).sum()
        likeness = (alike @ (alike - 1) / pairs - by_chance) / max(1 - by_chance, 1e-12)
    return max(float(likeness), 0.0)
