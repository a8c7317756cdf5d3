"""Matplotlib figures of a Study or a fitted PCA. Each takes `ax` and returns the axes.

Components are numbered from 1, as on the axes. With a PCA, figures of rows also need the data.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from matplotlib.axes import Axes

from eigenlens.core.results import Findings, Sweep
from eigenlens.errors import InputError
from eigenlens.views import columns
from eigenlens.views.arguments import whole_number, whole_numbers
from eigenlens.views.charts import dimension, rows, variables
from eigenlens.views.charts.marks import Chart
from eigenlens.views.figures import pictures
from eigenlens.views.figures.bars import draw_loading_bars
from eigenlens.views.figures.draw import draw_chart, figure_size
from eigenlens.views.figures.given import Given
from eigenlens.views.outliers import CONFIDENCE

__all__ = [
    "accuracy",
    "biplot",
    "components",
    "correlation_circle",
    "cumulative",
    "loadings",
    "map",
    "outliers",
    "projection",
    "restorations",
    "scree",
]


def map(
    fitted: Any,
    X: Any = None,
    labels: Any = None,
    *,
    components: Sequence[int] = (1, 2),
    ellipses: bool | float = False,
    names: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """The rows on two components, coloured by `labels`: values, or the name of a Study's column.

    `ellipses` draws each class's normal ellipse, of 95% or the share given. Up to 60 rows are
    named, by `names` or by the data's own row names; `names=False` leaves them bare.
    """
    given = Given.of(fitted, X)
    share = CONFIDENCE if ellipses is True else ellipses
    if share and not (isinstance(share, float) and 0 < share < 1):
        raise InputError(f"ellipses is {ellipses!r}. Give True, or a fraction such as 0.95.")
    pair = given.pair(components)
    scores = given.scores(max(pair) + 1)
    colouring, row_names = given.colouring(labels), given.row_names(names)
    return _draw(rows.map_chart(given.model, scores, pair, colouring, row_names, share), ax)


def biplot(
    fitted: Any,
    X: Any = None,
    labels: Any = None,
    *,
    components: Sequence[int] = (1, 2),
    top: int = 12,
    names: Any = False,
    ax: Axes | None = None,
) -> Axes:
    """The map, with arrows for the `top` variables that weigh most on it."""
    given = Given.of(fitted, X)
    pair, top = given.pair(components), whole_number(top, "top", 1)
    scores = given.scores(max(pair) + 1)
    cloud = rows.map_chart(
        given.model, scores, pair, given.colouring(labels), given.row_names(names)
    )
    return _draw(rows.biplot_chart(cloud, given.model, given.features, pair, top), ax)


def scree(fitted: Any, *, ax: Axes | None = None) -> Axes:
    """Each component's share of the variance; for a Study, with the k of each rule."""
    given = Given.of(fitted)
    rules = given.study.rules if given.study else {}
    return _draw(dimension.scree_chart(given.model, given.k, rules), ax)


def cumulative(fitted: Any, *, ax: Axes | None = None) -> Axes:
    """The running share of the variance, with 90, 95 and 99% marked."""
    given = Given.of(fitted)
    return _draw(dimension.cumulative_chart(given.model, given.k if given.study else None), ax)


def accuracy(result: Any, *, enlarged: bool = False, ax: Axes | None = None) -> Axes:
    """A Sweep's or a Study's score against k, with its spread over the folds.

    `enlarged` shows only the top of the curve, if its climb would hide the spread.
    """
    sweep, rules = (result.sweep, result.rules) if isinstance(result, Findings) else (result, {})
    if not isinstance(sweep, Sweep):
        raise InputError(
            "There is no sweep to plot. Pass the result of eigenlens.sweep, "
            "or a Study that was made with labels."
        )
    plateau = dimension.plateau_chart(sweep) if enlarged else None
    return _draw(plateau or dimension.sweep_chart(sweep, rules), ax)


def correlation_circle(
    fitted: Any,
    *,
    components: Sequence[int] = (1, 2),
    top: int = variables.MOST_ARROWS,
    ax: Axes | None = None,
) -> Axes:
    """The correlations with two components of the `top` variables that they show best."""
    given = Given.of(fitted)
    pair, top = given.pair(components), whole_number(top, "top", 1)
    return _draw(variables.circle_chart(given.model, given.features, pair, top), ax)


def loadings(
    fitted: Any,
    *,
    components: int | Sequence[int] | None = None,
    kind: str = "auto",
    top: int = 15,
    ax: Axes | None = None,
) -> Axes:
    """Loadings as "bars" for the `top` variables, or as "lines", which "auto" gives spectra."""
    if kind not in ("auto", "bars", "lines"):
        raise InputError(f"kind is {kind!r}. Choose 'auto', 'bars' or 'lines'.")
    given = Given.of(fitted)
    model, features, top = given.model, given.features, whole_number(top, "top", 1)
    if components is None:
        components = range(1, min(3, max(given.k, 2), model.n_components) + 1)
    shown = [i - 1 for i in whole_numbers(components, "components", 1, model.n_components)]
    if kind == "bars" or (kind == "auto" and columns.spectrum_positions(model, features) is None):
        return draw_loading_bars(model, features, shown, top, _axes(ax))
    positions = columns.column_positions(features)
    return _draw(variables.spectrum_chart(model, features, positions, shown), ax)


def components(
    fitted: Any,
    *,
    count: int = pictures.COMPONENTS,
    image_shape: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The first components as pictures. Images are taken as square unless a shape is known."""
    given = Given.of(fitted)
    shape, count = given.image_shape(image_shape), whole_number(count, "count", 1)
    return pictures.draw_components(given.model, shape, count, _axes(ax))


def restorations(
    fitted: Any,
    X: Any = None,
    *,
    ks: int | Sequence[int] | None = None,
    count: int = pictures.EXAMPLES,
    image_shape: Sequence[int] | None = None,
    ax: Axes | None = None,
) -> Axes:
    """`count` images above their restorations from each number of components in `ks`."""
    given = Given.of(fitted, X)
    model, shape = given.model, given.image_shape(image_shape)
    ks = pictures.default_ks(model, given.k) if ks is None else ks
    ks = whole_numbers(ks, "ks", 1, model.n_components)
    labels = given.table.labels if given.table else None
    originals = pictures.examples(given.values, labels, whole_number(count, "count", 1))
    return pictures.draw_restorations(model, shape, originals, ks, _axes(ax))


def outliers(
    fitted: Any,
    X: Any = None,
    labels: Any = None,
    *,
    training: Any = None,
    confidence: float = CONFIDENCE,
    names: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """SPE against T², with their limits. For new rows and a PCA, pass the rows fitted too."""
    given = Given.of(fitted, X)
    found = given.outliers(training, confidence)
    return _draw(rows.outlier_chart(found, given.colouring(labels), given.row_names(names)), ax)


def projection(fitted: Any, X: Any = None, *, ax: Axes | None = None) -> Axes:
    """For two columns: the points, the first component, and each point's restoration on it."""
    given = Given.of(fitted, X)
    if given.model.n_features != 2:
        raise InputError(
            f"The projection needs data of two columns, and this has {given.model.n_features:,}. "
            "Use eigenlens.plot.map or biplot."
        )
    return _draw(rows.projection_chart(given.model, given.values, given.features), ax)


def _draw(chart: Chart, ax: Axes | None) -> Axes:
    return draw_chart(chart, _axes(ax, chart))


def _axes(ax: Axes | None, chart: Chart | None = None) -> Axes:
    if ax is None:
        import matplotlib.pyplot as plt

        return plt.figure(figsize=figure_size(chart), layout="constrained").add_subplot()
    if not isinstance(ax, Axes):
        raise InputError(f"ax is a {type(ax).__name__}. Give one Matplotlib Axes, or None.")
    return ax
