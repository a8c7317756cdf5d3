"""Rows of numbers, wherever they are held, behind the few products that PCA needs."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from eigenlens.sources.base import Place, Resident
from eigenlens.sources.dense import DenseSource


def is_sparse(values: Any) -> bool:
    sparse = sys.modules.get("scipy.sparse")
    return sparse is not None and sparse.issparse(values)


def resident(
    values: Any,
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
        from eigenlens.sources.sparse import SparseSource

        return SparseSource(values, weights, place)
    from eigenlens.sources.device import DeviceSource

    return DeviceSource(values, weights, place)
