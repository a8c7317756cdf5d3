"""Labels that keep off each other, placed again at every draw so that any size or zoom works."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text

from eigenlens.views.charts.marks import Note
from eigenlens.views.colours import MUTED
from eigenlens.views.figures.lettering import literal

GAPS = np.repeat([4.0, 12.0, 24.0, 40.0], 16)  # points between an anchor and its label
SHORT = GAPS < 5  # near enough to need no leader line
LEADER_STOPS = np.array([0.3, 0.5, 0.7, 0.9])  # where a leader is checked for crossing a label
CLEARANCE = 3.0  # around the names of regions, so that many do not bury the map
ANGLES = np.tile(np.arange(16) * np.pi / 8, 4)
DIRECTIONS = np.stack([np.cos(ANGLES), np.sin(ANGLES)], axis=1)


class NotePlacer(Artist):
    """Draws nothing itself: it is drawn first, and moves the annotations before their turn."""

    def __init__(self, ax: Axes, notes: Sequence[Note], obstacles: np.ndarray) -> None:
        super().__init__()
        self.set(zorder=-1, in_layout=False)
        self._ax, self._notes, self._obstacles = ax, notes, obstacles
        self._labels = [_annotate(ax, note) for note in notes]

    def draw(self, renderer: Any) -> None:
        to_page, point = self._ax.transData.transform, renderer.points_to_pixels(1.0)
        obstacles, frame = to_page(self._obstacles), self._ax.bbox
        legend = self._ax.get_legend()
        taken = [np.array(legend.get_window_extent(renderer).extents)] if legend else []
        for note, label in zip(self._notes, self._labels, strict=True):
            label.set_visible(True)
            anchor = to_page((note.x, note.y))
            half = np.array(Text.get_window_extent(label, renderer).size) / 2 + 1.5 * point
            # Each candidate box touches the circle of its gap around the anchor.
            offsets = DIRECTIONS * GAPS[:, None] * point + np.clip(2 * DIRECTIONS, -1, 1) * half
            low, high = anchor + offsets - half, anchor + offsets + half
            free = np.all((low >= frame.min) & (high <= frame.max), axis=1)
            clearance = CLEARANCE * point if note.close else 0.0
            leader = anchor + DIRECTIONS * GAPS[:, None] * point * LEADER_STOPS[:, None, None]
            for box in taken:
                free &= ~np.all((leader > box[:2]) & (leader < box[2:]), axis=2).any(axis=0) | SHORT
                free &= ~np.all((low - clearance < box[2:]) & (high + clearance > box[:2]), axis=1)
            if note.close:
                free &= SHORT
            covered = np.all((obstacles > low[:, None]) & (obstacles < high[:, None]), axis=2)
            if note.minor:
                free &= ~covered.any(axis=1)
            cost = GAPS + 14 * np.minimum(covered.sum(axis=1), 4)
            if note.outward:
                away = anchor - to_page((0, 0))
                cost = cost - 6 * DIRECTIONS @ away / (np.hypot(*away) or 1.0)
            best = int(np.argmin(np.where(free, cost, np.inf)))
            label.set_visible(bool(free[best]))
            label.xyann = tuple(offsets[best] / point)
            if label.arrow_patch is not None:
                label.arrow_patch.set_visible(not SHORT[best])
            if free[best]:
                taken.append(np.concatenate([low[best], high[best]]))


def _annotate(ax: Axes, note: Note) -> Annotation:
    return ax.annotate(
        note.text,
        (note.x, note.y),
        (0, 0),
        textcoords="offset points",
        arrowprops={"arrowstyle": "-", "color": MUTED, "lw": 0.5, "shrinkA": 0, "shrinkB": 3},
        ha="center",
        va="center",
        color=note.colour,
        fontsize=9 if note.bold else 8.5,
        fontweight="bold" if note.bold else "normal",
        # A halo turns letters into outlines, so only labels that lie on a cloud get one.
        path_effects=[withStroke(linewidth=2.5, foreground="white")] if note.bold else [],
        bbox=None if note.bold else {"facecolor": "white", "alpha": 0.75, "lw": 0, "pad": 0.5},
        in_layout=False,
        zorder=6,
        **literal(note.text),
    )
