"""Rows of numbers, wherever they are held, behind the few products that PCA needs."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.core.arrays import Matrix, is_instance
from eigenlens.core.memory import fits
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.sources.base import Place, Resident
from eigenlens.sources.dense import DenseSource
from eigenlens.sources.device import DeviceSource

_MANY_ENTRIES = 1_000_000


def is_sparse(values: Matrix) -> bool:
    return is_instance(values, "scipy.sparse", "sparray", "spmatrix")


def _is_nearly_dense(values: Matrix) -> bool:
    """Whether the dense form, whose products are much faster, takes at most twice the memory."""
    size = values.dtype.itemsize
    dense_bytes = values.shape[0] * values.shape[1] * size
    return (
        values.nnz > _MANY_ENTRIES
        and dense_bytes <= 2 * values.nnz * (size + 4)
        and fits(3.0 * dense_bytes)
    )


def resident(
    values: Matrix,
    weights: np.ndarray | None = None,
    names: Sequence[str] | None = None,
    first_row: int = 0,
    part: str = "",
) -> Resident:
    """The source for a numeric matrix in memory: NumPy, SciPy sparse or Array API."""
    place = Place(names, first_row, part)
    if isinstance(values, np.ndarray):
        return DenseSource(values, weights, place)
    if is_sparse(values) and _is_nearly_dense(values):
        return DenseSource(values.toarray(), weights, place)
    if is_sparse(values):
        with holding_off_forks():
            from eigenlens.sources.sparse import SparseSource

        return SparseSource(values, weights, place)
    return DeviceSource(values, weights, place)
