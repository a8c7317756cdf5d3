"""What kind of thing a label column holds, and samples that respect it."""

from __future__ import annotations

import numpy as np

MOST_NUMERIC_CLASSES = 20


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
