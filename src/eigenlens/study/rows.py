"""Choosing rows and columns of a Table, and leaving out those that hold nothing."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from eigenlens.core.names import listed
from eigenlens.core.table import Table
from eigenlens.errors import InputError
from eigenlens.sources import is_sparse
from eigenlens.sources.gaps import has_gaps
from eigenlens.views.wording import counted


def take_rows(table: Table, rows: np.ndarray) -> Table:
    def part(column: Any) -> Any:
        return None if column is None else column[rows]

    return replace(
        table,
        values=table.values[rows],
        labels=part(table.labels),
        row_names=part(table.row_names),
        annotations={name: part(column) for name, column in table.annotations.items()},
    )


@dataclass(frozen=True, eq=False)
class Gaps:
    """What is missing from a table. Counts of two blocks add."""

    rows: int  # those with a value
    empty_rows: np.ndarray  # their numbers, from 1
    present: np.ndarray  # values in each column

    def __add__(self, other: Gaps) -> Gaps:
        later = other.empty_rows + self.rows + len(self.empty_rows)
        empty_rows = np.concatenate([self.empty_rows, later])
        return Gaps(self.rows + other.rows, empty_rows, self.present + other.present)

    @property
    def row_numbers(self) -> np.ndarray:
        """Of the rows with a value, from 1."""
        return np.delete(np.arange(1, self.rows + len(self.empty_rows) + 1), self.empty_rows - 1)

    def row_notes(self) -> list[str]:
        if not (count := len(self.empty_rows)):
            return []
        first = ", ".join(map(str, self.empty_rows[:5])) + ", ..." * (count > 5)
        return [f"Left out {counted(count, 'row')} with no value at all (data row {first})."]

    @property
    def cells(self) -> int:
        """The gaps that remain once empty rows and columns are left out."""
        return int((self.rows - self.present[self.present > 0]).sum())

    def notes(self, features: tuple[str, ...]) -> list[str]:
        notes = self.row_notes()
        if empty := [name for name, count in zip(features, self.present, strict=True) if not count]:
            notes.append(
                f"Left out {counted(len(empty), 'column')} with no value at all: {listed(empty)}."
            )
        if self.cells:
            share = self.cells / (self.rows * np.count_nonzero(self.present))
            notes.append(
                f"Imputed {counted(self.cells, 'missing value')} ({100 * share:.3g}% of the cells) "
                "by regularised iterative PCA."
            )
        return notes


def without_empty_rows(table: Table) -> tuple[Table, Gaps]:
    if is_sparse(table.values) or not has_gaps(table.values):
        return table, Gaps(
            table.n_rows, np.zeros(0, int), np.full(len(table.features), table.n_rows)
        )
    present = ~np.isnan(table.values)
    has_value = present.any(axis=1)
    gaps = Gaps(int(has_value.sum()), np.flatnonzero(~has_value) + 1, present.sum(axis=0))
    return table if has_value.all() else take_rows(table, np.flatnonzero(has_value)), gaps


def with_columns(table: Table, kept: np.ndarray) -> Table:
    if kept.all():
        return table
    if not kept.any():
        raise InputError(f"{table.origin} has no values: every cell of its features is missing.")
    names = np.array(table.features, object)
    return replace(
        table,
        values=table.values[:, kept],
        schema=replace(
            table.schema.with_features(names[kept]), dropped=(*table.schema.dropped, *names[~kept])
        ),
    )
