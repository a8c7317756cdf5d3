"""Training the learner, and predicting test rows with it."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.interpretation.annotations import encode_classes
from eigenlens.core.labels import is_known, stratified_sample
from eigenlens.core.names import counted, distinct, listed
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.io import ReadOptions, read_table
from eigenlens.io.assembly import concatenated
from eigenlens.io.carried import joined
from eigenlens.messages import Note, either
from eigenlens.pipeline.findings import TestRows
from eigenlens.pipeline.fitted import Fitted
from eigenlens.selection.predictor import train_predictor
from eigenlens.selection.validation import Validation
from eigenlens.study.dataset import Progress
from eigenlens.study.result import Study

_KAGGLE_DIGITS = tuple(f"pixel{i}" for i in range(784))
_MOST_NAMED = 8


def read_test(source: Data, options: ReadOptions, schema: Schema) -> Table:
    # These describe the training file alone.
    return read_table(source, replace(options, labels=None, sheet=None), like=schema)


def with_predictor(
    study: Study, validation: Validation, is_needed: bool, progress: Progress
) -> Study:
    """Learns from every row. With nothing to predict yet, from only as many as the sweep could."""
    fitted, sweep, notes = study.fitted, study.sweep, []
    if not isinstance(validation.classifier, str | None):
        text = "No predictor is saved: an outside estimator cannot be stored without a pickle."
        notes.append(Note("predictor", text))
    if not is_needed and sweep is not None and sweep.sampled_from:
        table = study.rows.table
        train = fitted.project(
            table.take(stratified_sample(table.labels, table.n_rows, sweep.n_rows))
        )
        text = (
            f"The predictor learnt from {train.n_rows:,} rows; given test rows, it learns from all."
        )
        notes.append(Note("predictor", text))
    else:
        train = concatenated(fitted.project(rows.table) for rows in study.rows.everything(fitted))
    assert train.labels is not None
    progress("Training", None)
    predictor = train_predictor(train.values, train.labels, validation, sweep, progress)
    fitted = replace(fitted, predictor=predictor)
    return replace(study, fitted=fitted, notes=(*study.notes, *notes))


def with_test(study: Study, test: Table, probabilities: bool, progress: Progress) -> Study:
    progress("Predicting", None)
    predictions = Predictions(study.fitted, probabilities)
    submission = predictions.of(test)
    assert submission.labels is not None
    scores = study.fitted.with_model(study.scored_model).scores(test).values
    rows = TestRows(scores, test.row_names, submission.labels, test.labels, predictions.score())
    notes = (*study.notes, *predictions.notes())
    return replace(study, test=rows, submission=submission, notes=notes)


@dataclass(eq=False)
class Predictions:
    """Predicts one block after another, and keeps what is to be said of them all."""

    fitted: Fitted
    probabilities: bool = False
    n_rows: int = 0
    n_far: int = 0
    first_far: list[int] = field(default_factory=list)  # their numbers, from 1
    labels: list[np.ndarray] = field(default_factory=list)  # where the test file has them
    predicted: list[np.ndarray] = field(default_factory=list)  # beside those

    def of(self, block: Table) -> Table:
        """Each row's id and predicted label, then any probabilities."""
        fitted, predictor = self.fitted, self.fitted.require_predictor()
        prepared = fitted.prepare(block, fill=False)
        scores = fitted.project(prepared).values
        predicted = predictor.predict(scores)
        if block.labels is not None:
            self.labels.append(block.labels)
            self.predicted.append(predicted)
        if fitted.limits is not None:
            far = np.flatnonzero(fitted.judge(prepared, scores).far)
            self.n_far += len(far)
            self.first_far += (self.n_rows + 1 + far[: _MOST_NAMED - len(self.first_far)]).tolist()

        label, ids = str(fitted.schema.label), block.row_names
        if ids is not None:
            header = block.row_name or "id"
        else:
            ids, header = self.n_rows + np.arange(1, block.n_rows + 1), "row"
            if block.features == _KAGGLE_DIGITS:
                header, label = "ImageId", "Label"
        self.n_rows += block.n_rows
        names, chances = [], np.zeros((block.n_rows, 0))
        if self.probabilities:
            chances = predictor.probabilities(scores)
            names = [f"P({name})" for name in np.asarray(predictor.classes).tolist()]
        schema = Schema(distinct(names), label=label, row_name="id" if header == label else header)
        return Table(schema, chances, predicted, ids)

    def score(self) -> tuple[str, float, int] | None:
        """The metric, its value and the rows judged, where the test rows have labels."""
        if not self.labels or not (count := int(is_known(labels := joined(self.labels)).sum())):
            return None
        if self._unseen() == encode_classes(labels)[0]:
            return None
        return *self.fitted.require_predictor().score(labels, np.concatenate(self.predicted)), count

    def _unseen(self) -> list[str]:
        """The test rows' classes that no training row had."""
        classes = self.fitted.require_predictor().classes
        if classes is None or not self.labels:
            return []
        seen = set(encode_classes(classes)[0])
        return [name for name in encode_classes(joined(self.labels))[0] if name not in seen]

    def notes(self) -> list[Note]:
        notes = []
        if unseen := self._unseen():
            text = f"The test rows have labels that training never saw: {listed(unseen)}."
            notes.append(Note("unseen labels", text, labels=unseen))
        if self.n_far:
            first = ", ".join(map(str, self.first_far)) + ", ..." * (self.n_far > _MOST_NAMED)
            text = (
                f"Far outside the model, so predicted with less certainty: {self.n_far:,} of "
                f"{counted(self.n_rows, 'test row')} (data row {first}). "
                f"{either('`screen`', '`eigenlens screen`')} gives each with its causes."
            )
            notes.append(Note("far rows", text, count=self.n_far))
        if self.probabilities:
            notes.append(Note("probabilities", self.fitted.require_predictor().about_probabilities))
        return notes
