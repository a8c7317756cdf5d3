"""Components and restorations as pictures, tiled on one pair of axes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import Colormap, LinearSegmentedColormap

from eigenlens.core.model import Model
from eigenlens.pipeline.findings import Findings
from eigenlens.views import wording
from eigenlens.views.colours import DIVERGING, INK
from eigenlens.views.figures.lettering import set_title
from eigenlens.views.images import (
    EXAMPLES,
    brightness_range,
    component_levels,
    examples,
    restorations,
)

COMPONENTS = 18


def draw_components(
    model: Model, shape: tuple[int, ...], ax: Axes, count: int = COMPONENTS
) -> Axes:
    count = min(count, max(int(np.count_nonzero(model.deviations)), 1))
    across = min(count, math.ceil(math.sqrt(2 * count)))
    aspect = shape[0] / shape[1]
    ramp = LinearSegmentedColormap.from_list("diverging", DIVERGING)
    for i, axis in enumerate(model.components[:count]):
        left, top = 1.1 * (i % across), (aspect + 0.34) * (i // across)
        _tile(ax, component_levels(axis), shape, left, top, ramp)
        title = f"PC{i + 1} · {wording.percent(model.variance_ratios[i])}"
        ax.text(left + 0.5, top + aspect + 0.06, title, ha="center", va="top", size=8, color=INK)
    key = " (blue positive, orange negative)" if len(shape) == 2 else ""
    set_title(ax, f"Components{key}")
    ax.set(xlim=(0, 1.1 * across - 0.1), ylim=((aspect + 0.34) * math.ceil(count / across), -0.05))
    ax.set_axis_off()
    return ax


def draw_restorations(
    findings: Findings,
    shape: tuple[int, ...],
    ax: Axes,
    ks: Sequence[int] = (),
    count: int = EXAMPLES,
) -> Axes:
    model, k, originals = findings.full_model, findings.k, examples(findings, count)
    ks = ks or sorted(
        {min(max(each, 1), model.n_components) for each in (k // 10, k // 3, k, 3 * k)}
    )
    low, high = brightness_range(findings.table)
    lines = [originals, *restorations(model, originals, ks)]
    aspect = shape[0] / shape[1]
    step = aspect + 0.06
    for down, line in enumerate(lines):
        for across, row in enumerate(line):
            _tile(ax, (row - low) / (high - low), shape, 1.06 * across, step * down, "gray")
    names = [f"k = {k}\n{wording.percent(model.cumulative_ratios[k - 1])}" for k in ks]
    ax.set_yticks(
        step * np.arange(len(lines)) + aspect / 2, ["Original", *names], color=INK, size=9
    )
    ax.set(xticks=[], xlim=(0, 1.06 * len(originals) - 0.06), ylim=(step * len(lines), -0.05))
    ax.tick_params(length=0)
    ax.set_frame_on(False)
    set_title(ax, "Restored from k components, with the variance kept")
    return ax


def _tile(
    ax: Axes,
    levels: np.ndarray,
    shape: tuple[int, ...],
    left: float,
    top: float,
    ramp: Colormap | str,
) -> None:
    """A picture one unit wide, from levels between 0 and 1."""
    extent = (left, left + 1, top + shape[0] / shape[1], top)
    picture = np.clip(levels, 0, 1).reshape(shape)
    ax.imshow(
        picture, ramp, vmin=0, vmax=1, extent=extent, interpolation="antialiased", origin="upper"
    )
