"""Draw a chart's marks on Matplotlib axes."""

from __future__ import annotations

import math

import numpy as np
from matplotlib import ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis as TickedAxis
from matplotlib.axis import XAxis
from matplotlib.cm import ScalarMappable
from matplotlib.collections import PatchCollection
from matplotlib.colors import LinearSegmentedColormap, Normalize, to_rgba_array
from matplotlib.lines import Line2D
from matplotlib.markers import MarkerStyle
from matplotlib.patches import Rectangle

from eigenlens.views import colours
from eigenlens.views.charts.marks import (
    Arrows,
    Axis,
    Band,
    Bars,
    Cells,
    Chart,
    Cloud,
    Dots,
    Guide,
    Line,
    Mark,
    Note,
    Strips,
)
from eigenlens.views.charts.placement import POINTS_PER_PIXEL
from eigenlens.views.figures.lettering import add_legend, frame, literal
from eigenlens.views.figures.notes import NotePlacer
from eigenlens.views.wording import short_names

MARKER_CODES = dict(zip(colours.MARKERS, "o^sPDv", strict=True))
LEGEND_LINES = 21


def figure_size(chart: Chart | None = None) -> tuple[float, float]:
    """In inches, with room for each further column of a long legend, and for many cells."""
    colourings = [getattr(mark, "colouring", None) for mark in chart.marks] if chart else []
    counts = [len(each.swatches) for each in colourings if isinstance(each, colours.Classes)]
    growth = max(1.0, len(chart.x.names) / 20) if chart else 1.0
    return growth * 7.2 + 1.4 * ((max(counts, default=1) - 1) // LEGEND_LINES), growth * 5.0


def draw_chart(chart: Chart, ax: Axes) -> Axes:
    frame(ax, chart.title, chart.x.title, chart.y.title)
    ax.set(xscale=_scale(chart.x), yscale=_scale(chart.y))
    drawn = [(_draw_mark(mark, ax), getattr(mark, "name", "")) for mark in chart.marks]
    if named := [(artist, name) for artist, name in drawn if artist and name]:
        handles, names = zip(*named, strict=True)
        columns = min(len(names), 4)
        add_legend(
            ax,
            handles,
            names,
            loc="upper center",
            bbox_to_anchor=(0.5, 0),
            borderaxespad=4,
            ncols=columns,
        )
    for spec, axis, zero_line in ((chart.x, ax.xaxis, ax.axvline), (chart.y, ax.yaxis, ax.axhline)):
        _set_ticks(spec, axis)
        if not spec.names:
            axis.grid(color=colours.GRID, linewidth=0.8)
        if not spec.names and spec.style == "plain" and spec.low < -0.05 * spec.high < 0:
            zero_line(0, color=colours.FAINT, linewidth=0.8, zorder=0.8)
    ax.set(xlim=(chart.x.low, chart.x.high), ylim=(chart.y.low, chart.y.high))
    if chart.equal:
        ax.set_aspect("equal")
    if notes := [mark for mark in chart.marks if isinstance(mark, Note)]:
        obstacles = np.vstack([_outline(mark, chart) for mark in chart.marks])
        ax.add_artist(NotePlacer(ax, notes, obstacles))
    return ax


def _scale(axis: Axis) -> str:
    return "log" if axis.style == "log" else "linear"


def _set_ticks(spec: Axis, axis: TickedAxis) -> None:
    if spec.names:
        is_crowded = isinstance(axis, XAxis) and len(spec.names) * max(map(len, spec.names)) > 60
        style = {"color": colours.INK, "rotation": 90 * is_crowded, **literal(*spec.names)}
        axis.set_ticks(range(len(spec.names)), spec.names, **style)
        axis.set_tick_params(length=0)
    elif spec.style == "whole":
        axis.set_major_locator(ticker.MaxNLocator(integer=True, steps=[1, 2, 5, 10], min_n_ticks=1))
    elif spec.style == "percent":
        axis.set_major_locator(ticker.MaxNLocator(7, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.6g}%" if share < 1.0001 else "")


def _draw_mark(mark: Mark, ax: Axes) -> Artist | None:
    """Returns what stands for the mark in a legend."""
    match mark:
        case Line():
            width = mark.width * POINTS_PER_PIXEL
            return ax.plot(mark.x, mark.y, color=mark.colour, linewidth=width)[0]
        case Dots():
            size = 2 * mark.radius * POINTS_PER_PIXEL
            return ax.plot(mark.x, mark.y, "o", color=mark.colour, ms=size, mew=0, zorder=3)[0]
        case Bars():
            return ax.bar(mark.x, mark.y, color=mark.colour, linewidth=0)[0]
        case Strips():
            return ax.barh(mark.y, mark.x, mark.thickness, color=mark.colour)[0]
        case Cells():
            squares = [
                Rectangle((x - 0.48, y - 0.48), 0.96, 0.96)
                for x, y in zip(mark.x, mark.y, strict=True)
            ]
            shades = to_rgba_array([mark.colour] * len(squares), mark.opacities)
            ax.add_collection(PatchCollection(squares, facecolors=shades, linewidths=0))
            for x, y, text in zip(mark.x, mark.y, mark.texts, strict=True):
                ax.text(
                    x, y, text, ha="center", va="center", size=8, color=colours.INK, in_layout=False
                )
        case Band():
            ax.fill_between(mark.x, mark.low, mark.high, color=mark.colour, alpha=0.18, linewidth=0)
        case Guide():
            straight = {"x": ax.axvline, "y": ax.axhline}.get(mark.axis)
            line = straight(mark.value) if straight else ax.axline((0, 0), slope=1)
            line.set(color=colours.MUTED, linewidth=0.7, linestyle=(0, (4, 3)))
        case Arrows():
            style = {"arrowstyle": "-|>", "color": mark.colour, "shrinkA": 0, "shrinkB": 0, "lw": 1}
            for end in zip(mark.x, mark.y, strict=True):
                ax.annotate("", end, (0, 0), arrowprops=style, zorder=4, in_layout=False)
            return Line2D([], [], color=mark.colour, linewidth=1)
        case Cloud():
            _draw_cloud(mark, ax)
    return None


def _draw_cloud(cloud: Cloud, ax: Axes) -> None:
    order = colours.drawing_order(len(cloud.x))
    radius, opacity = colours.point_style(len(order))
    points = ax.scatter(
        cloud.x[order],
        cloud.y[order],
        s=(2 * radius * POINTS_PER_PIXEL) ** 2,
        color=colours.CLASS_COLOURS[0],
        alpha=opacity,
        linewidths=0,
        rasterized=len(order) > colours.MOST_SHAPES,
        zorder=2,
    )
    match cloud.colouring:
        case colours.Gradient(title, values, low, high):
            ramp = LinearSegmentedColormap.from_list("ramp", colours.RAMP)
            key = ScalarMappable(Normalize(low, high), ramp.with_extremes(bad=colours.UNKNOWN))
            points.set_color(key.to_rgba(values[order]).tolist())
            clipped = np.nanmin(values) < low or np.nanmax(values) > high
            bar = ax.figure.colorbar(key, ax=ax, aspect=30, extend="both" if clipped else "neither")
            bar.set_label(title, **literal(title))
            bar.ax.tick_params(color=colours.FAINT, labelcolor=colours.MUTED, labelsize=9)
            bar.ax.set_frame_on(False)
        case colours.Classes(title=title, codes=codes, swatches=swatches):
            points.set_color(to_rgba_array([s.colour for s in swatches])[codes[order]].tolist())
            styles = [MarkerStyle(MARKER_CODES[swatch.marker]) for swatch in swatches]
            if len({swatch.marker for swatch in swatches}) > 1:
                paths = [style.get_path().transformed(style.get_transform()) for style in styles]
                points.set_paths([paths[code] for code in codes[order]])
            add_legend(
                ax,
                [
                    Line2D([], [], color=swatch.colour, marker=style, linestyle="", mew=0, ms=7)
                    for swatch, style in zip(swatches, styles, strict=True)
                ],
                short_names([swatch.name for swatch in swatches], 40),
                title,
                loc="upper left",
                bbox_to_anchor=(1, 1),
                ncols=math.ceil(len(swatches) / LEGEND_LINES),
                handletextpad=0.1,
                columnspacing=0.6,
            )


def _outline(mark: Mark, chart: Chart) -> np.ndarray:
    """Points that a label should avoid covering."""
    if isinstance(mark, Note):
        return np.array([[mark.x, mark.y]])
    if isinstance(mark, Guide):
        other = chart.y if mark.axis == "x" else chart.x
        points = np.linspace([mark.value, other.low], [mark.value, other.high], 14)
        return points if mark.axis == "x" else points[:, ::-1]
    # An arrow's name belongs at its head, even over the rows.
    has_arrows = any(isinstance(each, Arrows) for each in chart.marks)
    if isinstance(mark, Band) or (isinstance(mark, Cloud) and (has_arrows or len(mark.x) > 500)):
        return np.empty((0, 2))
    ends = np.stack([mark.x, mark.y], axis=1)
    if isinstance(mark, Cloud | Dots):
        return ends
    if isinstance(mark, Line):
        starts, ends = ends[:-1], ends[1:]
    elif isinstance(mark, Bars):
        ends = np.linspace(ends - [0.4, 0], ends + np.array([0.4, 0]), 5).reshape(-1, 2)
        starts = ends * [1, 0]
    else:
        starts = np.zeros_like(ends)
    return np.linspace(starts, ends, max(2, 1500 // max(len(ends), 1))).reshape(-1, 2)
