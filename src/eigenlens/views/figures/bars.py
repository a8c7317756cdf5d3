"""Loadings as horizontal bars, grouped by variable."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from eigenlens.core.model import Model
from eigenlens.views import wording
from eigenlens.views.charts.variables import strongest
from eigenlens.views.colours import CLASS_COLOURS, GRID, INK, MUTED
from eigenlens.views.figures.lettering import add_legend, frame, literal
from eigenlens.views.tables import loadings_frame


def draw_loading_bars(
    model: Model, features: Sequence[str], components: Sequence[int], top: int, ax: Axes
) -> Axes:
    table = loadings_frame(model.truncated(max(components) + 1), features)
    weights = table.select(f"PC{i + 1}" for i in components).to_numpy()
    shown = strongest(np.abs(weights).max(axis=1), top)
    shown = shown[np.argsort(-weights[shown, 0], kind="stable")]
    thickness = 0.78 / len(components)
    handles = [
        ax.barh(
            np.arange(len(shown)) + (place + 0.5) * thickness - 0.39,
            weights[shown, place],
            thickness,
            color=CLASS_COLOURS[place % len(CLASS_COLOURS)],
        )[0]
        for place in range(len(components))
    ]
    subset = f" ({len(shown)} strongest of {len(features):,})" if len(features) > top else ""
    frame(ax, f"Loadings{subset}", "Loading", "")
    names = [wording.shortened(features[j]) for j in shown]
    ax.set_yticks(range(len(shown)), names, color=INK, **literal(*names))
    ax.tick_params(axis="y", length=0)
    ax.set_ylim(len(shown) - 0.4, -0.6)
    ax.axvline(0, color=MUTED, linewidth=0.8)
    ax.grid(axis="x", color=GRID)
    titles = [f"PC{i + 1} ({wording.percent(model.variance_ratios[i])})" for i in components]
    add_legend(ax, handles, titles, loc="upper left", bbox_to_anchor=(1, 1), handlelength=1)
    return ax
