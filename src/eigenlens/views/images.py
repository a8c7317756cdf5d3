"""Rows as pictures: which to show, and how bright."""

from __future__ import annotations

from typing import Any

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous
from eigenlens.views.residuals import dense_rows


def example_rows(labels: np.ndarray | None, n_rows: int, count: int) -> np.ndarray:
    """The first row of each class in turn, or evenly spaced rows where there are no classes."""
    count = min(count, n_rows)
    if labels is None or is_continuous(labels):
        return np.linspace(0, n_rows - 1, count).astype(int)
    codes = encode_classes(labels)[1]
    by_class = np.argsort(codes, kind="stable")
    place_in_class = np.arange(n_rows) - np.searchsorted(codes[by_class], codes[by_class])
    return by_class[np.argsort(place_in_class, kind="stable")[:count]]


def brightness_range(values: Any) -> tuple[float, float]:
    """The values drawn as black and white, judged from rows spread through the table."""
    sample = dense_rows(values, slice(None, None, max(1, values.shape[0] // 200)))
    low, high = float(sample.min()), float(sample.max())
    return low, high if high > low else low + 1.0


def shrunk(rows: np.ndarray, shape: tuple[int, ...], factor: int) -> np.ndarray:
    """(n, height, width, channels) pictures, with each square of `factor` pixels averaged."""
    pictures = rows.reshape(len(rows), shape[0], shape[1], -1)
    if factor == 1:
        return pictures
    down, across = min(factor, shape[0]), min(factor, shape[1])
    height, width = shape[0] // down, shape[1] // across
    cropped = pictures[:, : height * down, : width * across]
    squares = cropped.reshape(len(rows), height, down, width, across, -1)
    return squares.sum(axis=2, dtype=np.float64).sum(axis=3) / (down * across)


def component_levels(axis: np.ndarray) -> np.ndarray:
    """Loadings between 0 and 1, with no weight at one half."""
    return 0.5 + axis / (2 * np.abs(axis).max() or 1.0)
