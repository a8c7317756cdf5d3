"""The unusual rows of the table that was analysed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.arrays import Matrix
from eigenlens.core.model import Model
from eigenlens.core.table import Table
from eigenlens.fitting.distances import Region, distances
from eigenlens.screening.outliers import error_limit, hotelling_limit
from eigenlens.screening.rows import Judged


@dataclass(frozen=True, eq=False)
class Diagnostics(Judged):
    classes_apart: tuple[str, ...]

    def of(self, values: Matrix, gaps: np.ndarray | None, labels: np.ndarray | None) -> Diagnostics:
        t2, spe = distances(self.regions[0].model, values, gaps)
        judged_by = np.zeros(len(t2), int)
        return replace(self, t2=t2, spe=spe, values=values, gaps=gaps, judged_by=judged_by)


def unusual_rows(table: Table, model: Model, gaps: np.ndarray | None) -> Diagnostics | None:
    if table.n_rows < 10:
        return None
    k, none = min(2, model.n_components), np.zeros(0)
    limits = (
        hotelling_limit(model.truncated(k), 0.99, False),
        error_limit(model, k, table.values, 0.99),
    )
    regions = (Region(model.truncated(k), *limits),)
    empty = Diagnostics(none, none, *limits, 0.99, none, None, regions, none, ())
    return empty.of(table.values, gaps, table.labels)
