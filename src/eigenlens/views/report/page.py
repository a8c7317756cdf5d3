"""Gather the sections that suit an analysis, and fill the template."""

from __future__ import annotations

import html
from functools import cache
from importlib.resources import files
from pathlib import PurePath

import jinja2

from eigenlens.core.results import Findings
from eigenlens.views import colours, wording
from eigenlens.views.report import panels, pictures, points, summary
from eigenlens.views.report.encoding import to_json
from eigenlens.views.report.thumbnails import pack_thumbnails
from eigenlens.views.subject import Subject

# They share one scope, in this order.
SCRIPTS = ("common", "frame", "notes", "marks", "points", "cloud", "map", "pictures", "main")
# Hover pictures take what the rest leaves of this, so the page stays small enough to send.
MOST_DATA_BYTES = 11_000_000


def render_report(findings: Findings) -> str:
    subject = Subject(findings)
    table, shape = findings.table, subject.image_shape if subject.n_axes else None
    shown = points.shown_rows(subject)
    charts = panels.charts(subject)
    data = to_json(
        {
            "charts": charts,
            "map": points.map_data(subject, shown),
            "outliers": points.outlier_data(subject, shown),
            "restoration": shape and pictures.restoration(findings, shape),
        }
    )
    room = MOST_DATA_BYTES - len(data)
    thumbnails = pack_thumbnails(table.values, shown, shape, room) if shape else None
    return _template().render(
        # The folders above a file are nobody's business once the report is sent on.
        title=PurePath(table.origin).name,
        findings=findings,
        subject=subject,
        figures=summary.key_figures(subject),
        paragraphs=summary.paragraphs(subject),
        map_caption=points.caption(subject, shown),
        charts=charts,
        rules=panels.rules(findings),
        variances=panels.variances(findings),
        confusion=panels.confusion(findings.sweep),
        loadings=panels.loadings(subject),
        outlying=panels.outlying_rows(subject),
        components=shape and pictures.components(findings.full_model, shape),
        thumbnails=thumbnails,
        data=data,
        thumbnail_data=to_json(thumbnails),
        style=_asset("report.css"),
        script="\n".join(_asset(f"{name}.js") for name in SCRIPTS),
    )


def inline_report(findings: Findings) -> str:
    """The report in a frame of its own, so that it and a notebook cannot restyle each other."""
    return (
        '<iframe title="PCA report" sandbox="allow-scripts" '
        'style="width:100%;height:860px;border:0" '
        f'srcdoc="{html.escape(render_report(findings))}"></iframe>'
    )


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(colours=colours, wording=wording)
    environment.filters.update(
        percent=wording.percent,
        number=wording.number,
        signed=wording.signed,
        counted=wording.counted,
    )
    return environment.get_template("report.html")
