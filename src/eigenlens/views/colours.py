"""One set of colours and markers for the figures and the report."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_continuous, typed
from eigenlens.views.wording import short_names

PAPER, INK, MUTED, FAINT, GRID = "#ffffff", "#1c2430", "#5b6675", "#b9c1cc", "#e9ecf0"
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
# What each colour becomes on the report's dark theme. The others show well on both.
DARK = {
    **{PAPER: "#14181f", INK: "#e6e9ee", MUTED: "#9aa5b4", FAINT: "#566070", GRID: "#272e39"},
    **{BLUE: "#6aaaf0", ORANGE: "#f08a4b", UNKNOWN: "#454d59"},
    **{"#bd1f01": "#e5432b", "#832db6": "#ad62dd"},
    **{"#440154": "#7a3596", "#46327e": "#6655b5", "#365c8d": "#4573ad"},
}
MOST_SHAPES = 5000  # points in a vector file; more go in as one picture
# Where the outer 2% at each end take up two thirds of the range, a scale leaves them out.
TAIL, LEAST_INNER_RANGE = 0.02, 1 / 3


@dataclass(frozen=True)
class Swatch:
    name: str
    colour: str
    marker: str
    count: int
    is_class: bool = True  # False for the rows that are lumped together
    short_name: str = ""


@dataclass(frozen=True, eq=False)
class Classes:
    title: str
    names: list[str]  # of every class
    classes: np.ndarray  # each row's position in `names`; -1 if it has none
    places: np.ndarray  # each class's swatch, and last that of the rows with none
    swatches: tuple[Swatch, ...]

    @property
    def codes(self) -> np.ndarray:
        """Each row's swatch."""
        return self.places[self.classes]

    def with_rows(self, title: str, classes: np.ndarray) -> Classes:
        """The same colours for other rows, or for predictions."""
        known = self.swatches[: self.places[-1]]
        counts = np.bincount(self.places[classes], minlength=len(known) + 1).tolist()
        swatches = [replace(s, count=n) for s, n in zip(known, counts, strict=False)]
        swatches += [Swatch("(none)", UNKNOWN, "circle", counts[-1], False)] * bool(counts[-1])
        return replace(self, title=title, classes=classes, swatches=tuple(swatches))


@dataclass(frozen=True, eq=False)
class Gradient:
    title: str
    values: np.ndarray
    low: float
    high: float


Colouring = Classes | Gradient


def colour_by(title: str, labels: np.ndarray, is_scale: bool | None = None) -> Colouring:
    is_scale = is_continuous(labels) if is_scale is None else is_scale
    return _gradient(title, labels) if is_scale else _classes(title, labels)


def positions_among(names: list[str], labels: np.ndarray) -> np.ndarray:
    """Each label's position among the names of classes; -1 if it is unknown, or not there."""
    own_names, codes = encode_classes(typed(labels))
    places = {name: i for i, name in enumerate(names)}
    return np.array([*(places.get(name, -1) for name in own_names), -1])[codes]


def _gradient(title: str, labels: np.ndarray) -> Gradient:
    values = np.where(np.isfinite(labels), labels, np.nan).astype(np.float64)
    low, inner_low, inner_high, high = np.nanquantile(values, [0, TAIL, 1 - TAIL, 1])
    if 0 < inner_high - inner_low < LEAST_INNER_RANGE * (high - low):
        # A few extreme values would leave all the others one colour.
        low, high = inner_low, inner_high
    return Gradient(title, values, float(low), float(high))


def _classes(title: str, labels: np.ndarray) -> Classes:
    names, codes = encode_classes(labels)
    counts = np.bincount(codes[codes >= 0], minlength=len(names))
    shown = np.sort(np.argsort(-counts, kind="stable")[:MOST_CLASSES])
    short = short_names([names[code] for code in shown])
    swatches = [
        Swatch(
            names[code], CLASS_COLOURS[i % 10], MARKERS[i // 10], int(counts[code]), True, short[i]
        )
        for i, code in enumerate(shown)
    ]
    places = np.full(len(names) + 1, len(shown))
    places[shown] = np.arange(len(shown))
    if rest := int(counts.sum() - counts[shown].sum()):
        swatches.append(Swatch(f"({len(names) - len(shown):,} more)", FAINT, "circle", rest, False))
    places[-1] = len(swatches)
    if unknown := int(np.sum(codes < 0)):
        swatches.append(Swatch("(not given)", UNKNOWN, "circle", unknown, False))
    return Classes(title, names, codes, places, tuple(swatches))


def drawing_order(n_rows: int) -> np.ndarray:
    """Shuffled, so that in a sorted file the last class does not bury the others."""
    return np.random.default_rng(0).permutation(n_rows)


def point_style(n_rows: int) -> tuple[float, float]:
    """Radius in pixels, and opacity: both fall as a map fills."""
    crowding = np.log10(max(n_rows, 1))
    radius = np.interp(crowding, [2, 3, 4, 5], [4.5, 3.2, 2.0, 1.2])
    return float(radius), float(np.interp(crowding, [2, 5], [0.9, 0.65]))
