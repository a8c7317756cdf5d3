"""One set of colours and markers for the figures and the report."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous

INK, MUTED, FAINT, GRID = "#1c2430", "#5b6675", "#b9c1cc", "#e9ecf0"
BLUE, ORANGE = "#2166ac", "#c8551b"
# Petroff's ten colours (arXiv:2107.02270), which stay apart under each colour-vision deficiency.
CLASS_COLOURS = (
    *("#3f90da", "#ffa90e", "#bd1f01", "#832db6", "#717581"),
    *("#b9ac70", "#94a4a2", "#e76300", "#a96b59", "#92dadd"),
)
# No more than ten colours can be told apart, so further classes change marker.
MARKERS = ("circle", "triangle", "square", "plus", "diamond", "wedge")
MOST_CLASSES = len(CLASS_COLOURS) * len(MARKERS)
UNKNOWN = "#d3d7dd"
# Viridis, with its last yellow darkened so that it shows on white.
RAMP = ("#440154", "#46327e", "#365c8d", "#277f8e", "#1fa187", "#4ac16d", "#a0da39", "#e5e419")
DIVERGING = ("#8f3410", "#e08a4e", "#f7f7f7", "#67a9cf", "#164a80")


@dataclass(frozen=True)
class Swatch:
    name: str
    colour: str
    marker: str
    count: int
    is_class: bool = True  # False for the rows that are lumped together


@dataclass(frozen=True, eq=False)
class Classes:
    title: str
    codes: np.ndarray  # each row's swatch
    swatches: tuple[Swatch, ...]


@dataclass(frozen=True, eq=False)
class Gradient:
    title: str
    values: np.ndarray
    low: float
    high: float


Colouring = Classes | Gradient


def colour_by(title: str, labels: np.ndarray) -> Colouring:
    return _gradient(title, labels) if is_continuous(labels) else _classes(title, labels)


def _gradient(title: str, labels: np.ndarray) -> Gradient:
    values = np.where(np.isfinite(labels), labels, np.nan).astype(np.float64)
    low, inner_low, inner_high, high = np.nanquantile(values, [0, 0.02, 0.98, 1])
    if 0 < inner_high - inner_low < (high - low) / 3:
        # A few extreme values would leave all the others one colour.
        low, high = inner_low, inner_high
    return Gradient(title, values, float(low), float(high))


def _classes(title: str, labels: np.ndarray) -> Classes:
    names, codes = encode_classes(labels)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])
    swatches = [
        Swatch(names[code], CLASS_COLOURS[place % 10], MARKERS[place // 10], int(counts[code]))
        for place, code in enumerate(shown)
    ]
    places = np.full(len(names) + 1, len(shown))
    places[shown] = np.arange(len(shown))
    if rest := int(counts.sum() - counts[shown].sum()):
        swatches.append(Swatch(f"({len(names) - len(shown):,} more)", FAINT, "circle", rest, False))
    if unknown := int(np.sum(codes < 0)):
        places[-1] = len(swatches)
        swatches.append(Swatch("(not given)", UNKNOWN, "circle", unknown, False))
    return Classes(title, places[codes], tuple(swatches))


def drawing_order(n_rows: int) -> np.ndarray:
    """Shuffled, so that in a sorted file the last class does not bury the others."""
    return np.random.default_rng(0).permutation(n_rows)


def point_style(n_rows: int) -> tuple[float, float]:
    """Radius in pixels, and opacity: both fall as a map fills."""
    crowding = np.log10(max(n_rows, 1))
    radius = np.interp(crowding, [2, 3, 4, 5], [4.5, 3.2, 2.0, 1.2])
    return float(radius), float(np.interp(crowding, [2, 5], [0.9, 0.65]))
