"""Charts of the variables: the correlation circle, and loadings along a spectrum."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from eigenlens.core.interpretation.quality import variable_correlations
from eigenlens.core.model import Model
from eigenlens.views import wording
from eigenlens.views.charts.marks import Arrows, Axis, Chart, Line, Mark, Note, spanning
from eigenlens.views.colours import BLUE, CLASS_COLOURS, FAINT, INK
from eigenlens.views.tables import loadings_frame

MOST_ARROWS = 15


def strongest(weights: np.ndarray, count: int) -> np.ndarray:
    """Positions of the weights largest in size, the largest first. NaN never counts."""
    sizes = np.abs(weights)
    return np.argsort(-sizes, kind="stable")[: min(count, int(np.isfinite(sizes).sum()))]


def named_arrows(ends: np.ndarray, names: Sequence[str], colour: str) -> list[Mark]:
    notes = [
        Note(x, y, wording.shortened(name), INK, outward=True)
        for (x, y), name in zip(ends.tolist(), names, strict=True)
    ]
    return [Arrows(ends[:, 0], ends[:, 1], colour), *notes]


def circle_chart(
    model: Model, features: Sequence[str], pair: tuple[int, int], top: int = MOST_ARROWS
) -> Chart:
    correlations = variable_correlations(model.truncated(max(pair) + 1))[:, pair]
    shown = strongest(np.hypot(*correlations.T), top)
    names = [features[j] for j in shown]
    angles = np.linspace(0, 2 * np.pi, 121)
    subset = f" ({len(shown)} strongest of {len(features):,})" if len(features) > top else ""
    return Chart(
        f"Correlations of the variables{subset}",
        Axis(wording.axis_title(model, pair[0]), -1.25, 1.25),
        Axis(wording.axis_title(model, pair[1]), -1.15, 1.15),
        [
            Line(np.cos(angles), np.sin(angles), FAINT, 1.0),
            *named_arrows(correlations[shown], names, BLUE),
        ],
        equal=True,
        tips=[
            (x, y, f"{name}: {wording.signed(x)}, {wording.signed(y)}")
            for (x, y), name in zip(correlations[shown].tolist(), names, strict=True)
        ],
    )


def spectrum_chart(
    model: Model, features: Sequence[str], positions: np.ndarray, components: Sequence[int]
) -> Chart:
    table = loadings_frame(model.truncated(max(components) + 1), features)
    lines = [
        Line(
            positions,
            table[f"PC{i + 1}"].to_numpy(),
            CLASS_COLOURS[place % len(CLASS_COLOURS)],
            name=f"PC{i + 1} ({wording.percent(model.variance_ratios[i])})",
        )
        for place, i in enumerate(components)
    ]
    return Chart(
        "Loadings along the columns",
        spanning("Column", positions, margin=0.01),
        spanning("Loading", [line.y for line in lines]),
        lines,
    )
