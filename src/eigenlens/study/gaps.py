"""What is missing from a table, and leaving out the rows and columns that hold nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from eigenlens.core.names import counted, listed
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.messages import Note
from eigenlens.sources import is_sparse
from eigenlens.sources.gaps import has_gaps


@dataclass(frozen=True, eq=False)
class Gaps:
    """Counts of two blocks add."""

    rows: int  # those with a value
    empty_rows: np.ndarray  # their positions
    present: np.ndarray  # values in each column

    @classmethod
    def of(cls, table: Table) -> Gaps:
        if is_sparse(table.values) or not has_gaps(table.values):
            return cls(table.n_rows, np.zeros(0, int), np.full(len(table.features), table.n_rows))
        missing = np.isnan(table.values)
        empty = np.flatnonzero(missing.all(axis=1))
        return cls(table.n_rows - len(empty), empty, table.n_rows - missing.sum(axis=0))

    def __add__(self, other: Gaps) -> Gaps:
        empty_rows = np.concatenate([self.empty_rows, other.empty_rows + self.all_rows])
        return Gaps(self.rows + other.rows, empty_rows, self.present + other.present)

    @property
    def all_rows(self) -> int:
        return self.rows + len(self.empty_rows)

    @property
    def cells(self) -> int:
        """The gaps that remain once empty rows are left out."""
        return int((self.rows - self.present).sum())

    def without_empty_rows(self, table: Table) -> Table:
        if not len(self.empty_rows):
            return table
        return table.take(np.delete(np.arange(table.n_rows), self.empty_rows))

    def notes(self, method: str) -> list[Note]:
        notes = []
        if count := len(self.empty_rows):
            first = ", ".join(map(str, self.empty_rows[:5] + 1)) + ", ..." * (count > 5)
            text = f"Left out {counted(count, 'row')} with no value at all (data row {first})."
            notes.append(Note("empty rows", text, count=count))
        if self.cells:
            share = 100 * self.cells / (self.rows * len(self.present))
            text = f"Imputed {counted(self.cells, 'missing value')} ({share:.3g}% of the cells)"
            notes.append(Note("gaps", f"{text} {method}.", count=self.cells))
        return notes


def without_empty_rows(table: Table) -> Table:
    return Gaps.of(table).without_empty_rows(table)


def with_columns(table: Table, kept: np.ndarray) -> Table:
    """The table without the columns that hold nothing, and with a note on them."""
    if kept.all():
        return table
    if not kept.any():
        raise InputError(f"{table.origin} has no values: every cell of its features is missing.")
    names = np.array(table.features, object)
    empty = tuple(names[~kept])
    text = f"Left out {counted(len(empty), 'column')} with no value at all: {listed(empty)}."
    schema = table.schema.with_features(names[kept].tolist())
    return replace(
        table,
        schema=replace(schema, dropped=(*schema.dropped, *empty)),
        values=table.values[:, kept],
        notes=(*table.notes, Note("empty columns", text, columns=empty)),
    )
