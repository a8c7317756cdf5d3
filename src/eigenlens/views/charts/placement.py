"""Where a label may go around its point, and what each place costs. Lengths are in pixels.

Matplotlib (figures/notes.py) and the browser (report/assets/notes.js) each search these places,
because only they know a text's size, and both must search again at every zoom.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

POINTS_PER_PIXEL = 0.75

# The gap from the point, its direction, and the label's further shift in halves of its own size.
Place = tuple[float, float, float, float, float]

_GAPS = (6, 16, 32, 54)
_DIRECTIONS = [(math.cos(i * math.pi / 8), math.sin(i * math.pi / 8)) for i in range(16)]


def _touching(gap: float, x: float, y: float) -> Place:
    return gap, x, y, min(max(2 * x, -1), 1), min(max(2 * y, -1), 1)


@dataclass(frozen=True)
class Placement:
    around: tuple[Place, ...] = tuple(_touching(gap, *way) for gap in _GAPS for way in _DIRECTIONS)
    # A region's name goes on it, or just above or below: beside it, it would name the neighbour.
    on_region: tuple[Place, ...] = ((0, 0, 0, 0, 0), (0, 0, 0, 0, 1), (0, 0, 0, 0, -1))
    nearest: float = _GAPS[0]  # farther labels get a leader line
    leader_stops: tuple[float, ...] = (0.3, 0.5, 0.7, 0.9)  # where it is checked for crossings
    cover_cost: float = 18  # for each point hidden, up to `most_covered`
    most_covered: int = 4
    outward_gain: float = 8
    most_area: float = 0.2  # of the chart; past it, minor labels are left out


PLACEMENT = Placement()
