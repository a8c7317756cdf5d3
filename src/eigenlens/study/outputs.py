"""The folder that `analyze` writes."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.names import distinct
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io import atomic_folder, check_outputs, write_frame, write_tables
from eigenlens.kernels.threads import parallel_map
from eigenlens.pipeline.findings import Findings
from eigenlens.pipeline.model_file import save_model
from eigenlens.screening import cos2
from eigenlens.study.rows import Rows
from eigenlens.views.tables import loadings_table, n_written, variance_table

_ALWAYS = (
    *("report.html", "model.safetensors", "scores.csv", "loadings.csv", "variance.csv"),
    "diagnostics.csv",
)
_SUBMISSION, _PREDICTOR = "submission.csv", "predictor.safetensors"


def check_destination(
    folder: str | os.PathLike[str], inputs: Iterable[Data], figures: str | None
) -> None:
    """Refuse, before the work, what could not be written after it."""
    if figures not in (None, "png", "svg", "pdf"):
        raise InputError(f"Figures come as png, svg or pdf, not {figures!r}.")
    if Path(folder).is_file():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    check_outputs([Path(folder, name) for name in (*_ALWAYS, _SUBMISSION, _PREDICTOR)], inputs)


def write_folder(
    findings: Findings,
    rows: Rows,
    submission: Table | None,
    inputs: Iterable[Data],
    folder: str | os.PathLike[str],
    figures: str | None,
) -> list[Path]:
    check_destination(folder, inputs, figures)
    fitted = findings.fitted
    mapped = fitted.with_model(findings.full_model.truncated(n_written(findings)))
    findings.scores, findings.diagnostics  # noqa: B018 (on every core, before the writers need them)

    def write_report(path: Path) -> None:
        from eigenlens.views.report import render_report

        path.write_text(render_report(findings), encoding="utf-8")

    scores = (mapped.project(part.table) for part in rows.everything(fitted))
    writers: dict[str, Callable[[Path], None]] = dict(
        zip(
            _ALWAYS,
            [
                write_report,
                partial(save_model, replace(fitted, predictor=None)),
                partial(write_tables, scores),
                partial(write_frame, loadings_table(findings)),
                partial(write_frame, variance_table(findings)),
                partial(write_tables, _diagnostics(findings, rows)),
            ],
            strict=True,
        )
    )
    if submission is not None:
        writers[_SUBMISSION] = partial(write_tables, [submission])
    if fitted.predictor is not None and fitted.predictor.can_save:
        writers[_PREDICTOR] = partial(save_model, fitted)
    with atomic_folder(folder, replaces=(_SUBMISSION, _PREDICTOR, "figures/*")) as stage:
        written = [stage / name for name in writers]
        # A stream can be read by only one writer at a time.
        run = parallel_map if rows.is_whole else map
        list(run(lambda path: writers[path.name](path), written))
        if figures:
            from eigenlens.views.figures import write_figures

            (stage / "figures").mkdir()
            written += write_figures(findings, stage / "figures", figures)
    return [Path(folder, path.relative_to(stage)) for path in written]


def _diagnostics(findings: Findings, analysed: Rows) -> Iterator[Table]:
    found, sweep = findings.diagnostics, findings.sweep
    for rows in analysed.everything(findings.fitted):
        table, n_rows = rows.table, rows.table.n_rows
        if found is None:  # too few rows to call any unusual
            blank = np.full(n_rows, np.nan)
            columns = {"t2": blank, "spe": blank, "outlier": np.zeros(n_rows, bool)}
            columns["filled"] = (
                np.zeros(n_rows, int) if rows.gaps is None else rows.gaps.sum(axis=1)
            )
        else:
            judged = found if rows is analysed else found.of(table.values, rows.gaps, table.labels)
            columns = judged.columns(table.features)
        if rows is analysed:
            scores = findings.scores[:, : findings.k]
        else:
            scores = findings.fitted.project(table).values
        columns["cos2"] = np.minimum(cos2(findings.model, table.values, scores).sum(axis=1), 1.0)
        if sweep is not None and sweep.predictions is not None:
            columns["predicted"] = _at(rows.positions, analysed.positions, sweep.predictions)
        yield row_figures(table, rows.positions, columns)


def _at(wanted: np.ndarray, positions: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The values at the wanted positions, and gaps where there are none."""
    places = np.minimum(np.searchsorted(positions, wanted), len(positions) - 1)
    present = positions[places] == wanted
    if present.all():
        return values[places]
    return np.where(present, values[places], np.nan if values.dtype.kind in "fiu" else None)  # type: ignore[arg-type]


def row_figures(table: Table, positions: np.ndarray, columns: Mapping[str, np.ndarray]) -> Table:
    """The columns after each row's name or number and its label, whose own names make way."""
    has_names = table.row_names is not None
    header = (table.row_name or "id") if has_names else "row"
    *_, header, label = distinct([*columns, header, table.label or "label"])
    return Table(
        Schema((), label=label, row_name=header),
        np.zeros((table.n_rows, 0)),
        table.labels,
        table.row_names if has_names else positions + 1,
        columns,
    )
