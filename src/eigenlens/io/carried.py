"""The columns that travel beside the numbers: arrays of numbers, or of str and None."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.core.labels import is_known


def as_text(column: np.ndarray, missing: str | None = None) -> np.ndarray:
    known = is_known(column)
    text = np.full(len(column), missing, dtype=object)
    if column.dtype.kind == "O":
        text[known] = column[known]
    else:
        text[known] = [str(value).removesuffix(".0") for value in column[known].tolist()]
    return text


def typed(column: np.ndarray) -> np.ndarray:
    """Any one-dimensional array as int64 where it is whole, else as float64 or as text."""
    if column.dtype.kind in "iu":
        fits = column.max(initial=0) <= np.iinfo(np.int64).max
        return column.astype(np.int64) if fits else as_text(column)
    if column.dtype.kind == "f":
        return column.astype(np.int64 if is_whole(column) else np.float64)
    cells = column.astype(str) if column.dtype.kind in "SM" else column
    return np.array([None if c is None or c != c else str(c) for c in cells.tolist()], dtype=object)


def is_whole(numbers: np.ndarray) -> bool:
    if numbers.dtype.kind in "iu":
        return True
    return bool(((numbers == np.round(numbers)) & (np.abs(numbers) <= 2.0**53)).all())


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One column from its blocks: text if any block is."""
    if any(part.dtype.kind == "O" for part in parts):
        parts = [as_text(part) for part in parts]
    return np.concatenate(parts)
