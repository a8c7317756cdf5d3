"""Matplotlib figures. Nothing here needs pyplot or a display."""

from eigenlens.views.figures.files import write_figures

__all__ = ["write_figures"]
