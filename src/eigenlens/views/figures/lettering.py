"""Text that appears as typed, in whatever script, and the plain style of every figure."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.ft2font import FT2Font

from eigenlens.views.colours import FAINT, INK, MUTED


def literal(*texts: str) -> dict[str, Any]:
    """Text properties that switch off `$...$` and add installed fonts for other scripts."""
    families = list(matplotlib.rcParams["font.family"])
    missing = {ord(letter) for text in texts for letter in text if letter > "~"}
    if missing:
        missing -= _letters(font_manager.findfont(font_manager.FontProperties()))
    for font in _fallback_fonts() if missing else ():
        if found := missing & _letters(font.fname):
            families.append(font.name)
            missing -= found
        if not missing:
            break
    return {"parse_math": False, "usetex": False, "fontfamily": families}


def _fallback_fonts() -> list[font_manager.FontEntry]:
    upright = [
        font
        for font in font_manager.fontManager.ttflist
        # Matplotlib's own Last Resort font claims every letter, and draws each as a box.
        if font.style == "normal" and not font.name.startswith("Last Resort")
    ]
    return sorted(upright, key=lambda font: ("Sans" not in font.name, font.name, font.fname))


@cache
def _letters(path: str) -> frozenset[int]:
    try:
        return frozenset(FT2Font(path).get_charmap())
    except (OSError, RuntimeError):
        return frozenset()


def set_title(ax: Axes, title: str) -> None:
    ax.set_title(title, loc="left", fontsize=11, fontweight="bold", color=INK, **literal(title))


def frame(ax: Axes, title: str, x_title: str, y_title: str) -> None:
    set_title(ax, title)
    ax.set_xlabel(x_title, color=INK, **literal(x_title))
    ax.set_ylabel(y_title, color=INK, **literal(y_title))
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[["left", "bottom"]].set_color(FAINT)
    ax.tick_params(which="both", color=FAINT, labelcolor=MUTED, labelsize=9)
    ax.set_axisbelow(True)


def add_legend(
    ax: Axes, handles: Sequence[Artist], names: Sequence[str], title: str = "", **place: Any
) -> None:
    # Matplotlib drops an entry whose name starts with an underscore, so names go in afterwards.
    legend = ax.legend(handles, ["name"] * len(names), frameon=False, fontsize=9, **place)
    legend.set_title(title)
    legend.set_alignment("left")
    for text, name in zip([legend.get_title(), *legend.get_texts()], [title, *names], strict=True):
        text.set(text=name, color=INK, **literal(name))
