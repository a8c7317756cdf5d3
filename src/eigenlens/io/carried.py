"""The columns that travel beside the numbers: arrays of numbers, or of str and None."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.core.labels import is_known


def as_text(column: np.ndarray, missing: str | None = None) -> np.ndarray:
    if missing is None and column.dtype.kind == "O":
        return column
    known = is_known(column)
    text = np.full(len(column), missing, dtype=object)
    if column.dtype.kind == "O":
        text[known] = column[known]
    else:
        text[known] = [str(value).removesuffix(".0") for value in column[known].tolist()]
    return text


def joined(parts: Sequence[np.ndarray]) -> np.ndarray:
    """One column from its blocks: text if any block is."""
    if any(part.dtype.kind == "O" for part in parts):
        parts = [as_text(part) for part in parts]
    return np.concatenate(parts)
