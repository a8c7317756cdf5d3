"""A saved model applied to a file, block by block. Each job returns the lines to print."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.names import counted
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.io import ReadOptions, check_output_format, check_outputs, open_stream, write_tables
from eigenlens.io.limits import rows_per_block
from eigenlens.kernels.threads import spans
from eigenlens.messages import Note
from eigenlens.pipeline.model_file import load_model
from eigenlens.sources.gaps import has_gaps
from eigenlens.study.dataset import Progress
from eigenlens.study.gaps import Gaps


@dataclass(eq=False)
class Application:
    """A model file, the data to put through it, and where the result goes."""

    saved: str
    data: Data
    output: str
    options: ReadOptions
    progress: Progress

    def __post_init__(self) -> None:
        check_output_format(self.output)
        self.fitted = load_model(self.saved)
        inputs = [self.saved, self.data, self.options.labels, self.options.samples]
        check_outputs([self.output], inputs)
        self._notes: dict[Note, None] = {}

    def blocks(self, stage: str, schema: Schema) -> Iterator[Table]:
        stream = open_stream(self.data, self.options, schema)
        for block in stream.blocks():
            self.progress(stage, stream.fraction_read)
            self._notes.update(dict.fromkeys(block.notes))
            yield block

    def lines(self, notes: list[Note], *last: str) -> list[str]:
        return [*(note.worded("command") for note in (*self._notes, *notes)), *last]


def transform_file(job: Application, k: int | None) -> list[str]:
    fitted = job.fitted.truncated(k or job.fitted.model.n_components)
    gaps = Gaps(0, np.zeros(0, int), np.zeros(fitted.model.n_features, int))

    def scores() -> Iterator[Table]:
        nonlocal gaps
        for block in job.blocks("Scoring", fitted.schema):
            prepared = fitted.prepare(block, fill=False)
            found = Gaps.of(prepared)
            gaps += found
            if found.rows:
                yield fitted.project(found.without_empty_rows(prepared))

    write_tables(scores(), job.output)
    done = (
        f"Scored {counted(gaps.rows, 'row')} on {counted(fitted.model.n_components, 'component')}."
    )
    return job.lines(gaps.notes("from the model"), done)


def restore_file(job: Application, k: int | None) -> list[str]:
    fitted = job.fitted.truncated(k or job.fitted.model.n_components)
    model, schema, n_rows = fitted.model, fitted.schema, 0

    def restored() -> Iterator[Table]:
        nonlocal n_rows
        for block in job.blocks("Restoring", schema.of_scores(model.n_components)):
            _require_every_score(block, n_rows)
            n_rows += block.n_rows
            # Scores that were left unused are not columns of the original.
            extras = {
                name: column
                for name, column in block.annotations.items()
                if name in schema.columns or not (name.startswith("PC") and name[2:].isdecimal())
            }
            for part in spans(block.n_rows, rows_per_block(model.n_features)):
                yield fitted.restore(replace(block, annotations=extras).take(part))

    write_tables(restored(), job.output, order=schema.columns)
    done = f"Restored {counted(n_rows, 'row')} from {counted(model.n_components, 'component')}."
    return [*(note.worded("command") for note in fitted.restore_notes()), done]


def _require_every_score(block: Table, rows_before: int) -> None:
    if has_gaps(block.values):
        row, column = np.argwhere(np.isnan(block.values))[0]
        raise InputError(
            f"{block.origin} lacks {block.features[column]} in row {rows_before + row + 1:,}. "
            "Give every score; 0 leaves a component out."
        )


def screen_file(job: Application) -> list[str]:
    from eigenlens.study.outputs import row_figures

    fitted, n_rows, n_flagged = job.fitted, 0, 0
    limits = fitted.require_limits()
    check_text_output(job.output)

    def screened() -> Iterator[Table]:
        nonlocal n_rows, n_flagged
        features = fitted.features
        for block in job.blocks("Screening", fitted.schema):
            columns = fitted.screen(block).columns(features)
            yield row_figures(block, n_rows + np.arange(block.n_rows), columns)
            n_rows, n_flagged = n_rows + block.n_rows, n_flagged + int(columns["outlier"].sum())

    write_tables(screened(), job.output)
    done = (
        f"Flagged {n_flagged:,} of {counted(n_rows, 'row')}. Each of the two limits is passed by "
        f"about {1 - limits.confidence:.0%} of good rows."
    )
    return job.lines([], done)


def predict_file(job: Application, probabilities: bool) -> list[str]:
    from eigenlens.study.predicting import Predictions
    from eigenlens.study.summary import test_line

    job.fitted.require_predictor()
    predictions = Predictions(job.fitted, probabilities)
    write_tables(map(predictions.of, job.blocks("Predicting", job.fitted.schema)), job.output)
    scored = [test_line(*score)] if (score := predictions.score()) else []
    return job.lines(
        predictions.notes(), *scored, f"Predicted {counted(predictions.n_rows, 'row')}."
    )


def check_text_output(output: str) -> None:
    if check_output_format(output) == ".npy":
        raise InputError(
            f"{output} could not hold the names and labels of this result. "
            "End the name in .csv, .tsv or .parquet."
        )
