"""Matplotlib figures of a Study or a fitted PCA.

Each draws on `ax`, or on a new figure, and returns the axes. Components are numbered from 1, as
on the axes. With a PCA, figures of rows also need the data.
"""

from __future__ import annotations

from collections.abc import Sequence

from matplotlib.axes import Axes

from eigenlens.core.arguments import whole_number
from eigenlens.core.arrays import Data
from eigenlens.core.labels import as_column
from eigenlens.core.results import Sweep
from eigenlens.errors import InputError
from eigenlens.pipeline.findings import Findings
from eigenlens.screening.outliers import CONFIDENCE, Outliers, find_outliers, fitted_outliers
from eigenlens.views import arguments, images, overview
from eigenlens.views.arguments import Plottable, findings_of, findings_on
from eigenlens.views.charts import catalogue, dimension, rows, variables
from eigenlens.views.charts.marks import Chart
from eigenlens.views.charts.predictions import confusion_chart, is_regression, predictions_chart
from eigenlens.views.figures import pictures
from eigenlens.views.figures.draw import draw_chart, figure_size

__all__ = [
    "accuracy",
    "biplot",
    "components",
    "confusion",
    "correlation_circle",
    "cumulative",
    "loadings",
    "map",
    "outliers",
    "predictions",
    "projection",
    "restorations",
    "scree",
]


def map(
    fitted: Plottable,
    X: Data = None,
    labels: Data = None,
    *,
    components: Sequence[int] = (1, 2),
    ellipses: bool | float = False,
    names: Data = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows on two components. Up to 60 are named.

    Parameters
    ----------
    fitted : Study or PCA
    X : path, frame or array, optional
        The rows to draw. A Study's own by default.
    labels : array or str, optional
        A value for each row, or a column's name, to colour by.
    components : pair of int
    ellipses : bool or float
        Draws each class's normal ellipse, of 95% or the share given.
    names : array or bool, optional
        The rows' names: by default the data's own. False leaves them out.
    ax : Axes, optional
    """
    share = CONFIDENCE if ellipses is True else ellipses
    if share and not (isinstance(share, float) and 0 < share < 1):
        raise InputError(f"ellipses is {ellipses!r}. Give True, or a fraction such as 0.95.")
    findings = findings_on(fitted, X)
    pair = arguments.component_pair(findings, components)
    return _draw(_map_chart(findings, pair, labels, names, share), ax)


def biplot(
    fitted: Plottable,
    X: Data = None,
    labels: Data = None,
    *,
    components: Sequence[int] = (1, 2),
    top: int = catalogue.BIPLOT_ARROWS,
    names: Data = False,
    ax: Axes | None = None,
) -> Axes:
    """The map, with arrows for the variables that weigh most on it.

    Parameters
    ----------
    fitted : Study or PCA
    X : path, frame or array, optional
        The rows to draw. A Study's own by default.
    labels : array or str, optional
        A value for each row, or a column's name, to colour by.
    components : pair of int
    top : int
        How many variables to draw, the strongest first.
    names : array or bool
        The rows' names, or True for the data's own.
    ax : Axes, optional
    """
    findings = findings_on(fitted, X)
    pair, top = arguments.component_pair(findings, components), whole_number(top, "top", 1)
    cloud = _map_chart(findings, pair, labels, names)
    return _draw(
        rows.biplot_chart(cloud, findings.full_model, findings.table.features, pair, top), ax
    )


def scree(fitted: Plottable, *, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance; for a Study, with the k of each rule.

    Parameters
    ----------
    fitted : Study or PCA
    ax : Axes, optional
    """
    findings = findings_of(fitted)
    return _draw(dimension.scree_chart(findings.full_model, findings.k, findings.rules), ax)


def cumulative(fitted: Plottable, *, ax: Axes | None = None) -> Axes:
    """The running share of the variance, with 90, 95 and 99% marked.

    Parameters
    ----------
    fitted : Study or PCA
    ax : Axes, optional
    """
    kept = fitted.k if isinstance(fitted, Findings) else None
    return _draw(dimension.cumulative_chart(findings_of(fitted).full_model, kept), ax)


def accuracy(result: Findings | Sweep, *, enlarged: bool = False, ax: Axes | None = None) -> Axes:
    """The cross-validated score against k, with its standard error and the baseline.

    Parameters
    ----------
    result : Study or Sweep
    enlarged : bool
        Shows only the top of the curve, if its climb would hide the standard error.
    ax : Axes, optional
    """
    sweep = arguments.sweep_of(result)
    rules, kept = (result.rules, result.k) if isinstance(result, Findings) else ({}, None)
    plateau = dimension.plateau_chart(sweep, kept) if enlarged else None
    return _draw(plateau or dimension.sweep_chart(sweep, rules, kept), ax)


def confusion(result: Findings | Sweep, *, ax: Axes | None = None) -> Axes:
    """How many held-out rows of each class were taken for each other.

    Parameters
    ----------
    result : Study or Sweep
    ax : Axes, optional
    """
    sweep = arguments.sweep_of(result)
    if sweep.confusion is None:
        advice = " Its label is a measurement: use eigenlens.plot.predictions."
        raise InputError(f"This sweep has no confusion matrix.{advice * is_regression(sweep)}")
    return _draw(confusion_chart(sweep, sweep.confusion), ax)


def predictions(result: Findings | Sweep, y: Data = None, *, ax: Axes | None = None) -> Axes:
    """A regression's held-out predictions against the measured values, with their RMSE.

    Parameters
    ----------
    result : Study or Sweep
    y : array, optional
        The measured values, which a Study holds and a Sweep does not.
    ax : Axes, optional
    """
    sweep, name = arguments.sweep_of(result), str(getattr(y, "name", None) or "label")
    if sweep.predictions is None or not is_regression(sweep):
        advice = " Its label holds classes: use eigenlens.plot.confusion." * bool(sweep.confusion)
        raise InputError(f"This sweep has no predictions of a measurement.{advice}")
    if y is None and isinstance(result, Findings):
        y, name = result.table.labels, overview.label_title(result)
    if y is None:
        raise InputError("A Sweep does not hold the measured values. Pass them as y.")
    measured = as_column(y, "y", len(sweep.predictions))
    if measured.dtype.kind not in "fiu":
        raise InputError("y holds text or booleans. Pass the numbers that the sweep predicted.")
    return _draw(predictions_chart(sweep, measured, name), ax)


def correlation_circle(
    fitted: Plottable,
    *,
    components: Sequence[int] = (1, 2),
    top: int = variables.MOST_ARROWS,
    ax: Axes | None = None,
) -> Axes:
    """The variables' correlations with two components; for a Study, its annotations' too.

    Parameters
    ----------
    fitted : Study or PCA
    components : pair of int
    top : int
        How many variables to draw, the strongest first.
    ax : Axes, optional
    """
    findings = findings_of(fitted)
    pair, top = arguments.component_pair(findings, components), whole_number(top, "top", 1)
    scores = arguments.scores_of(findings, max(pair) + 1) if findings.table.n_rows else None
    return _draw(catalogue.circle(findings, scores, pair, top), ax)


def loadings(
    fitted: Plottable,
    *,
    components: int | Sequence[int] | None = None,
    kind: str = "auto",
    top: int = variables.MOST_ARROWS,
    ax: Axes | None = None,
) -> Axes:
    """Each variable's weight in some components.

    Parameters
    ----------
    fitted : Study or PCA
    components : int or list of int, optional
        By default the first two or three.
    kind : {"auto", "bars", "lines"}
        "auto" gives lines to spectra.
    top : int
        How many variables get bars, the strongest first.
    ax : Axes, optional
    """
    if kind not in ("auto", "bars", "lines"):
        raise InputError(f"kind is {kind!r}. Choose 'auto', 'bars' or 'lines'.")
    findings, top = findings_of(fitted), whole_number(top, "top", 1)
    if components is None:
        components = range(1, max(overview.n_described(findings, 3), 1) + 1)
    numbers = arguments.whole_numbers(components, "components", 1, findings.full_model.n_components)
    as_curves = kind == "lines" or (kind == "auto" and overview.is_series(findings))
    return _draw(catalogue.loadings(findings, [i - 1 for i in numbers], as_curves, top), ax)


def components(
    fitted: Plottable,
    *,
    count: int = pictures.COMPONENTS,
    image_shape: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The first components as pictures.

    Parameters
    ----------
    fitted : Study or PCA
    count : int
        How many.
    image_shape : tuple of int, optional
        (height, width) or (height, width, 3). By default as read, or square.
    ax : Axes, optional
    """
    findings = findings_of(fitted)
    shape, count = arguments.image_shape(findings, image_shape), whole_number(count, "count", 1)
    return pictures.draw_components(findings.full_model, shape, _axes(ax), count)


def restorations(
    fitted: Plottable,
    X: Data = None,
    *,
    ks: int | Sequence[int] | None = None,
    count: int = images.EXAMPLES,
    image_shape: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Images above their restorations.

    Parameters
    ----------
    fitted : Study or PCA
    X : path, frame or array, optional
        The rows to draw. A Study's own by default.
    ks : int or list of int, optional
        The numbers of components to restore from.
    count : int
        How many images.
    image_shape : tuple of int, optional
        (height, width) or (height, width, 3). By default as read, or square.
    ax : Axes, optional
    """
    findings = findings_on(fitted, X)
    shape, count = arguments.image_shape(findings, image_shape), whole_number(count, "count", 1)
    ks = (
        [] if ks is None else arguments.whole_numbers(ks, "ks", 1, findings.full_model.n_components)
    )
    return pictures.draw_restorations(findings, shape, _axes(ax), ks, count)


def outliers(
    fitted: Plottable,
    X: Data = None,
    labels: Data = None,
    *,
    training: Data = None,
    confidence: float | None = None,
    names: Data = None,
    ax: Axes | None = None,
) -> Axes:
    """SPE against T², with their limits. A Study alone gives its report's unusual rows.

    Parameters
    ----------
    fitted : Study or PCA
    X : path, frame or array, optional
        The rows to draw. A Study's own by default.
    labels : array or str, optional
        A value for each row, or a column's name, to colour by.
    training : frame or array, optional
        For a PCA and new rows: the rows that it was fitted on.
    confidence : float, optional
        Of the limits on the components kept; 0.95 by default.
    names : array or bool, optional
        The rows' names: by default the data's own. False leaves them out.
    ax : Axes, optional
    """
    findings = findings_on(fitted, X)
    found: Outliers | None = (
        findings.diagnostics if findings is fitted and confidence is None else None
    )
    if found is None:
        values, scores = findings.table.values, findings.scores[:, : findings.k]
        level = CONFIDENCE if confidence is None else confidence
        if isinstance(fitted, Findings):
            reference = None if X is None else fitted.table.values
            found = find_outliers(fitted.full_model, values, scores, reference, level)
        else:
            reference = None if training is None else findings_on(fitted, training).table.values
            is_robust = getattr(fitted, "robust", False)
            found = fitted_outliers(findings.model, values, scores, reference, level, is_robust)
    colouring, row_names = (
        arguments.colouring(findings, labels),
        arguments.row_names(findings, names),
    )
    return _draw(rows.outlier_chart(found, colouring, row_names), ax)


def projection(fitted: Plottable, X: Data = None, *, ax: Axes | None = None) -> Axes:
    """For two columns: the points, the first component, and each point's restoration on it.

    Parameters
    ----------
    fitted : Study or PCA
    X : path, frame or array, optional
        The rows to draw. A Study's own by default.
    ax : Axes, optional
    """
    if (width := findings_of(fitted).model.n_features) != 2:
        raise InputError(
            f"The projection needs data of two columns, and this has {width:,}. "
            "Use eigenlens.plot.map or biplot."
        )
    chart = catalogue.projection(findings_on(fitted, X))
    if chart is None:
        raise InputError("No row has a value in both columns, so there is nothing to project.")
    return _draw(chart, ax)


def _map_chart(
    findings: Findings, pair: tuple[int, int], labels: Data, names: Data, ellipses: float = 0.0
) -> Chart:
    scores = arguments.scores_of(findings, max(pair) + 1)
    colouring, row_names = (
        arguments.colouring(findings, labels),
        arguments.row_names(findings, names),
    )
    return rows.map_chart(findings.full_model, scores, pair, colouring, row_names, ellipses)


def _draw(chart: Chart, ax: Axes | None) -> Axes:
    return draw_chart(chart, _axes(ax, chart))


def _axes(ax: Axes | None, chart: Chart | None = None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=figure_size(chart), layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}. Give one Matplotlib Axes, or None.")
    return ax
