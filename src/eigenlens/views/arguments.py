"""Checks on what users pass to the plots and the interpretation methods."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np

from eigenlens.core.arrays import to_host
from eigenlens.errors import InputError


def whole_number(value: Any, argument: str, low: int, high: int | None = None) -> int:
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not whole or value < low or (high is not None and value > high):
        span = f"of {low} or more" if high is None else f"from {low} to {high}"
        raise InputError(f"{argument} has the value {value!r}. Give a whole number {span}.")
    return int(value)


def whole_numbers(values: Any, argument: str, low: int, high: int) -> list[int]:
    """One number, or several."""
    items = list(values) if np.iterable(values) and not isinstance(values, str) else [values]
    if not items:
        raise InputError(f"{argument} is empty. Give whole numbers from {low} to {high}.")
    return [whole_number(item, argument, low, high) for item in items]


def host_matrix(matrix: Any) -> Any:
    """A sparse matrix as it is, and any other array as NumPy's."""
    return matrix if hasattr(matrix, "toarray") else to_host(matrix)


def row_column(values: Any, argument: str, n_rows: int) -> np.ndarray:
    """A value for each row, typed as a table's labels are: numbers, or text with None for gaps."""
    if hasattr(values, "isna") and not isinstance(values.dtype, np.dtype):
        is_number = values.dtype.kind in "fiu"
        values = values.to_numpy(dtype=object, na_value=None)
        values = values.astype(np.float64) if is_number else values
    column = np.asarray(values)
    if column.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{argument} has shape {column.shape}, but the data has {n_rows:,} rows. "
            "Give one value for each row."
        )
    column = column.reshape(n_rows)
    if column.dtype.kind in "fiu":
        return column
    items = (column.astype(str) if column.dtype.kind in "SM" else column).tolist()
    if all(item is None or type(item) in (int, float) for item in items):
        return np.array(items, dtype=np.float64)
    return np.array([None if item is None or item != item else str(item) for item in items], object)
