"""Write the figures that suit an analysis."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from eigenlens.errors import InputError
from eigenlens.pipeline.findings import Findings
from eigenlens.views.charts.catalogue import catalogue
from eigenlens.views.figures import pictures
from eigenlens.views.figures.draw import draw_chart, figure_size
from eigenlens.views.overview import picture_shape

Drawing = Callable[[Axes], object]

FORMATS = ("png", "svg", "pdf")
# Without these, two runs on the same data would write different bytes.
NO_DATES = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def write_figures(findings: Findings, folder: str | Path, format: str = "png") -> list[Path]:
    if format not in FORMATS:
        raise InputError(f"Cannot write figures as {format!r}. Choose png, svg or pdf.")
    Path(folder).mkdir(parents=True, exist_ok=True)
    paths = []
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "eigenlens"}):
        for name, size, draw in _drawings(findings):
            figure = Figure(figsize=size, layout="constrained")
            draw(figure.add_subplot())
            paths.append(Path(folder) / f"{name}.{format}")
            figure.savefig(paths[-1], dpi=160, bbox_inches="tight", metadata=NO_DATES[format])
    return paths


def _drawings(findings: Findings) -> Iterator[tuple[str, tuple[float, float], Drawing]]:
    for name, chart in catalogue(findings):
        yield name, figure_size(chart), partial(draw_chart, chart)
    if shape := picture_shape(findings):
        yield (
            "components",
            figure_size(),
            partial(pictures.draw_components, findings.full_model, shape),
        )
        yield "restorations", figure_size(), partial(pictures.draw_restorations, findings, shape)
