"""What kind of thing a label column holds, and samples that respect it."""

from __future__ import annotations

from numbers import Real

import numpy as np

from eigenlens.core.arrays import Data, to_host
from eigenlens.errors import InputError

MOST_NUMERIC_CLASSES = 20


def as_column(values: Data, argument: str, n_rows: int) -> np.ndarray:
    """What a user passed as one value for each row, `typed`."""
    if hasattr(values, "isna") and not isinstance(getattr(values, "dtype", None), np.dtype):
        values = values.to_numpy(dtype=object, na_value=None)  # pandas' NA cannot be compared
    elif hasattr(values, "__dlpack__") and hasattr(values, "device"):
        values = to_host(values)
    column = np.asarray(values)
    if column.shape not in ((n_rows,), (n_rows, 1)):
        raise InputError(
            f"{argument} has shape {column.shape}, but the data has {n_rows:,} rows. "
            "Give one value for each row."
        )
    return typed(column.reshape(n_rows))


def typed(column: np.ndarray) -> np.ndarray:
    """A column as booleans, as int64 where it is whole, as float64, or as text with None."""
    if column.dtype.kind == "O":
        kinds = set(map(type, column.tolist()))
        if all(issubclass(kind, bool | np.bool_) for kind in kinds):
            return column.astype(bool)
        if bool not in kinds and all(issubclass(kind, Real | None) for kind in kinds):
            column = np.array([np.nan if cell is None else cell for cell in column.tolist()])
    if column.dtype.kind == "b":
        return column
    if column.dtype.kind in "iu" and column.max(initial=0) <= np.iinfo(np.int64).max:
        return column.astype(np.int64)
    if column.dtype.kind == "f":
        return column.astype(np.int64 if is_whole(column) else np.float64)
    cells = column.astype(str) if column.dtype.kind in "SM" else column
    return np.array([None if c is None or c != c else str(c) for c in cells.tolist()], dtype=object)


def is_whole(numbers: np.ndarray) -> bool:
    if numbers.dtype.kind in "iu":
        return True
    return bool(((numbers == np.round(numbers)) & (np.abs(numbers) <= 2.0**53)).all())


def is_known(labels: np.ndarray) -> np.ndarray:
    """Which labels are present: neither NaN nor None."""
    if labels.dtype.kind == "O":
        return (labels == labels) & np.not_equal(labels, np.array(None))
    return labels == labels


def is_continuous(labels: np.ndarray) -> bool:
    """Whether labels are measurements: fractions, or many whole numbers that seldom repeat."""
    if labels.dtype.kind not in "fiu":
        return False
    known = labels[is_known(labels)]
    if (known != np.round(known)).any():
        return True
    counts = np.unique(known, return_counts=True)[1]
    if len(counts) > max(len(known) / 2, 2):
        return True
    return len(counts) > MOST_NUMERIC_CLASSES and bool((counts == 1).mean() > 0.05)


def stratified_sample(labels: np.ndarray | None, n_rows: int, size: int) -> np.ndarray:
    """Ascending positions of about `size` rows, seeded, with each class in proportion.

    A class keeps at least ten rows where it has them, so that it can still fill every fold.
    """
    if n_rows <= size:
        return np.arange(n_rows)
    order = np.random.default_rng(0).permutation(n_rows)
    if labels is None or is_continuous(labels):
        return np.sort(order[:size])
    _, codes, counts = np.unique(labels[order].astype(str), return_inverse=True, return_counts=True)
    floor = min(10, size // len(counts))
    quotas = np.maximum(np.round(counts * (size / n_rows)), floor)
    by_class = np.argsort(codes, kind="stable")
    place_in_class = np.arange(n_rows) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.sort(order[by_class[place_in_class < np.repeat(quotas, counts)]])
