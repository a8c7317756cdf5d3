"""Limits for squared distances, read from the distances themselves, outliers and all."""

from __future__ import annotations

import math

import numpy as np

from eigenlens.core.interpretation.quantiles import t_quantile

KEPT = 0.9995  # the share of good rows that a cutoff for bad ones lets through
# Wilson and Hilferty's cube root makes a chi-squared distance normal. Real tables have longer
# tails than that, for which a lower power allows.
_POWER = 1 / 5
_SURELY_GOOD = 0.75
_MOST_STEPS = 50
_TIE = 1e-12
FEWEST_DISTINCT = 5


def cutoff(squares: np.ndarray, confidence: float = KEPT) -> float:
    """The squared distance that this share of the good rows stay within.

    The good rows start as the nearest three quarters, and take in every row within their own
    cutoff until none is left. So a tail that thins out gradually joins them, and rows beyond a gap
    do not. Only the spread above the median counts, as rows that are too near are no outliers.
    Equal distances count once; with hardly any distinct ones, there is no limit.
    """
    roots = np.sort(squares) ** _POWER
    roots = roots[np.append(True, roots[1:] > roots[:-1] * (1 + _TIE))]
    if len(roots) < FEWEST_DISTINCT:
        return math.inf
    count, least = int(_SURELY_GOOD * len(roots)), len(roots) // 2 + 1

    def limit(count: int, confidence: float) -> float:
        median = (roots[(count - 1) // 2] + roots[count // 2]) / 2
        spread = math.sqrt(2 * np.sum((roots[count // 2 : count] - median) ** 2) / (count - 1))
        return float(median + t_quantile(count - 1, confidence) * spread)

    for _ in range(_MOST_STEPS):
        last, count = count, max(int(np.searchsorted(roots, limit(count, KEPT), "right")), least)
        if count == last:
            break
    return float(np.float64(limit(count, confidence)) ** (1 / _POWER))


def are_good(t2: np.ndarray, spe: np.ndarray, floor: float, margin: float = 1.0) -> np.ndarray:
    """Which rows are within this multiple of both cutoffs. An SPE below `floor` is rounding."""
    return (t2 <= margin * cutoff(t2)) & (spe <= max(margin * cutoff(spe), floor))
