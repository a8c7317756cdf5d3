"""Telling a header of numbers, such as wavelengths or years, from a first row of data."""

from __future__ import annotations

import numpy as np

from eigenlens.core.labels import is_whole

_LONG = 8  # so many numbers are in order by chance once in 20,000 times
_ENOUGH_ROWS = 5  # to know what is usual in a column


@np.errstate(over="ignore", invalid="ignore")
def numbers_are_names(row: np.ndarray, below: np.ndarray, hinted: bool = False) -> bool | None:
    """True for names, False for data, None if only the user can tell.

    `hinted` says that the row's other cells look like names.
    """
    present = np.isfinite(row)
    row, below = row[present], below[:, present]
    if not len(row) or len(np.unique(row)) < len(row) * 0.9:
        return False
    known = below[np.isfinite(below)]
    if not len(known):
        return hinted
    count, has_rows, others = len(row), len(below) >= _ENOUGH_ROWS, below[:50]
    whole, ordered, apart = is_whole(row), _is_ordered(row), _stands_apart(row, below)
    alone_whole = whole and (known != np.round(known)).mean() > 0.8
    is_run = whole and bool((np.diff(row) == 1).all())
    is_index = is_run and row[0] == 0  # as pandas names columns
    is_years = whole and ordered and row.min() >= 1800 and row.max() <= 2100
    is_series = _is_series(row) and np.mean([*map(_is_series, others)]) < 0.5
    alone_ordered = ordered and np.mean([*map(_is_ordered, others)]) < 0.1

    if hinted and (apart or alone_whole or (is_run and (count > 1 or row[0] in (0, 1)))):
        return True
    if hinted and count > 2 and (is_series or (whole and ordered)):
        return True
    if count < 2:
        return False
    signs_of_names = (
        is_index and alone_whole and (count > 2 or has_rows),
        is_years and (apart or is_series),
        is_series and (count >= _LONG or (apart and has_rows) or (alone_whole and count > 4)),
        ordered and count >= _LONG and (alone_ordered or (apart and has_rows)),
        alone_whole and has_rows and count > 3 and (apart or ordered),
    )
    if any(signs_of_names):
        return True
    signs_of_doubt = (
        is_series and (is_index or (count > 3 and not _is_even(row))),
        apart and has_rows and (whole or (ordered and count > 3)),
        apart and alone_whole and len(below) > 2,
    )
    return None if any(signs_of_doubt) else False


def _is_ordered(row: np.ndarray) -> bool:
    steps = np.diff(row)
    # A few columns at the ends may be others, such as a response beside a spectrum.
    return bool(max((steps > 0).sum(), (steps < 0).sum()) >= len(steps) - len(steps) // 25)


def _is_series(row: np.ndarray) -> bool:
    """Whether the numbers go in even steps, or by a constant factor as doses do."""
    return _is_even(row) or (len(row) > 3 and bool((row > 0).all()) and _is_even(np.log(row)))


def _is_even(row: np.ndarray) -> bool:
    steps = np.diff(row)
    return bool(len(steps) > 1 and steps[0] and np.allclose(steps, steps[0], rtol=0.02, atol=0))


def _stands_apart(row: np.ndarray, below: np.ndarray) -> bool:
    """Whether nearly every number lies far outside the range of its column."""
    low, high = np.fmin.reduce(below), np.fmax.reduce(below)
    margin = 2 * (high - low)
    return bool(((row < low - margin) | (row > high + margin)).mean() >= 0.8)
