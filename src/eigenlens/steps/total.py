"""Rows scaled to one total, so that sequencing depth or sample size is not a component."""

from __future__ import annotations

from dataclasses import dataclass
from operator import add

import numpy as np

from eigenlens.core.table import Table
from eigenlens.sources.partitioned import Parts
from eigenlens.steps.base import Step, row_sums, rows_divided


@dataclass(frozen=True)
class Total(Step):
    name = "total"
    description = "each row to the median row total"
    learns = mixes_columns = True
    lost = "each row's own total"

    median: float = 1.0

    def learn(self, blocks: Parts[Table]) -> Total:
        totals = np.concatenate(blocks.reduce(_totals, add) or [[]])
        return Total(float(np.median(totals[totals > 0]))) if (totals > 0).any() else self

    def apply(self, table: Table) -> Table:
        self.refuse_negatives(table)
        return rows_divided(table, row_sums(table.values) / self.median)


def _totals(block: Table) -> list[np.ndarray]:
    return [row_sums(block.values)]
