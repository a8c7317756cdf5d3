"""Telling a header of numbers, such as wavelengths or years, from a first row of data."""

from __future__ import annotations

import numpy as np

from eigenlens.io.carried import is_whole

_LONG = 8  # so many numbers are in order by chance once in 20,000 times
_ENOUGH_ROWS = 5  # to know what is usual in a column


def numbers_are_names(row: np.ndarray, below: np.ndarray, hinted: bool = False) -> bool | None:
    """True for names, False for data, None if only the user can tell.

    `hinted` says that the row's other cells look like names.
    """
    present = np.isfinite(row)
    row, below = row[present], below[:, present]
    if not len(row) or len(np.unique(row)) < len(row) * 0.9:
        return False
    whole = is_whole(row)
    known = below[np.isfinite(below)]
    if not len(known):
        return hinted
    apart = _stands_apart(row, below)
    only_whole = whole and (known != np.round(known)).mean() > 0.8
    ordered, even = _is_ordered(row), _is_even(row)
    is_run = whole and bool((np.diff(row) == 1).all())
    if hinted and (apart or (is_run and len(row) > 1) or (whole and ordered and len(row) > 2)):
        return True
    if hinted and (only_whole or (is_run and row[0] in (0, 1))):
        return True
    if len(row) < 2:
        return False
    is_years = whole and len(row) > 2 and row.min() >= 1800 and row.max() <= 2100
    if is_years and ordered and apart:
        return True
    apart = apart and len(below) >= _ENOUGH_ROWS
    others = below[:50]
    if even and np.mean([_is_even(other) for other in others]) < 0.5:
        is_index = is_run and row[0] == 0  # as pandas names columns
        if len(row) >= _LONG or (is_index and only_whole):
            return True
        if len(row) > 2 and (apart or is_years or (only_whole and len(row) > 4)):
            return True
        if is_index and len(row) > 2:
            return None
    if ordered and len(row) >= _LONG and (apart or np.mean([*map(_is_ordered, others)]) < 0.1):
        return True
    if apart and only_whole and len(row) > 3:
        return True
    return None if apart and (whole or (ordered and len(row) > 3)) else False


def _is_ordered(row: np.ndarray) -> bool:
    steps = np.diff(row)
    # A few columns at the ends may be others, such as a response beside a spectrum.
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= len(steps) - len(steps) // 25)


def _is_even(row: np.ndarray) -> bool:
    steps = np.diff(row)
    return bool(len(steps) and steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _stands_apart(row: np.ndarray, below: np.ndarray) -> bool:
    """Whether nearly every number lies far outside the range of its column."""
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    with np.errstate(over="ignore", invalid="ignore"):
        margin = 2 * (high - low)
        return bool(((row < low - margin) | (row > high + margin)).mean() >= 0.8)
