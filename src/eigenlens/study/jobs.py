"""The smaller jobs of the command line, each from files to files."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.fitting import Settings
from eigenlens.io import (
    ReadOptions,
    TableStream,
    check_output_format,
    check_outputs,
    load_model,
    open_stream,
    save_model,
    write_tables,
)
from eigenlens.io.limits import rows_per_block
from eigenlens.kernels.threads import spans
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.scoring import restore
from eigenlens.study.applying import read_test, scored, submission, submission_table
from eigenlens.study.choosing import SweepPlan, explain, sweep_table
from eigenlens.study.dataset import Dataset, Progress
from eigenlens.study.loading import open_for_fit, open_for_study
from eigenlens.study.rows import Gaps, take_rows, without_empty_rows
from eigenlens.study.summary import Summary, notes_on_units
from eigenlens.views.wording import counted


def fit_file(
    data: Any,
    output: str,
    settings: Settings,
    options: ReadOptions,
    on_dask: bool,
    progress: Progress,
) -> Summary:
    if output == "-":
        raise InputError("A model cannot go to standard output. Give -o a file name.")
    check_outputs([output], [data, options.labels])
    dataset = open_for_fit(data, options, on_dask, progress)
    model = dataset.fit(settings, settings.count)
    save_model(model, output, dataset.layout)
    return Summary(model, dataset.layout, [*dataset.notes, *notes_on_units(model, dataset.layout)])


def transform_file(
    saved: str, data: Any, output: str, k: int | None, options: ReadOptions, progress: Progress
) -> list[str]:
    """Write scores, and return notes on what was done."""
    model, layout = _load(saved, k, output, [data, options.labels])
    stream = open_stream(data, options, layout)
    notes = dict.fromkeys(stream.head.notes)
    gaps = Gaps(0, np.zeros(0, int), np.zeros(model.n_features, int))

    def scores() -> Iterator[Table]:
        nonlocal gaps
        for block in _reported(stream, "Scoring", progress):
            block, found = without_empty_rows(block)
            gaps += found
            notes.update(dict.fromkeys(block.notes))
            if block.n_rows:
                yield scored(model, block)

    write_tables(scores(), output)
    lines = [*notes, *gaps.row_notes()]
    if imputed := int((gaps.rows - gaps.present).sum()):
        lines.append(f"Imputed {counted(imputed, 'missing value')} from the model.")
    done = f"Scored {counted(gaps.rows, 'row')} on {counted(model.n_components, 'component')}."
    return [*lines, done]


def restore_file(
    saved: str, scores: Any, output: str, k: int | None, options: ReadOptions, progress: Progress
) -> list[str]:
    model, layout = _load(saved, k, output, [scores])
    stream = open_stream(scores, options, layout.of_scores(model.n_components))
    rows = 0

    def restored() -> Iterator[Table]:
        nonlocal rows
        for block in _reported(stream, "Restoring", progress):
            _require_every_score(block, rows)
            rows += block.n_rows
            # Scores that were left unused are not columns of the original.
            extras = {
                n: c
                for n, c in block.annotations.items()
                if n in layout.columns or not _is_score(n)
            }
            for part in spans(block.n_rows, rows_per_block(model.n_features)):
                piece = take_rows(
                    replace(block, annotations=extras), np.arange(part.start, part.stop)
                )
                yield replace(
                    piece,
                    values=restore(model, piece.values),
                    schema=piece.schema.with_features(layout.features),
                )

    write_tables(restored(), output, order=layout.columns)
    return [f"Restored {counted(rows, 'row')} from {counted(model.n_components, 'component')}."]


def _is_score(name: str) -> bool:
    return name.startswith("PC") and name[2:].isdecimal()


def _require_every_score(block: Table, rows_before: int) -> None:
    if has_gaps(block.values):
        row, column = np.argwhere(np.isnan(block.values))[0]
        raise InputError(
            f"{block.origin} lacks {block.features[column]} in row {rows_before + row + 1:,}. "
            "Give every score; 0 leaves a component out."
        )


def sweep_file(data: Any, plan: SweepPlan, options: ReadOptions, progress: Progress) -> Summary:
    return _swept(open_for_study(data, options, plan.on_dask, progress), plan, progress)


def _swept(dataset: Dataset, plan: SweepPlan, progress: Progress) -> Summary:
    result, notes = sweep_table(dataset.table, dataset.n_rows, plan, progress)
    model = dataset.fit(Settings(result.chosen_k, scale=plan.scale))
    return Summary(model, dataset.layout, [*dataset.notes, *notes], explain(result), sweep=result)


def predict_file(
    train: Any,
    test: Any,
    output: str,
    settings: Settings,
    plan: SweepPlan,
    options: ReadOptions,
    progress: Progress,
) -> Summary:
    """Without a number of components in `settings`, a sweep chooses it."""
    check_output_format(output)
    check_outputs([output], [train, test, options.labels])
    dataset = open_for_study(train, options, plan.on_dask, progress)
    test_table = read_test(test, options, dataset)
    if settings.n_components is None:
        summary = _swept(dataset, plan, progress)
    else:
        summary = Summary(dataset.fit(settings, settings.count), dataset.layout, dataset.notes)
    columns = submission(summary.model, dataset, test_table, plan.classifier, progress)
    write_tables([submission_table(columns)], output)
    return summary


def _load(saved: str, k: int | None, output: str, inputs: list[Any]) -> tuple[Model, Schema]:
    check_output_format(output)
    model, layout = load_model(saved)
    check_outputs([output], [saved, *inputs])
    return model if k is None else model.truncated(k), layout


def _reported(stream: TableStream, stage: str, progress: Progress) -> Iterator[Table]:
    for block in stream.blocks():
        progress(stage, stream.fraction_read)
        yield block
