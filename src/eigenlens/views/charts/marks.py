"""The vocabulary of charts. figures/draw.py and report/assets/marks.js draw every mark."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from eigenlens.views.colours import BLUE, INK, Colouring

Style = Literal["plain", "whole", "percent", "log"]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    style: Style = "plain"
    names: tuple[str, ...] = ()  # of the places 0, 1, ..., on an axis of classes or variables


@dataclass(frozen=True, eq=False)
class Line:
    """NaN breaks the line. A name puts it in the legend."""

    x: np.ndarray
    y: np.ndarray
    colour: str = BLUE
    width: float = 2.0
    name: str = ""


@dataclass(frozen=True, eq=False)
class Band:
    x: np.ndarray
    low: np.ndarray
    high: np.ndarray
    colour: str = BLUE


@dataclass(frozen=True, eq=False)
class Bars:
    x: np.ndarray
    y: np.ndarray
    colour: str = BLUE
    name: str = ""


@dataclass(frozen=True, eq=False)
class Strips:
    """Horizontal bars, from 0 to x."""

    x: np.ndarray
    y: np.ndarray
    thickness: float
    colour: str = BLUE
    name: str = ""


@dataclass(frozen=True, eq=False)
class Cells:
    """Squares of side 1, each with its text."""

    x: np.ndarray
    y: np.ndarray
    texts: Sequence[str]
    opacities: np.ndarray
    colour: str = BLUE


@dataclass(frozen=True, eq=False)
class Dots:
    x: np.ndarray
    y: np.ndarray
    colour: str = BLUE
    radius: float = 3.0
    name: str = ""


@dataclass(frozen=True, eq=False)
class Cloud:
    """A point for every row, coloured by a column."""

    x: np.ndarray
    y: np.ndarray
    colouring: Colouring | None = None


@dataclass(frozen=True, eq=False)
class Arrows:
    """From the origin."""

    x: np.ndarray
    y: np.ndarray
    colour: str = BLUE
    name: str = ""


@dataclass(frozen=True)
class Guide:
    """A dashed line across the chart, where x or y takes this value, or where they are equal."""

    axis: Literal["x", "y", "diagonal"]
    value: float = 0.0


@dataclass(frozen=True)
class Note:
    """Text near a point. Earlier notes choose their place first; one with no room is left out."""

    x: float
    y: float
    text: str
    colour: str = INK
    bold: bool = False
    outward: bool = False  # prefers the side away from the origin
    close: bool = False  # names a region, so it sits on its point or is left out
    minor: bool = False  # is left out rather than hide a point
    full_text: str = ""  # if given, the report numbers and lists it rather than leave it out


Mark = Line | Band | Bars | Strips | Cells | Dots | Cloud | Arrows | Guide | Note


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    x: Axis
    y: Axis
    marks: Sequence[Mark]
    equal: bool = False  # a unit is as long on both axes
    tips: Sequence[tuple[float, float, str]] = ()  # what the report shows near the pointer


def spanning(title: str, values: ArrayLike, style: Style = "plain", margin: float = 0.06) -> Axis:
    values = np.asarray(values)
    low, high = float(np.nanmin(values)), float(np.nanmax(values))
    room = margin * (high - low) or 0.05 * abs(high) or 1.0
    return Axis(title, low - room, high + room, style)


def named_axis(title: str, names: Sequence[str], downward: bool = False) -> Axis:
    ends = (len(names) - 0.5, -0.5) if downward else (-0.5, len(names) - 0.5)
    return Axis(title, *ends, names=tuple(names))
