"""Rows of numbers, wherever they are held, behind the few products that PCA needs."""

from __future__ import annotations

import sys
from collections.abc import Sequence

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.kernels.forks import holding_off_forks
from eigenlens.sources.base import Place, Resident
from eigenlens.sources.dense import DenseSource
from eigenlens.sources.device import DeviceSource


def is_sparse(values: Matrix) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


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
    if is_sparse(values):
        with holding_off_forks():
            from eigenlens.sources.sparse import SparseSource

        return SparseSource(values, weights, place)
    return DeviceSource(values, weights, place)
