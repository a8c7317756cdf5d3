"""The charts that suit an analysis. The report and the figure files both take theirs from here."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from eigenlens.core.labels import stratified_sample
from eigenlens.pipeline.findings import Findings
from eigenlens.views import overview
from eigenlens.views.charts import dimension, predictions, rows, variables
from eigenlens.views.charts.marks import Chart

MOST_PROJECTED_ROWS = 300
BIPLOT_ARROWS = 12


def catalogue(findings: Findings, without: Collection[str] = ()) -> Iterator[tuple[str, Chart]]:
    """Each chart under the name of its file. The report draws its own map."""
    model, table, sweep, k = findings.full_model, findings.table, findings.sweep, findings.k
    yield "scree", dimension.scree_chart(model, k, findings.rules)
    yield "cumulative", dimension.cumulative_chart(model, k)
    if sweep:
        yield "accuracy", dimension.sweep_chart(sweep, findings.rules, k)
        if plateau := dimension.plateau_chart(sweep, k):
            yield "accuracy_enlarged", plateau
        if sweep.confusion:
            yield "confusion", predictions.confusion_chart(sweep, sweep.confusion)
        if predictions.is_regression(sweep) and table.labels is not None:
            label = overview.label_title(findings)
            yield "predictions", predictions.predictions_chart(sweep, table.labels, label)
    n_axes, pair = overview.n_axes(findings), (0, 1)
    if not n_axes:
        return
    is_pixels, is_series = findings.kind == "pixels", overview.is_series(findings)
    colouring = None if "map" in without else overview.first_colouring(findings)
    if n_axes > 1 and "map" not in without:
        names = None if is_pixels else table.row_names
        yield "map", rows.map_chart(model, findings.scores, pair, colouring, names)
    if n_axes > 1 and not (is_pixels or is_series):
        yield "correlation_circle", circle(findings, findings.scores, pair, variables.MOST_ARROWS)
        if "biplot" not in without:
            bare = rows.map_chart(model, findings.scores, pair, colouring)
            yield "biplot", rows.biplot_chart(bare, model, table.features, pair, BIPLOT_ARROWS)
    if not is_pixels:
        shown = range(overview.n_described(findings, 4 if is_series else 3))
        yield "loadings", loadings(findings, shown, is_series, variables.MOST_ARROWS)
    if findings.diagnostics:
        yield "outliers", rows.outlier_chart(findings.diagnostics, colouring, table.row_names)
    if model.n_features == 2 and (chart := projection(findings)):
        yield "projection", chart


def circle(findings: Findings, scores: np.ndarray | None, pair: tuple[int, int], top: int) -> Chart:
    """With the rows' scores, numeric annotations are drawn as supplementary variables."""
    related = () if scores is None else overview.relations(findings, scores[:, pair]).items()
    outside = {name: each.correlations for name, each in related if each.correlations is not None}
    return variables.circle_chart(findings.full_model, findings.table.features, pair, outside, top)


def loadings(findings: Findings, components: Sequence[int], as_curves: bool, top: int) -> Chart:
    model = findings.full_model
    if as_curves:
        return variables.spectrum_chart(model, overview.column_positions(findings), components)
    return variables.bars_chart(model, findings.table.features, components, top)


def projection(findings: Findings) -> Chart | None:
    """Of rows where both columns were measured; None if there are none."""
    table = findings.table
    sample = stratified_sample(None, table.n_rows, MOST_PROJECTED_ROWS)
    points = overview.measured_cells(findings, sample, np.arange(2))
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return None
    return rows.projection_chart(findings.full_model, points, table.n_rows, table.features)
