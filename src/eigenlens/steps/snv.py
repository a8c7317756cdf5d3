"""The standard normal variate, which takes scatter and path length out of spectra."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.table import Table
from eigenlens.steps.base import Step, as_floats, row_sums


@dataclass(frozen=True)
class Snv(Step):
    name = "snv"
    description = "each row to mean 0 and standard deviation 1"
    mixes_columns = True
    lost = "each row's own mean and spread"

    def apply(self, table: Table) -> Table:
        self.refuse_sparse(table)
        values = as_floats(table.values)
        constant = np.fmax.reduce(values, axis=1) == np.fmin.reduce(values, axis=1)
        if constant.any():
            row = int(np.argmax(constant))
            value = np.nanmax(values[row])
            self.refuse(table, row, None, f"every column holds {value:g}")
        counts = np.maximum((values == values).sum(axis=1), 2)  # fewer only in an empty row
        centred = values - (row_sums(values) / counts)[:, None]
        centred /= np.sqrt(row_sums(centred**2) / (counts - 1))[:, None]
        return replace(table, values=centred.astype(values.dtype, copy=False))
