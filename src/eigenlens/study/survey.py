"""What one pass learns of a table too large to hold: its gaps and a seeded sample of its rows."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from eigenlens.core.table import Table
from eigenlens.io.assembly import concatenated
from eigenlens.sources import is_sparse
from eigenlens.study.rows import Gaps, take_rows, without_empty_rows

_MOST_ROWS = 60_000
_MOST_BYTES = 60e6


@dataclass(frozen=True, eq=False)
class Survey:
    """Every row draws a lot, and the sample is the rows with the lowest."""

    gaps: Gaps
    size: int
    parts: tuple[tuple[np.ndarray, np.ndarray, Table], ...]  # lots, row numbers, rows; in order

    @classmethod
    def of(cls, number: int, block: Table) -> Survey:
        block, gaps = without_empty_rows(block)
        lots = np.random.default_rng(number).random(block.n_rows)
        rare = np.flatnonzero((gaps.present > 0) & (gaps.present < 0.01 * gaps.rows))
        if len(rare):  # the sample must show every column
            lots[np.isnan(block.values[:, rare]).argmin(axis=0)] *= 1e-6
        values = block.values
        stored = 3 * values.data.nbytes if is_sparse(values) else values.nbytes
        size = min(_MOST_ROWS, max(200, int(_MOST_BYTES * (block.n_rows + 1) / (stored + 1))))
        return cls(gaps, size, ((lots, gaps.row_numbers, block),))._thinned(slack=1.0)

    def merge(self, other: Survey) -> Survey:
        before = self.gaps.rows + len(self.gaps.empty_rows)
        later = tuple((lots, numbers + before, table) for lots, numbers, table in other.parts)
        merged = Survey(self.gaps + other.gaps, min(self.size, other.size), self.parts + later)
        return merged._thinned(slack=1.5)

    @property
    def sample(self) -> Table:
        return concatenated(table for *_, table in self._thinned(slack=1.0).parts)

    @property
    def row_numbers(self) -> np.ndarray:
        return np.concatenate([numbers for _, numbers, _ in self._thinned(slack=1.0).parts])

    def _thinned(self, slack: float) -> Survey:
        lots = np.concatenate([lots for lots, *_ in self.parts])
        if len(lots) <= slack * self.size:
            return self
        cut = np.partition(lots, self.size)[self.size]
        parts = tuple(
            (lots[rows], numbers[rows], take_rows(table, rows))
            for lots, numbers, table in self.parts
            if len(rows := np.flatnonzero(lots < cut))
        )
        return Survey(self.gaps, self.size, parts)
