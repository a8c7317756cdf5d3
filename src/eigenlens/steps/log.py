"""log(1 + x), so that ratios count rather than differences."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.table import Table
from eigenlens.steps.base import Step, with_cells


@dataclass(frozen=True)
class Log(Step):
    name = "log"
    description = "of 1 plus each value"
    lets_undo_pass = True

    def apply(self, table: Table) -> Table:
        self.refuse_negatives(table)
        return with_cells(table, np.log1p)

    def undo(self, table: Table) -> Table:
        return with_cells(table, np.expm1)
