"""Control limits for Hotelling's T² and the squared prediction error (SPE)."""

from __future__ import annotations

import math
from numbers import Real

import numpy as np

from eigenlens.errors import InputError


def check_confidence(confidence: float) -> None:
    if not isinstance(confidence, Real) or not 0.5 <= confidence < 1:
        raise InputError(
            f"confidence is {confidence!r}. Give a fraction from 0.5 to below 1, such as 0.95."
        )


def t2_limit(n: float, k: int, confidence: float, new_rows: bool) -> float:
    """Rows that shaped the model follow a Beta law, and new ones an F law. NaN if n is too few."""
    from scipy.special import betaincinv, fdtri

    if k < 1 or n - k <= (0 if new_rows else 1):
        return math.nan
    if new_rows:
        return float(f_to_t2(n, k) * fdtri(k, n - k, confidence))
    return float((n - 1) ** 2 / n * betaincinv(k / 2, (n - k - 1) / 2, confidence))


def f_to_t2(n: float, k: int) -> float:
    """A new normal row's T² is this times an F variable with k and n - k degrees of freedom."""
    return k * (n * n - 1) / (n * (n - k))


def spe_limit(power_sums: np.ndarray, confidence: float) -> float:
    """Jackson and Mudholkar's limit, from the sums of the variances left out to powers 1, 2, 3."""
    from scipy.special import chdtri, ndtri

    first, second, third = map(float, power_sums)
    if min(first, second, third) <= 0:
        return math.nan
    power = 1 - 2 * first * third / (3 * second**2)
    if power < 1e-3:
        # Their normal approximation fails when one variance towers over many small ones.
        # Pearson's chi-squared with the same three moments does not.
        dof = second**3 / third**2
        return float(first + (chdtri(dof, 1 - confidence) - dof) * third / second)
    shift = ndtri(confidence) * math.sqrt(2 * second) / first + second * (power - 1) / first**2
    return float(first * (1 + power * shift) ** (1 / power))
