"""The rows that the map and the outlier map draw."""

from __future__ import annotations

from dataclasses import replace
from itertools import islice
from typing import Any

import numpy as np

from eigenlens.core.labels import stratified_sample
from eigenlens.views import colours, wording
from eigenlens.views.charts.marks import Cloud
from eigenlens.views.charts.rows import MOST_NAMED_ROWS, outlier_chart
from eigenlens.views.subject import Subject

MOST_POINTS = 100_000
MOST_ADDED_OUTLIERS = 1000
MOST_AXES = 10
MOST_COLOURINGS = 8


def shown_rows(subject: Subject) -> np.ndarray:
    """Positions in the table, in drawing order."""
    table = subject.findings.table
    rows = stratified_sample(table.labels, table.n_rows, MOST_POINTS)
    if len(rows) < table.n_rows and subject.outliers:
        rows = np.union1d(rows, subject.outliers.worst(MOST_ADDED_OUTLIERS))
    return rows[colours.drawing_order(len(rows))]


def caption(subject: Subject, shown: np.ndarray) -> str:
    table = subject.findings.table
    total = max(table.n_rows, subject.findings.full_model.n_samples)
    if len(shown) == total:
        return f"All {total:,} rows are drawn, in shuffled order."
    if len(shown) == table.n_rows:
        return f"A sample of {len(shown):,} of the {total:,} rows is drawn."
    sample = "a random" if table.labels is None else "a stratified"
    return (
        f"Past {MOST_POINTS:,} rows the map draws {sample} sample, plus up to "
        f"{MOST_ADDED_OUTLIERS:,} of the farthest outliers: here {len(shown):,} of {total:,} rows."
    )


def map_data(subject: Subject, shown: np.ndarray) -> dict[str, Any] | None:
    if not subject.n_axes:
        return None
    findings, names = subject.findings, subject.findings.table.row_names
    radius, opacity = colours.point_style(len(shown))
    return {
        "rows": shown.astype(np.int32),
        "names": None if names is None else list(map(str, names[shown].tolist())),
        "named": names is not None and len(shown) <= MOST_NAMED_ROWS,
        "axes": [
            {
                "name": f"PC{i + 1}",
                "title": wording.axis_title(findings.full_model, i),
                "values": findings.scores[shown, i],
            }
            for i in range(min(subject.n_axes, MOST_AXES))
        ],
        "colourings": [
            _subset(colours.colour_by(name, column), shown)
            for name, column in islice(subject.annotations.items(), MOST_COLOURINGS)
        ],
        "look": {
            "radius": radius,
            "opacity": opacity,
            "plain": colours.CLASS_COLOURS[0],
            "unknown": colours.UNKNOWN,
            "ramp": colours.RAMP,
            "markers": colours.MARKERS,
        },
    }


def outlier_data(subject: Subject, shown: np.ndarray) -> dict[str, Any] | None:
    if not subject.outliers:
        return None
    chart = outlier_chart(subject.outliers, None, subject.findings.table.row_names)
    cloud, *others = chart.marks
    assert isinstance(cloud, Cloud)
    return {"chart": replace(chart, marks=others), "x": cloud.x[shown], "y": cloud.y[shown]}


def _subset(colouring: colours.Colouring, shown: np.ndarray) -> colours.Colouring:
    if isinstance(colouring, colours.Classes):
        return replace(colouring, codes=colouring.codes[shown].astype(np.uint8))
    return replace(colouring, values=colouring.values[shown])
