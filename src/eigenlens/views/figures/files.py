"""Write the figures that suit an analysis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenlens.core.results import Findings
from eigenlens.errors import InputError
from eigenlens.views.charts import dimension, rows, variables
from eigenlens.views.charts.marks import Chart
from eigenlens.views.figures import pictures
from eigenlens.views.figures.bars import draw_loading_bars
from eigenlens.views.figures.draw import draw_chart, figure_size
from eigenlens.views.subject import Subject

Drawing = Callable[[Axes], object]

FORMATS = ("png", "svg", "pdf")
# Without these, two runs on the same data would write different bytes.
NO_DATES = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_figures(findings: Findings, folder: str | Path, format: str = "png") -> list[Path]:
    if format not in FORMATS:
        raise InputError(f"Cannot write figures as {format!r}. Choose png, svg or pdf.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "eigenlens"}):
        for name, size, draw in _drawings(Subject(findings)):
            figure = Figure(figsize=size, layout="constrained")
            draw(figure.add_subplot())
            paths.append(Path(folder) / f"{name}.{format}")
            figure.savefig(paths[-1], dpi=160, bbox_inches="tight", metadata=NO_DATES[format])
    return paths


def _drawings(subject: Subject) -> Iterator[tuple[str, tuple[float, float], Drawing]]:
    for name, chart in _charts(subject):
        yield name, figure_size(chart), partial(draw_chart, chart)
    for name, draw in _other_drawings(subject):
        yield name, figure_size(), draw


def _other_drawings(subject: Subject) -> Iterator[tuple[str, Drawing]]:
    findings, shape = subject.findings, subject.image_shape
    model, table = findings.full_model, findings.table
    if not subject.n_axes:
        return
    if shape:
        yield "components", partial(pictures.draw_components, model, shape, pictures.COMPONENTS)
        ks = pictures.default_ks(model, findings.k)
        examples = pictures.examples(table.values, table.labels, pictures.EXAMPLES)
        yield "restorations", partial(pictures.draw_restorations, model, shape, examples, ks)
    elif subject.has_plain_variables:
        shown = range(subject.leading(3))
        yield "loadings", partial(draw_loading_bars, model, table.features, shown, 15)


def _charts(subject: Subject) -> Iterator[tuple[str, Chart]]:
    findings = subject.findings
    model, table = findings.full_model, findings.table
    yield "scree", dimension.scree_chart(model, findings.k, findings.rules)
    yield "cumulative", dimension.cumulative_chart(model, findings.k)
    if findings.sweep:
        yield "accuracy", dimension.sweep_chart(findings.sweep, findings.rules, findings.k)
        if plateau := dimension.plateau_chart(findings.sweep, findings.k):
            yield "accuracy_enlarged", plateau
    if subject.n_axes > 1:
        scores, pair = findings.scores, (0, 1)
        yield "map", rows.map_chart(model, scores, pair, subject.colouring, table.row_names)
        if subject.has_plain_variables:
            plain = rows.map_chart(model, scores, pair, subject.colouring)
            yield "biplot", rows.biplot_chart(plain, model, table.features, pair, 12)
            yield "correlation_circle", variables.circle_chart(model, table.features, pair)
    if subject.positions is not None and subject.n_axes:
        shown = range(subject.leading(4))
        yield "loadings", variables.spectrum_chart(model, table.features, subject.positions, shown)
    if subject.outliers:
        yield "outliers", rows.outlier_chart(subject.outliers, subject.colouring, table.row_names)
    if model.n_features == 2 and subject.n_axes:
        yield "projection", rows.projection_chart(model, table.values, table.features)
