"""Labels that keep off each other, placed again at every draw so that any size or zoom works."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.patheffects import withStroke
from matplotlib.text import Annotation, Text

from eigenlens.views.charts.marks import Note
from eigenlens.views.charts.placement import PLACEMENT, POINTS_PER_PIXEL
from eigenlens.views.colours import MUTED
from eigenlens.views.figures.lettering import literal


class NotePlacer(Artist):
    """Draws nothing itself: it is drawn first, and moves the annotations before their turn."""

    def __init__(self, ax: Axes, notes: Sequence[Note], obstacles: np.ndarray) -> None:
        super().__init__()
        self.set(zorder=-1, in_layout=False)
        self._ax, self._notes, self._obstacles = ax, notes, obstacles
        self._labels = [_annotate(ax, note) for note in notes]

    def draw(self, renderer: RendererBase) -> None:
        to_page, point = self._ax.transData.transform, self._ax.figure.dpi / 72
        obstacles, frame, rule = to_page(self._obstacles), self._ax.bbox, PLACEMENT
        room = rule.most_area * frame.width * frame.height
        taken: list[tuple[np.ndarray, np.ndarray]] = []
        for note, label in zip(self._notes, self._labels, strict=True):
            label.set_visible(True)
            anchor = to_page((note.x, note.y))
            half = np.array(Text.get_window_extent(label, renderer).size) / 2 + 1.5 * point
            places = np.array(rule.on_region if note.close else rule.around)
            gaps, directions, shifts = places[:, 0], places[:, 1:3], places[:, 3:]
            reach = directions * gaps[:, None] * POINTS_PER_PIXEL * point
            offsets, has_leader = reach + shifts * half, gaps > rule.nearest
            low, high = anchor + offsets - half, anchor + offsets + half
            leaders = anchor + reach * np.array(rule.leader_stops)[:, None, None]
            free = np.all((low >= frame.min) & (high <= frame.max), axis=1)
            for start, end in taken:
                crossed = np.all((leaders > start) & (leaders < end), axis=2).any(axis=0)
                free &= ~np.all((low < end) & (high > start), axis=1) & ~(crossed & has_leader)
            inside = (obstacles > low[:, None]) & (obstacles < high[:, None])
            covered = inside.all(axis=2).sum(axis=1) * (not note.close)
            if note.minor:
                free &= (covered == 0) & (room > 0)
            cost = gaps + rule.cover_cost * np.minimum(covered, rule.most_covered)
            if note.outward:
                away = anchor - to_page((0, 0))
                cost -= rule.outward_gain * directions @ away / (np.hypot(*away) or 1.0)
            best = int(np.argmin(np.where(free, cost, np.inf)))
            label.set_visible(bool(free[best]))
            label.xyann = tuple(offsets[best] / point)
            if label.arrow_patch is not None:
                label.arrow_patch.set_visible(bool(has_leader[best]))
            if free[best]:
                taken.append((low[best], high[best]))
                room -= 4 * half.prod()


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
