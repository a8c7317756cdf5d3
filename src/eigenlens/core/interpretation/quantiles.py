"""Quantiles for the limits that every fit learns. Importing SciPy's would outlast a small fit."""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

_POINTS = 4096


def f_quantile(top: float, bottom: float, confidence: float) -> float:
    """Of the F distribution with these degrees of freedom, to about five digits."""
    # The density of log F is smooth, and the midpoint rule sums it well.
    reach = [8 * math.sqrt(2 / top + 2 / bottom) + 24 / dof for dof in (top, bottom)]
    edges = np.linspace(-reach[0], reach[1], _POINTS + 1)
    middles = (edges[1:] + edges[:-1]) / 2
    logs = top / 2 * middles - (top + bottom) / 2 * np.logaddexp(0, middles + np.log(top / bottom))
    mass = np.cumsum(np.exp(logs - logs.max()))
    return math.exp(np.interp(confidence * mass[-1], mass, edges[1:]))


@lru_cache(maxsize=256)
def t_quantile(dof: int, confidence: float) -> float:
    """Of Student's t, for a confidence above a half."""
    return math.sqrt(f_quantile(1, dof, 2 * confidence - 1))
