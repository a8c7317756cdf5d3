"""The choices about one analysis that its figures and its report must make alike."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from eigenlens.core.interpretation.annotations import Relation, relate
from eigenlens.core.labels import is_continuous, is_known
from eigenlens.core.results import Findings
from eigenlens.views import columns
from eigenlens.views.colours import MOST_CLASSES, Colouring, colour_by
from eigenlens.views.outliers import Outliers, study_outliers

MOST_DESCRIBED = 6


@dataclass(frozen=True, eq=False)
class Subject:
    findings: Findings

    @cached_property
    def image_shape(self) -> tuple[int, ...] | None:
        return columns.image_shape(self.findings.table)

    @cached_property
    def positions(self) -> np.ndarray | None:
        """Of the columns along a spectrum, if they form one."""
        if self.image_shape:
            return None
        return columns.spectrum_positions(self.findings.full_model, self.findings.table.features)

    @property
    def has_plain_variables(self) -> bool:
        return self.image_shape is None and self.positions is None

    @property
    def n_axes(self) -> int:
        """How many components can be mapped: those with scores, and not null."""
        scored = self.findings.full_model.deviations[: self.findings.scores.shape[1]]
        return int(np.count_nonzero(scored))

    def leading(self, most: int) -> int:
        """How many components to describe: those kept, and always the two of the map."""
        return min(most, max(self.findings.k, 2), self.n_axes)

    @cached_property
    def outliers(self) -> Outliers | None:
        """None where there are too few rows for limits to mean anything."""
        if self.findings.table.n_rows < max(10, self.findings.k + 3) or not self.n_axes:
            return None
        return study_outliers(self.findings)

    @cached_property
    def annotations(self) -> dict[str, np.ndarray]:
        """The label and the other columns that sort rows into groups or along a scale."""
        table = self.findings.table
        found = {} if table.labels is None else {table.label or "label": table.labels}
        found |= {
            name: column for name, column in table.annotations.items() if _tells_apart(column)
        }
        return {name: column for name, column in found.items() if is_known(column).any()}

    @cached_property
    def relations(self) -> dict[str, Relation]:
        """Of each annotation with the leading components."""
        scores = self.findings.scores[:, : self.leading(MOST_DESCRIBED)]
        related = self.annotations.items() if self.n_axes else ()
        return {name: relate(scores, column) for name, column in related}

    @cached_property
    def colouring(self) -> Colouring | None:
        """By the label, or else by the first annotation."""
        return next((colour_by(*item) for item in self.annotations.items()), None)


def _tells_apart(column: np.ndarray) -> bool:
    """False for a constant, and for free text or identifiers."""
    distinct = len(set(column[is_known(column)].tolist()))
    few = distinct <= min(len(column) / 2, max(MOST_CLASSES, len(column) / 10))
    return distinct > 1 and (few or is_continuous(column))
