"""Whether a table's columns are pixels, points along a spectrum, or just variables."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.table import Table
from eigenlens.views.residuals import dense_rows

PIXEL_NAME = re.compile(r"(pixel|pix|px)[ _.-]?\d[\d_]*|\d+x\d+", re.IGNORECASE)
SMALLEST_UNNAMED_SIDE = 8
FEWEST_SPECTRAL_COLUMNS = 20


def image_shape(table: Table) -> tuple[int, ...] | None:
    """The stated shape, or a square where the names or the values speak for one."""
    if table.schema.image_shape:
        return tuple(table.schema.image_shape)
    side = math.isqrt(len(table.features))
    if side < 3 or side * side != len(table.features):
        return None
    if all(map(PIXEL_NAME.fullmatch, table.features)):
        return side, side
    if side < SMALLEST_UNNAMED_SIDE:
        return None
    count = min(table.n_rows, 500, max(20, 1_000_000 // side**2))
    rows = np.random.default_rng(0).choice(table.n_rows, count, replace=False)
    sample = dense_rows(table.values, np.sort(rows)).astype(np.float64)
    return (side, side) if _has_grid_structure(sample, side) else None


def _has_grid_structure(sample: np.ndarray, side: int) -> bool:
    """A pixel resembles the one below it more than one half a line away; a wavelength does not.

    Nor does the end of a line run on into the next, as the seasons of a time series do.
    """
    spans = np.ptp(sample, axis=0)
    varying = spans > 0
    columns = (sample - sample.mean(axis=0)) / np.where(varying, spans, 1.0)
    columns /= np.where(varying, np.linalg.norm(columns, axis=0), 1.0)

    def unlikeness(lag: int, start: int = 0, step: int = 1) -> float:
        correlations = np.einsum("ij,ij->j", columns[:, :-lag], columns[:, lag:])[start::step]
        usable = (varying[:-lag] & varying[lag:])[start::step]
        return 1 - float(correlations[usable].mean()) if usable.any() else 1.0

    below, far = unlikeness(side), unlikeness(side // 2)
    beside, across_the_edge = unlikeness(1), unlikeness(1, side - 1, side)
    return below < 0.75 * min(far, 1.0) and beside < 0.9 * min(across_the_edge, 1.0)


def spectrum_positions(model: Model, features: Sequence[str]) -> np.ndarray | None:
    """Where each column lies along a spectrum or series, if the columns form one."""
    if len(features) < FEWEST_SPECTRAL_COLUMNS:
        return None
    named = _named_positions(features)
    # Headers that merely count the columns say nothing about their order.
    if named is not None and not (named[0] in (0, 1) and np.all(np.diff(named) == 1)):
        return named
    axes = model.components[:2]
    roughness = np.sum(np.diff(axes) ** 2) / (np.sum(axes.var(axis=1)) * len(features) or 1.0)
    return column_positions(features) if roughness < 0.1 else None


def column_positions(features: Sequence[str]) -> np.ndarray:
    named = _named_positions(features)
    return np.arange(1.0, len(features) + 1) if named is None else named


def _named_positions(features: Sequence[str]) -> np.ndarray | None:
    try:
        positions = np.array([name.replace(",", ".") for name in features], dtype=np.float64)
    except ValueError:
        return None
    steps = np.diff(positions)
    ordered = np.isfinite(positions).all() and (np.all(steps > 0) or np.all(steps < 0))
    return positions if ordered else None
