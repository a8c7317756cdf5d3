"""Charts of the variables: the correlation circle, and loadings as bars or as curves."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

import numpy as np

from eigenlens.core.interpretation.quality import variable_correlations
from eigenlens.core.model import Model
from eigenlens.views import wording
from eigenlens.views.charts.marks import (
    Arrows,
    Axis,
    Chart,
    Line,
    Mark,
    Note,
    Strips,
    named_axis,
    spanning,
)
from eigenlens.views.colours import BLUE, CLASS_COLOURS, FAINT, INK, ORANGE

MOST_ARROWS = 15
MOST_SUPPLEMENTARY = 5
LONGEST_NAME = 36


def strongest(weights: np.ndarray, count: int) -> np.ndarray:
    """Positions of the weights largest in size, the largest first. NaN never counts."""
    sizes = np.abs(weights)
    return np.argsort(-sizes, kind="stable")[: min(count, int(np.isfinite(sizes).sum()))]


def named_arrows(ends: np.ndarray, names: Sequence[str], colour: str) -> list[Mark]:
    return [Arrows(ends[:, 0], ends[:, 1], colour), *_arrow_notes(ends, names, len(names))]


def _arrow_notes(ends: np.ndarray, names: Sequence[str], n_active: int) -> list[Mark]:
    texts = wording.short_names(names, LONGEST_NAME)
    return [
        Note(x, y, texts[i], INK if i < n_active else ORANGE, outward=True, full_text=names[i])
        for i, (x, y) in enumerate(ends.tolist())
    ]


def circle_chart(
    model: Model,
    features: Sequence[str],
    pair: tuple[int, int],
    supplementary: Mapping[str, np.ndarray],
    top: int = MOST_ARROWS,
) -> Chart:
    """`supplementary` holds the two correlations of each variable that is outside the PCA."""
    correlations = variable_correlations(model.truncated(max(pair) + 1))[:, pair]
    shown = strongest(np.hypot(*correlations.T), top)
    outside = np.reshape([*supplementary.values()], (-1, 2))
    added = strongest(np.hypot(*outside.T), MOST_SUPPLEMENTARY)
    names = [features[j] for j in shown] + [[*supplementary][j] for j in added]
    active, outside = correlations[shown], outside[added]
    ends, angles = np.vstack([active, outside]), np.linspace(0, 2 * np.pi, 121)
    marks: list[Mark] = [Line(np.cos(angles), np.sin(angles), FAINT, 1.0)]
    marks.append(Arrows(active[:, 0], active[:, 1], BLUE, "In the PCA" if len(added) else ""))
    if len(added):
        marks.append(Arrows(outside[:, 0], outside[:, 1], ORANGE, "Supplementary"))
    return Chart(
        f"Correlations of the variables{_subset(len(shown), features)}",
        Axis(wording.axis_title(model, pair[0]), -1.25, 1.25),
        Axis(wording.axis_title(model, pair[1]), -1.15, 1.15),
        [*marks, *_arrow_notes(ends, names, len(shown))],
        equal=True,
        tips=[
            (x, y, f"{name}: {wording.signed(x)}, {wording.signed(y)}")
            for (x, y), name in zip(ends.tolist(), names, strict=True)
        ],
    )


def bars_chart(
    model: Model, features: Sequence[str], components: Sequence[int], top: int = MOST_ARROWS
) -> Chart:
    """Loadings of the `top` variables. A lone component's bars are coloured by their sign."""
    weights = model.components[list(components)].astype(np.float64)
    shown = strongest(np.abs(weights).max(axis=0), top)
    places, thickness = np.arange(len(shown)), 0.78 / len(components)
    title = "Loadings"
    if len(components) == 1:
        row, title = (
            weights[0, shown],
            f"{title} of {wording.component_title(model, components[0])}",
        )
        sides = ((row >= 0, BLUE), (row < 0, ORANGE))
        bars = [
            Strips(row[side], places[side], 0.5, colour) for side, colour in sides if side.any()
        ]
    else:
        shown = shown[np.argsort(-weights[0, shown], kind="stable")]
        bars = [
            Strips(
                row[shown],
                places + (i + 0.5) * thickness - 0.39,
                thickness,
                *_key(model, components, i),
            )
            for i, row in enumerate(weights)
        ]
    names = wording.short_names([features[j] for j in shown], LONGEST_NAME)
    x = spanning("Loading", np.append(weights[:, shown], 0))
    return Chart(
        title + _subset(len(shown), features), x, named_axis("", names, downward=True), bars
    )


def spectrum_chart(model: Model, positions: np.ndarray, components: Sequence[int]) -> Chart:
    lines = []
    for i, component in enumerate(components):
        colour, name = _key(model, components, i)
        lines.append(Line(positions, model.components[component], colour, name=name))
    return Chart(
        "Loadings along the columns",
        spanning("Column", positions, margin=0.01),
        spanning("Loading", [line.y for line in lines]),
        lines,
    )


def _key(model: Model, components: Sequence[int], i: int) -> tuple[str, str]:
    return CLASS_COLOURS[i % len(CLASS_COLOURS)], wording.component_title(model, components[i])


def _subset(count: int, features: Sequence[str]) -> str:
    return f" ({count} strongest of {len(features):,})" if count < len(features) else ""
