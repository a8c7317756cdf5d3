"""Every row that was analysed, prepared and filled, for the files that hold one line for each."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.table import Table
from eigenlens.pipeline.fitted import Fitted
from eigenlens.sources.gaps import has_gaps
from eigenlens.sources.scoring import filled
from eigenlens.study.dataset import Dataset
from eigenlens.study.gaps import Gaps


@dataclass(frozen=True, eq=False)
class Rows:
    """Some rows of a dataset: all of them, a sample, or a block."""

    dataset: Dataset
    table: Table  # prepared and filled
    gaps: np.ndarray | None  # which cells were
    positions: np.ndarray  # in the data

    @property
    def is_whole(self) -> bool:
        return self.dataset.n_rows == self.dataset.sample[0].n_rows

    def named(self) -> Table:
        """The table, with names that give the rows' numbers where their order alone would not."""
        if self.table.row_names is not None or self.positions[-1] + 1 == len(self.positions):
            return self.table
        names = np.char.add("Row ", (self.positions + 1).astype(str))
        return replace(self.table, row_names=names.astype(object))

    def everything(self, fitted: Fitted) -> Iterator[Rows]:
        """These rows if they are all, or else the dataset read again, block by block."""
        if self.is_whole:
            yield self
            return
        start = 0
        for block in self.dataset.blocks():
            prepared = fitted.prepare(block, fill=False)
            gaps = Gaps.of(prepared)
            table = gaps.without_empty_rows(prepared)
            positions = start + np.delete(np.arange(block.n_rows), gaps.empty_rows)
            start += block.n_rows
            if table.n_rows:
                mask = np.isnan(table.values) if has_gaps(table.values) else None
                table = replace(table, values=filled(fitted.model, table.values))
                yield Rows(self.dataset, table, mask, positions)
