"""What a job found: the record that the summary, the tables, the plots and the report read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from eigenlens.core.kinds import Kind, kind_of
from eigenlens.core.model import Model
from eigenlens.core.results import Sweep
from eigenlens.core.table import Table
from eigenlens.messages import Note
from eigenlens.pipeline.fitted import Fitted
from eigenlens.sources.scoring import transform

if TYPE_CHECKING:
    from eigenlens.screening import Diagnostics

_LEAST_SCORES = 10


@dataclass(frozen=True, eq=False)
class TestRows:
    """The rows of a test file."""

    scores: np.ndarray  # on as many components as `Findings.scores`
    row_names: np.ndarray | None
    predictions: np.ndarray
    labels: np.ndarray | None = None  # where the file has them; then so is `score`
    score: tuple[str, float, int] | None = None  # the metric, its value, and the rows it judged


@dataclass(frozen=True, eq=False, repr=False)
class Findings:
    table: Table  # the rows analysed, prepared and filled; a sample where the input was streamed
    fitted: Fitted  # with the components kept
    full_model: Model  # every component computed: at least those kept, often all
    reason: str = ""  # one sentence: which k, and why
    rules: Mapping[str, int] = field(default_factory=dict)  # k by each rule, keyed by its title
    sweep: Sweep | None = None
    notes: tuple[Note, ...] = ()  # all that was decided about the data, and done to it
    gaps: np.ndarray | None = None  # which of the table's cells were filled
    test: TestRows | None = None
    n_rows: int | None = None  # analysed in all, of which `table` may be a sample

    @property
    def model(self) -> Model:
        """The model of the k components kept."""
        return self.fitted.model

    @property
    def k(self) -> int:
        """The number of components kept."""
        return self.model.n_components

    @cached_property
    def scored_model(self) -> Model:
        """The components kept, and at least ten where there are, without whitening."""
        count = min(self.full_model.n_components, max(self.k, _LEAST_SCORES))
        return replace(self.full_model.truncated(count), whiten=False)

    @cached_property
    def scores(self) -> np.ndarray:
        """Of the table's rows, on the components of `scored_model`."""
        return transform(self.scored_model, self.table.values)

    @cached_property
    def kind(self) -> Kind:
        return kind_of(self.table)

    @cached_property
    def diagnostics(self) -> Diagnostics | None:
        """How unusual each row is; None where the rows are too few to tell."""
        from eigenlens.screening import unusual_rows

        return unusual_rows(self.table, self.full_model, self.gaps)
