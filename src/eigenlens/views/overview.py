"""The choices about an analysis that its figures and its report must make alike."""

from __future__ import annotations

import numpy as np

from eigenlens.core import kinds
from eigenlens.core.interpretation.annotations import Relation, relate
from eigenlens.core.labels import is_continuous, is_known
from eigenlens.pipeline.findings import Findings
from eigenlens.screening.residuals import dense_rows
from eigenlens.views.colours import MOST_CLASSES, Colouring, colour_by

FEWEST_IN_A_SERIES = 50  # columns: so many seldom have smooth loadings by their order alone


def n_axes(findings: Findings) -> int:
    """How many components can be mapped: those with scores, and not null."""
    return int(np.count_nonzero(findings.scored_model.deviations))


def n_described(findings: Findings, most: int) -> int:
    """How many components to describe: those kept, and always the two of the map."""
    return min(most, max(findings.k, 2), n_axes(findings))


def picture_shape(findings: Findings) -> tuple[int, ...] | None:
    is_pictured = findings.kind == "pixels" and n_axes(findings)
    return kinds.image_shape(findings.table) if is_pictured else None


def column_positions(findings: Findings) -> np.ndarray:
    """The headers' wavelengths or the like, and otherwise 1, 2, ..."""
    named = kinds.spectrum_positions(findings.table.features)
    return np.arange(1.0, len(findings.table.features) + 1) if named is None else named


def is_series(findings: Findings) -> bool:
    """Whether the columns follow one another, so that loadings are best drawn as curves."""
    table, axes = findings.table, findings.full_model.components[:2]
    if not table.n_rows:  # of a PCA, only the names are known
        if kinds.spectrum_positions(table.features) is not None:
            return True
    elif findings.kind in ("spectrum", "pixels"):
        return findings.kind == "spectrum"
    if axes.shape[1] < FEWEST_IN_A_SERIES:
        return False
    return bool(np.sum(np.diff(axes) ** 2) < 0.1 * np.sum(axes.var(axis=1)) * axes.shape[1])


def total_rows(findings: Findings) -> int:
    """How many rows were analysed, of which the table may hold a sample."""
    return findings.n_rows or findings.table.n_rows


def label_title(findings: Findings) -> str:
    return findings.table.label or "label"


def annotation_columns(findings: Findings) -> dict[str, np.ndarray]:
    """The label and the other columns that sort rows into groups or along a scale."""
    table = findings.table
    found = {} if table.labels is None else {label_title(findings): table.labels}
    found |= {name: column for name, column in table.annotations.items() if _tells_apart(column)}
    return {name: column for name, column in found.items() if is_known(column).any()}


def _tells_apart(column: np.ndarray) -> bool:
    """False for a constant, and for free text or identifiers."""
    distinct = len(set(column[is_known(column)].tolist()))
    few = distinct <= min(len(column) / 2, max(MOST_CLASSES, len(column) / 10))
    return distinct > 1 and (few or is_continuous(column))


def colouring_of(findings: Findings, name: str, column: np.ndarray) -> Colouring:
    """The label is coloured as the sweep took it: as classes, or as a measurement."""
    sweep, is_scale = findings.sweep, None
    if sweep and column is findings.table.labels and (sweep.confusion or sweep.rmse is not None):
        is_scale = sweep.confusion is None
    return colour_by(name, column, is_scale)


def first_colouring(findings: Findings) -> Colouring | None:
    """By the label, or else by the first annotation."""
    return next(
        (colouring_of(findings, *item) for item in annotation_columns(findings).items()), None
    )


def relations(findings: Findings, scores: np.ndarray) -> dict[str, Relation]:
    """Of the scores with each annotation that was not encoded into the PCA."""
    encoded = findings.fitted.schema.categorical
    outside = annotation_columns(findings).items() if scores.shape[1] else ()
    return {name: relate(scores, column) for name, column in outside if name not in encoded}


def measured_cells(findings: Findings, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """A block of the table, with NaN where a cell was filled in."""
    cells = dense_rows(findings.table.values[:, columns], rows).astype(np.float64)
    if findings.gaps is not None:
        cells[findings.gaps[np.ix_(rows, columns)]] = np.nan
    return cells


def indicators(findings: Findings) -> np.ndarray:
    """Which columns mark a level of a categorical variable."""
    weights = findings.full_model.indicator_weights
    return np.zeros(findings.full_model.n_features, bool) if weights is None else weights > 0
