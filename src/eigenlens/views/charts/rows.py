"""Charts of the rows: the map, the biplot, the outlier map, and a plane's projection."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from eigenlens.core.interpretation.quality import variable_coordinates
from eigenlens.core.model import Model
from eigenlens.screening.outliers import Outliers
from eigenlens.sources.scoring import restore, transform
from eigenlens.views import wording
from eigenlens.views.charts.marks import Axis, Chart, Cloud, Dots, Guide, Line, Mark, Note, spanning
from eigenlens.views.charts.variables import named_arrows, strongest
from eigenlens.views.colours import BLUE, FAINT, INK, MUTED, ORANGE, Classes, Colouring

MOST_NAMED_ROWS = 60
MOST_UNMARKED_ROWS = 1000  # past this, points are too small to show which one a name is for


def map_chart(
    model: Model,
    scores: np.ndarray,
    pair: tuple[int, int],
    colouring: Colouring | None,
    row_names: np.ndarray | None = None,
    ellipses: float | None = None,
) -> Chart:
    """`ellipses` is the share of a normal class that its ellipse would hold."""
    x, y = scores[:, pair[0]], scores[:, pair[1]]
    marks: list[Mark] = [Cloud(x, y, colouring)]
    named = row_names is not None and len(x) <= MOST_NAMED_ROWS
    if isinstance(colouring, Classes):
        for code, swatch in enumerate(colouring.swatches):
            members = np.stack([x[colouring.codes == code], y[colouring.codes == code]])
            if swatch.is_class and ellipses and swatch.count > 2:
                marks.append(_ellipse(members, ellipses, swatch.colour))
            if swatch.is_class and not named and len(colouring.swatches) > 3:
                across, up = np.median(members, axis=1)
                marks.append(Note(across, up, swatch.short_name, bold=True, close=True))
    if named and row_names is not None:
        names = wording.short_names(list(map(str, row_names)))
        marks += [
            Note(x[i], y[i], names[i], MUTED, minor=True) for i in np.argsort(-np.hypot(x, y))
        ]
    drawn = [mark for mark in marks if isinstance(mark, Cloud | Line)]
    return Chart(
        "Map of the rows",
        spanning(wording.axis_title(model, pair[0]), np.concatenate([mark.x for mark in drawn])),
        spanning(wording.axis_title(model, pair[1]), np.concatenate([mark.y for mark in drawn])),
        marks,
    )


def _ellipse(members: np.ndarray, share: float, colour: str) -> Line:
    centre = members.mean(axis=1, keepdims=True)
    directions, lengths, _ = np.linalg.svd(members - centre, full_matrices=False)
    radii = lengths * math.sqrt(-2 * math.log(1 - share) / (members.shape[1] - 1))
    angles = np.linspace(0, 2 * np.pi, 121)
    x, y = centre + (directions * radii) @ np.stack([np.cos(angles), np.sin(angles)])
    return Line(x, y, colour, 1.5)


def biplot_chart(
    rows: Chart, model: Model, features: Sequence[str], pair: tuple[int, int], top: int
) -> Chart:
    """A map with the variables' coordinates on it, all stretched by one factor to fill it."""
    ends = variable_coordinates(model.truncated(max(pair) + 1))[:, pair]
    shown = strongest(np.hypot(*ends.T), top)
    reach = np.array([max(-axis.low, axis.high) for axis in (rows.x, rows.y)])
    ends = ends[shown] * 0.8 / (np.max(np.abs(ends[shown]) / reach) or 1.0)
    # The classes' names would be taken for the variables'.
    marks = [mark for mark in rows.marks if not (isinstance(mark, Note) and mark.close)]
    return Chart(
        "Rows and variables",
        spanning(rows.x.title, [rows.x.low, rows.x.high, *(1.55 * ends[:, 0])], margin=0.02),
        spanning(rows.y.title, [rows.y.low, rows.y.high, *(1.15 * ends[:, 1])], margin=0.02),
        [*named_arrows(ends, [features[j] for j in shown], INK), *marks],
        equal=bool(reach.max() < 3 * reach.min()),
    )


def outlier_chart(
    outliers: Outliers, colouring: Colouring | None, row_names: np.ndarray | None
) -> Chart:
    """SPE against T², or T² against row number where no variance is left out."""
    t2_axis, t2 = _distance_axis("T²: distance within the model", outliers.t2, outliers.t2_limit)
    level = f"{100 * outliers.confidence:g}% limit"
    limits: list[Mark] = []
    if math.isfinite(outliers.spe_limit):
        x_axis, x = t2_axis, t2
        y_axis, y = _distance_axis("SPE: distance from the model", outliers.spe, outliers.spe_limit)
        x_limit, y_limit = outliers.t2_limit, outliers.spe_limit
    else:
        x = np.arange(1.0, len(t2) + 1)
        x_axis, y_axis, y = spanning("Row", x, "whole", 0.02), t2_axis, t2
        x_limit, y_limit = math.nan, outliers.t2_limit
    if math.isfinite(x_limit):
        limits += [Guide("x", x_limit), Note(x_limit, y_axis.high, level, MUTED)]
    if math.isfinite(y_limit):
        limits += [Guide("y", y_limit), Note(x_axis.high, y_limit, level, MUTED)]
    worst = outliers.worst(6)
    names = wording.short_names([wording.row_title(row_names, i) for i in worst])
    notes: list[Mark] = [Note(x[i], y[i], name) for i, name in zip(worst, names, strict=True)]
    if len(x) > MOST_UNMARKED_ROWS:
        notes.append(Dots(x[worst], y[worst], INK, 2.5))
    return Chart("Outlier map", x_axis, y_axis, [Cloud(x, y, colouring), *limits, *notes])


def _distance_axis(title: str, values: np.ndarray, limit: float) -> tuple[Axis, np.ndarray]:
    """Logarithmic where a few rows would press all the others into the corner."""
    high = float(np.fmax(values.max(), limit)) or 1.0
    if not high > 12 * limit:
        return Axis(title, -0.02 * high, 1.1 * high), values
    low = min(max(float(values.min()), limit / 1e4), limit / 2)
    return Axis(title, low / 1.3, high * 2, "log"), np.maximum(values, low)


def projection_chart(
    model: Model, points: np.ndarray, n_rows: int, features: Sequence[str]
) -> Chart:
    """Some of a table's rows of two columns, each joined to its restoration from PC1."""
    first = model.truncated(1)
    scores = transform(first, points)
    restored = restore(first, scores)
    axis = restore(first, 1.12 * np.array([[scores.min()], [scores.max()]]))
    joins = np.stack([points, restored, np.full(points.shape, np.nan)], axis=1).reshape(-1, 2)
    both = np.vstack([points, axis])
    spans = np.ptp(both, axis=0)
    chart = Chart(
        "Projection onto PC1",
        spanning(features[0], both[:, 0]),
        spanning(features[1], both[:, 1]),
        [
            Line(joins[:, 0], joins[:, 1], FAINT, 1.0),
            Line(axis[:, 0], axis[:, 1], INK, 1.0, wording.axis_title(model, 0)),
            Dots(points[:, 0], points[:, 1], BLUE, 3.0, "Original"),
            Dots(restored[:, 0], restored[:, 1], ORANGE, 2.5, "Restored"),
        ],
        # Only then do the joins meet the axis at right angles on the page.
        equal=bool(not model.rescales and spans.max() < 6 * spans.min()),
    )
    sampled = f"{chart.title} ({len(points)} of {n_rows:,} rows)"
    return chart if len(points) == n_rows else replace(chart, title=sampled)
