"""A model applied to tables: scores, restored rows and predicted labels."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.io import ReadOptions, read_table
from eigenlens.io.assembly import concatenated
from eigenlens.selection.prediction import predict_from_scores
from eigenlens.sources.scoring import transform
from eigenlens.study.choosing import labelled
from eigenlens.study.dataset import Dataset, Progress

_KAGGLE_DIGITS = tuple(f"pixel{i}" for i in range(784))


def scored(model: Model, table: Table) -> Table:
    """The table with its features replaced by their scores; gaps are filled on the way."""
    scores = transform(replace(model, missing="impute"), table.values)
    return replace(table, values=scores, schema=table.schema.of_scores(model.n_components))


def read_test(source: Any, options: ReadOptions, data: Dataset) -> Table:
    labelled(data.table)
    # These describe the training file alone.
    options = replace(options, labels=None, sheet=None)
    return read_table(source, options, like=data.layout)


def submission(
    model: Model, data: Dataset, test: Table, classifier: Any, progress: Progress
) -> dict[str, np.ndarray]:
    """Two columns: each test row's id, and its predicted label."""
    train = labelled(concatenated(scored(model, block) for block in data.blocks() if block.n_rows))
    progress("Predicting", None)
    labels = predict_from_scores(
        train.values,
        train.labels,
        scored(model, test).values,
        classifier,
        partial(progress, "Predicting"),
    )
    name, numbers = str(train.label), np.arange(1, test.n_rows + 1)
    if test.row_names is not None:
        return {test.schema.row_name or "id": test.row_names, name: labels}
    if test.features == _KAGGLE_DIGITS:
        return {"ImageId": numbers, "Label": labels}
    return {"row" if name != "row" else "id": numbers, name: labels}


def submission_table(columns: dict[str, np.ndarray]) -> Table:
    (row_name, ids), (label, labels) = columns.items()
    return Table(Schema((), label=label, row_name=row_name), np.zeros((len(ids), 0)), labels, ids)
