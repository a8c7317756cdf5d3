"""Rules that choose the number of components from the spectrum alone.

Each sees only the columns that vary, and none depends on the data's unit.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from eigenlens.errors import InputError
from eigenlens.kernels.threads import parallel_map

_TIE = 1e-12


@dataclass(frozen=True, eq=False)
class Scree:
    shares: np.ndarray  # of the variance, for each of the min(n - 1, p) components; may end in 0s
    column_shares: np.ndarray  # of the variance, for each column that varies
    n: int

    @classmethod
    def of(cls, variances: np.ndarray, column_variances: np.ndarray, n: int) -> Scree:
        columns = column_variances[column_variances > 0]
        shares = np.zeros(min(n - 1, len(columns)))
        shares[: len(variances)] = variances[: len(shares)] / variances.sum()
        return cls(shares, columns / columns.sum(), n)

    @property
    def p(self) -> int:
        return len(self.column_shares)


def count_for_fraction(ratios: np.ndarray, fraction: float) -> int:
    """The fewest components that keep more than this fraction, as in scikit-learn."""
    return int(np.searchsorted(np.cumsum(ratios), fraction * (1 + _TIE), side="right")) + 1


def minka(scree: Scree) -> int:
    """The rank of greatest evidence under probabilistic PCA (Minka, 2000)."""
    values, n, p = scree.shares, scree.n, scree.p
    if n < p:
        raise InputError(
            "n_components='mle' is only supported if n_samples >= n_features. "
            "Use 'gavish-donoho' or 'parallel' for wide data."
        )
    if n == p:  # centring, not the data, makes the last eigenvalue null
        p -= 1
    if p < 2 or values[-1] == 0:  # no noise is left past the rank, so its evidence is unbounded
        return int(np.count_nonzero(values))
    k = np.arange(1, p)
    logs = np.log(values)
    noise = np.cumsum(values[::-1])[::-1][1:] / (p - k)

    def log_gaps(smaller: np.ndarray, counted: np.ndarray) -> np.ndarray:
        """log(1 - smaller[j] / values[i]) at [j, i]. A tie counts as one standard error apart."""
        gaps = 1 - smaller[:, None] / values
        gaps[gaps < _TIE] = n**-0.5
        return np.log(gaps, out=np.zeros(gaps.shape), where=counted)

    between = log_gaps(values, np.tri(p, k=-1, dtype=bool))
    to_noise = log_gaps(noise, np.tri(p - 1, p, dtype=bool)).sum(axis=1)
    pairs = p * k - k * (k + 1) / 2
    curvature = (
        np.cumsum(between.sum(axis=0) + logs * np.arange(p - 1, -1, -1))[:-1]
        + np.cumsum(between.sum(axis=1) - logs * np.arange(p))[:-1]
        + (p - k) * (to_noise - k * np.log(noise))
        + pairs * math.log(n)
    )
    halves = (p - k + 1) / 2
    prior = np.cumsum([math.lgamma(h) for h in halves] - halves * math.log(math.pi) - math.log(2))
    fit = -n / 2 * (np.cumsum(logs)[:-1] + (p - k) * np.log(noise))
    volume = (pairs + k) / 2 * math.log(2 * math.pi) - curvature / 2 - k / 2 * math.log(n)
    return int(k[np.argmax(prior + fit + volume)])


def gavish_donoho_factor(aspect: float) -> float:
    """The optimal hard threshold, as a multiple of the median singular value."""
    known = 2 * (aspect + 1) + 8 * aspect / (aspect + 1 + math.sqrt(aspect**2 + 14 * aspect + 1))

    def point(angle: np.ndarray) -> np.ndarray:
        return 1 + aspect - 2 * math.sqrt(aspect) * np.cos(angle)

    # In this angle the Marchenko-Pastur density is smooth, so the midpoint rule finds its median.
    edges = np.linspace(0, math.pi, 8193)
    middles = (edges[1:] + edges[:-1]) / 2
    mass = np.cumsum(np.sin(middles) ** 2 / point(middles))
    return math.sqrt(known / point(np.interp(mass[-1] / 2, mass, edges[1:])))


def gavish_donoho(scree: Scree) -> int:
    singular = np.sqrt(scree.shares)
    factor = gavish_donoho_factor(min(scree.n, scree.p) / max(scree.n, scree.p))
    return int(np.count_nonzero(singular > factor * np.median(singular)))


def parallel_analysis(scree: Scree, seed: int = 0) -> int:
    """Horn's rule: keep what beats the 95th percentile for independent columns of these spreads."""
    size = len(scree.shares)
    # The spread between draws shrinks as the matrix grows, so a large one needs few.
    draws = int(np.clip(4e8 // (size**2 * scree.p + 2e6), 4, 200))

    def draw(number: int) -> np.ndarray:
        random = np.random.default_rng([seed, number])
        rows = random.standard_normal((size, scree.p))
        if scree.n - 1 > scree.p:  # Bartlett's triangle has the scatter of n rows
            rows = np.triu(rows, 1)
            np.fill_diagonal(rows, np.sqrt(random.chisquare(scree.n - 1 - np.arange(size))))
        rows *= np.sqrt(scree.column_shares) / np.linalg.norm(rows, axis=0)
        return np.linalg.eigvalsh(rows @ rows.T)[::-1]

    null = np.array(
        parallel_map(draw, range(draws)) if size > 64 else list(map(draw, range(draws)))
    )
    return _leading_run(scree.shares > null.mean(axis=0) + 1.645 * null.std(axis=0, ddof=1))


def broken_stick(scree: Scree) -> int:
    size = len(scree.shares)
    pieces = np.cumsum(1 / np.arange(size, 0, -1))[::-1] / size
    return _leading_run(scree.shares > pieces)


def kaiser(scree: Scree) -> int:
    """Keep what holds more than an average column: an eigenvalue above 1, for scaled data."""
    return _leading_run(scree.shares > (1 + _TIE) / scree.p)


def elbow(scree: Scree) -> int:
    """Keep what comes before the standard deviation that lies furthest below the curve's chord."""
    heights = np.sqrt(scree.shares)
    return int(np.argmax(np.linspace(heights[0], heights[-1], len(heights)) - heights))


def _leading_run(passes: np.ndarray) -> int:
    return int(np.argmin(np.append(passes, False)))


RULES: dict[str, Callable[[Scree], int]] = {
    "mle": minka,
    "gavish-donoho": gavish_donoho,
    "parallel": parallel_analysis,
    "broken-stick": broken_stick,
    "kaiser": kaiser,
    "elbow": elbow,
}
RULE_TITLES = {
    "mle": "Minka",
    "gavish-donoho": "Gavish-Donoho",
    "parallel": "Parallel analysis",
    "broken-stick": "Broken stick",
    "kaiser": "Kaiser",
    "elbow": "Elbow",
    "cv": "Cross-validation",
}
