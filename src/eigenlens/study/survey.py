"""What one pass learns of a table too large to hold: its gaps and a seeded sample of its rows."""

from __future__ import annotations

import zlib
from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.table import Table
from eigenlens.io.assembly import concatenated
from eigenlens.messages import Note
from eigenlens.sources import is_sparse
from eigenlens.study.gaps import Gaps

MOST_ROWS = 60_000
_BYTES_PER_ROW = 1000  # longer rows make the sample smaller


@dataclass(frozen=True, eq=False)
class _Drawn:
    keys: np.ndarray
    positions: np.ndarray  # in the whole table
    rows: Table

    def below(self, cut: float) -> _Drawn:
        kept = np.flatnonzero(self.keys < cut)
        if len(kept) == len(self.keys):
            return self
        return _Drawn(self.keys[kept], self.positions[kept], self.rows.take(kept))


@dataclass(frozen=True, eq=False)
class Survey:
    """Each row gets a random key, and the sample is the `size` rows with the lowest."""

    gaps: Gaps
    notes: tuple[Note, ...]  # of every block
    size: int
    drawn: tuple[_Drawn, ...]  # in order
    cut: float = 1.0  # no row with a higher key can be in the sample

    @classmethod
    def of(cls, block: Table, most_rows: int | None = None) -> Survey | None:
        if not block.n_rows:
            return None
        values, gaps, most_rows = block.values, Gaps.of(block), most_rows or MOST_ROWS
        cells = values.data if is_sparse(values) else values[0]
        # Seeded by the block itself, so that workers need not know its place.
        keys = np.random.default_rng(zlib.crc32(cells[:1000].tobytes())).random(block.n_rows)
        rare = np.flatnonzero((gaps.present > 0) & (gaps.present < 0.01 * gaps.rows))
        if len(rare):  # the sample must show every column
            keys[np.isnan(values[:, rare]).argmin(axis=0)] *= 1e-6
        row_bytes = (3 * cells.nbytes if is_sparse(values) else values.nbytes) / block.n_rows
        size = min(most_rows, max(200, int(most_rows * _BYTES_PER_ROW / (row_bytes + 1e-9))))
        return cls(
            gaps, block.notes, size, (_Drawn(keys, np.arange(block.n_rows), block),)
        )._thinned(1.0)

    def merge(self, other: Survey) -> Survey:
        later = (part.below(self.cut) for part in other.drawn)
        moved = (replace(part, positions=part.positions + self.gaps.all_rows) for part in later)
        drawn = (*self.drawn, *(part for part in moved if len(part.keys)))
        size, cut = min(self.size, other.size), min(self.cut, other.cut)
        notes = tuple(dict.fromkeys((*self.notes, *other.notes)))
        return Survey(self.gaps + other.gaps, notes, size, drawn, cut)._thinned(slack=1.5)

    def sample(self) -> tuple[Table, np.ndarray]:
        """The rows, and their positions in the whole table."""
        drawn = self._thinned(slack=1.0).drawn
        rows = concatenated(part.rows for part in drawn)
        return rows, np.concatenate([part.positions for part in drawn])

    def _thinned(self, slack: float) -> Survey:
        keys = np.concatenate([part.keys for part in self.drawn])
        if len(keys) <= slack * self.size:
            return self
        cut = float(np.partition(keys, self.size)[self.size])
        drawn = tuple(kept for part in self.drawn if len((kept := part.below(cut)).keys))
        return replace(self, drawn=drawn, cut=cut)
