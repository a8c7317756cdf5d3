"""What a model leaves unexplained in each row."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from eigenlens.core.arrays import Matrix, to_host
from eigenlens.core.interpretation.quality import loadings
from eigenlens.core.model import Model
from eigenlens.sources import is_sparse
from eigenlens.sources.gaps import complete, has_gaps

BLOCK_CELLS = 2_000_000
MOST_EXACT_SIDE = 1000
PROBES = 64


def dense_rows(values: Matrix, rows: slice | Sequence[int] | np.ndarray) -> np.ndarray:
    """Some rows of a dense or sparse matrix, as an array."""
    return values[rows].toarray() if hasattr(values, "toarray") else np.asarray(values[rows])


def indexable(values: Matrix) -> Matrix:
    """As a NumPy array or a CSR matrix, whose rows can be picked."""
    return values.tocsr() if is_sparse(values) else to_host(values)


def fill_gaps(model: Model, values: Matrix) -> tuple[Matrix, np.ndarray | None]:
    """The rows as the model fills them, and which cells it filled; None if it filled none."""
    if model.missing != "impute" or not has_gaps(values):
        return values, None
    return complete(model, values), np.isnan(values)


def standardised(model: Model, rows: np.ndarray) -> np.ndarray:
    return (rows - model.mean) / model.scale


def residual_blocks(model: Model, values: Matrix) -> Iterator[np.ndarray]:
    axes = loadings(model)
    step = max(1, BLOCK_CELLS // model.n_features)
    for start in range(0, values.shape[0], step):
        block = standardised(model, dense_rows(values, slice(start, start + step)))
        yield block - (block @ axes) @ axes.T


def residual_power_sums(model: Model, values: Matrix) -> np.ndarray:
    """Sums of the variances that the model did not compute, to powers 1, 2 and 3.

    The variances are in units of their sum, so the first is 1. The others are traces of powers of
    the residual covariance: exact up to 1,000 columns or rows, and Hutchinson's estimate beyond.
    """
    n, p = values.shape
    unit = model.residual_deviation
    if p <= MOST_EXACT_SIDE:
        blocks = (block / unit for block in residual_blocks(model, values))
        gram = sum(block.T @ block for block in blocks)
    elif n <= MOST_EXACT_SIDE and n * p <= 10 * BLOCK_CELLS:
        residuals = np.vstack(list(residual_blocks(model, values))) / unit
        gram = residuals @ residuals.T
    else:
        probes = np.random.default_rng(0).choice([-1.0, 1.0], (p, PROBES))
        once = _covariance_times(model, values, probes)
        twice = _covariance_times(model, values, once)
        return np.array([1.0, np.sum(once**2) / PROBES, np.sum(once * twice) / PROBES])
    gram = np.asarray(gram) / (np.trace(gram) or 1.0)
    return np.array([1.0, np.sum(gram**2), np.sum(gram * (gram @ gram))])


def _covariance_times(model: Model, values: Matrix, vectors: np.ndarray) -> np.ndarray:
    """The residual covariance, in units of its trace, times vectors."""
    axes = loadings(model)
    divisor = model.scale[:, None] * model.residual_deviation
    vectors = (vectors - axes @ (axes.T @ vectors)) / divisor
    n = values.shape[0]
    if hasattr(values, "toarray"):
        images = values @ vectors - model.mean @ vectors
        product = values.T @ images - np.outer(model.mean, images.sum(axis=0))
    else:
        step = max(1, BLOCK_CELLS // model.n_features)
        blocks = (values[start : start + step] - model.mean for start in range(0, n, step))
        product = sum(block.T @ (block @ vectors) for block in blocks)
    product = product / divisor / max(n - 1, 1)
    return product - axes @ (axes.T @ product)
