"""The scatter that filled cells lack: their covariance given the rest of their rows.

This is the term that the EM algorithm adds to the filled rows' products (Little and Rubin,
Statistical Analysis with Missing Data, section 11.2). With shrunken axes A, of which A_m are the
columns at a row's gaps, and noise variances d, it is

    sqrt(d) (I + A_m.T C A_m) sqrt(d),    C = inv(I - A_m A_m.T).

Column j's leverage in that row is h = a_j.T C a_j. A filled cell has the variance d_j (1 + h), and
a known cell's residual has d_j (1 - h), which is how d is measured, column by column.
"""

from __future__ import annotations

import numpy as np

from eigenlens.fitting.gappy import GappyTable
from eigenlens.kernels.threads import blas_for, spans
from eigenlens.sources.gaps import Filler

_RESIDUAL_ROWS = 1000  # complete ones, beside all those with gaps
_LEVERAGE_FLOPS = 3e8  # averages over more rows than this pays for would barely differ
_LEAST_LEVERAGE_ROWS = 16
_BLOCK_CELLS = 500_000
_TINY = 1e-12  # the least share of noise along a shrunken axis


def missing_scatter(table: GappyTable, filler: Filler) -> np.ndarray:
    """In the filler's units: (p, p) for a tall table, else only the diagonal."""
    axes, missing = filler.axes, table.missing
    free = np.maximum(1 - np.vecdot(axes.T, axes.T), _TINY)  # 1 - h in a complete row
    with blas_for(table.gaps.size * table.n_features):
        when_missing, when_known, mean_inverse = _leverages(table, axes, free)
        freedom = table.complete_weights.sum() * free
        freedom += np.maximum(table.weights.sum() - missing, 0) * np.maximum(1 - when_known, _TINY)
        noise = _residual_squares(table, filler) / np.where(freedom > 0, freedom, np.inf)
        if not table.is_tall:
            return missing * noise * (1 + when_missing)
        # Two gaps of one row err together, with the correlation that the mean C gives them.
        scatter = axes.T @ mean_inverse @ axes
        spread = np.sqrt(noise * when_missing / np.maximum(scatter.diagonal(), 1e-300))
        scatter *= spread * spread[:, None] * table.missing_together
    scatter[np.diag_indices(len(noise))] += missing * noise
    return scatter


def _leverages(
    table: GappyTable, axes: np.ndarray, free: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each column's mean h where it is missing and where it is known, and the mean C."""
    rank, width = axes.shape
    most = max(_LEAST_LEVERAGE_ROWS, int(_LEVERAGE_FLOPS / (4 * rank**2 * width + 200 * width)))
    sample = _evenly(len(table.gaps), most)
    sums, counts, inverses = np.zeros((2, width)), np.zeros((2, width)), np.zeros((rank, rank))
    for part in spans(len(sample), _BLOCK_CELLS // (axes.size + width) + 1):
        gaps, weights = table.gaps[sample[part]], table.weights[sample[part]]
        inverse = np.linalg.inv(np.eye(rank) - (axes * gaps[:, None]) @ axes.T)
        leverages = np.einsum("ikj,kj->ij", inverse @ axes, axes)
        for kind, cells in enumerate((gaps, ~gaps)):
            sums[kind] += weights @ (leverages * cells)
            counts[kind] += weights @ cells
        inverses += np.tensordot(weights * gaps.sum(axis=1), inverse, 1)
    # A column that the sample misses is taken as a row's only gap, or as in a complete row.
    means = np.divide(sums, counts, out=np.stack([1 / free - 1, 1 - free]), where=counts > 0)
    return np.maximum(means[0], 0), means[1], inverses / (counts[0].sum() or 1.0)


def _residual_squares(table: GappyTable, filler: Filler) -> np.ndarray:
    """Each column's weighted sum, over its known cells."""

    def squares(rows: np.ndarray) -> np.ndarray:
        spread = (rows - filler.mean) / filler.unit
        spread -= (spread @ filler.axes.T) @ filler.axes
        return np.square(spread, out=spread)

    total = np.zeros(table.n_features)
    for part in spans(len(table.rows), _BLOCK_CELLS // table.n_features + 1):
        total += table.weights[part] @ (squares(table.rows[part]) * ~table.gaps[part])
    if len(sample := _evenly(len(table.complete_rows), _RESIDUAL_ROWS)):
        weights = table.complete_weights[sample]
        rows = table.source.dense_rows(table.complete_rows[sample])
        total += weights @ squares(rows) * (table.complete_weights.sum() / weights.sum())
    return total


def _evenly(length: int, most: int) -> np.ndarray:
    return np.linspace(0, length - 1, min(length, most)).round().astype(int)
