"""Gather the sections that suit an analysis, and fill the template."""

from __future__ import annotations

import html
import re
from functools import cache
from importlib.resources import files
from pathlib import PurePath

import jinja2

from eigenlens.core.names import counted
from eigenlens.pipeline.findings import Findings
from eigenlens.views import colours, overview, wording
from eigenlens.views.charts.catalogue import catalogue
from eigenlens.views.charts.marks import Cloud
from eigenlens.views.charts.placement import PLACEMENT
from eigenlens.views.charts.rows import MOST_NAMED_ROWS
from eigenlens.views.charts.variables import bars_chart
from eigenlens.views.report import pictures, rows, summary, tables, unusual
from eigenlens.views.report.encoding import to_json
from eigenlens.views.report.thumbnails import pack_thumbnails

MOST_DESCRIBED = 6
# Pictures or variables take what the rest leaves of this, so the page stays small enough to send.
MOST_BYTES = 11_600_000
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(\w+)\.js";\n', re.MULTILINE)
_NAMED_COLOURS = {
    name: getattr(colours, name.upper())
    for name in ("paper", "ink", "muted", "faint", "grid", "blue", "orange")
}


def render_report(findings: Findings) -> str:
    model, table = findings.full_model, findings.table
    has_map, shape = overview.n_axes(findings) > 0, overview.picture_shape(findings)
    shown = rows.shown_rows(findings)
    n_described = overview.n_described(findings, MOST_DESCRIBED)
    relations = overview.relations(findings, findings.scores[:, :n_described])

    charts = dict(catalogue(findings, without=("map", "biplot")))
    clouds = [name for name, chart in charts.items() if isinstance(chart.marks[0], Cloud)]
    bars = (
        [] if shape or overview.is_series(findings) else tables.loading_bars(findings, n_described)
    )
    for i in range(len(bars)):
        charts.pop("loadings", None)
        charts[f"loadings_PC{i + 1}"] = bars_chart(model, table.features, [i], tables.MOST_BARS)
    restoration = pictures.restoration(findings, shape) if shape else None
    components = pictures.component_pictures(model, shape) if shape else []
    farthest = unusual.farthest_rows(findings, shape)

    row_data = rows.row_data(findings, shown) if has_map else {}
    can_name = bool(row_data.get("short_names"))
    data = to_json(
        {
            "look": _look(len(shown)),
            "charts": {name: chart for name, chart in charts.items() if name not in clouds},
            "clouds": {name: rows.cloud_data(charts[name], shown) for name in clouds},
            "rows": row_data or None,
            "restoration": restoration and {"stops": restoration.stops},
        }
    )
    stills = [*components, *components[:3], *(each for row in farthest for each in row.pictures)]
    room = MOST_BYTES - len(data) - sum(map(len, stills))
    thumbnails = pack_thumbnails(table, shown, shape, room) if shape else None
    variables = rows.variable_data(findings, shown, room) if has_map and not shape else None
    sweep = findings.sweep
    return _template().render(
        # The folders above a file are nobody's business once the report is sent on.
        title=PurePath(table.origin).name,
        findings=findings,
        figures=summary.key_figures(findings, shape),
        paragraphs=summary.paragraphs(findings, relations, components),
        has_map=has_map,
        map_caption=rows.caption(findings, shown),
        n_tested=len(rows.shown_test_rows(findings)),
        can_name=can_name,
        is_named=can_name and len(shown) <= MOST_NAMED_ROWS and not shape,
        charts=charts,
        rules=tables.rules(findings),
        mistakes=tables.commonest_mistakes(sweep.confusion) if sweep and sweep.confusion else [],
        errors=tables.largest_errors(findings, shown) if "predictions" in charts else [],
        places=rows.page_places(findings, shown),
        bars=bars,
        relations=relations,
        farthest=farthest,
        n_explained=unusual.n_explained(findings),
        shape=shape,
        is_large=bool(shape and pictures.is_large(shape)),
        restoration=restoration,
        components=components,
        thumbnails=thumbnails,
        data={"data": data, "thumbnails": to_json(thumbnails), "variables": to_json(variables)},
        style=_asset("report.css"),
        script=_bundle("main", set()),
    )


def inline_report(findings: Findings) -> str:
    """The report in a frame of its own, so that it and a notebook cannot restyle each other."""
    return (
        '<iframe title="PCA report" sandbox="allow-scripts allow-downloads" '
        'style="width:100%;height:860px;border:0" '
        f'srcdoc="{html.escape(render_report(findings))}"></iframe>'
    )


def _look(n_rows: int) -> dict[str, object]:
    radius, opacity = colours.point_style(n_rows)
    return {
        "radius": radius,
        "opacity": opacity,
        "named": _NAMED_COLOURS,
        "dark": colours.DARK,
        "plain": colours.CLASS_COLOURS[0],
        "unknown": colours.UNKNOWN,
        "ramp": colours.RAMP,
        "diverging": colours.DIVERGING,
        "tail": colours.TAIL,
        "least_inner_range": colours.LEAST_INNER_RANGE,
        "markers": [*colours.MARKERS, "cross"],
        "most_shapes": colours.MOST_SHAPES,
        "placement": PLACEMENT,
    }


def _asset(name: str) -> str:
    return (files(__package__) / "assets" / name).read_text(encoding="utf-8")


def _bundle(module: str, included: set[str]) -> str:
    """A module after those that it imports. They come to share one scope."""
    if module in included:
        return ""
    included.add(module)
    source = _asset(f"{module}.js")
    before = [_bundle(name, included) for name in _IMPORT.findall(source)]
    return "".join([*before, _IMPORT.sub("", source)])


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals.update(named_colours=_NAMED_COLOURS, dark=colours.DARK, wording=wording)
    environment.filters.update(
        percent=wording.percent, number=wording.number, signed=wording.signed, counted=counted
    )
    return environment.get_template("report.html")
