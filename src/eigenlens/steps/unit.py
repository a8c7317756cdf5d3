"""Rows of length 1, so that distances rank as cosine similarities do."""

from __future__ import annotations

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigenlens.core.table import Table
from eigenlens.steps.base import Step, row_sums, rows_divided, with_cells


@dataclass(frozen=True)
class Unit(Step):
    name = "unit"
    description = "each row to length 1"
    mixes_columns = True
    lost = "each row's own length"

    def apply(self, table: Table) -> Table:
        squares = with_cells(table, partial(np.square, dtype=np.float64)).values
        return rows_divided(table, np.sqrt(row_sums(squares)))
