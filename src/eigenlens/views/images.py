"""Rows as pictures: which to show, and how bright."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous, is_whole
from eigenlens.core.model import Model
from eigenlens.core.table import Table
from eigenlens.pipeline.findings import Findings
from eigenlens.screening.residuals import dense_rows
from eigenlens.sources.scoring import restore, transform

EXAMPLES = 10


def examples(findings: Findings, count: int = EXAMPLES) -> np.ndarray:
    """The first row of each class in turn, or evenly spaced rows where there are no classes."""
    table, rows = findings.table, np.arange(findings.table.n_rows)
    if findings.gaps is not None and not (has_gap := findings.gaps.any(axis=1)).all():
        rows = rows[~has_gap]
    if table.labels is None or is_continuous(table.labels):
        chosen = np.linspace(0, len(rows) - 1, min(count, len(rows))).astype(int)
    else:
        codes = encode_classes(table.labels[rows])[1]
        by_class = np.argsort(codes, kind="stable")
        place_in_class = np.arange(len(rows)) - np.searchsorted(codes[by_class], codes[by_class])
        chosen = by_class[np.argsort(place_in_class, kind="stable")[:count]]
    return dense_rows(table.values, rows[chosen])


def restorations(model: Model, rows: np.ndarray, ks: Sequence[int]) -> Iterator[np.ndarray]:
    """The rows from each number of components in turn."""
    scores = transform(model, rows)
    for k in ks:
        # `truncated` would copy the axes, which for photographs are large.
        first = replace(model, components=model.components[:k], deviations=model.deviations[:k])
        yield restore(first, np.ascontiguousarray(scores[:, :k]))


def brightness_range(table: Table) -> tuple[float, float]:
    """The values drawn as black and white: an image format's own, where the values fit one."""
    sample = dense_rows(table.values, slice(None, None, max(1, table.n_rows // 200)))
    low, high = float(sample.min()), float(sample.max())
    # scikit-learn's digits end at 16, and would be all but black as bytes.
    is_bytes = high > 128 or (is_whole(sample) and (high > 16 or table.schema.image_bits == 8))
    if low >= 0 and is_bytes and high <= 255:
        return 0.0, 255.0
    if low >= 0 and 0.25 < high <= 1:
        return 0.0, 1.0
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
