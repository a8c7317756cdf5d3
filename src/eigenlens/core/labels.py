"""What kind of thing a label column holds, and samples that respect it."""

from __future__ import annotations

from numbers import Real

import numpy as np

from eigenlens.core.arrays import Data, Matrix, to_host
from eigenlens.errors import InputError

MOST_NUMERIC_CLASSES = 20
_FEWEST_MEASURED_VALUES = 7
_TRIAL_ROWS, _TRIAL_COLUMNS = 5000, 200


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
        if str in kinds and kinds <= {str, type(None)}:
            return column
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


def is_continuous(labels: np.ndarray, values: Matrix | None = None) -> bool:
    """Whether labels are measurements, such as ages or counts, and not the codes of classes.

    For whole numbers, the rows' `values` settle what the labels alone leave in doubt.
    """
    if labels.dtype.kind not in "fiu":
        return False
    known = is_known(labels)
    levels, counts = np.unique(labels[known], return_counts=True)
    if (levels != np.round(levels)).any() or len(levels) > max(counts.sum() / 2, 2):
        return True
    if len(levels) < _FEWEST_MEASURED_VALUES:
        return False
    span = float(levels[-1]) - float(levels[0]) + 1
    is_humped, is_numbering = _is_humped(counts), levels[0] in (0, 1) and span == len(levels)
    if len(levels) <= MOST_NUMERIC_CLASSES and is_numbering and not is_humped:
        return False
    if values is not None and (drifts := _drifts(labels, values)) is not None:
        return drifts
    if is_humped or len(levels) <= MOST_NUMERIC_CLASSES:
        return is_humped
    fills_a_range = span <= 2 * len(levels) and not is_numbering
    return fills_a_range or bool((counts == 1).mean() > 0.05)


def _is_humped(counts: np.ndarray) -> bool:
    """Whether counts rise to one peak and thin out to a tail, give or take sampling noise."""
    roots, peak = 2 * np.sqrt(counts), int(counts.argmax())  # each has a deviation of about 1
    # The end values are left out of the slopes, since a measurement is often capped there.
    slopes = roots[1 : peak + 1], roots[peak:-1][::-1]
    dips = (np.max(np.maximum.accumulate(slope) - slope, initial=0) for slope in slopes)
    tail = min(counts[:2].min(), counts[-2:].min())
    return bool(max(dips) < 4.5 and counts[peak] > 3 * tail and roots[peak] - 2 * tail**0.5 > 5)


def _drifts(labels: np.ndarray, values: Matrix) -> bool | None:
    """Whether the columns' means move smoothly with the label, or jump about as classes' do.

    This is the lack-of-fit analysis of a low polynomial in the label. None where neither shows.
    """
    rows = np.flatnonzero(is_known(labels))
    rows = rows[stratified_sample(None, len(rows), _TRIAL_ROWS)]
    block = values[:, :: values.shape[1] // _TRIAL_COLUMNS + 1]
    block = block.tocsr()[rows].toarray() if hasattr(block, "tocsr") else to_host(block[rows])
    present = np.isfinite(block)
    block = np.where(present, block, 0.0).astype(np.float64)
    block /= np.abs(block).max(axis=0) + 1e-300
    block = (block - block.sum(axis=0) / np.maximum(present.sum(axis=0), 1)) * present
    block /= np.linalg.norm(block, axis=0) + 1e-9

    levels, codes, counts = np.unique(labels[rows], return_inverse=True, return_counts=True)
    sums = np.zeros((len(levels), block.shape[1]))
    np.add.at(sums, codes, block)
    roots, degree = np.sqrt(counts)[:, None], int(np.clip(len(levels) // 7, 1, 3))
    basis = np.linalg.qr(roots * np.vander(np.linspace(-1, 1, len(levels)), degree + 1))[0]
    between, smooth = np.square(sums / roots).sum(), np.square(basis.T @ (sums / roots)).sum()
    noise = (np.square(block).sum() - between) / max(len(rows) - len(levels), 1)
    freedom = len(levels) - 1 - degree
    smooth, jumps = smooth - degree * noise, between - smooth - freedom * noise
    # By chance alone, a sum of squares with f degrees of freedom has this deviation times √f.
    luck = np.sqrt(2) * np.linalg.norm(block.T @ block) / len(rows)
    if smooth > max(2 * jumps, 6 * luck * degree**0.5):
        return True
    return False if jumps > max(2 * smooth, 5 * luck * freedom**0.5) else None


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
