"""The fitted value that every operation on new rows goes through."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eigenlens.core.arrays import Data
from eigenlens.core.model import Model
from eigenlens.core.schema import Schema
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.messages import Note, either
from eigenlens.sources import scoring

if TYPE_CHECKING:
    from eigenlens.screening import Limits, Screening
    from eigenlens.selection.predictor import Predictor
    from eigenlens.steps import Step

_ANALYZE = either("`eigenlens.analyze`", "`eigenlens analyze`")


@dataclass(frozen=True, eq=False)
class Fitted:
    """`data` below is a file, a frame, an array, or a Table that was read by `schema`."""

    schema: Schema  # of the training table, before the steps
    steps: tuple[Step, ...]
    model: Model
    limits: Limits | None = None
    predictor: Predictor | None = None

    @classmethod
    def of_model(cls, model: Model) -> Fitted:
        """For a model of a matrix or a frame whose columns were all features."""
        names = model.feature_names
        return cls(Schema(names) if names else Schema.unnamed(model.n_features), (), model)

    @cached_property
    def features(self) -> tuple[str, ...]:
        """The names of the model's columns, after the steps."""
        names = self.schema.features
        for step in self.steps:
            names = step.names(names)
        return names

    @cached_property
    def _filling(self) -> Model:
        """New rows may have gaps, whether or not the training rows had."""
        return replace(self.model, missing="impute")

    def with_model(self, model: Model) -> Fitted:
        """Limits and a learner belong to the components that they were made for."""
        return self if model is self.model else Fitted(self.schema, self.steps, model)

    def truncated(self, k: int) -> Fitted:
        return self if k == self.model.n_components else self.with_model(self.model.truncated(k))

    def read(self, data: Data) -> Table:
        """The data with its columns matched to the training table's."""
        if isinstance(data, Table) and data.features == self.schema.features:
            return data
        from eigenlens.io import read_table

        return read_table(data, like=self.schema)

    def prepare(self, data: Data, fill: bool = True) -> Table:
        """Match columns, apply the steps and fill the gaps. A plain array is not copied."""
        table = self.read(data)
        for step in self.steps:
            table = step.apply(table)
        return replace(table, values=scoring.filled(self.model, table.values)) if fill else table

    def scores(self, data: Data) -> Table:
        return self.project(self.prepare(data, fill=False))

    def project(self, prepared: Table) -> Table:
        """The scores of rows that are past the steps."""
        values = scoring.transform(self._filling, prepared.values)
        schema = prepared.schema.of_scores(self.model.n_components)
        return replace(prepared, schema=schema, values=values)

    def restore(self, scores: Table) -> Table:
        """The rows that the scores stand for, with the steps undone as far as they can be."""
        schema = replace(scores.schema, features=self.features)
        return self.undo(
            replace(scores, schema=schema, values=scoring.restore(self.model, scores.values))
        )

    def undo(self, table: Table) -> Table:
        for step in reversed(self.steps):
            if not step.lets_undo_pass:
                break
            table = step.undo(table)
        if table.features != self.schema.features:
            return table
        vectors = self.schema.vector_columns
        return replace(table, schema=replace(table.schema, vector_columns=vectors))

    def restore_notes(self) -> list[Note]:
        """On the steps that `restore` leaves in place."""
        left: list[str] = []
        is_stuck = False
        for step in reversed(self.steps):
            if step.lost or is_stuck:
                left.insert(0, f"{step} (the model lacks {step.lost})" if step.lost else str(step))
            is_stuck |= not step.lets_undo_pass
        return [Note("not undone", f"Could not undo {', '.join(left)}.")] * bool(left)

    def require_limits(self) -> Limits:
        if self.limits is None:
            raise InputError(
                "This model holds no limits for new rows: it has format version 1, or was made by "
                "`PCA.fit`, or cut to fewer components, or had too few rows. Fit it again with "
                f"{either('', '`eigenlens fit` or ')}{_ANALYZE}, which saves them."
            )
        return self.limits

    def screen(self, data: Data) -> Screening:
        return self.judge(self.prepare(data, fill=False))

    def judge(self, prepared: Table, scores: np.ndarray | None = None) -> Screening:
        """Screen rows that are past the steps, and still have their gaps."""
        from eigenlens.screening import screen

        return screen(self._filling, self.require_limits(), prepared.values, scores)

    def require_predictor(self) -> Predictor:
        if self.predictor is None:
            raise InputError(
                f"This model holds no learner, so it cannot predict. Run {_ANALYZE} on rows that "
                "have a label, and use the predictor.safetensors that it writes."
            )
        return self.predictor

    def predict(self, data: Data) -> np.ndarray:
        return self.require_predictor().predict(self.scores(data).values)

    def probabilities(self, data: Data) -> np.ndarray:
        return self.require_predictor().probabilities(self.scores(data).values)
