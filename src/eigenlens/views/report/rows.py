"""What the page knows of each row: for the maps, the search and the list of selected rows."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from eigenlens.core.interpretation.quality import variable_coordinates
from eigenlens.core.labels import stratified_sample
from eigenlens.pipeline.findings import Findings
from eigenlens.views import colours, overview, wording
from eigenlens.views.charts.marks import Chart, Cloud
from eigenlens.views.charts.predictions import ordered_counts
from eigenlens.views.charts.variables import strongest
from eigenlens.views.colours import Classes, Gradient, Swatch
from eigenlens.views.report import unusual
from eigenlens.views.report.encoding import members

MOST_POINTS = 100_000
MOST_ADDED_OUTLIERS = 1000
MOST_TEST_POINTS = 10_000
MOST_AXES = 10
MOST_COLOURINGS = 8
MOST_NAMEABLE = 300
MOST_VARIABLES = 5000
MOST_CELLS = 1_000_000
HIGHEST_SEVERITY = 3.0  # on the colour scale, where 1 is the limit

Record = dict[str, object]


def shown_rows(findings: Findings) -> np.ndarray:
    """Positions in the table, in drawing order."""
    table = findings.table
    rows = stratified_sample(table.labels, table.n_rows, MOST_POINTS)
    if len(rows) < table.n_rows and findings.diagnostics:
        rows = np.union1d(rows, findings.diagnostics.worst(MOST_ADDED_OUTLIERS))
    return rows[colours.drawing_order(len(rows))]


def shown_test_rows(findings: Findings) -> np.ndarray:
    count = len(findings.test.scores) if findings.test else 0
    return stratified_sample(None, count, MOST_TEST_POINTS)


def caption(findings: Findings, shown: np.ndarray) -> str:
    table = findings.table
    total = overview.total_rows(findings)
    if len(shown) == total:
        return f"All {total:,} rows are drawn, in shuffled order."
    if len(shown) == table.n_rows:
        return f"A sample of {len(shown):,} of the {total:,} rows is drawn, and can be selected."
    sample = "a random" if table.labels is None else "a stratified"
    return (
        f"Past {MOST_POINTS:,} rows the map draws {sample} sample, plus up to "
        f"{MOST_ADDED_OUTLIERS:,} of the farthest outliers: here {len(shown):,} of {total:,} rows. "
        "Only those can be selected."
    )


def row_data(findings: Findings, shown: np.ndarray) -> Record:
    """Arrays hold the rows `shown` and then, where they have values too, the test rows."""
    table, test, tested = findings.table, findings.test, shown_test_rows(findings)
    n_axes = min(overview.n_axes(findings), MOST_AXES)
    scores = findings.scores[shown, :n_axes]
    names: list[str | None] = [None] * len(shown)
    short_names, numbers = None, shown + 1
    if table.row_names is not None and (in_file := _file_numbers(findings, shown)) is not None:
        numbers = in_file
    elif table.row_names is not None:
        names = [*(texts := list(map(str, table.row_names[shown].tolist())))]
        short_names = wording.short_names(texts) if len(shown) <= MOST_NAMEABLE else None
    if test:
        scores = np.vstack([scores, test.scores[tested, :n_axes]])
        names += [] if test.row_names is None else map(str, test.row_names[tested].tolist())
    annotated = _annotation_colourings(findings)
    record: Record = {
        "n_analysed": len(shown),
        "numbers": np.append(numbers, tested + 1),
        "names": names if any(names) else None,
        "name_title": table.row_name or "name",
        "short_names": short_names,
        "axes": [
            {
                "name": f"PC{i + 1}",
                "title": wording.axis_title(findings.full_model, i),
                "values": axis,
            }
            for i, axis in enumerate(scores.T)
        ],
        "is_coloured": bool(annotated),
        "columns": list(_columns(findings, annotated, shown, tested)),
    }
    sweep = findings.sweep
    if sweep and sweep.confusion and sweep.predictions is not None and table.labels is not None:
        classes = ordered_counts(sweep.confusion)[0]
        record["confusion"] = {
            "names": classes,
            "truths": colours.positions_among(classes, table.labels[shown]),
            "guesses": colours.positions_among(classes, sweep.predictions[shown]),
        }
    if found := findings.diagnostics:
        places = page_places(findings, shown)[found.worst(table.n_rows)]
        record["unusual"] = places[places >= 0]
    return record


def page_places(findings: Findings, shown: np.ndarray) -> np.ndarray:
    """Each table row's position in the page's arrays; -1 if it is not there."""
    places = np.full(findings.table.n_rows, -1)
    places[shown] = np.arange(len(shown))
    return places


def _file_numbers(findings: Findings, rows: np.ndarray) -> np.ndarray | None:
    """Where rows were left out and the file names none, a row is called by its number there."""
    names = findings.table.row_names
    if names is None or findings.table.row_name is not None:
        return None
    digits = np.char.replace(names[rows].astype(str), "Row ", "", 1)
    is_made_up = str(names[0]).startswith("Row ") and np.char.isdecimal(digits).all()
    return digits.astype(np.int64) if is_made_up else None


def cloud_data(chart: Chart, shown: np.ndarray) -> Record:
    """A chart of every row, with its points in the page's order."""
    cloud, *others = chart.marks
    assert isinstance(cloud, Cloud)
    return members(replace(chart, marks=others)) | {"xs": cloud.x[shown], "ys": cloud.y[shown]}


def variable_data(findings: Findings, shown: np.ndarray, room: int) -> Record | None:
    """The variables that weigh most on the map's components, as many as fit in `room` letters."""
    model = findings.scored_model
    count = min(MOST_VARIABLES, min(MOST_CELLS, room * 3 // 16) // len(shown))
    if count < 1:
        return None
    weights = np.abs(variable_coordinates(model)[:, :MOST_AXES]).max(axis=1)
    chosen = np.sort(strongest(weights, count))
    return {
        "names": [findings.table.features[j] for j in chosen],
        "total": model.n_features,
        "values": overview.measured_cells(findings, shown, chosen).T,
        "means": model.mean[chosen],
        "deviations": model.column_deviations[chosen],
        "indicators": overview.indicators(findings)[chosen].tolist(),
        "positions": overview.column_positions(findings)[chosen]
        if overview.is_series(findings)
        else None,
    }


def _annotation_colourings(findings: Findings) -> list[colours.Colouring]:
    columns = islice(overview.annotation_columns(findings).items(), MOST_COLOURINGS)
    return [overview.colouring_of(findings, name, column) for name, column in columns]


def _column(source: colours.Colouring | Record, in_tip: bool = True, **more: object) -> Record:
    record = source if isinstance(source, dict) else members(source)
    return {"in_tip": in_tip, "is_listed": True, **record, **more}


def _taken(colouring: colours.Colouring, rows: np.ndarray) -> colours.Colouring:
    if isinstance(colouring, Classes):
        return replace(colouring, classes=colouring.classes[rows])
    return replace(colouring, values=colouring.values[rows])


def _columns(
    findings: Findings, annotated: list[colours.Colouring], shown: np.ndarray, tested: np.ndarray
) -> Iterator[Record]:
    """Those with swatches or a low and a high can colour the map."""
    others = [_taken(colouring, shown) for colouring in annotated]
    has_label = bool(others) and findings.table.labels is not None
    if has_label and others[0].title == overview.label_title(findings):
        yield from _label_columns(findings, others.pop(0), shown, tested)
    yield from map(_column, others)
    if findings.gaps is not None and findings.gaps.any():
        yield _column({"title": "Cells filled in", "values": findings.gaps.sum(axis=1)[shown]})
    if found := findings.diagnostics:
        severity = found.severity[shown]
        highest = float(np.clip(severity.max(), 1, HIGHEST_SEVERITY))
        yield _column(Gradient("Outlier score", severity, 0.0, highest), digits=3)
        if findings.kind != "pixels":
            yield _column(unusual.cause_column(findings, found, shown), is_prose=True)
        yield _column({"title": "T²", "values": found.t2[shown]}, False, digits=4)
        if np.isfinite(found.spe_limit):
            yield _column({"title": "SPE", "values": found.spe[shown]}, False, digits=4)


def _label_columns(
    findings: Findings, label: colours.Colouring, shown: np.ndarray, tested: np.ndarray
) -> Iterator[Record]:
    """The label, its predictions and their errors. Test rows take part in all three."""
    sweep, test = findings.sweep, findings.test

    def numbers(column: np.ndarray | None, rows: np.ndarray) -> np.ndarray:
        if isinstance(label, Classes):
            blank = np.full(len(rows), -1)
            return blank if column is None else colours.positions_among(label.names, column[rows])
        is_usable = column is not None and column.dtype.kind in "fiu"
        return (
            column[rows].astype(float)
            if column is not None and is_usable
            else np.full(len(rows), np.nan)
        )

    own = label.classes if isinstance(label, Classes) else label.values
    held_out = sweep.predictions if sweep else None
    truth = np.append(own, numbers(test.labels if test else None, tested))
    guess = np.append(numbers(held_out, shown), numbers(test.predictions if test else None, tested))
    if isinstance(label, Classes):
        yield _column(replace(label, classes=truth))
        if (guess >= 0).any():
            yield _column(label.with_rows("Predicted", guess))
        if (is_judged := (truth >= 0) & (guess >= 0)).any():
            yield _column(
                _mistakes(np.where(is_judged, truth != guess, -1)), False, is_listed=False
            )
        return
    yield _column(replace(label, values=truth))
    if np.isfinite(guess).any():
        yield _column(replace(label, title="Predicted", values=guess), digits=4)
    if np.isfinite(errors := np.abs(guess - truth)).any():
        yield _column(colours.colour_by("Held-out error", errors, True), False, digits=4)


def _mistakes(is_wrong: np.ndarray) -> Classes:
    """From 0 for a right prediction, 1 for a wrong one and -1 for none."""
    right, wrong, unjudged = (int(np.sum(is_wrong == code)) for code in (0, 1, -1))
    swatches = [
        Swatch("right", colours.FAINT, "circle", right, is_class=False),
        Swatch("wrong", colours.ORANGE, "circle", wrong),
        Swatch("(not judged)", colours.UNKNOWN, "circle", unjudged, is_class=False),
    ]
    shown = tuple(swatches[: 2 + bool(unjudged)])
    return Classes("Held-out mistakes", ["right", "wrong"], is_wrong, np.arange(3), shown)
